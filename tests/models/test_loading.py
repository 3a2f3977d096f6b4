import pickle
import subprocess
import sys
import zipfile

import joblib
import polars as pl
import pytest
from numpy.testing import assert_equal
from sklearn.linear_model import LogisticRegression

from governance.errors import InputError
from governance.models.bundle import load_bundle
from governance.resources import shipped

FITTED = LogisticRegression().fit([[0], [1]], [0, 1])


@pytest.mark.parametrize("name", ["model.pkl", "model.json", "model.onnx", "model.skops", "model"])
@pytest.mark.parametrize("protocol", range(6))
def test_a_pickle_is_refused_under_any_name(tmp_path, opened, name, protocol):
    (tmp_path / name).write_bytes(pickle.dumps(FITTED, protocol))
    with pytest.raises(InputError, match=r"(?s)is a pickle.*skops\.io\.dump\(joblib\.load"):
        opened(name)


@pytest.mark.parametrize("compress", [0, "zlib", "gzip", "bz2", "lzma", "xz"])
def test_the_refusal_of_joblib_gives_lines_that_convert_it(tmp_path, opened, compress):
    joblib.dump(FITTED, tmp_path / "model.bin", compress=compress)
    with pytest.raises(InputError, match="pickle") as refusal:
        opened("model.bin")
    exec("\n".join(line.strip() for line in str(refusal.value).splitlines() if line.startswith("    ")), {})
    assert opened("model.skops", features=["x"]).kind == "scikit-learn"


def test_a_pytorch_archive_is_refused(tmp_path, opened):
    with zipfile.ZipFile(tmp_path / "weights.bin", "w") as archive:
        archive.writestr("weights/data.pkl", pickle.dumps({}))
    with pytest.raises(InputError, match=r"PyTorch.*ONNX"):
        opened("weights.bin")


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("model.json", b"", "empty"),
        ("model.json", b'{"a": 1}', "not an XGBoost model"),
        ("model.json", b'{"learner":{"attributes', "not an XGBoost model"),
        ("model.onnx", b"nonsense", "cannot be opened as an ONNX model"),
        ("model.skops", b"nonsense", "cannot be opened as a skops file"),
        ("model.skops", b"PK\x03\x04", "damaged"),
        ("model.txt", b"nonsense", "known format"),
        ("model.ubj", b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ],
)
def test_other_files_are_refused(tmp_path, opened, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        opened(name)


def test_a_missing_file_is_refused(opened):
    with pytest.raises(InputError, match=r"absent\.json: does not exist"):
        opened("absent.json")


@pytest.mark.parametrize("keys", [{"negative_sampling_rate": 0.5}, {"features": ["x"]}, {"output": "margin"}])
def test_keys_that_a_bundle_would_ignore_are_refused(opened, keys):
    with pytest.raises(InputError, match=f"model.{next(iter(keys))}"):
        opened(".", **keys)


def test_a_bundle_keeps_its_threshold_and_views_behind_the_guard(opened):
    folder = shipped("examples") / "card-fraud"
    own, model = load_bundle(folder / "model"), opened(folder / "model")
    rows = pl.read_parquet(folder / "holdout.parquet", n_rows=50).select(need.column for need in own.features)
    assert (model.kind, model.threshold, model.training) == ("bundle", own.threshold, own.training)
    assert_equal(model.predict_with_views(rows), own.predict_with_views(rows))


def test_no_heavy_library_is_imported_until_it_is_used():
    heavy = {"xgboost", "lightgbm", "sklearn", "pandas", "onnx", "onnxruntime", "skops", "scipy", "torch"}
    script = "import sys, governance.models; print(*sys.modules)"
    assert not heavy & set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
