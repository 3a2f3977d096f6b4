"""Requirements on each segment in each period, on the latest periods, and over many looks."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from scipy.stats import beta

import governance
from governance.errors import InputError
from governance.record import Segment
from governance.record.review.cells import crossed, parts

MONDAY = date(2025, 1, 6)
CELLS = {"each": ["segment", "period"]}
VOLUME = {"id": "volume", "metric": "alert_rate_shift", "at_most": 2}


def log(weeks=4, seed=0, per_day=300):
    """Market B has a fifth of the rows, and has always been far riskier."""
    random, rows = np.random.default_rng(seed), weeks * 7 * per_day
    market = random.choice(["A", "B"], rows, p=[0.8, 0.2])
    score = random.beta(np.where(market == "B", 2, 1), 12)
    return pl.DataFrame(
        {
            "day": [MONDAY + timedelta(int(day)) for day in np.arange(rows) // per_day],
            "market": market,
            "channel": random.choice(["web", "shop"], rows),
            "age": random.integers(20, 70, rows),
            "score": score,
            "label": (random.random(rows) < score).astype(int),
        }
    )


def surge(rows, week, market="B"):
    there = (pl.col("market") == market) & (pl.col("day").dt.week() == week)
    return rows.with_columns(score=pl.when(there).then(pl.col("score") ** 0.3).otherwise("score"))


@pytest.fixture
def review(tmp_path):
    def run(rows, *requirements, reference=None, policy=None, plan=None, **holdout):
        (log(seed=1) if reference is None else reference).write_csv(tmp_path / "past.csv")
        keys = {
            "model": {"score": "score", "threshold": 0.3},
            "holdout": {"label": "label", "time": "day", "period": "week", "segments": ["market"]} | holdout,
            "reference": {"path": str(tmp_path / "past.csv")},
        }
        keys["holdout"] = {key: value for key, value in keys["holdout"].items() if value is not None}
        rules = {"purpose": "review", "requirements": list(requirements)} | (policy or {})
        return governance.validate(keys | (plan or {}), holdout=rows, policy=rules)

    return run


def places(finding):
    return [check.measurement.segment and check.measurement.segment.value for check in finding.checks]


def test_a_cell_is_compared_with_its_own_segment_in_the_reference(review):
    rows, past = surge(log(), week=5), log(seed=1)
    finding = review(rows, VOLUME | CELLS | {"title": "Steady"}).findings[0]
    rate = (pl.col("score") >= 0.3).mean()
    now = rows.filter(pl.col("day").dt.week() == 5, market="B").select(rate).item()
    assert finding.checks[0].measurement.value == pytest.approx(
        now / past.filter(market="B").select(rate).item()
    )
    assert [check.status for check in finding.checks] == ["fail"] + ["pass"] * 7
    assert "market is B and day is 2025-W05" in finding.explanation and finding.title == "Steady"


def test_latest_forgets_a_bad_week_unless_the_next_has_hardly_begun(review):
    rows, rule = surge(log(), week=4), VOLUME | CELLS | {"latest": 1}
    assert review(rows, rule).decision == "go"
    assert review(rows, rule | {"latest": 2}).decision == "no_go"
    assert review(rows.filter(pl.col("day") <= MONDAY + timedelta(21)), rule).decision == "no_go"


def test_latest_outcomes_are_those_of_the_last_period_whose_labels_are_due(review):
    rule = {"id": "auc", "metric": "roc_auc", "at_least": 0.6, "each": "period", "latest": 1}
    assert places(review(log(), rule, maturity_days=14).findings[0]) == ["2025-W03"]
    waiting = review(log(), rule, maturity_days=60)
    assert waiting.findings[0].awaits_labels and waiting.decision == "go"


def test_each_falls_back_on_what_the_plan_has(review):
    assert len(review(log(), VOLUME | CELLS, segments=None).findings[0].checks) == 4
    assert sorted(places(review(log(), VOLUME | CELLS, time=None, period=None).findings[0])) == ["A", "B"]
    assert places(review(log(), VOLUME | CELLS, time=None, period=None, segments=None).findings[0]) == [None]


def test_named_columns_are_crossed(review):
    rule, rows = VOLUME | {"segment": ["channel", "market"]}, log()
    crossing = review(rows, rule, segments=["market", "channel"]).findings[0]
    assert sorted(places(crossing)) == ["shop × A", "shop × B", "web × A", "web × B"]
    assert crossing.status == "pass"
    assert "does not divide the rows by 'channel'" in review(rows, rule).findings[0].explanation
    one = VOLUME | {"segment": {"column": "market", "value": "B"}, "latest": 1}
    assert places(review(rows, one).findings[0]) == ["B × 2025-W05"]


def test_a_segment_whose_rows_stop_is_a_condition(review):
    rows = log().filter((pl.col("market") == "A") | (pl.col("day").dt.week() < 5))
    record = review(rows, VOLUME | CELLS | {"latest": 1})
    assert record.decision == "go_with_conditions" and places(record.findings[0])[0] == "B × 2025-W05"


def test_a_segment_that_the_reference_lacks_does_not_page(review):
    assert review(log(), VOLUME | CELLS, reference=log(seed=1).drop("market")).decision != "no_go"


def test_a_fairness_group_is_compared_within_its_period(review):
    rows, rule = log(), {"id": "fair", "metric": "approval_ratio", "at_least": 0.5, "latest": 1}
    record = review(rows, rule, plan={"fairness": [{"attribute": "market", "reference_group": "A"}]})
    last = rows.filter(pl.col("day").dt.week() == 5)
    approved = dict(last.group_by("market").agg((pl.col("score") < 0.3).mean()).rows())
    (check,) = next(finding for finding in record.findings if finding.id == "fair").checks
    assert check.measurement.value == pytest.approx(approved["B"] / approved["A"])


def test_a_band_is_compared_with_its_own_rows_of_a_csv_reference(review):
    def people(seed):
        young = pl.col("age") < 25
        return log(seed=seed).with_columns(
            score=pl.when(young).then(pl.col("score") ** 0.5).otherwise("score")
        )

    record = review(people(0), VOLUME, reference=people(1), segments=[{"column": "age", "bands": [25]}])
    assert record.measurement("score_psi", segment=("age", "under 25")).value < 0.05


def test_looks_share_the_confidence(review):
    rows, rule = log(), {"id": "recall", "metric": "recall", "at_least": 0.01}
    caught, events = rows.filter(label=1).select((pl.col("score") >= 0.3).sum(), pl.len()).row(0)
    record = review(rows, rule, policy={"purpose": "release", "looks": 52})
    judged = record.findings[0].checks[0].measurement
    assert judged.low == pytest.approx(beta.ppf(0.025 / 52, caught, events - caught + 1))
    assert record.measurement("recall").low > judged.low and record.policy.looks == 52


def test_advice_on_more_events_warns_against_trying_again(review):
    rows = log()
    recall = rows.filter(label=1).select((pl.col("score") >= 0.3).mean()).item()
    rule = {"id": "recall", "metric": "recall", "at_least": recall - 0.01}
    for looks in (1, 4):
        text = review(rows, rule, policy={"purpose": "release", "looks": looks}).findings[0].explanation
        assert "would settle it" in text and ("`looks`" in text) == (looks == 1)


@pytest.mark.parametrize("value", [None, "", "∅", "2 × 4", "a\\", " × ", "\\×"])
def test_any_value_survives_in_a_cell(value):
    segments = [Segment(column="w × h", value=value), Segment(column="day", value="2025-W02")]
    assert parts(crossed(segments)) == segments


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"each": "market"}, "segment"),
        ({"latest": 0}, "latest"),
        ({"segment": ["day", "day"]}, "twice"),
        ({"metric": "latency_p99_ms", "each": "period"}, "Remove 'each'"),
    ],
)
def test_bad_keys_are_refused(review, keys, words):
    with pytest.raises(InputError, match=words):
        review(log(1), VOLUME | keys)
