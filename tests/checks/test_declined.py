import numpy as np
import polars as pl
import pytest

from benchmarks.payments import System
from tests.checks.cases import fires, stays_quiet

DECLINED = {"declined": "action = 'decline'"}
LET_THROUGH = DECLINED | {"propensity": "propensity"}
GAIN = {"id": "gain", "metric": "roc_auc_gain", "at_least": -0.5}
RECALL = {"id": "recall", "metric": "recall", "at_least": 0.01}
FAIR = {"id": "fair", "metric": "approval_ratio", "at_least": 0.5}
GROUPS = {"attribute": "region", "reference_group": "north"}
SIGNS = ("declined_labelled_as_non_events", "declined_missing", "unnamed_declines", "unused_propensities")


@pytest.fixture(scope="module")
def logged(make_rows):
    """Rows with a score of 0.3 or more are declined and labelled 0, but for a share."""

    def make(let_through=0.0):
        rows, random = make_rows(12_000), np.random.default_rng(1)
        chances = np.where(rows["score"] >= 0.3, let_through, 1.0)
        declined = pl.Series(random.random(rows.height) >= chances)
        return rows.with_columns(
            label=pl.col("label") * ~declined,
            action=pl.when(declined).then(pl.lit("decline")).otherwise(pl.lit("approve")),
            propensity=chances,
            new=1 / (1 + (3 - 2 * pl.col("x1") - pl.col("x3")).exp()),
        )

    return make


def bare(rows):
    return rows.drop("action", "propensity")


def booked(rows):
    return bare(rows.filter(action="approve"))


@fires("unnamed_declines", says="declined: \"action = 'decline'\"")
def test_a_column_of_actions(run_plan, logged):
    return run_plan(logged())


@fires("unnamed_declines", says='declined: "is_approved = false"')
def test_a_flag_of_approvals(run_plan, logged):
    return run_plan(bare(logged().with_columns(is_approved=pl.col("action") == "approve")))


@fires("unused_propensities", says="propensity: propensity")
def test_a_column_of_propensities(run_plan, logged):
    return run_plan(logged(0.2).filter(action="approve"))


@stays_quiet(*SIGNS, "approved_only", "let_through")
def test_declines_that_were_only_logged_and_a_propensity_to_buy(run_plan, make_rows):
    action = pl.when(pl.col("score") >= 0.3).then(pl.lit("decline")).otherwise(pl.lit("approve"))
    return run_plan(make_rows().with_columns(action=action, propensity=pl.col("x3").abs() / 10), RECALL)


@pytest.mark.parametrize("let_through", [0, 0.25])
@fires("declined_labelled_as_non_events", says="baseline's scores")
def test_events_vanish_above_the_baseline(run_plan, logged, let_through):
    return run_plan(bare(logged(let_through)), GAIN, model={"score": "new"}, baseline={"score": "score"})


@fires("declined_labelled_as_non_events", says="model's scores")
def test_events_vanish_above_an_older_threshold(run_plan, logged):
    return run_plan(bare(logged()), model={"threshold": 0.1})


@stays_quiet(*SIGNS)
def test_a_reversed_score_has_no_cliff(run_plan, make_rows):
    return run_plan(make_rows(12_000).with_columns(score=1 - pl.col("score")))


@pytest.mark.parametrize(("overridden", "threshold"), [(0.05, 0.3), (0.05, 0.1), (0, 0.1)])
@fires("declined_missing", says="all applicants")
def test_fairness_on_booked_accounts(run_plan, logged, overridden, threshold):
    record = run_plan(booked(logged(overridden)), FAIR, model={"threshold": threshold}, fairness=GROUPS)
    assert {finding.id: finding.status for finding in record.findings}["fair"] == "inconclusive"
    return record


@fires("declined_missing", "note")
def test_ranking_on_booked_accounts_is_not_blocked(run_plan, logged):
    record = run_plan(booked(logged()))
    assert record.decision == "go"
    return record


@fires("declined_missing", says="baseline's threshold")
def test_a_gain_on_the_approved(run_plan, logged):
    return run_plan(
        booked(logged()), GAIN, model={"score": "new"}, baseline={"score": "score", "threshold": 0.3}
    )


@pytest.mark.parametrize("step", [0, 0.002, 0.02])
@stays_quiet("declined_missing")
def test_scores_that_end_by_design(run_plan, step):
    random = np.random.default_rng(0)
    scores = random.uniform(0, 0.4, 8000)
    scores = np.round(scores / step) * step if step else scores
    return run_plan(pl.DataFrame({"score": scores, "label": random.random(8000) < scores}), RECALL)


@fires("no_row_declined")
def test_a_mistyped_condition(run_plan, logged):
    return run_plan(logged().drop("propensity"), RECALL, holdout={"declined": "action = 'Decline'"})


@fires("propensities_disagree")
def test_a_let_through_that_was_smaller_than_logged(run_plan, logged):
    rows = logged(0.1).with_columns(pl.col("propensity").replace(0.1, 0.3))
    return run_plan(rows, holdout=LET_THROUGH)


@stays_quiet(*SIGNS, "no_row_declined", "propensities_disagree", "approved_only", "unlabelled")
def test_a_sound_let_through(run_plan, logged):
    return run_plan(logged(0.1), RECALL, holdout=LET_THROUGH)


@fires("let_through", says="stand for")
def test_a_let_through_is_noted(run_plan, logged):
    return run_plan(logged(0.1), holdout=LET_THROUGH)


@fires("approved_only", says="about the approved rows only")
def test_a_lender_validates_on_the_approved(run_plan, logged):
    record = run_plan(logged().drop("propensity"), holdout=DECLINED)
    assert record.decision == "go"
    return record


def thinned(rows):
    heavy = pl.col("score") >= 0.3
    kept = rows.filter(~heavy | (pl.int_range(pl.len()) % 5 == 0))
    return kept.with_columns(weight=pl.when(heavy).then(5.0).otherwise(1.0))


@fires("unused_reference_weights", says="weight: weight")
def test_a_weighted_reference(run_plan, make_rows):
    return run_plan(make_rows(), reference_rows=thinned(make_rows(seed=1)))


@stays_quiet("unused_reference_weights")
def test_a_reference_with_its_own_weight(run_plan, make_rows):
    rows, past = make_rows(), thinned(make_rows(seed=1))
    record = run_plan(rows, reference_rows=past, reference={"weight": "weight"})
    before = np.average(past["score"] >= 0.3, weights=past["weight"])
    assert record.measurement("alert_rate_shift").value == pytest.approx(
        (rows["score"] >= 0.3).mean() / before
    )
    return record


@pytest.mark.parametrize("seed", range(3))
@fires("declined_labelled_as_non_events", says="baseline's scores")
def test_a_large_let_through_softens_the_cliff_but_not_the_shortfall(run_plan, seed):
    system = System(days=100, per_day=500, let_through=0.2, payments_per_card=1)
    rows = system.draw(np.random.default_rng(seed)).labelled().select("label", "live", score="worse")
    return run_plan(rows, GAIN, baseline={"score": "live", "threshold": system.threshold()})
