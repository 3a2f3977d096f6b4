import polars as pl

from tests.checks.cases import fires, stays_quiet

RANKS = {"id": "ranks", "metric": "roc_auc", "at_least": 0.5}


def outranked(events):
    """The challenger lifts every event past 2 or 3 of 1,000 non-events, so the gain hardly varies."""
    scores = [place / 1000 for place in range(1000)]
    own = [0.7005 + (place % 200) / 1000 for place in range(events)]
    lifted = [score + (2 + place % 2) / 1000 for place, score in enumerate(own)]
    return pl.DataFrame({"label": [0] * 1000 + [1] * events, "score": scores + own, "new": scores + lifted})


@fires("delong_disagrees")
def test_a_tiny_steady_gain_on_few_events(run_plan):
    return run_plan(outranked(20), RANKS, challenger={"score": "new"})


@stays_quiet("delong_disagrees")
def test_a_gain_that_both_show(run_plan, make_rows):
    rows = make_rows().with_columns(new=pl.col("score").shuffle(1))
    record = run_plan(rows, RANKS, challenger={"score": "new"})
    assert record.measurement("delong_p").value < 0.05
    return record


@fires("worse_than_baseline")
def test_a_worse_model_whose_baseline_no_requirement_uses(run_plan, make_rows):
    rows = make_rows().with_columns(old="score", score=1 / (1 + (3 - pl.col("x1") - pl.col("x3")).exp()))
    return run_plan(rows, RANKS, baseline={"score": "old", "threshold": 0.3})


@stays_quiet("worse_than_baseline")
def test_a_better_model_whose_baseline_no_requirement_uses(run_plan, make_rows):
    rows = make_rows().with_columns(old=1 / (1 + (3 - pl.col("x1") - pl.col("x3")).exp()))
    return run_plan(rows, RANKS, baseline={"score": "old", "threshold": 0.3})
