import hashlib
import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from governance.errors import InputError
from governance.models.bundle import load_bundle

ALL = """
members:
  - xgboost: {n_estimators: 30, learning_rate: 0.15, max_depth: 2}
  - focal_network: {epochs: 4, hidden: [16], learning_rate: 0.02}
  - random_forest: {n_estimators: 10, min_samples_leaf: 10}
negative_sampling_rate: 0.5
folds: 3
costs: {false_alert: 50}
"""


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_an_ordinary_csv_gives_a_good_model_that_says_how_it_was_trained(loans, run, tmp_path):
    frame, known = loans(1500)
    steps = []
    words = frame.with_columns(bad=pl.when(pl.col("bad") == 1).then(pl.lit("lost")).otherwise(pl.lit("paid")))
    training = run(
        words, "amount: loan, positive: lost", ALL, "rows.csv", progress=lambda *s: steps.append(s)
    )
    model = load_bundle(tmp_path / "out")
    fresh, truth = loans(3000, seed=1)
    scores, views = model.predict_with_views(fresh.drop("bad"))

    assert model.training == training
    assert (training.rows, training.events) == (1500, frame["bad"].sum())
    assert training.data_sha256 == hashlib.sha256((tmp_path / "rows.csv").read_bytes()).hexdigest()
    assert "net utility" in training.threshold_rule
    assert ("Training the members", 12, 12) in steps
    best = roc_auc_score(fresh["bad"], truth)
    assert roc_auc_score(fresh["bad"], scores) > best - 0.02
    assert all(roc_auc_score(fresh["bad"], view) > best - 0.06 for view in views.values())
    assert training.out_of_fold["roc_auc"] == pytest.approx(roc_auc_score(frame["bad"], known), abs=0.02)
    assert np.abs(scores - truth).mean() < 0.05


def test_the_seed_alone_decides_the_bytes(loans, run, tmp_path):
    frame, _ = loans(300)
    run(frame, "amount: loan", ALL, out="one", threads=1)
    run(frame, "amount: loan", ALL, out="three", threads=3)
    run(frame, "amount: loan", ALL + "seed: 1", out="other")
    one, other = contents(tmp_path / "one"), contents(tmp_path / "other")
    assert one == contents(tmp_path / "three")
    assert all(one[name] != other[name] for name in one.keys() - {"training_rows.json"})


def test_reference_rows_are_synthetic_and_cover_gaps_and_categories(loans, run, tmp_path):
    frame, _ = loans()
    run(frame)
    rows = json.loads((tmp_path / "out" / "reference.json").read_text())["rows"]
    assert not set(rows["debt"]) & set(frame["debt"])
    assert all(None in values for values in rows.values())
    assert set(rows["job"]) == {"office", "sales", "other", "judge", None}


@pytest.mark.parametrize(("file", "flag"), [("rows.csv", "owns home"), ("rows.parquet", "^owner.*$")])
def test_each_column_gets_its_kind(loans, run, tmp_path, file, flag):
    frame = loans()[0].with_row_index("row")
    frame = frame.with_columns(
        (pl.col("row") % 3).alias("region"),
        (pl.col("row") % 2 == 0).alias(flag),
        pl.col("row").alias("days"),
        same=1,
        empty=None,
    )
    training = run(frame, "exclude: [ROW, loan], categories: [region], numbers: [days]", file=file)
    features = {need.column: need.allowed for need in load_bundle(tmp_path / "out").features}
    assert features == {
        "debt": None,
        "age": None,
        "job": ("office", "other", "sales", "judge", "pilot"),
        "region": ("0", "1", "2"),
        flag: ("false", "true"),
        "days": None,
    }
    assert "F1" in training.threshold_rule


@pytest.mark.parametrize(
    ("change", "data", "message"),
    [
        (lambda f: f.with_row_index("n"), "", "column 'n' looks like an identifier"),
        (lambda f: f.with_columns(bad=pl.int_range(900) < 5), "", "5 events, which is too few for 3 folds"),
        (lambda f: f.with_columns(bad=pl.int_range(900) > 1), "", "2 non-events"),
        (lambda f: f.with_columns(bad=0), "", "0 events"),
        (lambda f: f.with_columns(bad=pl.int_range(900) % 3), "", "bad"),
        (lambda f: f.select("bad"), "", "no column that varies"),
        (lambda f: f.drop("bad"), "", "data.label: the table has no column 'bad'"),
        (lambda f: f, "exclude: [agee]", r"data.exclude\[1\].*Did you mean 'age'"),
        (lambda f: f, "exclude: [age], categories: [age]", "also in data.exclude"),
        (lambda f: f, "numbers: [bad]", "also in data.label"),
        (lambda f: f, "amount: Bad", "also in data.label"),
    ],
)
def test_bad_tables_are_refused_and_nothing_is_written(loans, run, tmp_path, change, data, message):
    with pytest.raises(InputError, match=message):
        run(change(loans()[0]), data)
    assert not (tmp_path / "out").exists()


def test_a_rate_that_keeps_almost_nothing_is_refused(loans, run):
    with pytest.raises(InputError, match="keeps only 1 non-event"):
        run(loans()[0], rest="members: [xgboost]\nnegative_sampling_rate: 1e-4")


def test_a_bundle_is_replaced_only_by_force_and_then_wholly(loans, run, tmp_path):
    frame, _ = loans()
    run(frame, rest="members: {random_forest: {n_estimators: 2}}")
    (tmp_path / "out" / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="--force"):
        run(frame)
    run(frame, force=True)
    kept = {
        "bundle.json",
        "ensemble.json",
        "reference.json",
        "training_rows.json",
        "xgboost.ubj",
        "notes.txt",
    }
    assert set(contents(tmp_path / "out")) == kept


def test_a_missing_torch_is_reported_before_the_table_is_read(loans, run, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match="needs the 'train' extra"):
        run(loans()[0].drop("bad"), rest="members: [focal_network]")


def test_only_the_network_imports_torch(loans, tmp_path):
    loans()[0].write_parquet(tmp_path / "rows.parquet")
    members = "{xgboost: {n_estimators: 2}, random_forest: {n_estimators: 2}}"
    (tmp_path / "train.yaml").write_text(f"data: {{path: rows.parquet, label: bad}}\nmembers: {members}")
    script = (
        "import sys; from pathlib import Path; from governance.training import train\n"
        "train(Path(sys.argv[1], 'train.yaml'), Path(sys.argv[1], 'out'))\n"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)
