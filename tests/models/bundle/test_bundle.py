"""fixtures/format-1 was trained on 400 simulated loans. Never rebuild it: every release must open it."""

import hashlib
import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import safetensors.numpy
from scipy.special import expit

from governance.columns import Need
from governance.errors import InputError
from governance.models.bundle import load_bundle

FIXTURE = Path(__file__).parent / "fixtures" / "format-1"
FILES = sorted(file.name for file in FIXTURE.iterdir())
REFERENCE = json.loads((FIXTURE / "reference.json").read_text())
ROWS = pl.DataFrame(REFERENCE["rows"])


@pytest.fixture(scope="module")
def model():
    return load_bundle(FIXTURE)


@pytest.fixture
def copy(tmp_path):
    return Path(shutil.copytree(FIXTURE, tmp_path / "model"))


def edit(file, change):
    content = json.loads(file.read_text())
    change(content)
    file.write_text(json.dumps(content, indent=2) + "\n")


def rehash(folder):
    def change(manifest):
        for name in manifest["sha256"]:
            manifest["sha256"][name] = hashlib.sha256((folder / name).read_bytes()).hexdigest()

    edit(folder / "bundle.json", change)


def test_format_1_opens_and_gives_the_training_libraries_scores(model):
    stack = json.loads((FIXTURE / "ensemble.json").read_text())["stack"]
    xgboost, network, forest = (np.array(margins) for margins in REFERENCE["member_margins"].values())
    ensemble = np.dot(list(stack["meta_model"]["weights"].values()), [xgboost, network, forest])
    ensemble += stack["meta_model"]["intercept"]
    shift = np.log(stack["negative_sampling_rate"])
    expected = {
        ("member", "XGBoost"): xgboost + shift,
        ("member", "Focal-loss network"): network + shift,
        ("member", "Random forest"): forest + shift,
        ("stage", "Before the downsampling correction"): ensemble,
        ("stage", "After the correction, before Platt scaling"): ensemble + shift,
    }
    scores, views = model.predict_with_views(ROWS)

    assert (model.kind, model.training.rows) == ("bundle", 400)
    assert scores == pytest.approx(
        expit(stack["platt_slope"] * (ensemble + shift) + stack["platt_intercept"]), rel=1e-5
    )
    assert (scores == model.predict(ROWS)).all()
    assert list(views) == list(expected)
    for name, margins in expected.items():
        assert views[name] == pytest.approx(expit(margins), rel=1e-5)


def test_a_score_depends_on_neither_batch_nor_thread(model):
    rows = pl.concat([ROWS] * 12)
    whole = model.predict(rows)
    with ThreadPoolExecutor(4) as pool:
        for size in (1, 7, 1025):
            parts = np.concatenate(list(pool.map(model.predict, rows.iter_slices(size))))
            assert parts == pytest.approx(whole, rel=0, abs=1e-12)
    assert model.predict(rows.clear()).shape == (0,)


def test_extreme_and_32_bit_numbers_score(model):
    rows = pl.DataFrame({"debt": [1e300, -1e300, 0.1], "job": "sales", "age": [-1e39, 1e39, 40.0]})
    scores = model.predict(rows)
    assert ((scores >= 0) & (scores <= 1)).all()
    assert [model.predict(row)[0] for row in rows.iter_slices(1)] == pytest.approx(scores, abs=1e-12)
    assert model.predict(ROWS.cast({pl.Float64: pl.Float32})) == pytest.approx(model.predict(ROWS), abs=1e-12)


