"""Rating systems, against R's values and Pluto and Tasche's."""

import json
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.stats import beta
from sklearn.metrics import roc_auc_score

import governance
from governance import InputError
from governance.analyses.ratings.metrics import exposure_observed_expected
from governance.report.sections.scores import ScoresPresenter
from governance.stats.grid import grid_edges
from governance.stats.rows import Rows
from governance.stats.tally import Tally
from tests.metrics.oracle import given, oracle

ORACLES = Path(__file__).parents[1] / "oracles"
R = json.loads((ORACLES / "rating.expected.json").read_text())
REVIEW, DEVELOPMENT = (pl.read_csv(ORACLES / f"rating_{name}.csv") for name in ("review", "development"))
SCALE = str(ORACLES / "master_scale.csv")
POINTS = {"base_points": 600, "base_odds": 50, "points_to_double": 20}
HOLDOUT = {
    "path": str(ORACLES / "rating_review.csv"),
    "label": "default",
    "id": "obligor",
    "exposure": "exposure",
}
PLAN = {
    "model": {"grade": "grade", "master_scale": SCALE},
    "holdout": HOLDOUT,
    "reference": {"path": str(ORACLES / "rating_development.csv")},
    "policy": "rating-review",
}


def close(value):
    return pytest.approx(value, rel=1e-8, abs=0)


@pytest.fixture(scope="module", params=["grades", "points"])
def reviewed(request):
    by_points = {"model": {"score": "points", "master_scale": SCALE}}
    return governance.validate(PLAN | (by_points if request.param == "points" else {}))


@pytest.fixture
def against(tmp_path):
    def run(reference, holdout=REVIEW, **keys):
        reference.write_parquet(tmp_path / "before.parquet")
        plan = PLAN | {"reference": {"path": str(tmp_path / "before.parquet")}, "holdout": HOLDOUT | keys}
        return governance.validate(plan, holdout=holdout)

    return run


@pytest.fixture
def graded(tmp_path):
    """Run on grades A, B and so on, with this many obligors and defaults in each."""

    def run(obligors, defaults, scale="grade,pd\nA,0.001\nB,0.005\nC,0.01\n", policy="rating-review", **keys):
        (tmp_path / "scale.csv").write_text(scale)
        rows = pl.DataFrame(
            [
                (chr(65 + at), int(row < defaults[at]))
                for at, size in enumerate(obligors)
                for row in range(size)
            ],
            ["grade", "default"],
            orient="row",
        ).with_row_index("obligor")
        rows = pl.concat([rows] * keys.pop("copies", 1))
        model = {"grade": "grade", "master_scale": str(tmp_path / "scale.csv")}
        plan = {"model": model, "holdout": {"label": "default"} | keys}
        return governance.validate(plan, holdout=rows, policy=policy)

    return run


@oracle(
    *("prudent_pd", "herfindahl", "exposure_observed_expected", "gini_change", "roc_auc_drop_p"),
    *("downgrade_bandwidth", "upgrade_bandwidth"),
    rel=1e-8,
)
def test_the_metrics_are_rs(reviewed):
    return reviewed, {
        "prudent_pd": given(R["most_prudent_pd"]["pd"]["BB"], segment=("grade", "BB")),
        "herfindahl": R["herfindahl"]["review"]["normalised"],
        "exposure_observed_expected": R["observed_expected_by_exposure"]["from_grades"],
        "gini_change": 2 * (R["auc_test"]["review_auc"] - R["auc_test"]["development_auc"]),
        "roc_auc_drop_p": R["auc_test"]["p_value"],
        "downgrade_bandwidth": R["migration_ecb"]["upper_bandwidth"],
        "upgrade_bandwidth": R["migration_ecb"]["lower_bandwidth"],
    }


def test_each_grade_and_the_portfolio_are_rs(reviewed):
    own = reviewed.ratings
    expected = [(one["grade"], one["rows"], one["defaults"], one["pd"]) for one in R["grades"]]
    assert [(one.grade, one.rows, one.events, one.pd) for one in own.grades] == expected
    for one in [*R["grades"], R["portfolio"]]:
        where = ("grade", one["grade"]) if "grade" in one else None
        bound = R["most_prudent_pd"]["pd"][one.get("grade", "AAA")]
        found = [
            reviewed.measurement(m, segment=where).value for m in ("jeffreys_p", "binomial_p", "prudent_pd")
        ]
        assert found == close([one["jeffreys_p"], one["binomial_p"], bound])
    assert own.mean_pd == close(R["portfolio"]["pd"])
    assert reviewed.measurement("observed_expected").value == close(R["observed_expected"]["from_grades"])
    spread = R["herfindahl"]
    assert [own.reference_herfindahl, own.exposure_herfindahl, own.concentration_p] == close(
        [spread["development"]["normalised"], spread["review_by_exposure"]["normalised"], spread["p_value"]]
    )


