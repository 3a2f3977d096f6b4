import json
import subprocess
import sys

import jsonschema
import polars as pl
import pytest
from pypdf import PdfReader
from ruamel.yaml import YAML

from governance import Record

JSON = ("--format", "json")


@pytest.mark.parametrize(
    ("limit", "severity", "code", "words"),
    [(0.7, "blocking", 0, "Go"), (0.99, "advisory", 0, "Go with conditions"), (0.99, "blocking", 1, "No-go")],
)
def test_the_exit_code_is_the_decision(command, make_plan, make_rows, tmp_path, limit, severity, code, words):
    rules = [{"id": "n", "metric": "events", "at_least": 1}]
    make_plan(
        make_rows(), *rules, {"id": "auc", "metric": "roc_auc", "at_least": limit, "severity": severity}
    )
    results = [command("validate", *JSON) for _ in range(2)]
    assert [result.code for result in results] == [code, code] and f"{words}." in results[0].out
    assert len(list(tmp_path.glob("reports/*/record.json"))) == 2
    assert (
        command("history", "reports").code == 0 and command("history", *tmp_path.glob("reports/*")).code == 0
    )


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda rows: rows.drop("score"), "score"),
        (lambda rows: rows.with_columns(score=pl.lit("high")), "score"),
        (
            lambda rows: rows.with_columns(
                score=pl.when(pl.int_range(4000) != 6).then("score").otherwise(1.5)
            ),
            "row 7",
        ),
        (lambda rows: rows.with_columns(score=pl.lit(float("nan"))), "4,000"),
        (lambda rows: rows.with_columns(label=pl.when(pl.int_range(4000) != 6).then("label")), "row 7"),
        (
            lambda rows: rows.with_columns(label=pl.when(pl.int_range(4000) != 6).then("label").otherwise(2)),
            "row 7",
        ),
        (lambda rows: rows.clear(), "empty"),
    ],
)
def test_bad_data_exits_2_and_writes_nothing(command, make_plan, make_rows, tmp_path, spoil, words):
    make_plan(spoil(make_rows()))
    result = command("validate", *JSON)
    assert result.code == 2 and "plan.parquet" in result.err and words in result.err
    assert "Traceback" not in result.err and not (tmp_path / "reports").exists()


def test_our_own_fault_exits_3(command, make_plan, make_rows, monkeypatch):
    monkeypatch.setattr("governance.run.recording.decide", lambda findings: 1 / 0)
    assert command("validate", make_plan(make_rows()), *JSON).code == 3


@pytest.mark.parametrize("source", ["raise SystemExit(0)", "def f(rows):\n    raise SystemExit(0)"])
def test_a_model_that_exits_is_no_go_ahead(command, make_plan, make_rows, tmp_path, source):
    (tmp_path / "quitter.py").write_text(source)
    plan = make_plan(make_rows(), model={"score": None, "path": "quitter:f", "features": ["x1"]})
    assert command("validate", plan, *JSON).code == 2


def test_a_record_is_replaced_only_by_force_and_other_files_stay(command, make_plan, make_rows, tmp_path):
    plan = make_plan(make_rows())
    assert command("validate", plan, "--out", "out", "--format", "md").code == 0
    (tmp_path / "out" / "notes.txt").write_text("mine")
    refused = command("validate", plan, "--out", "out", *JSON)
    assert refused.code == 2 and "--force" in refused.err and (tmp_path / "out" / "summary.md").exists()
    assert command("validate", plan, "--out", "out", *JSON, "--force").code == 0
    assert (
        not (tmp_path / "out" / "summary.md").exists()
        and (tmp_path / "out" / "notes.txt").read_text() == "mine"
    )
    before = plan.read_bytes()
    assert command("validate", plan, "--out", ".", *JSON, "--force").code == 2 and plan.read_bytes() == before


def test_flags_replace_the_plan_and_are_relative_to_the_working_folder(
    command, make_plan, make_rows, tmp_path, monkeypatch
):
    plan = make_plan(make_rows())
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    make_rows(900).write_csv("other.csv")
    command("validate", plan, "--holdout", "other.csv", "--policy", "credit-review", "--out", "out", *JSON)
    record = Record.load("out")
    assert (record.measurement("rows").value, record.policy.name) == (900, "credit-review@2")


def test_the_demo_writes_three_outputs_that_render_again_to_the_same_bytes(command, tmp_path):
    assert command("demo", "--out", "demo").code == 0
    record = Record.load(tmp_path / "demo")
    assert (record.measurement("rows").value, record.measurement("events").value) == (42_722, 74)
    assert {view.kind for view in record.views} == {"member", "stage"}
    subprocess.run(
        [sys.executable, "-m", "governance", "render", "demo/record.json", "--out", "again"], check=True
    )
    for name in ("record.json", "report.html", "report.pdf"):
        assert (tmp_path / "again" / name).read_bytes() == (tmp_path / "demo" / name).read_bytes()
    assert (tmp_path / "demo" / "report.html").stat().st_size < 1_000_000
    assert len(PdfReader(tmp_path / "demo" / "report.pdf").pages) <= 8
    assert command("verify", "demo").code == 0
    assert command("render", "demo", "--out", "demo", "--force").code == 2
    (tmp_path / "demo" / "report.pdf").unlink()
    result = command("verify", "demo")
    assert result.code == 1 and "report.pdf" in result.out