def test_pooled_categories_are_known_and_unseen_ones_are_refused_or_missing(model):
    jobs = ("office", "other", "sales", "judge", "pilot")
    assert model.features == (
        Need("debt", "number"),
        Need("job", "category", allowed=jobs, known=jobs),
        Need("age", "number"),
    )
    lenient = load_bundle(FIXTURE, unseen_categories="missing")
    rows = pl.DataFrame({"debt": 1.0, "job": ["judge", "pilot", "astronaut", None, "sales"], "age": 30.0})
    judge, pilot, unseen, missing, sales = scores = lenient.predict(rows)
    assert lenient.features[1] == Need("job", "category", known=jobs)
    assert (judge, unseen) == pytest.approx((pilot, missing), abs=1e-12)
    assert abs(sales - missing) > 0.01
    assert [lenient.predict(row)[0] for row in rows.iter_slices(1)] == pytest.approx(scores, abs=1e-12)


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("harm", ["removed", "emptied", "truncated", "flipped", "extended"])
def test_any_harm_to_any_file_is_refused_by_name(copy, name, harm):
    data = (copy / name).read_bytes()
    middle = len(data) // 2
    flipped = data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]
    harmed = {"emptied": b"", "truncated": data[:middle], "flipped": flipped, "extended": data + b"\n"}
    (copy / name).unlink()
    if harm in harmed:
        (copy / name).write_bytes(harmed[harm])
    with pytest.raises(InputError, match=f"damaged: .*{name}.*Restore"):
        load_bundle(copy)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("ensemble.json", lambda e: e.update(threshold=0.01), "the threshold"),
        (
            "ensemble.json",
            lambda e: e["stack"].update(platt_slope=e["stack"]["platt_slope"] + 1e-6),
            "calibration",
        ),
        ("ensemble.json", lambda e: e["stack"].update(negative_sampling_rate=1), "calibration"),
        ("ensemble.json", lambda e: e["stack"]["meta_model"]["weights"].pop("xgboost"), "calibration"),
        ("ensemble.json", lambda e: e["features"].reverse(), "no longer reproduces"),
        ("ensemble.json", lambda e: e["features"][1]["categories"].reverse(), "no longer reproduces"),
        ("ensemble.json", lambda e: e["features"].pop(), "cannot be scored"),
        ("ensemble.json", lambda e: e.pop("stack"), "does not hold what it should"),
        ("reference.json", lambda r: r["member_margins"]["random_forest"].reverse(), "random_forest.ubj"),
        ("reference.json", lambda r: r["member_margins"].clear(), "cannot be scored"),
        ("reference.json", lambda r: r.update(rows={name: [] for name in r["rows"]}), "no longer reproduces"),
        ("bundle.json", lambda m: m["sha256"].pop("xgboost.ubj"), "does not list xgboost.ubj"),
        ("bundle.json", lambda m: m.update(format=0), "has been edited"),
    ],
)
def test_an_edit_is_refused_even_with_fresh_hashes(copy, name, change, message):
    edit(copy / name, change)
    rehash(copy)
    with pytest.raises(InputError, match=message):
        load_bundle(copy)


def test_altered_weights_are_refused_even_with_fresh_hashes(copy):
    file = copy / "focal_network.safetensors"
    tensors = safetensors.numpy.load(file.read_bytes())
    file.write_bytes(safetensors.numpy.save(tensors | {"layers.2.bias": tensors["layers.2.bias"] + 0.01}))
    rehash(copy)
    with pytest.raises(InputError, match=r"focal_network\.safetensors no longer reproduces"):
        load_bundle(copy)


@pytest.mark.parametrize("name", ["xgboost.ubj", "focal_network.safetensors"])
def test_a_member_that_its_library_cannot_read_is_refused(copy, name):
    (copy / name).write_bytes(b"not a model")
    rehash(copy)
    with pytest.raises(InputError, match=f"{name} does not hold"):
        load_bundle(copy)


def test_a_newer_format_is_refused_as_newer(copy):
    (copy / "bundle.json").write_text('{"format": 3, "parts": []}')
    with pytest.raises(InputError, match=r"format 3, which is newer than format 2.*Upgrade"):
        load_bundle(copy)


def test_the_manifest_cannot_name_other_files(copy):
    edit(copy / "bundle.json", lambda manifest: manifest["sha256"].update({"../other": "0"}))
    with pytest.raises(InputError, match="does not list a bundle's files"):
        load_bundle(copy)


def test_scoring_needs_neither_torch_nor_scikit_learn():
    script = (
        "import sys; sys.modules.update(torch=None, sklearn=None, pandas=None)\n"
        "from pathlib import Path; from governance.models.bundle import load_bundle\n"
        "load_bundle(Path(sys.argv[1]))"
    )
    subprocess.run([sys.executable, "-c", script, FIXTURE], check=True)
