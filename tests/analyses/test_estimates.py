"""Estimates, held to what the labels later give. benchmarks/simulate_estimates.py uses more pairs."""

import re
from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from sklearn.metrics import average_precision_score, precision_score, recall_score, roc_auc_score

import governance
from benchmarks.payments import Attack, System
from governance.report import draw
from tests.metrics.oracle import given, oracle
from tests.report.reading import body

CUT = 0.1
DRIFT = {"id": "drift", "metric": "score_psi", "at_most": 9}
EXPECTED = {"id": "expected", "metric": "estimated_roc_auc", "at_least": 0.7}


def payments(rows, seed, mean=0.0, online=0.2):
    """The model is overconfident, and does not know that online payments are riskier."""
    random = np.random.default_rng(seed)
    x, web = random.standard_normal(rows) + mean, random.random(rows) < online
    return pl.DataFrame(
        {
            "x": x,
            "channel": np.where(web, "online", "shop"),
            "label": (random.random(rows) < expit(-3.5 + 1.1 * x + 1.3 * web)).astype(np.int8),
            "score": expit(-3.3 + 1.5 * x),
        }
    )


def outcomes(rows):
    labels, scores = rows["label"], rows["score"]
    return {
        "roc_auc": roc_auc_score(labels, scores),
        "pr_auc": average_precision_score(labels, scores),
        "precision": precision_score(labels, scores >= CUT),
        "recall": recall_score(labels, scores >= CUT),
    }


@pytest.fixture
def estimate(run_plan):
    def run(rows, past, *rules, **holdout):
        labels = {} if "label" in rows else {"label": None}
        sections = {"model": {"threshold": CUT}, "holdout": labels | holdout, "reference": {"label": "label"}}
        return run_plan(rows, *rules or [DRIFT], reference_rows=past, **sections)

    return run


def graded(low, high):
    """One row in 50 with the low score is an event, and three in ten with the high one."""
    labels = [np.arange(low) % 50 < 1, np.arange(high) % 10 < 3]
    return pl.DataFrame({"label": np.concatenate(labels), "score": [0.05] * low + [0.4] * high})


@oracle("estimated_roc_auc", "estimated_pr_auc", "estimated_precision", "estimated_recall", rel=2e-3)
def test_with_each_scores_event_rate_unchanged_the_estimate_is_the_outcome(estimate):
    later = graded(10_000, 8000)
    record = estimate(later.drop("label"), graded(30_000, 4000))
    return record, {f"estimated_{name}": value for name, value in outcomes(later).items()}


@oracle("estimated_precision", "estimated_recall", rel=2e-3)
def test_a_further_threshold_is_estimated_too(run_plan):
    later, named = graded(10_000, 8000), {"threshold": "review"}
    names = ("precision", "recall")
    rules = ({"id": one, "metric": f"estimated_{one}", "at_least": 0.1, "parameters": named} for one in names)
    record = run_plan(
        later.drop("label"),
        DRIFT,
        *rules,
        reference_rows=graded(30_000, 4000),
        model={"threshold": 0.01, "thresholds": {"review": CUT}},
        holdout={"label": None},
        reference={"label": "label"},
    )
    return record, {f"estimated_{one}": given(outcomes(later)[one], **named) for one in names}


@pytest.mark.parametrize(
    ("shift", "moves"), [({"mean": 0.8}, "recall"), ({"online": 0.7}, "precision")], ids=["seen", "missed"]
)
def test_estimates_follow_a_shift_that_the_references_own_value_does_not(estimate, shift, moves):
    errors, covered, unadjusted = [], [], []
    for seed in range(0, 10, 2):
        past, later = payments(8000, seed), payments(20_000, seed + 1, **shift)
        record, truth = estimate(later.drop("label"), past), outcomes(later)
        found = {name: record.measurement(f"estimated_{name}") for name in truth}
        errors.append([abs(found[name].value - value) for name, value in truth.items()])
        covered += [found[name].low < value < found[name].high for name, value in truth.items()]
        unadjusted.append(abs(outcomes(past)[moves] - truth[moves]))
        assert "channel" in record.estimates.weighted_by or "online" not in shift
    assert (np.mean(errors, axis=0) < [0.02, 0.03, 0.03, 0.03]).all()
    assert np.mean(covered) >= 0.85 and np.mean(unadjusted) > 2 * 0.03


