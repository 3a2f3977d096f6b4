import pickle

import pytest

import governance

GOOD = {"id": "good", "metric": "roc_auc", "at_least": 0.7}
BAD = {"id": "bad", "metric": "roc_auc", "at_least": 0.999}
ADVICE = {"id": "advice", "metric": "recall", "at_least": 0.999, "severity": "advisory"}


def test_a_no_go_raises_with_the_findings_that_block(run_plan, make_rows):
    with pytest.raises(governance.NoGoError, match=r"No-go: m\n  bad \(fail\)") as raised:
        run_plan(make_rows(), GOOD, BAD | {"metric": "ks"}, ADVICE).raise_for_decision()
    assert [one.id for one in pickle.loads(pickle.dumps(raised.value)).findings] == ["bad"]


def test_conditions_raise_only_when_asked(run_plan, make_rows):
    assert run_plan(make_rows(), GOOD).raise_for_decision(allow_conditions=False) is None
    record = run_plan(make_rows(), GOOD, ADVICE)
    assert record.raise_for_decision() is None
    with pytest.raises(governance.NoGoError, match="advice"):
        record.raise_for_decision(allow_conditions=False)


def test_a_record_is_false_on_a_no_go_and_only_then(run_plan, make_rows):
    assert not run_plan(make_rows(), BAD)
    assert run_plan(make_rows(), GOOD) and run_plan(make_rows(), GOOD, ADVICE)


def test_our_own_code_never_takes_a_record_as_a_truth_value(make_plan, make_rows, tmp_path, monkeypatch):
    plan = make_plan(make_rows())
    monkeypatch.setattr(
        governance.Record, "__bool__", lambda _: pytest.fail("A no-go would pass for no record.")
    )
    record = governance.validate(plan, out=tmp_path / "run", formats="html,md,junit")
    governance.render(record, tmp_path / "again", formats="html")
    assert governance.verify(tmp_path / "run", replay=plan)


def test_the_frame_has_a_row_for_each_measurement(run_plan, make_rows):
    rows = make_rows()
    record = run_plan(rows, holdout={"segments": ["region"]})
    frame = record.to_frame()
    assert frame.height == len(record.measurements)
    north = frame.filter(metric="rows", segment_column="region", segment_value="north")
    assert north["value"].item() == (rows["region"] == "north").sum()


def test_a_notebook_shows_the_decision_and_keeps_text_as_text(run_plan, make_rows):
    page = run_plan(make_rows(), GOOD, BAD | {"id": "<img src=x>"}, model={"name": "<script>"})._repr_html_()
    assert "No-go: &lt;script&gt;" in page and "<img" not in page
    assert page.index("&lt;img") < page.index(">good<")