def assert_ranking(record, expected):
    delong = record.delong
    found = [record.measurement(name).value for name in ("roc_auc", "gini")]
    assert [*found, delong.standard_error, delong.low, delong.high] == close(list(expected.values()))


def test_the_area_under_the_cap_curve_gives_rs_gini(reviewed):
    assert_ranking(reviewed, R["from_grades"])
    x, y = zip(
        (0, 0), *((one.share_of_rows, one.share_of_events) for one in reviewed.ratings.cap), strict=True
    )
    assert (2 * np.trapezoid(y, x) - 1) / (1 - 1390 / 6100) == close(R["from_grades"]["gini"])


def test_points_without_a_master_scale_are_rs():
    model = {"score": "points", "scale": POINTS, "threshold": R["approval"]["cut_off"]}
    groups = [
        {"attribute": "sex", "reference_group": "female"},
        {"attribute": "young", "reference_group": "false"},
    ]
    rows = REVIEW.with_columns(young=pl.col("age") < 25)
    record = governance.validate(PLAN | {"model": model, "fairness": groups}, holdout=rows)
    assert_ranking(record, R["from_points"])
    for metric, where, expected in [
        ("observed_expected", None, R["observed_expected"]["from_points"]),
        ("exposure_observed_expected", None, R["observed_expected_by_exposure"]["from_points"]),
        ("approval_ratio", ("sex", "male"), R["approval"]["male_to_female"]["ratio"]),
        ("approval_ratio", ("young", "true"), R["approval"]["under_25_to_rest"]["ratio"]),
        ("alert_rate", None, 1 - R["approval"]["rate"]),
        (
            "gini_change",
            None,
            R["from_points"]["gini"]
            - (2 * roc_auc_score(DEVELOPMENT["default"], -DEVELOPMENT["points"]) - 1),
        ),
    ]:
        assert record.measurement(metric, segment=where).value == close(expected)
    assert record.ratings is None and record.migration is None and record.decision != "go"


def assert_matrix(record, expected):
    moves = {(one.before, one.after): one for one in record.migration.moves}
    for i, before in enumerate(R["grade_order"]):
        cells = [moves.get((before, after)) for after in R["grade_order"]]
        assert [one.obligors if one else 0 for one in cells] == expected["counts"][i]
    for name, side in (("downgrade_bandwidth", "upper_bandwidth"), ("upgrade_bandwidth", "lower_bandwidth")):
        assert record.measurement(name).value == close(expected[side])
    return [[(one := moves.get((a, b))) and one.p_value for b in R["grade_order"]] for a in R["grade_order"]]


def test_the_matrix_is_the_ecbs(reviewed):
    for ours, theirs in zip(
        assert_matrix(reviewed, R["migration_ecb"]), R["migration_ecb"]["p_value"], strict=True
    ):
        assert ours == [None if p is None else close(p) for p in theirs]
    assert [one.started for one in reviewed.migration.cohorts] == R["migration_ecb"]["row_totals"]
    assert sum(one.defaulted for one in reviewed.migration.cohorts) == DEVELOPMENT["default"].sum()
    assert reviewed.migration.new == R["obligors"]["new"]


def test_without_the_references_labels_every_obligor_moves(against):
    record = against(DEVELOPMENT.drop("default"))
    assert_matrix(record, R["migration"])
    assert sum(one.left for one in record.migration.cohorts) == R["obligors"]["left"]
    assert record.measurement("gini_change") is None and not record.migration.labelled


def test_an_obligor_starts_from_its_latest_grade_or_there_is_no_matrix(against):
    earlier = DEVELOPMENT.with_columns(as_of=pl.lit("2005-03-31"), grade=pl.lit("B"))
    assert_matrix(against(pl.concat([DEVELOPMENT, earlier]), time="as_of"), R["migration_ecb"])
    record = against(pl.concat([DEVELOPMENT, earlier]))
    assert record.migration is None and "several grades" in record.measurement("upgrade_bandwidth").reason


def test_what_cannot_be_had_has_no_value(against):
    strangers = DEVELOPMENT.with_columns(pl.col("obligor") + 10**6, default=0)
    record = against(strangers, REVIEW.with_columns(exposure=0))
    for metric, why in [
        ("downgrade_bandwidth", "No obligor"),
        ("gini_change", "reference lacks"),
        ("roc_auc_drop_p", "reference lacks"),
        ("exposure_observed_expected", "Every exposure"),
    ]:
        assert record.measurement(metric).value is None and why in record.measurement(metric).reason


