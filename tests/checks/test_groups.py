"""Checks of segments, fairness groups and grades."""

import polars as pl
import pytest

from tests.checks.cases import fires, stays_quiet

RANKS = {"id": "ranks", "metric": "roc_auc", "at_least": 0.7}
FOUR_FIFTHS = {"id": "fair", "metric": "approval_ratio", "at_least": 0.8}
GRADED = {"score": None, "threshold": None, "grade": "grade", "master_scale": "scale.csv"}
BACK_TEST = {"id": "grades", "metric": "jeffreys_p", "segment": "grade", "at_least": 0.05}


@pytest.fixture
def unequal(make_rows):
    return pl.concat(
        [
            make_rows(seed=1, offset=-3).with_columns(group=pl.lit("a")),
            make_rows(offset=0).with_columns(group=pl.lit("b")),
        ]
    )


@pytest.fixture
def graded(tmp_path):
    (tmp_path / "scale.csv").write_text("grade,pd\nAA,0.00001\nA,0.01\nB,0.1\n")

    def make(**obligors_and_defaults):
        rows = [
            (grade, place < bad)
            for grade, (size, bad) in obligors_and_defaults.items()
            for place in range(size)
        ]
        return pl.DataFrame(rows, ["grade", "label"], orient="row")

    return make


@stays_quiet("adverse_impact_unjudged", "reference_group", "look_alike_segments", "empty_segments")
def test_equal_regions(run_plan, make_rows):
    return run_plan(make_rows(), fairness={"attribute": "region", "reference_group": "north"})


@fires("adverse_impact_unjudged", says="where group is b")
def test_adverse_impact_with_no_limit(run_plan, unequal):
    return run_plan(unequal, RANKS, fairness={"attribute": "group", "reference_group": "a"})


@pytest.mark.parametrize(
    "limit", [FOUR_FIFTHS, {"id": "fair", "metric": "alert_rate_ratio", "at_most": 1.25}]
)
@fires("reference_group", says="Make 'a' the reference_group")
def test_the_group_that_fares_worst_as_the_reference(run_plan, unequal, limit):
    return run_plan(unequal, limit, fairness={"attribute": "group", "reference_group": "b"})


@fires("reference_group", "condition")
def test_the_same_with_no_limit(run_plan, unequal):
    return run_plan(unequal, RANKS, fairness={"attribute": "group", "reference_group": "b"})


@fires("look_alike_segments")
def test_a_requirement_on_one_of_two_spellings(run_plan, make_rows):
    rows = make_rows().with_columns(pl.col("region").replace("east", "NORTH"))
    return run_plan(
        rows, RANKS | {"segment": {"column": "region", "value": "north"}}, holdout={"segments": ["region"]}
    )


@fires("empty_segments", says="99 and over")
def test_a_band_with_no_rows(run_plan, make_rows):
    return run_plan(make_rows(), holdout={"segments": [{"column": "x1", "bands": [0, 99]}]})


@fires("grades_unjudged", says="'A'")
def test_a_grade_with_four_times_its_pd(run_plan, graded):
    return run_plan(graded(A=(1000, 40), B=(1000, 100)), RANKS | {"at_least": 0.5}, model=GRADED)


@stays_quiet("grades_unjudged", "jeffreys_without_events")
def test_a_large_book_a_tenth_over_its_pds(run_plan, graded):
    return run_plan(graded(A=(20_000, 220), B=(40_000, 4400)), RANKS | {"at_least": 0.5}, model=GRADED)


@fires("jeffreys_without_events", says="'AA'")
def test_two_obligors_that_did_not_default(run_plan, graded):
    return run_plan(graded(AA=(2, 0), A=(1000, 10), B=(1000, 100)), BACK_TEST, model=GRADED)


@fires("back_test_assumes_independence", says="of 'A' takes")
def test_a_grade_that_fails_its_back_test(run_plan, graded):
    return run_plan(graded(AA=(2, 0), A=(1000, 30), B=(1000, 100)), BACK_TEST, model=GRADED)


@stays_quiet("back_test_assumes_independence")
def test_grades_that_meet_their_pds(run_plan, graded):
    return run_plan(graded(A=(1000, 10), B=(1000, 100)), BACK_TEST, model=GRADED)
