from datetime import datetime, timedelta

import polars as pl
import pytest
from fairlearn import metrics as fair
from sklearn.metrics import recall_score

from governance import Record


def test_each_segment_equals_a_run_on_it_alone(run_plan, make_rows):
    rows = make_rows().with_columns(pl.col("region").replace("east", None), w=pl.col("x3").abs() + 1)
    holdout = {"amount": "amount", "weight": "w"}
    segments = ["region", {"column": "x2", "bands": [0, 1.5]}]
    record = run_plan(rows, holdout=holdout | {"segments": segments}, costs={"false_alert": 5})
    filters = {
        ("region", "north"): pl.col("region") == "north",
        ("region", "south"): pl.col("region") == "south",
        ("region", None): pl.col("region").is_null(),
        ("x2", "under 0"): pl.col("x2") < 0,
        ("x2", "0 to under 1.5"): pl.col("x2").is_between(0, 1.5, closed="left"),
        ("x2", "1.5 and over"): pl.col("x2") >= 1.5,
    }
    assert [(one.column, value) for one in record.divisions for value in one.values] == list(filters)
    for segment, keep in filters.items():
        alone = run_plan(rows.filter(keep), holdout=holdout, costs={"false_alert": 5})
        own = [
            one
            for one in record.measurements
            if one.segment and (one.segment.column, one.segment.value) == segment
        ]
        assert len(own) > 10
        for one in own:
            two = alone.measurement(one.metric)
            assert (one.low, one.value, one.high) == pytest.approx((two.low, two.value, two.high), abs=1e-9)


def test_a_planted_weak_segment_is_found(run_plan, make_rows):
    rows = make_rows()
    weak = rows.with_columns(score=pl.when(region="east").then(pl.col("score").reverse()).otherwise("score"))
    rules = [
        {"id": "all", "metric": "roc_auc", "at_least": 0.7},
        {"id": "each", "metric": "roc_auc", "at_least": 0.7, "segment": "region", "evidence": "interval"},
        {"id": "north", "metric": "ks", "at_least": 0.4, "segment": {"column": "region", "value": "north"}},
    ]
    assert run_plan(rows, *rules, holdout={"segments": ["region"]}).decision == "go"
    findings = run_plan(weak, *rules, holdout={"segments": ["region"]}).findings
    assert [one.status for one in findings] == ["pass", "fail", "pass"]
    assert (
        "Of 3 values of region, 1 fails." in findings[1].explanation
        and "region is east" in findings[1].explanation
    )


@pytest.mark.parametrize("limit", [0.01, 1])
@pytest.mark.parametrize("value", ["tiny", "absent", None])
def test_a_segment_with_few_events_can_fail_but_cannot_pass(run_plan, make_rows, limit, value):
    rows = pl.concat([make_rows(), make_rows(80, seed=1).with_columns(region=pl.lit("tiny"))])
    rule = {"id": "a", "metric": "recall", "at_least": limit, "segment": {"column": "region", "value": value}}
    # One missed event rules out a recall of 100%, however few there are.
    expected = "fail" if (value, limit) == ("tiny", 1) else "inconclusive"
    assert run_plan(rows, rule, holdout={"segments": ["region"]}).findings[0].status == expected


def test_fairness_matches_fairlearn_on_the_taiwan_data(run_plan, project):
    rows = pl.read_csv(project / "tests" / "oracles" / "taiwan_default.csv")
    rule = {"id": "gap", "metric": "recall_gap", "at_least": -0.2, "at_most": 0.2}
    record = run_plan(rows, rule, fairness={"attribute": "sex", "reference_group": "male"})
    data = {"y_true": rows["label"].to_numpy(), "y_pred": (rows["score"] >= 0.3).to_numpy().astype(int)}
    data["sensitive_features"] = rows["sex"].to_list()
    rates = {"alerts": fair.selection_rate, "recall": recall_score, "false": fair.false_positive_rate}
    by_group = fair.MetricFrame(metrics=rates, **data).by_group
    women, men = by_group.loc["female"], by_group.loc["male"]
    sums = {sex: part["label"].sum() / part["score"].sum() for (sex,), part in rows.group_by("sex")}
    expected = {
        "alert_rate_ratio": fair.demographic_parity_ratio(**data),
        "recall_gap": women["recall"] - men["recall"],
        "false_alert_rate_gap": women["false"] - men["false"],
        "observed_expected_ratio": sums["female"] / sums["male"],
    }
    assert women["alerts"] < men["alerts"]
    for name, value in expected.items():
        found = record.measurement(name, segment=("sex", "female"))
        assert found.value == pytest.approx(value, abs=1e-12) and found.low < value < found.high
    assert [check.measurement.segment.value for check in record.findings[0].checks] == ["female"]


@pytest.mark.parametrize(
    ("period", "names"),
    [
        ("quarter", {"2025-Q4": 72, "2026-Q1": 168}),
        ("month", {"2025-12": 72, "2026-01": 168}),
        ("week", {"2026-W01": 168, "2026-W02": 72}),
    ],
)
def test_periods(run_plan, make_rows, period, names):
    hours = [datetime(2025, 12, 29) + timedelta(hours=hour) for hour in range(240)]
    record = run_plan(
        make_rows(240).with_columns(at=pl.Series(hours)), holdout={"time": "at", "period": period}
    )
    assert {
        name: record.measurement("rows", segment=("at", name)).value for name in record.divisions[0].values
    } == names


def test_immature_rows_are_left_out_and_counted(run_plan, make_rows):
    days = pl.Series([datetime(2026, 1, 1) + timedelta(days=day) for day in range(100)])
    rows = (
        make_rows(100).with_columns(at=days).with_columns(label=pl.when(pl.int_range(100) < 90).then("label"))
    )
    record = run_plan(rows, holdout={"time": "at", "maturity_days": 30})
    assert (record.measurement("rows").value, record.holdout.immature_rows) == (70, 30)
    assert any("30 rows" in caveat.text for caveat in record.caveats if caveat.topic == "immature")


def test_empty_bands_and_periods_are_named(run_plan, make_rows):
    rows = make_rows(100).with_columns(at=pl.Series([datetime(2026, 1, 31), datetime(2026, 4, 1)] * 50))
    record = run_plan(rows, holdout={"time": "at", "segments": [{"column": "x1", "bands": [0, 50]}]})
    assert [one.empty for one in record.divisions] == [["50 and over"], ["2026-02", "2026-03"]]
    assert sum(caveat.topic == "empty_segments" for caveat in record.caveats) == 2


def test_a_customers_details_in_a_segment_column_are_withheld(command, make_plan, make_rows, tmp_path):
    details = ["4111111111111111", "ann@example.org", "DE89 3704 0044 0532 0130 00"]
    rows = make_rows()
    rows = rows.with_columns(rows["region"].scatter([0, 1, 2], details))
    plan = make_plan(rows, holdout={"segments": ["region"]}, reference_rows=make_rows(seed=1))
    done = command("validate", plan, "--out", "run", "--format", "json,html")
    shown = done.out + "".join(
        (tmp_path / "run" / name).read_text() for name in ("record.json", "report.html")
    )
    assert not any(detail in shown for detail in details)
    assert Record.load(tmp_path / "run").measurement("rows", segment=("region", "(withheld)")).value == 3