def test_weights_count_as_copies_of_the_row(against):
    rows = REVIEW.with_columns(w=1 + 2 * (1 - pl.col("default")))
    record = against(DEVELOPMENT, rows, weight="w")
    stake, shares = (
        rows["w"] * rows["exposure"],
        rows.group_by("grade").agg(pl.sum("w"))["w"] / rows["w"].sum(),
    )
    assert record.measurement("exposure_observed_expected").value == close(
        stake.dot(rows["default"]) / stake.dot(rows["pd"])
    )
    assert record.measurement("herfindahl").value == close(1 + np.log(shares.dot(shares)) / np.log(8))
    assert record.measurement("upgrade_bandwidth").value is None


def test_exposure_is_judged_by_segment():
    rule = {"id": "e", "metric": "exposure_observed_expected", "segment": "grade", "at_most": 1.25}
    record = governance.validate(PLAN, policy={"requirements": [rule]})
    best = REVIEW.filter(grade="AAA")
    assert record.measurement(rule["metric"], segment=("grade", "AAA")).value == close(
        best["exposure"].dot(best["default"]) / best["exposure"].dot(best["pd"])
    )


@pytest.mark.parametrize(
    ("defaults", "confidence", "per_cent"),
    [
        ((0, 0, 0), 0.9, [0.29, 0.33, 0.76]),
        ((0, 0, 0), 0.95, [0.37, 0.43, 0.99]),
        ((0, 2, 1), 0.9, [0.83, 0.95, 1.29]),
        ((0, 2, 1), 0.95, [0.97, 1.10, 1.57]),
    ],
)
def test_pluto_and_tasches_table(graded, defaults, confidence, per_cent):
    rule = {"id": "p", "metric": "prudent_pd", "segment": "grade", "at_most": 0.02}
    record = graded((100, 400, 300), defaults, policy={"confidence": confidence, "requirements": [rule]})
    assert [
        round(100 * record.measurement("prudent_pd", segment=("grade", g)).value, 2) for g in "ABC"
    ] == per_cent
    assert record.decision == "go"


@pytest.mark.parametrize("defaults", [(0, 0, 0), (0, 6, 9)])
def test_copies_of_an_obligor_do_not_tighten_the_prudent_pd(graded, defaults):
    record = graded((100, 400, 300), defaults, copies=5, cluster="obligor")
    once = beta.ppf(0.95, sum(defaults) + 1, 700 - sum(defaults))
    assert 0.8 < record.measurement("prudent_pd", segment=("grade", "B")).value / once < 1.3


def test_an_empty_grade_keeps_its_row_and_counts_in_the_concentration(graded):
    record = graded((200, 0, 200), (0, 0, 3))
    assert [(one.rows, one.event_rate) for one in record.ratings.grades] == [
        (200, 0),
        (0, None),
        (200, 0.015),
    ]
    assert record.measurement("herfindahl").value == close(1 + np.log(0.5) / np.log(3))


def test_a_grade_that_is_marked_without_a_default_is_explained(graded):
    record = graded((1, 400, 300), (0, 2, 1), "grade,pd\nA,0.00001\nB,0.005\nC,0.01\n")
    assert any(one.topic == "jeffreys_without_events" and "'A'" in one.text for one in record.caveats)


def test_the_ready_policy_passes_a_correct_system_and_stops_one_bad_grade(graded):
    scale, obligors = "grade,pd\nA,0.005\nB,0.02\nC,0.1\n", (2000, 2000, 1000)
    assert graded(obligors, (10, 40, 100), scale).decision == "go"
    assert [one.id for one in graded(obligors, (20, 35, 95), scale).findings if one.blocks] == ["grades"]
    assert graded((20, 20, 10), (0, 0, 1), scale).decision == "go_with_conditions"


def test_each_grade_that_r_rejects_is_red_on_page_one(tmp_path):
    governance.validate(PLAN, out=tmp_path / "run", formats="html")
    page = (tmp_path / "run" / "report.html").read_text()
    text = " ".join(re.sub("<[^>]+>", " ", page.partition("<body")[2]).split())
    assert [one["grade"] for one in R["grades"] if one["jeffreys_p"] < 0.05] == ["AAA", "AA"]
    assert "Red grade: AAA and AA " in text.partition("What blocks go-live")[0]
    assert "Migration between grades" in text and not re.search("fraud|alert", text, re.IGNORECASE)


@pytest.mark.parametrize(
    "scale",
    [
        "Grade;PD\nA;0,001\nB;0,0669\nC;0,2\n",
        "RATING\tPD\nA\t0.10%\nB\t6.69%\nC\t20.00%\n",
        "Rating grade;PD (%)\nA;0,1\nB;6,69\nC;20\n",
        "Master scale 2026\n\ngrade,pd_pct,note\nA,0.1 %,\nB,6.69 %,watch\nC,20 %,\n",
    ],
)
def test_a_master_scale_as_people_save_it(graded, scale):
    found = graded((5, 5, 5), (0, 1, 1), scale).model.master_scale
    assert [(one.name, one.pd) for one in found] == [("A", 0.001), ("B", 0.0669), ("C", 0.2)]


