import runpy
from pathlib import Path

import numpy as np
import polars as pl

from governance.models.bundle import load_bundle
from governance.training.config import load_config

ROOT = Path(__file__).parents[2]
SCRIPT = runpy.run_path(str(ROOT / "benchmarks" / "select_ensemble.py"))


def test_selection_ignores_copied_rows_and_prefers_the_member_that_can_learn(tmp_path):
    a, b = np.random.default_rng(0).normal(size=(2, 900))
    # No sum of one-split trees can tell whether two signs agree.
    rows = pl.DataFrame({"Time": np.arange(900), "a": a, "b": b, "Class": (a * b > 0.3).astype(int)})
    paths = tmp_path / "train.parquet", tmp_path / "validation.parquet"
    rows[:600].write_parquet(paths[0])
    rows[500:].with_columns(Time=0).write_parquet(paths[1])
    stumps, deep = {"n_estimators": 20, "max_depth": 1}, {"n_estimators": 20, "colsample_bytree": 1}

    assert [len(labels) for _, labels in SCRIPT["read"](*paths)] == [600, 300]
    best = SCRIPT["select"](*paths, {1.0: {"xgboost": [stumps, deep]}}, threads=1)
    assert best["members"] == {"xgboost": deep}


def test_the_demo_bundle_was_trained_by_its_config():
    config = load_config(ROOT / "examples" / "card-fraud" / "train.yaml").content
    training = load_bundle(ROOT / "examples" / "card-fraud" / "model").training
    assert training.members == config.members.model_dump(mode="json")
    assert (training.folds, training.seed, training.costs) == (
        config.folds,
        config.seed,
        config.costs.model_dump(),
    )
    assert round(training.negative_sampling_rate, 4) == config.negative_sampling_rate
    assert (training.rows, training.events) == (199_364, 344)
