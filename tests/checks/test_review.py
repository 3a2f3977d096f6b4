"""Reviews of a model in use: what pages, what is only watched, and what to do."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from scipy.special import expit, logit
from scipy.stats import chi2

import governance
from governance.errors import InputError
from governance.record import Record
from tests.checks.cases import fires, stays_quiet

MONDAY = date(2025, 1, 6)
WEEK = pl.col("day").dt.week()
RANKS = {"id": "ranks", "metric": "roc_auc", "at_least": 0.6}


def log(seed=0, weeks=6, per_day=200, odds=1.0, second=0.0):
    """The model sees `first`. In the last week the true odds are multiplied, and `second` may replace it."""
    random, rows = np.random.default_rng(seed), weeks * 7 * per_day
    days = np.arange(rows) // per_day
    first, other = random.normal(size=(2, rows))
    score, last = expit(-2.8 + 1.6 * first), days >= 7 * (weeks - 1)
    changed = -2.8 + np.log(odds) + 1.6 * ((1 - second) * first + second * other)
    return pl.DataFrame(
        {
            "day": [MONDAY + timedelta(int(day)) for day in days],
            "market": random.choice(["A", "B", "C"], rows, p=[0.6, 0.3, 0.1]),
            "first": first,
            "second": other,
            "score": score,
            "label": (random.random(rows) < expit(np.where(last, changed, logit(score)))).astype(int),
        }
    )


def dead_feed(rows, market="C", since=7):
    return rows.with_columns(first=pl.when((pl.col("market") != market) | (since > WEEK)).then("first"))


def blind(rows, weeks):
    return rows.with_columns(
        score=pl.when(WEEK.is_in(weeks)).then(pl.col("score").shuffle(1)).otherwise("score")
    )


@pytest.fixture
def review(tmp_path):
    log(99, weeks=3).write_parquet(tmp_path / "past.parquet")

    def run(rows, policy="monitoring@3", reference=True, holdout=None, **options):
        keys = {"label": "label" if "label" in rows else None, "time": "day", "period": "week"}
        plan = {"model": {"score": "score", "threshold": 0.3}, "holdout": keys | (holdout or {})}
        if reference:
            plan["reference"] = {"path": str(tmp_path / "past.parquet"), "features": ["first", "second"]}
        return governance.validate(plan, holdout=rows, policy=policy, **options)

    return run


@stays_quiet(
    "nothing_to_watch",
    "events_stay_high",
    "outcomes_worsened",
    "too_few_outcomes",
    "log_has_stopped",
    "window_too_short",
    "left_out",
)
def test_a_healthy_week_needs_no_action(review):
    record = review(log(), holdout={"segments": ["market"], "window_days": 42, "as_of": "2025-02-16"})
    assert record.decision == "go" and len(record.findings) == 12
    return record


def test_labels_that_are_not_due_are_no_condition(review):
    record = review(log(weeks=2), holdout={"maturity_days": 90})
    assert record.decision == "go" and any(finding.awaits_labels for finding in record.findings)


@fires("left_out", says="roc-auc")
def test_sixty_unlabelled_rows_need_no_action(review):
    record = review(log().drop("label").tail(60), holdout={"segments": ["market"]})
    assert record.decision == "go"
    return record


@fires("too_few_outcomes")
def test_a_handful_of_events_shows_nothing(review):
    return review(log().tail(60))


@fires("nothing_to_watch")
def test_no_reference_and_no_labels(review):
    return review(log(weeks=1).drop("label"), reference=False)


@fires("log_has_stopped", says="2025-01-19")
def test_a_log_that_ends_weeks_ago(review):
    return review(log(weeks=2).drop("label"), holdout={"window_days": 84, "as_of": "2025-02-16"})


@fires("window_too_short")
def test_rows_leave_the_window_before_their_labels_come(review):
    return review(log(weeks=2), holdout={"window_days": 14, "maturity_days": 90})


def test_a_dead_feed_is_new_then_ongoing_then_resolved(review, tmp_path):
    rows = dead_feed(log(weeks=6).drop("label"), since=5)
    rows = pl.concat([rows.filter(WEEK < 7), log(weeks=6).drop("label").filter(WEEK == 7)])
    sundays, previous, records = [MONDAY + timedelta(7 * week + 6) for week in (2, 3, 4, 5)], None, []
    for sunday in sundays:
        out = tmp_path / str(sunday)
        options = {"as_of": sunday, "previous": previous, "out": out, "formats": "json"}
        records.append(review(rows, holdout={"segments": ["market"]}, **options))
        previous = out
    assert [record.decision for record in records] == ["go", "no_go", "no_go", "go"]
    first, second = (
        {own.id: own for own in record.findings}["segment-missing-values"] for record in records[1:3]
    )
    assert first.explanation.startswith("Where market is C and day is 2025-W05, in first:")
    assert (first.state, first.since, second.state, second.since) == (
        "new",
        sundays[1],
        "ongoing",
        sundays[1],
    )
    assert "segment-missing-values" in records[3].resolved and not records[2].resolved
    by_market = {
        row.segment and row.segment.value: [cell.light for cell in row.cells] for row in records[3].grid.rows
    }
    assert by_market["C"] == ["green"] * 3 + ["red"] * 2 + ["green"] and set(by_market["A"]) == {"green"}
    assert Record.load(previous) == records[3]
    with pytest.raises(InputError, match="later than this one"):
        review(rows, as_of=sundays[0], previous=previous)


def test_trouble_in_another_segment_is_new(review):
    rows, keys = log(weeks=2).drop("label"), {"holdout": {"segments": ["market"]}}
    before = review(dead_feed(rows, "C", since=0), **keys)
    after = review(dead_feed(rows, "B", since=0), previous=before, **keys)
    assert next(own for own in after.findings if own.id == "segment-missing-values").state == "new"


@fires("outcomes_worsened", says="the level has moved")
def test_a_level_that_has_moved_is_recalibrated(review):
    record = review(log(weeks=3, per_day=600, odds=4))
    regains = {(own.remedy, own.metric): own for own in record.worsening.regains}
    assert record.decision == "no_go" and not record.worsening.ranking_moved
    assert regains["recalibrate", "observed_expected"].with_remedy == pytest.approx(1, abs=0.05)
    assert record.worsening.threshold == pytest.approx(expit(logit(0.3) - np.log(4)), rel=0.15)
    retrained = regains["retrain", "roc_auc"]
    assert retrained.with_remedy < retrained.without + 0.005  # Measured on its own rows, it would gain.
    return record


@fires("outcomes_worsened", says="Retrain the model: a trial")
def test_a_ranking_that_has_moved_is_retrained(review):
    record = review(log(weeks=3, per_day=600, second=1))
    retrained = next(
        own for own in record.worsening.regains if (own.remedy, own.metric) == ("retrain", "roc_auc")
    )
    assert retrained.without < 0.55 and retrained.with_remedy > 0.8
    return record


@fires("events_stay_high", says="No single period")
def test_small_weeks_add_up(review):
    """The scores expect under half of the events, in weeks of about 13."""
    rows = log(weeks=13, per_day=15).with_columns(pl.col("score") / 2.3)
    rule = {"id": "level", "metric": "observed_expected", "at_most": 1.5, "latest": 1}
    return review(rows, policy={"purpose": "review", "looks": 52, "requirements": [rule]}, reference=False)


def test_remedies_allow_for_labels_that_have_yet_to_come(review):
    rows = log(weeks=8, per_day=800, odds=4)
    waits = pl.Series(np.random.default_rng(5).integers(0, 12, rows.height))
    rows = rows.with_columns(
        arrived=pl.when(pl.col("label") == 1).then(pl.col("day") + pl.duration(days=waits))
    )
    record = review(rows, holdout={"arrived": "arrived", "as_of": "2025-03-02"})
    assert record.worsening.segment.value == "2025-W09"
    assert record.worsening.threshold == pytest.approx(expit(logit(0.3) - np.log(4)), rel=0.25)


@stays_quiet("blind_periods", "estimates_missed")
def test_a_blind_spell_that_is_over_needs_no_action(review):
    record = review(blind(log(weeks=8), [4, 5, 6, 7, 8]), holdout={"unlabelled": "keep"})
    assert [finding.explanation for finding in record.findings if not finding.is_clear] == []
    return record


@fires("periods_unjudged", "note")
def test_a_past_miss_is_a_note_in_a_review(review):
    return review(blind(log(), [3]), policy={"purpose": "review", "requirements": [RANKS]}, reference=False)


@fires("blind_periods")
def test_a_short_blind_spell_blocks_a_release(review):
    rows = log(weeks=20, per_day=12)
    rows = rows.with_columns(score=pl.when(WEEK == 21).then(0.0).otherwise("score"))
    assert 8 <= rows.filter(WEEK == 21)["label"].sum() < 15
    return review(rows, policy={"requirements": [RANKS]}, reference=False)


def test_only_a_review_may_leave_a_requirement_out(review):
    with pytest.raises(InputError, match="is for purpose: review"):
        review(log(weeks=1), policy={"requirements": [RANKS | {"optional": True}]})


def test_observed_expected_in_the_lowest_scores(review):
    """The scores 0.001 hold under half of the expected events, and with 0.002 just over."""
    score = np.repeat([0.001, 0.002, 0.2], [8000, 4000, 60])
    label = np.zeros(len(score), int)
    label[[*range(30), *range(8000, 8010), *range(12000, 12012)]] = 1
    rule = {"id": "low", "metric": "observed_expected", "parameters": {"lowest": 0.5}, "at_most": 9}
    plan = {"model": {"score": "score"}, "holdout": {"label": "label"}}
    record = governance.validate(
        plan, holdout=pl.DataFrame({"score": score, "label": label}), policy={"requirements": [rule]}
    )
    low = record.measurement("observed_expected", lowest=0.5)
    poisson = chi2.ppf([0.025, 0.975], [80, 82]) / 2 / 16
    assert (low.value, low.low, low.high) == pytest.approx((40 / 16, *poisson), rel=0.01)