@pytest.mark.parametrize(
    ("scale", "message"),
    [
        ("grade,pd\nA,0.1\nB,0.2\n", r"(?s)grade.*rows 11, .*'C'.*add the grade to the master scale"),
        ("grade,pd\nA,0.1\nB,0.05\nC,0.2\n", r"row 2, grade 'B'.*below that of 'A'"),
        ("grade,pd\nA,0.1\nB,1.5\nC,20\n", r"row 2, grade 'B'.*1.5, is not from 0 to 1.*per cent"),
        ("grade,pd\nA,-0.1\nB,0.1\nC,0.2\n", r"row 1, grade 'A'.*not from 0 to 1"),
        ("grade,pd\nA,0.1\nA,0.2\nC,0.3\n", r"row 2, grade 'A'.*repeated"),
        ("grade,PD %\nA,0.1\nB,0.2\nC,0.3\n", "may be fractions"),
        ("grade,pd\nA,0.1\nB,\nC,0.3\n", r"(?s)'pd'.*line 3"),
        ("grade,pd\nA,0.1\nB,low\nC,0.3\n", r"scale.csv.*line 3: 'low'\)\.\nA master scale is a file"),
        ("grade,pd\nA,low\nB,0.2\nC,0.3\n", r"(?s)scale.csv.*names on line 2\.\nA master scale is"),
        ("grade,pd\nA,0.1\nB,0.2\nC,0.3\nTotal,0.6\n", "row 4, grade 'Total'.*not a grade"),
        ("grade,rate\nA,0.1\n", "'pd'"),
        ("grade,pd\n", "no rows"),
    ],
)
def test_a_bad_master_scale_is_refused_with_the_place(graded, scale, message):
    with pytest.raises(InputError, match=message):
        graded((5, 5, 5), (0, 1, 1), scale)


@pytest.mark.parametrize("bad", [-1, None])
def test_a_bad_exposure_is_refused_with_the_place(bad):
    with pytest.raises(InputError, match=r"(?s)exposure.*row 3\b"):
        governance.validate(PLAN, holdout=REVIEW.with_columns(REVIEW["exposure"].clone().scatter(2, bad)))


def test_a_master_scale_that_runs_the_wrong_way_is_said(graded):
    assert graded((300, 300, 300), (90, 30, 5)).caveats[0].topic == "reversed"


@pytest.mark.parametrize(("cut_off", "pd"), [(520, 0.3259), (560, 0.0853), (525, None)])
def test_a_cut_off_is_drawn_at_the_pd_of_the_safest_grade_that_it_declines(cut_off, pd):
    plan = {
        "model": {"score": "points", "master_scale": SCALE, "threshold": cut_off},
        "holdout": {"label": "default"},
    }
    model = governance.validate(plan, holdout=REVIEW.head(50), policy="rating-review").model
    assert ScoresPresenter(model, str).charted_cut == pd


def test_large_exposures_that_did_not_default_keep_the_interval_open():
    """Nine in ten such portfolios see none of their ten large loans default, even at the right PD."""
    labels, exposures = np.arange(1010) < 10, np.where(np.arange(1010) < 1000, 1.0, 1000.0)
    tally = Tally.of(labels, Rows(np.full(1010, 0.01), {}, exposures), grid_edges([], []))
    found = exposure_observed_expected(tally, Tally.of(labels, Rows(np.full(1010, 0.01), {})), 0.95)
    assert found.value == close(10 / 110) and found.high > 1


@pytest.mark.parametrize(("size", "label"), [(1, "default"), (20, "default"), (20, None), (35, "default")])
def test_a_scale_of_any_length_is_drawn_with_its_names_as_text(tmp_path, size, label):
    names = [f"<i>grade {at}" for at in range(size)]
    pl.DataFrame({"grade": names, "pd": np.geomspace(0.001, 0.3, size)}).write_csv(tmp_path / "scale.csv")
    rows = pl.DataFrame({"id": range(200), "grade": (names * 200)[:200], "default": [0] * 190 + [1] * 10})
    rows.with_columns(pl.col("grade").reverse()).drop([] if label else "default").write_csv(
        tmp_path / "d.csv"
    )
    plan = {
        "model": {"grade": "grade", "master_scale": str(tmp_path / "scale.csv")},
        "holdout": {"id": "id", "label": label},
        "reference": {"path": str(tmp_path / "d.csv")},
    }
    governance.validate(plan, holdout=rows, policy="rating-review", out=tmp_path / "run", formats="html")
    page = (tmp_path / "run" / "report.html").read_text()
    assert "<i>grade" not in page and f"&lt;i&gt;grade {size - 1}" in page.partition('id="migration"')[2]
