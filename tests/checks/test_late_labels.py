from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from benchmarks.payments import Attack, Spell, System
from tests.checks.cases import fires, stays_quiet

SYSTEM = System(days=154, per_day=300, fraud_rate=0.05, decline_rate=0)
LEVEL = {"id": "level", "metric": "observed_expected", "at_least": 0.5, "at_most": 3}
VOLUME = {"id": "volume", "metric": "alert_rate", "at_most": 0.5}
KEYS = {"time": "paid_at", "arrived": "arrived_at", "maturity_days": 90}


@pytest.fixture
def run_late(run_plan):
    def run(requirement=LEVEL, keys=None, **changes):
        system = replace(SYSTEM, **changes)
        rows = system.draw(np.random.default_rng(0)).labelled(system.last_day)
        rows = rows.select("label", "paid_at", "arrived_at", score="live")
        return run_plan(rows, requirement, holdout=KEYS | (keys or {}))

    return run


@fires("delay_changed", says="sooner")
def test_chargebacks_that_have_sped_up(run_late):
    record = run_late(faster=Spell(80))
    assert next(finding for finding in record.findings if finding.id == "level").status == "inconclusive"
    return record


@fires("delay_changed", "note")
def test_a_changed_delay_leaves_the_alert_rate_as_it_is(run_late):
    return run_late(VOLUME, faster=Spell(80))


@fires("delay_depends_on_score", says="sooner")
def test_risky_frauds_that_are_reported_first(run_late):
    return run_late(risky_come_sooner=True)


@stays_quiet("delay_changed", "delay_depends_on_score", "delay_unknown", "labels_later_than_stated")
def test_an_attack_changes_no_delay(run_late):
    return run_late(attack=Attack(110), seasons=True)


@fires("delay_unknown", says="too short")
def test_two_months_of_a_three_month_delay(run_late):
    return run_late(days=60)


@fires("labels_later_than_stated", says="not the 21")
def test_a_maturity_that_is_too_short(run_late):
    return run_late(keys={"maturity_days": 21})


@fires("young_rows_used", says="should have arrived by 2025-06-08")
def test_the_last_eight_weeks(run_late):
    return run_late(keys={"window_days": 56})


@fires("later_rows_ignored", says="that arrived later")
def test_a_past_day(run_late):
    return run_late(keys={"as_of": str(SYSTEM.last_day - timedelta(14))})


@stays_quiet("young_rows_used", "later_rows_ignored", "delay_unknown")
def test_every_row_is_mature(run_plan):
    rows = (
        SYSTEM.draw(np.random.default_rng(0))
        .labelled()
        .select("label", "paid_at", "arrived_at", score="live")
    )
    return run_plan(rows, LEVEL, holdout=KEYS | {"as_of": str(SYSTEM.last_day + timedelta(90))})


def young_rows(system=SYSTEM):
    rows = system.draw(np.random.default_rng(0)).labelled(system.last_day)
    return rows.select("label", "paid_at", "arrived_at", "action", score="live")


@fires("unnamed_declines")
def test_declines_are_seen_where_no_row_is_mature(run_plan):
    rows = young_rows(replace(SYSTEM, decline_rate=0.03, let_through=0))
    return run_plan(rows, LEVEL, holdout=KEYS | {"window_days": 56})


@fires("declined_labelled_as_non_events")
def test_their_cliff_is_seen_where_no_row_is_mature(run_plan):
    system = replace(SYSTEM, decline_rate=0.03, let_through=0)
    rows, model = young_rows(system).drop("action"), {"threshold": system.threshold()}
    return run_plan(rows, LEVEL, model=model, holdout=KEYS | {"window_days": 56})


@fires("repeated_rows", "note", says="2 times over")
def test_pasted_rows_are_seen_where_no_row_is_mature(run_plan):
    return run_plan(pl.concat([young_rows()] * 2), LEVEL, holdout=KEYS | {"window_days": 56})


@stays_quiet("downsampling")
def test_late_labels_are_not_taken_for_downsampling(run_plan):
    rows = young_rows(replace(SYSTEM, days=56, per_day=1000, fraud_rate=0.005)).drop("arrived_at")
    record = run_plan(rows, VOLUME, holdout={"time": "paid_at", "maturity_days": 14})
    assert record.calibration.implied_sampling_rate
    return record


def stale_rows(days):
    rows = young_rows().drop("action")
    arrived = pl.col("arrived_at") <= SYSTEM.last_day - timedelta(days)
    return rows.with_columns(label=arrived.fill_null(False), arrived_at=pl.when(arrived).then("arrived_at"))


@fires("labels_stopped", says="last 10 days")
def test_an_export_of_labels_that_is_ten_days_old(run_plan):
    return run_plan(stale_rows(10), LEVEL, holdout=KEYS | {"window_days": 56})


def with_markets(rows):
    return rows.with_columns(market=pl.Series(np.resize(["DE", "FR", "UK"], rows.height)))


@fires("labels_stopped", "condition")
def test_stale_labels_are_watched_although_no_outcome_is_judged(run_plan):
    return run_plan(stale_rows(20), VOLUME, holdout=KEYS | {"window_days": 56})


@fires("segment_labels_stopped", says="Where market is FR, no label has arrived in the last 2")
def test_one_markets_labels_stop(run_plan):
    fresh, stale = (with_markets(stale_rows(days)) for days in (0, 20))
    rows = pl.concat([fresh.filter(pl.col("market") != "FR"), stale.filter(market="FR")])
    return run_plan(rows, LEVEL, holdout=KEYS | {"window_days": 84, "segments": ["market"]})


@stays_quiet("labels_stopped", "segment_labels_stopped")
def test_labels_that_come_each_monday(run_plan):
    rows = with_markets(young_rows()).with_columns(pl.col("arrived_at").dt.truncate("1w") + timedelta(7))
    keys = {"window_days": 56, "as_of": str(SYSTEM.last_day), "segments": ["market"]}
    return run_plan(rows, LEVEL, holdout=KEYS | keys)
