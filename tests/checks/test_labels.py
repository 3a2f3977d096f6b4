from datetime import date

import numpy as np
import polars as pl
import pytest

from tests.checks.cases import fires, stays_quiet

LEVEL = {"id": "level", "metric": "observed_expected", "at_least": 0.1, "at_most": 5}
RECALL = {"id": "recall", "metric": "recall", "at_least": 0.3}
DATED = {"time": "day", "period": "week"}
POINTS = {"scale": {"higher_is": "safer"}, "threshold": 500 - 40 * float(np.log(0.3 / 0.7))}
TO_POINTS = (pl.col("score") / (1 - pl.col("score"))).log() * -40 + 500


@pytest.mark.parametrize("seed", range(3))
@stays_quiet(
    *("labels-copy-scores", "event_is_majority", "labels_only_above_threshold", "labels_depend_on_score"),
    *("labels_still_coming", "latest_date_stands_apart", "immature", "no_labels", "unlabelled"),
)
def test_sound_labels(run_plan, weekly, seed):
    return run_plan(weekly(seed=seed), LEVEL, holdout=DATED, model={"threshold": 0.1})


@fires("labels-copy-scores")
def test_thirty_labels_that_copy_the_score(run_plan, make_rows):
    return run_plan(make_rows().with_columns(label=pl.col("score").rank(descending=True) <= 30))


@fires("event_is_majority", says="positive: 1")
def test_a_label_that_marks_the_good_rows(run_plan, make_rows):
    return run_plan(make_rows().with_columns(label=1 - pl.col("label"), score=1 - pl.col("score")))


@stays_quiet("event_is_majority")
def test_a_balanced_sample(run_plan, make_rows):
    return run_plan(make_rows(offset=0))


@pytest.mark.parametrize("investigated", [0.3, 0.15])
@pytest.mark.parametrize("points", [False, True])
@fires("labels_only_above_threshold")
def test_rows_that_nobody_investigated(run_plan, make_rows, investigated, points):
    rows = make_rows(8000).with_columns(pl.col("label") * (pl.col("score") >= investigated))
    return run_plan(rows.with_columns(TO_POINTS) if points else rows, RECALL, model=POINTS if points else {})


@fires("labels_only_above_threshold", says="baseline's")
def test_labels_only_for_the_alerts_of_the_model_in_use(run_plan, make_rows):
    rows = make_rows(8000).with_columns(old=1 / (1 + (2.7 - 1.8 * pl.col("x1") - pl.col("x3")).exp()))
    rows = rows.with_columns(pl.col("label") * (pl.col("old") >= 0.3))
    return run_plan(rows, RECALL, baseline={"score": "old", "threshold": 0.3})


@pytest.mark.parametrize("score", [pl.col("score"), pl.col("score") ** 0.3, pl.col("score").round(1)])
@pytest.mark.parametrize("threshold", [0.005, 0.05])
@stays_quiet("labels_only_above_threshold")
def test_a_low_threshold_that_catches_nearly_everything(run_plan, make_rows, score, threshold):
    return run_plan(make_rows(8000).with_columns(score), RECALL, model={"threshold": threshold})


@pytest.mark.parametrize("others", [0, 0.2])
@fires("labels_depend_on_score")
def test_labels_mostly_for_alerts(run_plan, make_rows, others):
    known = (pl.col("score") >= 0.3) | pl.Series(np.random.default_rng(1).random(4000) < others)
    return run_plan(
        make_rows().with_columns(label=pl.when(known).then("label")), RECALL, holdout={"unlabelled": "keep"}
    )


@stays_quiet("labels_depend_on_score")
def test_riskier_weeks_that_await_their_labels(run_plan, weekly):
    late = pl.col("day") > date(2026, 2, 15)
    rows = weekly().with_columns(label=pl.when(~late).then("label"), score=pl.col("score") * (1 + late))
    return run_plan(rows, LEVEL, holdout=DATED | {"unlabelled": "keep"})


@pytest.mark.parametrize(("arrived", "week", "start"), [(0.1, 6, "02-1"), (0, 7, "02-23"), (0, 2, "01-19")])
def test_the_day_on_which_the_labels_stop_is_named(run_plan, weekly, arrived, week, start):
    record = run_plan(
        weekly(lambda scores, weeks: scores * np.where(weeks < week, 1, arrived)), LEVEL, holdout=DATED
    )
    said = {caveat.topic: caveat.text for caveat in record.caveats}
    assert said["labels_still_coming"].startswith(f"From 2026-{start[:4]}") and "downsampling" not in said


@fires("labels_still_coming")
def test_a_list_that_stops_within_one_period(run_plan, weekly):
    rows = weekly(lambda scores, weeks: scores * (weeks < 6))
    return run_plan(rows, LEVEL, holdout={"time": "day", "period": "year"})


@fires("labels_still_coming", "note")
def test_a_few_last_days_without_labels_leave_the_ranking_as_it_is(run_plan, weekly):
    rows = weekly().with_columns(pl.col("label") & (pl.col("day") < date(2026, 2, 26)))
    return run_plan(rows, holdout=DATED)


@stays_quiet("labels_still_coming")
def test_an_attack_that_has_ended(run_plan, weekly):
    return run_plan(weekly(lambda scores, weeks: scores * np.where(weeks < 3, 4, 1)), LEVEL, holdout=DATED)


@pytest.mark.parametrize("typed", [date(2062, 1, 9), date(2026, 10, 9)])
@fires("latest_date_stands_apart", says="as_of: 2026-03-0")
def test_one_mistyped_date(run_plan, weekly, typed):
    rows = weekly().with_columns(day=pl.when(pl.int_range(pl.len()) == 4).then(typed).otherwise("day"))
    return run_plan(rows, holdout={"time": "day", "maturity_days": 14})


@fires("immature", says="after 2026-02-15")
def test_young_rows(run_plan, weekly):
    return run_plan(weekly(), holdout=DATED | {"maturity_days": 14})


@fires("no_labels")
def test_no_labels(run_plan, make_rows):
    return run_plan(make_rows(), holdout={"label": None})


@fires("unlabelled", says="2,000 of 4,000")
def test_every_other_row_unlabelled(run_plan, make_rows):
    rows = make_rows().with_columns(label=pl.when(pl.int_range(pl.len()) % 2 == 0).then("label"))
    return run_plan(rows, holdout={"unlabelled": "keep"})


def test_a_reference_matures_as_the_holdout_does(run_plan, weekly):
    young = pl.col("day") > date(2026, 2, 1)
    past, keys = weekly(seed=1), DATED | {"maturity_days": 28, "as_of": "2026-03-01"}
    stale, mature = (
        run_plan(weekly(), holdout=keys, reference_rows=rows, model={"threshold": 0.1})
        for rows in (past.with_columns(pl.col("label") & ~young), past.filter(~young))
    )
    assert stale.estimates.reference_events == past.filter(~young)["label"].sum()
    assert stale.measurement("estimated_precision").value == pytest.approx(
        mature.measurement("estimated_precision").value, abs=0.01
    )
