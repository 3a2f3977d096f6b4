"""No command writes over an input, into a seal or over a sign-off, and only a "no" is exit code 1."""

import os
import signal
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

import governance

JSON = ("--format", "json")
APPROVE = ("--role", "approver", "--name", "Head of Risk", "--verdict", "approve")


def contents(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.fixture
def plan(make_plan, make_rows):
    return make_plan(make_rows(400))


@pytest.mark.parametrize(
    ("keys", "out"),
    [
        ({"reference": {"path": "kept/a.csv"}}, "kept/a.csv"),
        ({"reference": {"path": "kept/a.csv"}}, "link/../link/a.csv"),
        ({"reference": {"path": "kept"}}, "kept/a.csv"),
        ({"reference": {"path": "kept"}}, "kept/new.csv"),
        ({"reference": {"path": "kept/*.csv"}}, "kept/a.csv"),
        ({"holdout": {"id": "x1", "labels": {"path": "kept/a.csv"}}}, "kept/a.csv"),
        ({"challenger": {"path": "kept/a.csv"}}, "kept/a.csv"),
        ({"waivers": "kept/a.csv"}, "kept/a.csv"),
        ({"report": {"logo": "kept/a.csv"}}, "kept/a.csv"),
    ],
)
def test_score_spares_whatever_the_plan_names(command, make_plan, make_rows, tmp_path, keys, out):
    (tmp_path / "kept").mkdir()
    (tmp_path / "kept/a.csv").write_text("mine")
    (tmp_path / "link").symlink_to("kept")
    result = command("score", make_plan(make_rows(50), **keys), "--out", out, "--force")
    assert result.code == 2 and "one of the inputs" in result.err
    assert contents(tmp_path / "kept") == {Path("a.csv"): b"mine"}


def test_the_plans_holdout_is_spared_when_a_flag_replaces_it(command, plan, make_rows):
    make_rows(50).write_csv("other.csv")
    result = command("score", plan, "--holdout", "other.csv", "--out", "plan.parquet", "--force")
    assert result.code == 2 and "one of the inputs" in result.err


def test_a_replaced_template_is_not_taken_for_an_earlier_report(command, make_plan, make_rows, tmp_path):
    (tmp_path / "ours").mkdir()
    (tmp_path / "ours/report.html").write_text("ours")
    plan = make_plan(make_rows(400), report={"templates": "ours"})
    assert command("validate", plan, "--out", "run", *JSON).code == 0
    for words in (("validate", plan), ("render", "run")):
        assert command(*words, "--out", "ours", "--format", "html", "--force").code == 2
    assert contents(tmp_path / "ours") == {Path("report.html"): b"ours"}


def test_a_run_is_repeated_from_its_own_policy_but_does_not_replace_it(command, plan, make_plan, make_rows):
    command("validate", plan, "--out", "run", *JSON)
    again = make_plan(make_rows(400), name="again", policy="run/policy.yaml")
    assert command("validate", again, "--out", "run", *JSON, "--force").code == 0
    assert command("validate", again, "--policy", "monitoring", "--out", "run", *JSON, "--force").code == 2


def test_force_removes_no_file_that_was_not_a_runs(command, plan, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/summary.md").write_text("mine")
    (tmp_path / "statement.json").write_text('{"balance": 3}')
    assert command("validate", plan, "--out", "out", *JSON, "--force").code == 0
    assert (tmp_path / "out/summary.md").read_text() == "mine"


def test_a_run_with_signoffs_is_moved_aside_whole(command, plan, tmp_path):
    before = []
    for _ in range(3):
        result = command("validate", plan, "--out", "run", *JSON, "--force")
        assert result.code == 0 and ("was moved to" in result.out) == bool(before)
        assert governance.verify("run").signoffs == ()
        command("signoff", "run", *APPROVE)
        before.append(contents(tmp_path / "run"))
    aside = sorted(tmp_path.glob("run.replaced-*"))
    assert [contents(folder) for folder in aside] == before[:2] and all(map(governance.verify, aside))


def test_nothing_is_written_into_a_sealed_run(command, plan, tmp_path):
    command("validate", plan, "--out", "run", *JSON)
    (tmp_path / "link").symlink_to("run")
    before = contents(tmp_path / "run")
    for words in (
        ("validate", plan, *JSON, "--out", "run/again"),
        ("demo", *JSON, "--out", "run/signoffs/demo"),
        ("score", plan, "--out", "run/scores.csv"),
        ("render", "run", *JSON, "--out", "link/copy"),
        ("history", "run", "--out", "run"),
        ("init", "plan.parquet", "--out", "run"),
    ):
        result = command(*words, "--force")
        assert result.code == 2 and "sealed folder" in result.err, words
    assert contents(tmp_path / "run") == before and governance.verify("run")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize(
    ("words", "code"),
    [("validate", 2), ("--no-such-flag", 2), ("--version >/dev/full", 0), ("validate 2>&-", 2)],
)
def test_a_stream_that_cannot_be_written_decides_nothing(tmp_path, words, code):
    done = subprocess.run(f"{sys.executable} -m governance 2>/dev/full {words}", shell=True, cwd=tmp_path)
    assert done.returncode == code


def test_a_lost_summary_keeps_the_decision_but_a_lost_schema_is_an_error(command, plan, monkeypatch):
    def full(text):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(sys.stdout, "write", full)
    assert [command("validate", plan, *JSON).code, command("schema", "waivers").code] == [0, 2]


@pytest.mark.parametrize("fault", [EOFError, BrokenPipeError(32, "Broken pipe"), SystemExit(1)])
def test_no_fault_passes_for_a_no_go(command, monkeypatch, fault):
    def fail(*_, **__):
        raise fault

    monkeypatch.setattr("governance.commands.verify.verify", fail)
    assert command("verify", ".").code == 3


def test_a_command_leaves_its_process_as_it_was(command, plan):
    def state():
        variables = {name: value for name, value in os.environ.items() if "THREADS" in name}
        return variables, signal.getsignal(signal.SIGTERM), sys.stdout, sys.stdout.errors, sys.stderr

    before = state()
    assert command("validate", plan, *JSON, "--threads", "1").code == 0 and state() == before


@pytest.mark.parametrize("flag", [("--sign", "vault-7.pem"), ("--sign=vault-7.pem",)])
def test_the_private_keys_path_is_stored_nowhere(command, plan, tmp_path, flag):
    subprocess.run(["openssl", "genpkey", "-algorithm", "ed25519", "-out", "vault-7.pem"], check=True)
    assert command("validate", plan, *flag, "--out", "run", *JSON).code == 0
    assert not any(b"vault-7" in data for data in contents(tmp_path / "run").values())
    assert "--sign" in governance.Record.load("run").command


def test_a_key_that_ci_withheld_is_named_as_such(command, plan, tmp_path):
    (tmp_path / "key.pem").write_text("\n")
    for key in ("", "key.pem"):
        result = command("validate", plan, "--sign", key, *JSON)
        assert result.code == 2 and "CI variable" in result.err


def test_junit_has_only_the_attributes_of_jenkins_schema(command, plan, tmp_path):
    command("validate", plan, "--out", "run", "--format", "junit")
    root = ElementTree.parse(tmp_path / "run/junit.xml").getroot()
    assert set(root.attrib) <= {"name", "time", "tests", "failures", "errors"}
    assert set(root[0].attrib) == {"name", "tests", "failures", "errors", "skipped", "timestamp"}
