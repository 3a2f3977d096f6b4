import polars as pl

from tests.checks.cases import fires, stays_quiet

RANKING = {"id": "ranking", "metric": "roc_auc", "at_least": 0.7}


def trained_on_a_fifth(rows):
    """Keeping one non-event in five multiplies the odds by five."""
    score = pl.col("score")
    return rows.with_columns(score=5 * score / (5 * score + 1 - score))


def ece(limit, evidence="estimate"):
    return {"id": "ece", "metric": "ece", "at_most": limit, "evidence": evidence}


@stays_quiet("correction", "downsampling", "ece_limit_blind", "ece_limit_below_noise")
def test_calibrated_scores_and_a_limit_between_the_noise_and_the_event_rate(run_plan, make_rows):
    return run_plan(make_rows(), ece(0.05))


@fires("downsampling", says="uncorrected downsampling")
def test_scores_with_five_times_the_odds(run_plan, make_rows):
    return run_plan(trained_on_a_fifth(make_rows()))


@fires("correction", says="rate of 0.2")
def test_a_correction_is_stated(run_plan, make_rows):
    return run_plan(trained_on_a_fifth(make_rows()), model={"negative_sampling_rate": 0.2})


@stays_quiet("downsampling")
def test_the_right_correction_leaves_no_shift(run_plan, make_rows):
    return run_plan(trained_on_a_fifth(make_rows()), model={"negative_sampling_rate": 0.2})


@fires("ece_limit_blind", says="scores every row 0")
def test_a_limit_above_the_event_rate(run_plan, make_rows):
    rows = make_rows()
    return run_plan(rows, ece(round(rows["label"].mean() + 0.01, 2)))


@fires("ece_limit_below_noise", says="by chance")
def test_a_limit_that_a_perfect_model_could_miss(run_plan, make_rows):
    return run_plan(make_rows(), ece(0.001))


@stays_quiet("ece_limit_below_noise")
def test_a_limit_that_allows_for_the_noise(run_plan, make_rows):
    return run_plan(make_rows(), RANKING, ece(0.001, "not_rejected"))
