"""Checks of the comparison with the reference, and of the estimates that learn from it."""

import json

import numpy as np
import polars as pl
import pytest

from tests.checks.cases import fires, stays_quiet

DRIFT = {"id": "drift", "metric": "feature_psi", "at_most": 0.25}
ESTIMATE = {"id": "estimate", "metric": "estimated_roc_auc", "at_least": 0.6}
VOLUME = {"id": "volume", "metric": "alert_rate", "at_most": 0.9}


@stays_quiet(
    *("not_compared", "taken_for_ids", "segment_drift"),
    *("estimates_in_sample", "estimates_unmatched", "estimates_missed", "estimates_unconfirmed"),
)
def test_rows_like_the_reference(run_plan, make_rows):
    return run_plan(
        make_rows(), DRIFT, ESTIMATE, reference_rows=make_rows(seed=1), holdout={"segments": ["region"]}
    )


@fires("not_compared", says="'x3'")
def test_a_renamed_feature(run_plan, make_rows):
    return run_plan(make_rows().rename({"x3": "x3_eur"}), DRIFT, reference_rows=make_rows(seed=1))


@fires("not_compared", "note")
def test_a_further_column_in_the_holdout(run_plan, make_rows):
    return run_plan(make_rows().with_columns(comment=pl.lit("ok")), DRIFT, reference_rows=make_rows(seed=1))


@fires("taken_for_ids", says="'seq'")
def test_a_row_number_in_both_tables(run_plan, make_rows):
    return run_plan(make_rows().with_row_index("seq"), reference_rows=make_rows(seed=1).with_row_index("seq"))


@fires("segment_drift", says="region is north (x3)")
def test_a_feature_that_moved_in_one_region(run_plan, make_rows):
    rows = make_rows().with_columns(x3=pl.col("x3") + 2 * (pl.col("region") == "north"))
    return run_plan(rows, reference_rows=make_rows(seed=1), holdout={"segments": ["region"]})


@fires("estimates_in_sample")
def test_estimates_that_learn_from_the_training_file(run_plan, make_rows, tmp_path, command):
    make_rows(1500, seed=1).select("x1", "x2", "label").write_parquet(tmp_path / "train.parquet")
    data = {"path": "train.parquet", "label": "label"}
    (tmp_path / "train.yaml").write_text(
        json.dumps({"data": data, "members": [{"xgboost": {"n_estimators": 10}}], "folds": 2})
    )
    assert command("train", "train.yaml", "--out", "bundle").code == 0
    model = {"score": None, "path": "bundle"}
    return run_plan(make_rows(1500), ESTIMATE, VOLUME, model=model, reference={"path": "train.parquet"})


@fires("estimates_unmatched", says="region")
def test_estimates_for_rows_unlike_any_in_the_reference(run_plan, make_rows):
    rows = make_rows().with_columns(region=pl.lit("west")).drop("label")
    reference = {"features": ["region"], "label": "label"}
    return run_plan(
        rows,
        ESTIMATE,
        VOLUME,
        reference_rows=make_rows(8000, 1),
        reference=reference,
        holdout={"label": None},
    )


@fires("estimates_missed", "condition")
def test_outcomes_far_below_their_estimates(run_plan, make_rows):
    rows = make_rows().with_columns(pl.col("label").shuffle(0))
    return run_plan(rows, VOLUME, reference_rows=make_rows(8000, 1), holdout={"unlabelled": "keep"})


@fires("estimates_unconfirmed")
def test_a_pass_on_an_estimate_with_no_labels(run_plan, make_rows):
    rows = make_rows().drop("label")
    return run_plan(
        rows,
        ESTIMATE,
        VOLUME,
        reference_rows=make_rows(8000, 1),
        reference={"label": "label"},
        holdout={"label": None},
    )


@pytest.mark.parametrize("cluster", [None, "shop"])
@stays_quiet("segment_drift")
def test_new_values_of_a_long_tailed_column_are_no_drift(run_plan, make_rows, cluster):
    holdout, reference = (
        make_rows(seed=seed).with_columns(shop=np.random.default_rng(seed).integers(6000, size=4000))
        for seed in (0, 1)
    )
    holdout, reference = (rows.with_columns(shop=pl.format("s{}", "shop")) for rows in (holdout, reference))
    rules = DRIFT, DRIFT | {"id": "each", "segment": "region"}
    keys = {"segments": ["region"], "cluster": cluster}
    record = run_plan(
        holdout.with_columns(outlet="shop"),
        *rules,
        reference_rows=reference.with_columns(outlet="shop"),
        holdout=keys,
    )
    new = 1 - holdout["shop"].is_in(reference["shop"].implode()).mean()
    assert record.decision == "go" and record.measurement("new_category_share").value == pytest.approx(new)
    return record