def test_the_interval_allows_for_chance_in_the_reference(estimate):
    """With a large holdout, it is about as wide as the reference's own: DeLong's, by a direct count."""
    past = payments(4000, 2)
    found = estimate(payments(80_000, 3).drop("label"), past).measurement("estimated_roc_auc")
    events, others = (past.filter(label=label)["score"].to_numpy() for label in (1, 0))
    wins = events[:, None] > others
    error = np.sqrt(wins.mean(1).var() / len(events) + wins.mean(0).var() / len(others))
    assert found.high - found.low == pytest.approx(2 * 1.96 * error, rel=0.25)


def test_each_period_is_estimated_whether_or_not_its_labels_have_come(estimate):
    months = [payments(8000, 5), payments(8000, 6, mean=1.0)]
    rows = pl.concat(one.with_columns(day=date(2026, number, 9)) for number, one in enumerate(months, 1))
    past = payments(20_000, 4)
    before = estimate(rows.drop("label"), past, time="day")
    partly = rows.with_columns(pl.when(pl.col("day").dt.month() == 1).then("label"))
    after = estimate(partly, past, time="day", unlabelled="keep")
    for period, month in zip(("2026-01", "2026-02"), months, strict=True):
        found = before.measurement("estimated_recall", segment=("day", period))
        assert found.low < outcomes(month)["recall"] < found.high
        assert after.measurement("estimated_recall", segment=("day", period)).value == pytest.approx(
            found.value
        )
    assert [(one.period, one.rows, one.labelled, one.events) for one in after.labels] == [
        ("2026-01", 8000, 8000, months[0]["label"].sum()),
        ("2026-02", 8000, 0, 0),
    ]
    assert "estimates_missed" not in {one.topic for one in after.caveats}
    text = body(draw(after, after.to_json(), ["html"])["report.html"])
    assert "An estimate assumes that" in text and "of 1 month with all labels" in text
    assert "8,000 of 16,000" in text.partition("Contents")[0]


def test_the_weeks_that_the_estimates_missed_are_named(run_plan):
    """New frauds that look honest begin in the fourth week, 2025-W05. The last has no labels yet."""
    quiet, random = System(days=49, per_day=500, fraud_rate=0.03, decline_rate=0), np.random.default_rng(0)
    past, rows = (
        system.draw(random).truth.select("paid_at", score="live", label="fraud")
        for system in (quiet, replace(quiet, attack=Attack(start=21)))
    )
    keys = {"time": "paid_at", "period": "week", "maturity_days": 7}
    record = run_plan(rows, holdout=keys, reference_rows=past.drop("paid_at"))
    said = {caveat.topic: caveat.text for caveat in record.caveats}
    assert re.findall(r"W\d+", said["estimates_missed"]) == ["W05", "W06", "W07"]


def test_an_estimate_can_block_but_never_earns_a_go_alone(estimate):
    rows, past = payments(3000, 7).drop("label"), payments(3000, 8)
    assert estimate(rows, past, DRIFT, EXPECTED).decision == "go"
    assert estimate(rows, past, DRIFT, EXPECTED | {"at_least": 0.95}).decision == "no_go"
    for others in ([], [DRIFT | {"severity": "advisory"}]):
        with pytest.raises(governance.InputError, match="estimate"):
            estimate(rows, past, EXPECTED, *others)


def test_a_reference_with_too_few_events_gives_no_estimate(estimate):
    past = payments(3000, 8).filter(pl.col("label").cum_sum() < 4)
    finding = estimate(payments(500, 7).drop("label"), past, DRIFT, EXPECTED).findings[1]
    assert finding.status == "inconclusive" and "events" in finding.explanation
