"""Results that are right, but would mislead without a word."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import governance

RANKS = {"id": "ranks", "metric": "roc_auc", "at_least": 0.5}


def said(record):
    return {one.topic: one.text for one in record.caveats}


@pytest.mark.parametrize(("cut", "start"), [(0.11, "No row"), (900, "Every row"), (560, None)])
def test_a_cut_off_in_other_units_is_said_and_approves_no_group(run_plan, make_rows, cut, start):
    rows = make_rows().with_columns(score=600 - 200 * pl.col("score"), sex=pl.int_range(pl.len()) % 2)
    record = run_plan(
        rows,
        {"id": "fair", "metric": "approval_ratio", "at_least": 0.8},
        model={"threshold": cut, "scale": {"higher_is": "safer"}},
        fairness={"attribute": "sex", "reference_group": "0"},
    )
    assert record.findings[0].status == ("inconclusive" if start else "pass")
    assert said(record).get("idle_threshold", "").partition(" is ")[0] == (start or "")


def weekly(seed, change):
    """Eight weeks from 2026-W02, where `change` gives each row's chance of an event."""
    random, weeks = np.random.default_rng(seed), np.arange(24_000) % 8
    scores = random.beta(0.5, 20, len(weeks))
    days = [date(2026, 1, 5) + timedelta(weeks=int(week)) for week in weeks]
    labels = random.random(len(weeks)) < change(scores, weeks)
    return pl.DataFrame({"score": scores, "label": labels, "day": days})


@pytest.mark.parametrize(("declined", "judged"), [(400, False), (400, True), (200, False)])
def test_adverse_impact_that_no_requirement_judges_is_said(run_plan, declined, judged):
    scores = [0.9 if row < most else 0.1 for most in (100, declined) for row in range(1000)]
    rows = pl.DataFrame({"score": scores, "label": [1, 0, 0, 0] * 500, "sex": ["m"] * 1000 + ["f"] * 1000})
    limits = [{"id": "fair", "metric": "approval_ratio", "at_least": 0.8}] * judged
    fairness = {"attribute": "sex", "reference_group": "m"}
    record = run_plan(rows, RANKS, *limits, model={"threshold": 0.5}, fairness=fairness)
    text = said(record).get("adverse_impact_unjudged")
    assert "0.667 where sex is f." in text if declined > 200 and not judged else text is None  # 600 / 900


def test_a_pass_whose_estimate_misses_the_limit_is_said(run_plan, make_rows):
    rows = make_rows()
    ratio = rows["label"].sum() / rows["score"].sum()
    rules = (
        {"id": name, "metric": "observed_expected", "at_most": ratio + gap, "evidence": "not_rejected"}
        for name, gap in (("just-over", -0.01), ("under", 0.01))
    )
    assert said(run_plan(rows, RANKS, *rules))["not_rejected"].startswith(
        "The estimate misses the limit of just-over,"
    )


@pytest.mark.parametrize("judged", [False, True])
def test_a_failing_grade_that_no_requirement_judges_is_said(run_plan, tmp_path, judged):
    (tmp_path / "scale.csv").write_text("grade,pd\nA,0.01\nB,0.1\n")
    rows = pl.DataFrame(
        {"grade": ["A", "B"] * 1000, "label": [n < 80 or (n < 200 and n % 2 == 1) for n in range(2000)]}
    )
    tests = [{"id": "grades", "metric": "jeffreys_p", "segment": "grade", "at_least": 0.01}] * judged
    model = {"score": None, "threshold": None, "grade": "grade", "master_scale": str(tmp_path / "scale.csv")}
    text = said(run_plan(rows, RANKS, *tests, model=model)).get("grades_unjudged")
    assert text is None if judged else "too low in 'A', but" in text  # 40 defaults where 10 are due


def test_a_threshold_that_only_the_baseline_lacks_is_named_as_its_own(run_plan, make_rows):
    record = run_plan(
        make_rows().with_columns(old=pl.col("score") ** 2),
        {"id": "lost", "metric": "events_lost", "at_most": 5, "parameters": {"threshold": "decline"}},
        model={"thresholds": {"decline": 0.6}},
        baseline={"score": "old", "threshold": 0.2},
    )
    assert "The second model has no threshold named 'decline'" in record.findings[0].explanation


@pytest.mark.parametrize(("other", "alike"), [("São\u00a0Paulo", True), ("SÃO PAULO", True), ("Rio", False)])
def test_segments_that_look_the_same_are_said(run_plan, make_rows, other, alike):
    rows = make_rows(400).with_columns(city=pl.Series(["São Paulo", other] * 200))
    assert ("look_alike_segments" in said(run_plan(rows, holdout={"segments": ["city"]}))) == alike


@pytest.mark.parametrize(
    ("approved", "limits", "behind"),
    [
        ((1600, 3400, 3400), {}, "a"),  # 1,600 / 3,400 = 0.47
        ((3200, 2750, 3800), {}, "b"),  # 0.86 of the reference group's, but 0.72 of the best
        ((1600, 3400, 3400), {"at_most": 1.25}, None),
        ((3200, 3200, 3600), {}, None),
    ],
)
def test_a_reference_group_that_hides_adverse_impact_is_said(run_plan, approved, limits, behind):
    scores = [0.1 if row < most else 0.9 for most in approved for row in range(4000)]
    rows = pl.DataFrame({"score": scores, "label": [1, 0, 0, 0] * 3000, "group": sorted("abc" * 4000)})
    fair = {"id": "fair", "metric": "approval_ratio", "at_least": 0.8} | limits
    record = run_plan(rows, fair, fairness={"attribute": "group", "reference_group": "a"})
    text = said(record).get("reference_group")
    assert f"where group is {behind}. " in text if behind else text is None


def test_the_metric_that_blind_weeks_miss_is_charted(run_plan, tmp_path):
    rows = weekly(1, lambda scores, weeks: np.where(weeks > 5, scores.mean(), scores))
    record = run_plan(
        rows, RANKS | {"at_least": 0.7}, holdout={"time": "day", "period": "week"}, model={"threshold": 0.1}
    )
    governance.render(record, tmp_path / "out", formats="html")
    assert "ROC-AUC by week" in (tmp_path / "out/report.html").read_text()
