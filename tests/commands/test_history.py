import json
import shutil
from datetime import date, timedelta
from pathlib import Path

import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import governance
from governance.record import Record
from governance.report.history import RunSummary
from tests.report.reading import body

AUC = {"id": "auc", "metric": "roc_auc", "at_least": 0.7}


@pytest.fixture
def month(make_rows):
    def make(number):
        days = [date(2026, number, 1) + timedelta(row % 28) for row in range(600)]
        return make_rows(600, seed=number).with_columns(at=pl.Series(days), other=pl.col("x1").rank() / 601)

    return make


@pytest.fixture
def store(make_plan, tmp_path):
    def run(name, rows, *requirements, holdout=None, **sections):
        plan = make_plan(rows, *requirements, holdout={"time": "at"} | (holdout or {}), **sections)
        return governance.validate(plan, out=tmp_path / "runs" / name, formats="json")

    return run


@pytest.fixture
def history(command):
    def run(*folders):
        assert command("history", *folders or ["runs"], "--out", "history", "--force").code == 0
        return json.loads(Path("history/history.json").read_text()), body(
            Path("history/history.html").read_bytes()
        )

    return run


def test_each_models_runs_are_in_the_order_of_their_data(store, month, history):
    store("a", month(3), AUC | {"at_least": 0.999})
    store("b", month(1))
    store("c", month(2), model={"name": "other"})
    data, text = history()
    assert {
        one["name"]: [(run["period_end"], run["decision"]) for run in one["runs"]] for one in data["models"]
    } == {"m": [("2026-01-28", "go"), ("2026-03-28", "no_go")], "other": [("2026-02-28", "go")]}
    finding = data["models"][0]["runs"][1]["findings"][0]
    assert finding["value"] == pytest.approx(roc_auc_score(month(3)["label"], month(3)["score"]))
    assert finding["low"] < finding["value"] < finding["high"] < finding["at_least"] == 0.999
    assert text.index("1. b") < text.index("2. a") < text.index("1. c")
    assert "No holdout has judged more than one model" in text


def test_young_rows_end_the_period_and_undated_rows_go_by_the_run(store, month, history):
    store("young", month(1), holdout={"maturity_days": 7})
    record = store("undated", month(2), holdout={"time": None})
    data, text = history()
    young, undated = data["models"][0]["runs"]
    assert "and 147 rows too recent for a label" in text  # 21 rows on each of the last 7 days
    assert "Main caveats of that run" in text and "did not check for overlap" in text
    assert young["period_end"] == "2026-01-28"
    assert (undated["period_start"], undated["period_end"]) == (None, str(record.created.date()))


def test_the_models_on_one_holdout_are_counted(store, month, history):
    rows = month(1)
    store("first", rows)
    store("again", rows, model={"threshold": 0.5})
    assert [len(one["models"]) for one in history()[0]["holdouts"]] == [1]
    store("challenged", rows, challenger={"name": "rival", "score": "other", "threshold": 0.9})
    store("promoted", rows, model={"version": "2", "score": "other"})
    store("exported-again", rows.with_columns(score=pl.col("x2").rank() / 601), model={"version": "3"})
    store("elsewhere", month(2))
    data, text = history()
    assert [one["models"] for one in data["holdouts"]] == [["m 1", "rival", "m 3"], ["m 1"]]
    assert [run["models_on_holdout"] for run in data["models"][0]["runs"]] == [3] * 5 + [1]
    assert "3 different models have been judged on the same holdout" in text


def test_labels_that_come_later_make_no_new_model_and_no_new_requirement(store, month, history):
    rules = {"id": "rows", "metric": "rows", "at_least": 1}, AUC | {"if_inconclusive": "advisory"}
    store("1-before", month(1), *rules, holdout={"label": None})
    store("2-young", month(1), *rules, holdout={"maturity_days": 10})
    store("3-all", month(1), *rules)
    runs = history()[0]["models"][0]["runs"]
    assert [run["models_on_holdout"] for run in runs] == [1, 1, 1]
    assert not [line for run in runs for line in run["changes"] if line.startswith("Requirement")]


def test_a_limit_on_one_segment_is_followed_back_through_runs_that_had_none(store, month, history):
    store("january", month(1), holdout={"segments": ["region"]})
    north = AUC | {"segment": {"column": "region", "value": "north"}, "min_events": 1}
    store("february", month(2), north, holdout={"segments": ["region"]})
    rows = month(1).filter(region="north")
    text = history()[1].partition("Figure 2. ROC-AUC, region = north")[2]
    assert f"It went from {roc_auc_score(rows['label'], rows['score']):.3f}" in text.partition("Values")[0]


def test_a_copy_is_one_run_and_namesakes_are_told_apart(store, month, history, command):
    store("2026-01/run", month(1))
    store("2026-02/run", month(2))
    shutil.copytree("runs/2026-01/run", "copy")
    runs = history("runs/2026-01", "runs/2026-02/run/record.json", "copy")[0]["models"][0]["runs"]
    assert [run["name"] for run in runs] == ["2026-01/run", "2026-02/run"]


def test_a_run_whose_record_is_gone_is_not_skipped(store, month, command):
    store("first", month(1))
    store("second", month(2))
    Path("runs/second/record.json").unlink()
    result = command("history", "runs", "--out", "history")
    assert result.code == 2 and "second: is a run whose record.json is gone" in result.err
    assert not Path("history").exists()


def test_what_is_kept_of_a_run_does_not_grow_with_its_periods(store, month):
    rule = {"id": "load", "metric": "alert_rate", "at_most": 0.9, "segment": "at", "min_events": 1}
    record = store("daily", month(1), rule, holdout={"period": "day"})
    kept = RunSummary.of("daily", record).record
    assert (len(record.findings[0].checks), len(kept.findings[0].checks)) == (28, 1)
    assert not kept.divisions and not any(one.segment for one in kept.measurements)


def test_a_run_of_release_1_has_a_history(project, history):
    run = project / "tests/fixtures/format-1/run"
    assert history(run)[0]["models"][0]["runs"][0]["decision"] == Record.load(run).decision


def test_an_earlier_runs_caveat_is_not_lost(store, month, history):
    each = AUC | {"id": "each", "segment": "at", "evidence": "not_rejected"}
    store("idle", month(1), AUC, each, model={"threshold": 1}, holdout={"period": "week"})
    store("fine", month(2), AUC, each, holdout={"period": "week"})
    data, text = history()
    topics = [{one["topic"] for one in run["caveats"]} for run in data["models"][0]["runs"]]
    assert ["idle_threshold" in one for one in topics] == [True, False]
    assert "Run 1. No row" in text and "worst by week" in text
