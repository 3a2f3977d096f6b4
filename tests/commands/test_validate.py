import errno
import hashlib
import json
import os
from pathlib import Path

import jsonschema
import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score

import governance
from governance import InputError, Record
from governance.commands.schema import json_schema


def topics(record):
    return {caveat.topic: caveat.text for caveat in record.caveats}


def test_the_record_is_strict_json_and_hashes_its_inputs(make_plan, make_rows, tmp_path):
    plan = make_plan(make_rows())
    record = governance.validate(plan, out=tmp_path / "out", formats="json")
    stored = json.loads((tmp_path / "out" / "record.json").read_text(), parse_constant=pytest.fail)
    jsonschema.validate(stored, json.loads(json_schema("record")))
    assert Record.load(tmp_path / "out") == record and record.decision == "go"
    files = {"plan": plan, "policy": tmp_path / "plan-policy.yaml", "holdout": tmp_path / "plan.parquet"}
    assert {one.role: one.sha256 for one in record.inputs} == {
        role: hashlib.sha256(file.read_bytes()).hexdigest() for role, file in files.items()
    }
    assert (tmp_path / "out" / "policy.yaml").read_bytes() == files["policy"].read_bytes()
    assert record.environment.libraries["polars"] == pl.__version__


def test_batches_threads_and_formats_change_nothing(make_plan, make_rows, tmp_path, monkeypatch):
    rows = make_rows()
    plan = make_plan(rows, holdout={"amount": "amount", "segments": ["region"]}, costs={"false_alert": 5})
    whole = governance.validate(plan, threads=1)
    assert governance.validate(plan, threads=2).measurements == whole.measurements
    monkeypatch.setattr("governance.tables.table.BATCH_ROWS", 97)
    rows.reverse().write_csv(tmp_path / "rows.csv")
    for holdout in (tmp_path / "rows.csv", rows, rows.to_pandas()):
        pieces = governance.validate(plan, holdout=holdout)
        for one, two in zip(whole.measurements, pieces.measurements, strict=True):
            assert (two.value, two.low, two.high) == pytest.approx((one.value, one.low, one.high), abs=1e-9)


def test_default_parameters_come_first(run_plan, make_rows):
    record = run_plan(make_rows(), {"id": "e", "metric": "ece", "parameters": {"bins": 3}, "at_most": 0.5})
    assert [one.parameters for one in record.measurements if one.metric == "ece"] == [{}, {"bins": 3}]
    assert record.findings[0].checks[0].measurement == record.measurement("ece", bins=3)
    assert record.measurement("ece", bins=10) == record.measurement("ece")


def test_the_correction_is_applied_before_the_threshold(run_plan):
    rows = pl.DataFrame({"label": [1, 0, 1, 0], "score": [0.7, 0.7, 0.9, 0.1]})
    record = run_plan(rows, model={"threshold": 0.5, "negative_sampling_rate": 0.2})
    corrected = [7 / 22, 7 / 22, 9 / 14, 1 / 46]
    assert record.measurement("alert_rate").value == 0.25
    assert record.measurement("brier").value == pytest.approx(brier_score_loss(rows["label"], corrected))
    before = {one.metric: one.value for one in record.views[0].measurements}
    assert before["brier"] == pytest.approx(brier_score_loss(rows["label"], rows["score"]))
    assert "0.2" in topics(record)["correction"]


def test_inflated_odds_are_called_downsampling_until_they_are_corrected(run_plan, make_rows):
    rows = make_rows().with_columns(score=5 * pl.col("score") / (1 + 4 * pl.col("score")))
    assert "uncorrected downsampling" in topics(run_plan(rows))["downsampling"]
    assert "downsampling" not in topics(run_plan(rows, model={"negative_sampling_rate": 0.2}))


@pytest.mark.parametrize(
    ("limit", "topic"), [(0.5, "ece_limit_blind"), (0.001, "ece_limit_below_noise"), (0.05, None)]
)
def test_an_ece_limit_that_cannot_work_is_called_out(run_plan, make_rows, limit, topic):
    said = topics(run_plan(make_rows(), {"id": "e", "metric": "ece", "at_most": limit}))
    assert [name for name in said if name.startswith("ece")] == ([topic] if topic else [])


@pytest.mark.parametrize("label", [0, 1])
def test_one_class_is_no_error_and_no_go(run_plan, make_rows, label):
    record = run_plan(
        make_rows().filter(label=label),
        reference_rows=make_rows(seed=1),
        holdout={"segments": ["region"], "amount": "amount"},
        challenger={"score": "score", "threshold": 0.5},
    )
    assert (record.decision, record.findings[0].status) == ("no_go", "inconclusive")
    assert record.measurement("roc_auc").reason and "one_class" in topics(record)


