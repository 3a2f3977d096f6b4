import polars as pl
import pytest

import governance
from tests.checks.cases import fires, stays_quiet

RECALL = {"id": "recall", "metric": "recall", "at_least": 0.3}
VOLUME = {"id": "volume", "metric": "alert_rate", "at_most": 0.5}
GAIN = {"id": "gain", "metric": "roc_auc_gain", "at_least": 0.01}
CLASSES = (pl.col("score") >= 0.3).cast(float)


def by_region(**values):
    return {"threshold": {"by": "region", "values": values, "default": 0.2}}


@stays_quiet(
    *("two_scores", "idle_threshold", "threshold_misspelt", "threshold_unused", "two_paths"),
    *("baseline-reversed", "challenger-reversed", "second_model_uninformative", "second_model_two_scores"),
)
def test_sound_scores(run_plan, make_rows):
    rows = make_rows().with_columns(old=1 / (1 + (3 - pl.col("x1") - pl.col("x3")).exp()))
    return run_plan(rows, GAIN, model=by_region(north=0.4), baseline={"score": "old"})


@fires("two_scores")
def test_classes_neither_pass_nor_fail_a_limit_on_ranking(run_plan, make_rows):
    record = run_plan(make_rows().with_columns(CLASSES), {"id": "auc", "metric": "roc_auc", "at_least": 0.85})
    assert [finding.status for finding in record.findings] == ["inconclusive"] * 2
    return record


@fires("two_scores", "note")
def test_a_set_of_rules_is_judged_at_its_threshold(run_plan, make_rows):
    return run_plan(make_rows().with_columns(CLASSES), RECALL)


@fires("idle_threshold")
def test_a_probability_as_the_cut_off_for_points(run_plan, make_rows):
    rows = make_rows().with_columns(score=600 - 200 * pl.col("score"))
    return run_plan(rows, VOLUME, model={"scale": {"higher_is": "safer"}})


@fires("idle_threshold", "note")
def test_a_few_quiet_rows(run_plan, make_rows):
    return run_plan(make_rows(300, offset=-9), VOLUME)


@pytest.mark.parametrize("values", [{"North": 0.6, "south": 0.1}, {"N": 0.6, "S": 0.1}])
@fires("threshold_misspelt")
def test_a_threshold_under_another_spelling(run_plan, make_rows, values):
    return run_plan(make_rows(), RECALL, model=by_region(**values))


@fires("threshold_unused", says="'west'")
def test_a_region_with_no_rows(run_plan, make_rows):
    return run_plan(make_rows(), RECALL, model=by_region(north=0.4, west=0.1))


@fires("two_paths")
def test_a_model_that_scores_one_row_in_another_way(make_rows):
    def predict(rows):
        return 1 / (1 + (3 - 2 * rows["x1"] + (len(rows) == 1)).exp())

    plan = {"model": {"features": ["x1"], "threshold": 0.3}, "holdout": {"label": "label"}}
    return governance.validate(plan, holdout=make_rows(), model=predict, policy={"requirements": [RECALL]})


@fires("baseline-reversed")
def test_a_baseline_upside_down(run_plan, make_rows):
    return run_plan(make_rows().with_columns(old=1 - pl.col("score")), GAIN, baseline={"score": "old"})


@fires("challenger-reversed")
def test_a_challenger_upside_down(run_plan, make_rows):
    limit = {"id": "gain", "metric": "roc_auc_gain", "at_most": 0.01}
    return run_plan(make_rows().with_columns(new=1 - pl.col("score")), limit, challenger={"score": "new"})


@pytest.mark.parametrize("old", [pl.lit(0.1), pl.col("score").shuffle(2)])
@fires("second_model_uninformative")
def test_a_baseline_that_knows_nothing(run_plan, make_rows, old):
    return run_plan(make_rows().with_columns(old=old), GAIN, baseline={"score": "old"})


@fires("second_model_two_scores")
def test_a_model_against_its_own_classes(run_plan, make_rows):
    return run_plan(make_rows().with_columns(old=CLASSES), GAIN, baseline={"score": "old"})


@fires("thresholds_chosen_here")
def test_thresholds_chosen_on_the_holdout(make_plan, run_plan, make_rows):
    floor = {"id": "recall", "metric": "recall", "at_least": 0.6}
    return run_plan(make_rows(), floor, model=governance.thresholds(make_plan(make_rows(), floor)).plan_keys)


@stays_quiet("thresholds_chosen_here")
def test_thresholds_chosen_on_other_rows(make_plan, run_plan, make_rows):
    floor = {"id": "recall", "metric": "recall", "at_least": 0.6}
    return run_plan(
        make_rows(seed=1), floor, model=governance.thresholds(make_plan(make_rows(), floor)).plan_keys
    )


@pytest.mark.parametrize("exported", [True, False])
@fires("cut_by_score", says="safer than 0.15")
def test_alerts_and_near_misses_alone(run_plan, make_rows, exported):
    rows = make_rows(8000).filter(pl.col("score") >= (0.15 if exported else 0))
    return run_plan(rows, RECALL, holdout={} if exported else {"where": "score >= 0.15"})


@pytest.mark.parametrize(
    ("score", "where"),
    [
        (pl.col("score").clip(0.15), "score >= 0"),
        (pl.col("score").round(1), "score < 0.9"),
        (pl.col("score"), "x3 > 0.01"),
    ],
)
@stays_quiet("cut_by_score")
def test_a_floor_rounding_and_other_conditions(run_plan, make_rows, score, where):
    return run_plan(make_rows(8000).with_columns(score), RECALL, holdout={"where": where})
