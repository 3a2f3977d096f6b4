from datetime import datetime, timedelta

import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import governance

LOAD = {"id": "load", "metric": "alert_rate", "at_most": 0.5}
RANKING = {"id": "auc", "metric": "roc_auc", "at_least": 0.7}
YOUNG = {"time": "at", "maturity_days": 30}


def topics(record):
    return {one.topic for one in record.caveats}


@pytest.fixture
def dated(make_rows):
    """120 days, of which the last 30 have no labels."""
    days = pl.Series([datetime(2026, 1, 1) + timedelta(days=row // 40) for row in range(4800)])
    return make_rows(4800).with_columns(at=days, label=pl.when(pl.int_range(4800) < 3600).then("label"))


def test_a_run_with_no_labels_passes_on_what_needs_none(run_plan, make_rows):
    rows = make_rows().drop("label")
    record = run_plan(rows, LOAD, holdout={"label": None}, reference_rows=make_rows(seed=1).drop("label"))
    assert record.decision == "go" and "no_labels" in topics(record)
    assert record.measurement("alert_rate").value == pytest.approx((rows["score"] >= 0.3).mean())
    assert record.measurement("score_psi").value < 0.02


@pytest.mark.parametrize("metric", ["roc_auc", "false_negatives", "ece", "events", "false_positives"])
@pytest.mark.parametrize("evidence", ["estimate", "interval", "not_rejected"])
def test_a_requirement_that_needs_labels_is_inconclusive_without(run_plan, make_rows, metric, evidence):
    rule = {"id": "a", "metric": metric, "at_most": 1, "evidence": evidence}
    record = run_plan(make_rows(500).drop("label"), rule, LOAD, holdout={"label": None})
    assert record.decision == "no_go" and record.findings[0].status == "inconclusive"
    assert "label" in record.findings[0].explanation


def test_unlabelled_rows_are_refused_with_the_key_that_keeps_them(run_plan, dated):
    with pytest.raises(governance.InputError, match="unlabelled"):
        run_plan(dated)


def test_unlabelled_rows_count_only_where_no_label_is_needed(run_plan, dated):
    record, known = run_plan(dated, holdout={"unlabelled": "keep"}), dated[:3600]
    assert record.measurement("roc_auc").value == pytest.approx(roc_auc_score(known["label"], known["score"]))
    assert record.measurement("alert_rate").value == pytest.approx((dated["score"] >= 0.3).mean())
    assert "3,600 of 4,800" in next(one.text for one in record.caveats if one.topic == "unlabelled")


def test_a_feed_that_broke_in_the_young_rows_is_found(run_plan, make_rows, dated):
    rule, past = {"id": "drift", "metric": "feature_psi", "at_most": 0.25}, make_rows(seed=1)
    assert run_plan(dated, rule, holdout=YOUNG, reference_rows=past).decision == "go"
    broken = dated.with_columns(x2=pl.when(pl.col("label").is_not_null()).then("x2"))
    record = run_plan(broken, rule, holdout=YOUNG, reference_rows=past)
    assert (record.decision, record.measurement("rows").value) == ("no_go", 3600)


def test_a_young_row_that_breaks_a_rule_is_a_caveat(run_plan, dated):
    broken = dated.with_columns(x2=pl.when(pl.col("label").is_not_null()).then("x2"))
    record = run_plan(broken, holdout=YOUNG | {"columns": {"x2": {"nullable": False}}})
    assert "immature_breaches" in topics(record)


def test_periods_too_young_for_labels_are_judged_only_on_what_needs_none(run_plan, dated):
    record = run_plan(dated, RANKING | {"segment": "at"}, LOAD | {"segment": "at"}, holdout=YOUNG)
    assert [(one.status, len(one.checks)) for one in record.findings] == [("pass", 3), ("pass", 4)]


def test_a_mature_period_with_no_labels_is_inconclusive(run_plan, dated):
    record = run_plan(dated, RANKING | {"segment": "at"}, holdout={"time": "at", "unlabelled": "keep"})
    assert record.findings[0].status == "inconclusive"


def test_a_reference_whose_labels_cannot_be_read_still_gives_drift(run_plan, make_rows):
    past = make_rows(seed=1).with_columns(label=pl.col("region"))
    assert run_plan(make_rows(), reference_rows=past).measurement("score_psi").value < 0.02