@pytest.mark.parametrize(
    ("requirement", "lacking"),
    [
        ({"metric": "latency_p99_ms"}, "model.path"),
        ({"metric": "net_utility"}, "holdout.amount and costs"),
        ({"metric": "score_psi"}, "reference"),
        ({"metric": "feature_psi", "parameters": {"feature": "x1"}}, "reference"),
        ({"metric": "roc_auc_gain"}, "challenger"),
        ({"metric": "recall_gap"}, "fairness"),
        ({"metric": "recall", "segment": "region"}, "holdout.segments"),
    ],
)
def test_what_cannot_be_measured_blocks_and_says_why(run_plan, make_rows, requirement, lacking):
    record = run_plan(make_rows(), {"id": "a", "at_most": 1, **requirement})
    assert (record.decision, record.findings[0].status) == ("no_go", "inconclusive")
    assert lacking in record.findings[0].explanation


@pytest.mark.parametrize(
    ("label", "metric", "limit", "decision"),
    [
        (0, "set_aside_rows", 1, "go"),
        (1, "set_aside_rows", 1, "no_go"),
        (1, "set_aside_events", 1, "go"),
        (1, "set_aside_events", 0, "no_go"),
        (None, "set_aside_events", 1, "no_go"),
        (None, "set_aside_unlabelled", 1, "go"),
    ],
)
def test_a_set_aside_event_blocks_unless_the_policy_limits_them(
    run_plan, make_rows, label, metric, limit, decision
):
    bad = make_rows(1).with_columns(label=pl.lit(label, pl.Int8), score=7.0)
    rule = {"id": "a", "metric": metric, "at_most": limit}
    record = run_plan(pl.concat([make_rows(), bad]), rule, holdout={"max_bad_share": 0.001})
    assert (record.decision, record.measurement("rows").value) == (decision, 4000)
    assert "1 of 4,001 rows" in topics(record)["set_aside"]


def test_a_waiver_file_turns_no_go_into_conditions(run_plan, make_rows, tmp_path):
    rule = {"id": "auc", "metric": "roc_auc", "at_least": 0.99}
    for expires, decision in (("2999-01-01", "go_with_conditions"), ("2020-01-01", "no_go")):
        (tmp_path / "w.yaml").write_text(
            "waivers:\n- {requirement: auc, model_version: 1, reason: r, approver: a, worst_value: 0.8, "
            f"expires: {expires}}}"
        )
        record = run_plan(make_rows(), rule, waivers="w.yaml")
        assert record.decision == decision and record.input("waivers")
    assert "expired" in topics(record)["waiver_unused"]


def test_an_estimator_and_a_frame_from_python(make_rows):
    train, holdout = make_rows(seed=1).to_pandas(), make_rows().to_pandas()
    model = LogisticRegression().fit(train[["x2", "x1"]], train["label"])
    plan = {"model": {"threshold": 0.3}, "holdout": {"label": "label"}}
    record = governance.validate(plan, holdout=holdout, model=model, policy="credit-review")
    expected = roc_auc_score(holdout["label"], model.predict_proba(holdout[["x2", "x1"]])[:, 1])
    assert record.measurement("roc_auc").value == pytest.approx(expected)
    assert record.measurement("latency_p50_ms").value <= record.measurement("latency_p99_ms").value
    assert record.latency.calls >= 100 and record.measurement("throughput").value > 0


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"model": {"score": "label"}}, "reads the label"),
        ({"model": {"score": None}}, "needs 'path'"),
        ({"model": {"output": "margin"}}, "no effect"),
        ({"holdout": {"path": "gone.csv"}}, "gone.csv: does not exist"),
        ({"holdout": {"segments": ["x1"]}}, "limit of 500 values"),
        ({"fairness": {"attribute": "region", "reference_group": "nort"}}, "Did you mean 'north'"),
    ],
)
def test_a_plan_that_cannot_run_is_refused(run_plan, make_rows, sections, message):
    with pytest.raises(InputError, match=message):
        run_plan(make_rows(), **sections)


@pytest.mark.parametrize("restore", [False, True])
def test_a_holdout_that_changes_during_the_run_is_an_error(make_plan, make_rows, tmp_path, restore):
    plan = make_plan(make_rows(), model={"score": None, "features": ["score"]})
    file = tmp_path / "plan.parquet"
    before, times = file.read_bytes(), file.stat()

    def meddling(rows):
        make_rows(seed=5).write_parquet(file)
        if restore:
            file.write_bytes(before)
            os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))
        meddling.done = True
        return np.asarray(rows["score"])

    def once(rows):
        return np.asarray(rows["score"]) if hasattr(meddling, "done") else meddling(rows)

    with pytest.raises(InputError, match="changed during the run"):
        governance.validate(plan, model=once, out=tmp_path / "out", formats="json")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_full_disk_or_ctrl_c_leaves_nothing_behind(make_plan, make_rows, tmp_path, monkeypatch, fault):
    plan, write = make_plan(make_rows()), Path.write_bytes
    before = set(tmp_path.iterdir())

    def failing(path, data):
        if path.name == "policy.yaml":
            raise fault
        return write(path, data)

    monkeypatch.setattr(Path, "write_bytes", failing)
    with pytest.raises(InputError if isinstance(fault, OSError) else KeyboardInterrupt):
        governance.validate(plan, out=tmp_path / "new" / "out", formats="json")
    assert set(tmp_path.iterdir()) == before


