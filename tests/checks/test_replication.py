import numpy as np
import polars as pl
import pytest

from governance.errors import InputError
from tests.checks.cases import fires, stays_quiet
from tests.metrics.oracle import oracle

CHECKS = ("logged_scores_differ", "few_logged_scores_differ", "scores_not_logged")
CARD = 'variable,bin,points\nbasepoints,,500\nx1,"[-inf,1.0)",40\nx1,"[1.0,inf)",0\nx2,<0,10\nx2,>=0,0\n'
MODEL = {"score": None, "path": "card.csv", "threshold": 520, "logged_score": "served"}


def served(edge=1.0):
    return 500 + 40 * (pl.col("x1") < edge) + 10 * (pl.col("x2") < 0)


@pytest.fixture
def replicate(run_plan, make_rows, tmp_path):
    (tmp_path / "card.csv").write_text(CARD)

    def run(logged, holdout=None, **model):
        rows = make_rows().with_columns(served=logged, times=1.0 + (pl.col("x3") > 0))
        return run_plan(rows, model=MODEL | model, holdout=holdout or {})

    return run


@fires("logged_scores_differ", says="where x1 is from 1.0")
def test_a_wrong_bin_edge_is_found_and_located(replicate, make_rows):
    record = replicate(served(1.043))
    changed = make_rows()["x1"].is_between(1, 1.043).sum()
    replication, place = record.replication, record.replication.places[0]
    assert 30 < changed < 50
    assert (replication.mismatches, replication.flips, replication.largest_gap) == (changed, changed, 40)
    assert [place.column for place in replication.places] == ["x1"]
    assert (place.at_least, place.at_most) == pytest.approx((1, 1.043), abs=0.005)
    assert (place.share_of_mismatches, place.mismatch_share) == pytest.approx((1, 1))
    return record


@oracle("score_mismatch_share", "decision_flip_share")
def test_shares_are_weighted_and_need_no_labels(replicate, make_rows):
    north = pl.col("region") == "north"
    holdout = {"label": None, "weight": "times", "segments": ["region"]}
    record = replicate(served() - 25 * north, holdout)
    assert (record.replication.places[0].column, record.replication.places[0].where) == ("region", "'north'")
    rows = make_rows()
    weights, north = 1 + (rows["x3"] > 0).to_numpy(), (rows["region"] == "north").to_numpy()
    flips = north & ((rows["x1"] < 1) & (rows["x2"] >= 0)).to_numpy()  # only 540 falls below 520
    return record, {
        "score_mismatch_share": np.average(north, weights=weights),
        "decision_flip_share": np.average(flips, weights=weights),
    }


@fires("few_logged_scores_differ")
def test_two_rows_that_change_no_decision(replicate):
    return replicate(served() + (pl.int_range(pl.len()) < 2))


@fires("scores_not_logged")
def test_a_log_with_gaps(replicate):
    return replicate(pl.when(pl.col("x3") > 0).then(served()))


@stays_quiet(*CHECKS)
def test_a_stated_tolerance(replicate):
    return replicate(served() + 0.9, tolerance=1)


@pytest.mark.parametrize(
    "logged",
    [
        pl.col("score").round(4),
        pl.col("score").round(2).cast(pl.Float32),
        pl.col("score").round_sig_figs(4),
        pl.col("score").cast(pl.Float32).cast(pl.Float64),
    ],
)
@stays_quiet(*CHECKS)
def test_rounding_is_no_mismatch(run_plan, make_rows, logged):
    record = run_plan(make_rows().with_columns(served=logged), model={"logged_score": "served"})
    assert record.replication.rows == 4000 and record.replication.flips == 0
    return record


@pytest.mark.parametrize("logged", [pl.col("score").round(0), (pl.col("score") * 1.01).round(4)])
@fires("logged_scores_differ")
def test_classes_and_small_faults_are_no_rounding(run_plan, make_rows, logged):
    return run_plan(make_rows().with_columns(served=logged), model={"logged_score": "served"})


@pytest.mark.parametrize("label", ["label", None])
def test_errors_lists_the_rows(command, make_plan, make_rows, tmp_path, label):
    (tmp_path / "card.csv").write_text(CARD)
    rows = make_rows().with_columns(served=served(1.043)).with_row_index("row", 1)
    plan = make_plan(rows, model=MODEL, holdout={"label": label})
    result = command("errors", plan, "--out", "rows.csv")
    listed = pl.read_csv(tmp_path / "rows.csv").filter(error="mismatched score")
    assert listed["row"].to_list() == rows.filter(pl.col("x1").is_between(1, 1.043))["row"].to_list()
    assert (listed["logged_score"] - listed["score"] == 40).all() and listed["decision_flipped"].all()
    assert f"{listed.height} mismatched scores" in result.out and ("false alert" in result.out) == bool(label)


def test_keys_that_would_do_nothing_are_refused(run_plan, make_rows):
    with pytest.raises(InputError, match="no effect without 'logged_score'"):
        run_plan(make_rows(), model={"tolerance": 1})
    with pytest.raises(InputError, match="only for the model"):
        run_plan(make_rows(), challenger={"score": "amount", "logged_score": "score"})


@pytest.fixture
def rounded_log(run_plan, make_rows, tmp_path):
    (tmp_path / "card.csv").write_text(CARD.replace(",10\n", ",19.6\n"))
    points = 500 + 40 * (pl.col("x1") < 1) + 19.6 * (pl.col("x2") < 0)
    rows = make_rows().with_columns(served=points.round())
    return lambda threshold: run_plan(rows, model=MODEL | {"threshold": threshold})


@fires("rounded_across_threshold")
def test_rounding_that_crosses_the_cut_off_is_counted(rounded_log, make_rows):
    record = rounded_log(520)
    at_519_6 = make_rows().filter(pl.col("x1") >= 1, pl.col("x2") < 0).height
    assert (record.replication.mismatches, record.replication.rounded_across) == (0, at_519_6)
    return record


@stays_quiet("rounded_across_threshold", *CHECKS)
def test_rounding_away_from_the_cut_off(rounded_log):
    return rounded_log(530)