def test_the_credit_review_runs_with_one_command(command, tmp_path):
    assert command("demo", "credit-review", "--out", "out", *JSON).code == 0
    record = Record.load(tmp_path / "out")
    assert (
        record.challenger and record.reference and record.measurement("recall_gap", segment=("SEX", "female"))
    )


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_score_needs_no_label_and_keeps_every_row_in_order(command, make_plan, make_rows, tmp_path, suffix):
    rows = make_rows(70_000).drop("label").with_columns(key=pl.format("k{}", pl.int_range(70_000)))
    plan = make_plan(rows, model={"negative_sampling_rate": 0.5, "threshold": None}, holdout={"id": "key"})
    assert command("score", plan, "--out", f"s.{suffix}").code == 0
    found = getattr(pl, f"read_{suffix}")(tmp_path / f"s.{suffix}")
    assert found.columns == ["key", "score"] and found["key"].equals(rows["key"])
    assert found["score"].to_numpy() == pytest.approx((rows["score"] / (2 - rows["score"])).to_numpy())
    assert command("score", plan, "--out", f"s.{suffix}").code == 2
    assert command("score", plan, "--out", "plan.parquet", "--force").code == 2


def test_score_keeps_formulas_inert_and_refuses_bad_rows(command, make_plan, tmp_path):
    rows = pl.DataFrame({"=id": ["=1+1", "-5", "@x", "+cmd|x"], "score": [0.1, 0.2, 0.3, 0.4]})
    command("score", make_plan(rows, holdout={"id": "=id"}), "--out", "s.csv")
    assert (tmp_path / "s.csv").read_text().split() == [
        "'=id,score",
        "'=1+1,0.1",
        "-5,0.2",
        "'@x,0.3",
        "'+cmd|x,0.4",
    ]
    plan = make_plan(rows.with_columns(pl.col("score") * 3), holdout={"max_bad_share": 0.5})
    assert command("score", plan, "--out", "t.csv").code == 2 and not (tmp_path / "t.csv").exists()


def test_control_characters_do_not_reach_the_terminal(command, make_plan, make_rows):
    good = command("validate", make_plan(make_rows(), model={"name": "[red]a\x1b[2J"}), *JSON)
    bad = command("validate", make_plan(make_rows(), holdout={"\x1b[2J": 1}), *JSON)
    assert "[red]a" in good.out and "\x1b" not in good.out + bad.err and bad.code == 2


@pytest.mark.parametrize(
    ("kind", "pattern"),
    [("plan", "examples/*/plan.yaml"), ("policy", "policies/*.yaml"), ("training", "examples/*/train*.yaml")],
)
def test_shipped_files_fit_the_published_schemas(command, project, kind, pattern):
    schema = json.loads(command("schema", kind).out)
    assert schema == json.loads((project / "docs" / "schemas" / f"{kind}.schema.json").read_text())
    for file in project.glob(pattern):
        jsonschema.validate(YAML(typ="safe").load(file), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"unknown": 1}, schema)


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], ["numpy", "polars", "pydantic"]),
        (["validate", *JSON], ["torch", "weasyprint", "matplotlib", "xgboost", "sklearn", "scipy.stats"]),
        (["demo", *JSON], ["torch", "weasyprint"]),
    ],
)
def test_a_command_imports_only_what_it_needs(make_plan, make_rows, tmp_path, arguments, unwanted):
    make_plan(make_rows())
    python = [sys.executable, "-X", "importtime", "-m", "governance"]
    done = subprocess.run([*python, *arguments], cwd=tmp_path, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported and not imported & set(unwanted)


def test_a_closed_pipe_leaves_the_exit_code_alone(make_plan, make_rows, tmp_path):
    make_plan(make_rows())
    python = [sys.executable, "-m", "governance", "validate", *JSON]
    with subprocess.Popen(python, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert process.returncode == 0


def test_an_altered_record_is_not_drawn(command, make_plan, make_rows, tmp_path):
    command(
        "validate",
        make_plan(make_rows(), {"id": "a", "metric": "recall", "at_least": 1}),
        "--out",
        "run",
        *JSON,
    )
    file = tmp_path / "run" / "record.json"
    file.write_text(file.read_text().replace('"no_go"', '"go"'))
    for result in (command("render", "run", "--out", "copy"), command("history", "run")):
        assert result.code == 2 and "not the record that was sealed" in result.err


def test_a_rejection_stands_beside_the_policy_result(command, make_plan, make_rows, tmp_path):
    command("validate", make_plan(make_rows()), "--out", "run", *JSON)
    command("signoff", "run", "--role", "approver", "--name", "Head of Risk", "--verdict", "reject")
    assert command("render", "run", "--out", "copy", "--format", "html", "--signoffs").code == 0
    assert "The approver rejected the model." in (tmp_path / "copy" / "report.html").read_text()
    assert len(list((tmp_path / "run" / "signoffs").iterdir())) == 1


def test_init_takes_the_keys_that_open_a_file(command, tmp_path):
    text = "état;score\n" + "good;0,1\ngood;0,2\ngood;0,3\nbad;0,9\n" * 5
    (tmp_path / "h.csv").write_text(text, encoding="cp1252")
    refused = command("init", "h.csv")
    assert refused.code == 2 and "--encoding" in refused.err
    assert command("init", "h.csv", "--encoding", "cp1252").code == 0
    command("validate", "--out", "run", *JSON)
    assert Record.load(tmp_path / "run").measurement("events").value == 5