def test_a_replay_names_a_flipped_label_and_a_forged_value(make_plan, make_rows, tmp_path, monkeypatch):
    rows = make_rows()
    plan = make_plan(rows)
    governance.validate(plan, out=tmp_path / "out", formats="json")
    assert governance.verify(tmp_path / "out", replay=plan)
    with monkeypatch.context() as forged:
        forged.setattr("governance.metrics.ranking.beta_ends", lambda *_: (0.1, 1.0))
        governance.validate(plan, out=tmp_path / "forged", formats="json")
    assert any("roc_auc" in line for line in governance.verify(tmp_path / "forged", replay=plan).problems)
    rows[0, "label"] = 1 - rows[0, "label"]
    rows.write_parquet(tmp_path / "plan.parquet")
    (problem,) = governance.verify(tmp_path / "out", replay=plan).problems
    assert "holdout" in problem and "plan.parquet" in problem


@pytest.mark.parametrize(("role", "value"), [("weight", 1e200), ("weight", 1e-200), ("amount", 1e300)])
def test_a_number_whose_square_would_overflow_is_refused(run_plan, make_rows, role, value):
    with pytest.raises(InputError, match="column 'x3' must be"):
        run_plan(make_rows().with_columns(x3=pl.lit(value)), holdout={role: "x3"})


@pytest.mark.parametrize(("label", "metric"), [(0, "false_negatives"), (1, "false_positives")])
def test_a_count_that_had_to_be_zero_passes_nothing(run_plan, make_rows, label, metric):
    record = run_plan(make_rows().filter(label=label), {"id": "a", "metric": metric, "at_most": 3})
    assert (record.decision, record.findings[0].status) == ("no_go", "inconclusive")


def test_a_32_bit_score_at_the_threshold_is_an_alert(run_plan):
    rows = pl.DataFrame({"label": [1, 0, 0], "score": [0.9, 0.7, 0.69]}).cast({"score": pl.Float32})
    assert run_plan(rows, model={"threshold": 0.7}).measurement("false_positives").value == 1


def test_a_swapped_limit_is_called_out(run_plan, make_rows):
    assert (
        "swapped"
        in topics(run_plan(make_rows(), {"id": "a", "metric": "recall", "at_most": 0.9}))["limit_backwards"]
    )


def test_the_version_does_not_follow_a_flag_to_another_model(make_plan, make_rows, tmp_path):
    for name, power in (("one", 1), ("copy", 1), ("other", 2)):
        (tmp_path / f"{name}.py").write_text(f"f = g = lambda rows: rows['score'] ** {power}")
    plan = make_plan(make_rows(), model={"score": None, "path": "one:f", "features": ["score"]})
    for model, version in (("copy.py:f", "1"), ("other.py:f", None), ("one.py:g", None)):
        assert governance.validate(plan, model=f"{tmp_path}/{model}").model.version == version


@pytest.mark.parametrize(
    "arguments", [{"plan": 5}, {"policy": {"requirements": []}}, {"holdout": [[1, 0.5]]}]
)
def test_an_argument_of_the_wrong_kind_is_bad_input(make_plan, make_rows, arguments):
    with pytest.raises(InputError, match=next(iter(arguments))):
        governance.validate(**{"plan": make_plan(make_rows())} | arguments)


def test_reversed_labels_are_called_out(run_plan, make_rows):
    assert "holdout.positive" in topics(run_plan(make_rows(), holdout={"positive": 0}))["reversed"]


def test_a_named_pandas_index_is_a_column(make_plan, make_rows):
    frame = make_rows().to_pandas().rename_axis("key")
    record = governance.validate(make_plan(make_rows(), holdout={"id": "key"}), holdout=frame)
    assert "key" in [column.name for column in record.holdout.columns]


@pytest.mark.parametrize("by_model", [False, True])
@pytest.mark.parametrize(
    ("score", "limited", "decision"), [(0.9, False, "no_go"), (0.9, True, "go"), (0.1, False, "go")]
)
def test_setting_false_alerts_aside_buys_no_pass(make_plan, by_model, score, limited, decision):
    rows = pl.DataFrame({"label": [1] * 9 + [0] * 91, "score": [0.9] * 9 + [score] * 3 + [0.1] * 87 + [7]})
    rules = [{"id": "p", "metric": "precision", "at_least": 0.8, "evidence": "estimate"}]
    rules += [{"id": "n", "metric": "set_aside_rows", "at_most": 4}] * limited
    plan = make_plan(
        rows.with_columns(age=pl.Series([1] * 9 + [-1] * 3 + [1] * 88)),
        *rules,
        holdout={"max_bad_share": 0.05, "columns": {"age": {"min": 0}, "score": {"max": 1}}},
        model={"score": None, "features": ["score"]} if by_model else {},
    )
    record = governance.validate(plan, model=(lambda rows: rows["score"].clip(0, 0.95)) if by_model else None)
    assert (record.decision, record.measurement("precision").value) == (decision, 1)
    assert "precision would be 69.2%" in topics(record)["set_aside"]
