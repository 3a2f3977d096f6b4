import numpy as np
import pytest

from tests.checks.cases import fires, stays_quiet

DATED = {"time": "day", "period": "week"}
LEVEL = {"id": "level", "metric": "observed_expected", "at_least": 0.6, "at_most": 1.6}
VOLUME = {"id": "volume", "metric": "alert_rate", "at_most": 0.5}


@pytest.mark.parametrize("seed", range(3))
@stays_quiet("blind_periods", "latest_period_misses", "periods_unjudged")
def test_steady_weeks(run_plan, weekly, seed):
    return run_plan(weekly(seed=seed), LEVEL, holdout=DATED)


@pytest.mark.parametrize("period", ["week", "year"])
@fires("blind_periods", says="From 2026-02-1")
def test_blind_latest_weeks_block_whatever_the_policy(run_plan, weekly, period):
    rows = weekly(lambda scores, weeks: np.where(weeks > 5, scores.mean(), scores), seed=1)
    return run_plan(rows, VOLUME, holdout=DATED | {"period": period})


@stays_quiet("blind_periods")
def test_blind_weeks_that_have_been_repaired(run_plan, weekly):
    return run_plan(
        weekly(lambda scores, weeks: np.where(weeks < 2, scores.mean(), scores)), VOLUME, holdout=DATED
    )


@fires("latest_period_misses", says="2026-W09")
def test_a_last_week_with_three_times_the_events(run_plan, weekly):
    return run_plan(weekly(lambda scores, weeks: scores * np.where(weeks == 7, 3, 1)), LEVEL, holdout=DATED)


@fires("periods_unjudged", says="2026-W04")
def test_an_earlier_week_with_three_times_the_events(run_plan, weekly):
    record = run_plan(weekly(lambda scores, weeks: scores * np.where(weeks == 2, 3, 1)), LEVEL, holdout=DATED)
    assert [caveat.metric for caveat in record.caveats if caveat.metric] == ["observed_expected"]
    return record
