"""A check that did not look must not pass, and one that looked must not cry wolf."""

from datetime import date

import numpy as np
import polars as pl
import pytest

NO_OVERLAP = {"id": "overlap", "metric": "overlap_share", "at_most": 0.01}
NO_DRIFT = {"id": "drift", "metric": "feature_psi", "at_most": 0.1}


@pytest.mark.parametrize("name", ["__index_level_0__", "Unnamed: 0", "index", "row_id", "nr"])
@pytest.mark.parametrize("as_text", [False, True])
def test_a_row_number_does_not_hide_overlap(run_plan, make_rows, name, as_text):
    def numbered(rows, start):
        number = pl.int_range(start, start + pl.len())
        return rows.with_columns((pl.format("R{}", number) if as_text else number).alias(name))

    past = make_rows()
    now = pl.concat([past[:1000], make_rows(1000, seed=1)])
    record = run_plan(numbered(now, 50_000), NO_OVERLAP, reference_rows=numbered(past, 0))
    assert record.measurement("overlap_share").value == 0.5


@pytest.mark.parametrize("side", ["holdout", "reference"])
def test_a_column_on_one_side_only_is_named(run_plan, make_rows, side):
    now, past = make_rows(), make_rows(seed=1)
    now, past = (now.drop("x2"), past) if side == "reference" else (now, past.drop("x2"))
    assert any("x2" in one.text for one in run_plan(now, NO_DRIFT, reference_rows=past).caveats)


@pytest.mark.parametrize("side", ["holdout", "reference"])
def test_a_column_that_is_all_missing_on_one_side_is_drift(run_plan, make_rows, side):
    now, past, blank = make_rows(), make_rows(seed=1), {"x2": pl.lit(None)}
    now, past = (now.with_columns(**blank), past) if side == "holdout" else (now, past.with_columns(**blank))
    assert run_plan(now, NO_DRIFT, reference_rows=past).findings[0].status == "fail"


@pytest.mark.parametrize("segment", [{}, {"segment": "region"}])
def test_alerts_that_are_set_aside_do_not_pass_a_limit(run_plan, make_rows, segment):
    declined = make_rows(600, seed=1).with_columns(score=0.9, label=pl.lit(None, pl.Int8))
    rows = pl.concat([make_rows(2400).with_columns(pl.col("score") / 4), declined])
    rules = [
        {"id": "load", "metric": "alert_rate", "at_most": 0.1} | segment,
        {"id": "unknown", "metric": "set_aside_unlabelled", "at_most": 1000},
    ]
    record = run_plan(rows, *rules, holdout={"max_bad_share": 0.25, "segments": ["region"]})
    assert [one.id for one in record.findings if one.blocks] == ["built-in:set-aside-alerts"]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [(pl.Float64, pl.Float32), (pl.Float32, pl.Float64), (pl.Decimal(9, 4), pl.Float32)],
)
def test_the_same_values_in_another_precision_are_no_drift(run_plan, make_rows, ours, theirs):
    def graded(seed, stored):
        values = pl.Series(np.random.default_rng(seed).choice([0.0123, 0.0456, 0.17, 0.31], 4000))
        return make_rows(seed=seed).with_columns(score=values.cast(stored), x3=values.cast(stored))

    record = run_plan(graded(0, ours), reference_rows=graded(1, theirs))
    assert record.measurement("score_psi").value < 0.01
    assert record.measurement("feature_psi", feature="x3").value < 0.01


def test_true_and_false_are_one_and_zero(run_plan, make_rows):
    now, past = (make_rows(seed=seed).with_columns(x3=pl.col("x3") > 0) for seed in (0, 1))
    record = run_plan(now, reference_rows=past.cast({"x3": pl.Int64}))
    assert record.measurement("feature_psi", feature="x3").value < 0.01


@pytest.mark.parametrize("dated", [True, False])
def test_the_same_customers_with_new_outcomes_are_not_the_reference(run_plan, dated):
    random = np.random.default_rng(0)
    customers = pl.DataFrame({name: random.integers(5, size=2000) for name in "pqrstu"})
    customers = customers.with_columns(score=0.02 + 0.06 * pl.col("p"))
    past, now = (
        customers.with_columns(
            day=date(year, 12, 31), label=random.random(2000) < customers["score"].to_numpy()
        )
        for year in (2024, 2025)
    )
    rule, holdout = {"id": "auc", "metric": "roc_auc", "at_least": 0.6}, {"time": "day"} if dated else {}
    assert run_plan(now, rule, reference_rows=past, holdout=holdout).decision == "go"
    copied = run_plan(past.reverse(), rule, reference_rows=past, holdout=holdout)
    assert [one.id for one in copied.findings if one.blocks] == ["built-in:holdout-is-reference"]


def test_more_events_are_not_offered_for_drift(run_plan, make_rows):
    now, past = make_rows(20_000), make_rows(150, seed=1)
    limit = 1.3 * run_plan(now, reference_rows=past).measurement("score_psi").value
    rule = {"id": "psi", "metric": "score_psi", "at_most": limit, "evidence": "interval"}
    finding = run_plan(now, rule, reference_rows=past).findings[0]
    assert finding.status == "inconclusive" and "would settle" not in finding.explanation
    assert finding.checks[0].events_needed is None and repr(limit) not in finding.explanation
