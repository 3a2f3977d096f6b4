from importlib import import_module

import polars as pl
import pytest
from ruamel.yaml import YAML

import governance
from governance.checks import CHECKS, SUBJECTS
from governance.checks.registry import declared_in

RECALL = {"id": "recall", "metric": "recall", "at_least": 0.45, "evidence": "interval"}


def validate(rows, checks=None, **plan):
    keys = {"model": {"score": "score", "threshold": 0.3}, "holdout": {"label": "label"}} | plan
    return governance.validate(keys, holdout=rows, policy={"checks": checks or {}, "requirements": [RECALL]})


def test_every_check_has_a_test_where_it_fires_and_one_where_it_must_not(project):
    """See cases.py for how to give them."""
    modules = (
        import_module(f"tests.checks.{file.stem}") for file in (project / "tests/checks").glob("test_*.py")
    )
    tests = [test for module in modules for name, test in vars(module).items() if name.startswith("test_")]
    assert set(CHECKS) - {getattr(test, "fires", None) for test in tests} == set()
    assert set(CHECKS) - {name for test in tests for name in getattr(test, "stays_quiet", ())} == set()


def test_each_check_is_declared_whole():
    assert len(CHECKS) == sum(len(declared_in(module)) for module in SUBJECTS)
    for check in CHECKS.values():
        assert check.when and check.message, check.id
        assert check.remedy or check.level == "note", check.id
        assert bool(check.plan_lines) == (check.level == "refuse"), check.id
        assert set(check.explains) <= set(CHECKS), check.id


def test_the_manual_lists_the_catalogue(project, command):
    assert command("checks", "--markdown").out in (project / "docs" / "check-list.md").read_text()


@pytest.mark.parametrize(
    ("level", "decision"), [("block", "no_go"), ("condition", "go_with_conditions"), ("note", "go")]
)
def test_a_policy_lowers_a_check_with_a_reason(make_rows, level, decision):
    setting = {"level": level, "reason": "Each instalment is a row."}
    record = validate(pl.concat([make_rows(200)] * 20), {"repeated_rows": setting})
    assert record.decision == decision
    assert [caveat.level for caveat in record.caveats if caveat.topic == "repeated_rows"] == [level]
    assert record.policy.checks["repeated_rows"].reason == setting["reason"]


def test_a_policy_raises_a_check_with_no_reason(make_rows):
    rows = make_rows(1200)
    assert validate(rows).decision == "go"
    assert validate(rows, {"few_events": {"level": "block"}}).findings[0].id == "built-in:few_events"


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("repeated_rows", "Add a 'reason'"),
        ("repeated_row", "Did you mean 'repeated_rows'"),
        ("unused_weights", "fact"),
    ],
)
def test_a_setting_that_cannot_stand_is_refused(make_rows, name, cause):
    with pytest.raises(governance.InputError, match=cause):
        validate(make_rows(200), {name: {"level": "note"}})


def test_every_missing_fact_is_asked_for_at_once_in_lines_that_clear_it(make_rows):
    rows = make_rows().with_columns(label=1 - pl.col("label"), sample_weight=1 + (pl.col("x3") > 0))
    with pytest.raises(governance.InputError) as refusal:
        validate(rows)
    pasted = YAML(typ="safe").load(str(refusal.value).partition("that are true:\n")[2])
    assert pasted == {"holdout": {"weight": "sample_weight", "positive": 1}}
    assert validate(rows, holdout={"label": "label"} | pasted["holdout"]).weighted


def test_a_message_is_reworded_and_its_values_are_not(make_rows):
    rows = make_rows(1200).with_columns(shop=pl.Series(["events", "Events", "alerts"] * 400))
    record = validate(rows, holdout={"label": "label", "segments": ["shop"]}, report={"words": "fraud"})
    said = {caveat.topic: caveat.text for caveat in record.caveats}
    assert "'Events', 'events'" in said["look_alike_segments"]
    assert said["few_events"].startswith(f"With {rows['label'].sum()} frauds,")
