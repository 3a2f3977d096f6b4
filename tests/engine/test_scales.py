"""Scores in their own units, and thresholds of every kind."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.metrics import recall_score, roc_auc_score

import governance

POINTS = {"base_points": 600, "base_odds": 50, "points_to_double": 20}
RULES = [
    {"id": "auc", "metric": "roc_auc", "at_least": 0.7, "evidence": "interval"},
    {"id": "recall", "metric": "recall", "at_least": 0.5, "evidence": "interval", "segment": "region"},
    {"id": "level", "metric": "observed_expected", "at_least": 0.8, "at_most": 1.25},
]


def points(probability):
    return 600 + 20 * np.log2((1 - probability) / probability / 50)


def test_points_give_the_values_and_findings_of_their_probabilities(run_plan, make_rows):
    rows, plan = make_rows(), {"holdout": {"segments": ["region"], "amount": "amount"}}
    plan["report"] = {"words": "general"}
    plain = run_plan(rows, *RULES, **plan)
    model = {"scale": POINTS, "threshold": float(points(0.3))}
    scaled = run_plan(rows.with_columns(score=points(rows["score"].to_numpy())), *RULES, model=model, **plan)
    assert_frame_equal(scaled.to_frame(), plain.to_frame(), rel_tol=1e-7, abs_tol=1e-12)
    assert [one.explanation for one in plain.findings] == [one.explanation for one in scaled.findings]
    assert min(scaled.threshold_curve.thresholds) > 100


@pytest.mark.parametrize(("direction", "alerts"), [("riskier", 3), ("safer", 1)])
def test_a_row_on_the_threshold_is_an_alert_only_where_higher_is_riskier(run_plan, direction, alerts):
    rows = pl.DataFrame({"score": [500, 560, 560, 700], "label": [1, 0, 1, 0]})
    record = run_plan(rows, model={"scale": {"higher_is": direction}, "threshold": 560})
    assert record.measurement("alert_rate").value == alerts / 4


@pytest.mark.parametrize("direction", ["riskier", "safer"])
def test_a_rank_has_a_ranking_and_no_calibration(run_plan, make_rows, direction):
    sign = 1 if direction == "riskier" else -1
    rows = make_rows().with_columns(score=(pl.col("score") * 999 * sign).round().cast(int))
    model = {"scale": {"higher_is": direction}, "threshold": 300.5 * sign}
    record, risk = run_plan(rows, RULES[0], RULES[2], model=model), rows["score"] * sign
    assert record.measurement("roc_auc").value == pytest.approx(roc_auc_score(rows["label"], risk))
    assert record.measurement("recall").value == pytest.approx(recall_score(rows["label"], risk > 300.5))
    assert record.findings[1].status == "inconclusive" and "probabilit" in record.findings[1].explanation
    assert record.calibration is None


def test_a_scale_that_runs_the_wrong_way_is_said_and_not_flipped(run_plan, make_rows):
    record = run_plan(make_rows(), model={"scale": {"higher_is": "safer"}})
    assert record.measurement("roc_auc").value < 0.2 and record.caveats[0].topic == "reversed"


def test_points_with_no_scale_are_refused_with_the_key(run_plan, make_rows):
    with pytest.raises(governance.InputError, match="scale"):
        run_plan(make_rows().with_columns(pl.col("score") * 999))


def test_with_no_threshold_only_what_needs_one_is_inconclusive(run_plan, make_rows):
    rule = {"id": "load", "metric": "alert_rate", "at_most": 0.9}
    record = run_plan(make_rows(), RULES[0], rule, model={"threshold": None})
    assert [one.status for one in record.findings] == ["pass", "inconclusive"]
    assert "model.threshold" in record.findings[1].explanation


def test_a_threshold_for_each_region(run_plan, make_rows):
    rows = make_rows().with_columns(pl.col("region").replace("east", None))
    cut = {"by": "region", "values": {"north": 0.1, "south": 0.6}, "default": 0.3}
    alerts = rows["score"] >= rows["region"].replace_strict(cut["values"], default=0.3)
    record = run_plan(rows, model={"threshold": cut})
    assert record.measurement("recall").value == pytest.approx(recall_score(rows["label"], alerts))


def test_a_region_with_no_threshold_is_refused_with_its_place(run_plan, make_rows):
    cut = {"by": "region", "values": {"north": 0.1, "south": 0.6}}
    with pytest.raises(governance.InputError, match=r"region.*rows \d+.*east.*or a default"):
        run_plan(make_rows(), model={"threshold": cut})


def test_a_threshold_that_no_row_takes_is_said(run_plan, make_rows):
    cut = {"by": "region", "values": {"nord": 0.1, "south": 0.2}, "default": 0.3}
    caveats = run_plan(make_rows(), model={"threshold": cut}).caveats
    assert any(one.topic == "threshold_unused" and "nord" in one.text for one in caveats)


def test_named_thresholds_and_the_bands_between_them(run_plan, make_rows):
    rows = make_rows()
    rules = [
        {"id": name, "metric": "precision", "parameters": {"threshold": name}, "at_least": 0.5}
        for name in ("decline", "declined")
    ]
    record = run_plan(rows, *rules, model={"thresholds": {"decline": 0.7}})
    declined = rows.filter(pl.col("score") >= 0.7)["label"]
    assert record.findings[0].checks[0].measurement.value == pytest.approx(declined.mean())
    assert record.findings[1].status == "inconclusive"
    bands = [
        rows.filter(pl.col("score").is_between(*ends, "left")) for ends in ((0, 0.3), (0.3, 0.7), (0.7, 2))
    ]
    assert [(one.rows, one.events) for one in record.bands] == [(len(b), b["label"].sum()) for b in bands]


@pytest.mark.parametrize(("role", "sign"), [("baseline", 1), ("challenger", -1)])
def test_a_gain_over_a_baseline_has_the_natural_sign(run_plan, make_rows, role, sign):
    rows = make_rows().with_columns(old=(700 - 40 * pl.col("x1")).round())
    record = run_plan(rows, **{role: {"score": "old", "scale": {"higher_is": "safer"}}})
    gain = roc_auc_score(rows["label"], rows["score"]) - roc_auc_score(rows["label"], -rows["old"])
    assert gain > 0 and record.measurement("roc_auc_gain").value == pytest.approx(sign * gain)


def test_a_group_that_is_approved_half_as_often_fails_under_any_attribute(run_plan, make_rows):
    rows = make_rows().with_columns(sex=pl.when(pl.col("x3") > 0).then(pl.lit("f")).otherwise(pl.lit("m")))
    declined = (pl.col("sex") == "f") & (pl.int_range(pl.len()) % 2 == 0)
    rows = rows.with_columns(score=pl.when(declined).then(0.9).otherwise("score"))
    groups = [
        {"attribute": "region", "reference_group": "north"},
        {"attribute": "sex", "reference_group": "m"},
    ]
    finding = run_plan(
        rows, {"id": "a", "metric": "approval_ratio", "at_least": 0.8}, fairness=groups
    ).findings[0]
    women, men = ((rows.filter(sex=sex)["score"] < 0.3).mean() for sex in "fm")
    assert [one.status for one in finding.checks] == ["fail", "pass", "pass"]
    assert finding.checks[0].measurement.value == pytest.approx(women / men)


def test_scores_are_written_for_a_plan_of_grades(make_plan, make_rows, command, tmp_path):
    (tmp_path / "scale.csv").write_text("grade,pd\nnorth,0.01\nsouth,0.05\neast,0.2\n")
    rows = make_rows(300)
    plan = make_plan(rows, model={"score": None, "grade": "region", "master_scale": "scale.csv"})
    assert command("score", plan, "--out", "scores.csv").code == 0
    expected = rows["region"].replace_strict({"north": 0.01, "south": 0.05, "east": 0.2})
    assert pl.read_csv(tmp_path / "scores.csv")["score"].to_list() == expected.to_list()


def test_every_kind_of_scoring_is_stored_and_opens_again(make_plan, make_rows, tmp_path):
    model = {
        "scale": {"higher_is": "riskier"},
        "thresholds": {"high": {"by": "region", "values": {"north": 0.5, "south": 0.6, "east": 0.7}}},
    }
    plan = make_plan(make_rows(), RULES[0] | {"warn": {"at_least": 0.8}}, model=model)
    record = governance.validate(plan, out=tmp_path / "run", formats="json")
    assert governance.Record.load(tmp_path / "run") == record
