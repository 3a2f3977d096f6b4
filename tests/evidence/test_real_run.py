"""The seal, the replay and the deployment question, on folders that a run wrote."""

import re
import shutil
from pathlib import Path

import pytest

import governance

PLAN = """
model: {{name: m, {model}, threshold: 0.5}}
holdout: {{path: holdout.csv, label: label}}
policy: gate.yaml
"""


@pytest.fixture
def run(tmp_path, keys):
    shutil.copy(Path(__file__).parents[1] / "oracles/taiwan_default.csv", tmp_path / "holdout.csv")
    (tmp_path / "gate.yaml").write_text("requirements: [{id: auc, metric: roc_auc, at_least: 0.6}]")
    (tmp_path / "scorer.py").write_text("def predict(rows): return rows['score']")

    def validate(model="score: score", formats=("json",)):
        (tmp_path / "plan.yaml").write_text(PLAN.format(model=model))
        governance.validate(
            tmp_path / "plan.yaml", out=tmp_path / "run", formats=formats, sign=keys["pipeline"].private
        )
        return tmp_path / "run"

    return validate


def test_one_byte_of_each_output_in_turn(run, keys):
    folder = run(formats=["json", "html", "pdf", "md", "junit"])
    assert len(list(folder.iterdir())) == 9
    for path in folder.iterdir():
        data = bytearray(path.read_bytes())
        for intact in (False, True):
            data[len(data) // 2] ^= 1
            path.write_bytes(data)
            problems = governance.verify(folder, key=keys["pipeline"].public).problems
            assert {problem.partition(":")[0] for problem in problems} == (set() if intact else {path.name})


def test_a_flipped_label_fails_the_replay(run, tmp_path):
    folder = run()
    assert governance.verify(folder, replay=tmp_path / "plan.yaml").problems == ()
    holdout = tmp_path / "holdout.csv"
    holdout.write_bytes(holdout.read_bytes().replace(b"\n1,", b"\n0,", 1))
    assert governance.verify(folder, replay=tmp_path / "plan.yaml").problems[0].startswith("holdout")


def test_only_the_model_that_was_validated_may_be_deployed(run, keys, tmp_path):
    folder = run("path: 'scorer:predict', features: [score], files: []")
    question = {
        "key": keys["pipeline"].public,
        "model": tmp_path / "scorer.py:predict",
        "policy": tmp_path / "gate.yaml",
    }
    assert governance.verify(folder, threshold=0.5, **question).problems == ()
    assert not governance.verify(folder, threshold=0.4, **question)
    for other in ("scorer.py", "scorer.py:other"):
        assert not governance.verify(folder, threshold=0.5, **question | {"model": tmp_path / other})
    (tmp_path / "scorer.py").write_text("def predict(rows): return 1 - rows['score']")
    assert not governance.verify(folder, threshold=0.5, **question)


def test_a_functions_files_are_part_of_the_question_and_the_replay(run, keys, tmp_path):
    weights = tmp_path / "weights.bin"
    weights.write_bytes(b"1")
    folder = run("path: 'scorer:predict', features: [score], files: [weights.bin]")
    question = {"key": keys["pipeline"].public, "policy": tmp_path / "gate.yaml", "threshold": 0.5}
    question["model"] = tmp_path / "scorer.py:predict"
    assert governance.verify(folder, replay=tmp_path / "plan.yaml", **question).problems == ()
    weights.write_bytes(b"2")
    deployment, replay = governance.verify(folder, replay=tmp_path / "plan.yaml", **question).problems
    assert "Changed: weights.bin" in deployment and "not the one that was read" in replay
    weights.unlink()
    assert "weights.bin" in governance.verify(folder, **question).problems[0]


@pytest.mark.parametrize(
    ("code", "files", "message"),
    [
        ("", "", "does not say what it loads"),
        ("WEIGHTS = 'weights.json'", ", files: []", "names .*weights.json"),
        ("def later(here): return here / 'data' / 'more.json'", ", files: [weights.json]", "more.json"),
        ("def later(): from helper import one", ", files: [weights.json]", "helper.py"),
        ("import helper", ", files: [helper.py]", "names .*weights.json"),
        ("__import__('hel' + 'per')", ", files: [weights.json]", "imported files"),
        ("import helper", ", files: [helper.py, weights.json]", None),
        ("if __name__ == '__main__': open('holdout.csv')", ", files: []", None),
    ],
)
def test_a_function_is_deployed_only_with_all_its_files(run, keys, tmp_path, code, files, message):
    (tmp_path / "data").mkdir()
    written = {"weights.json": "1", "data/more.json": "1", "helper.py": "one = 'weights.json'"}
    for name, text in (written | {"scorer.py": f"{code}\ndef predict(rows): return rows['score']"}).items():
        (tmp_path / name).write_text(text)
    folder = run(f"path: 'scorer:predict', features: [score]{files}")
    question = {"key": keys["pipeline"].public, "policy": tmp_path / "gate.yaml", "threshold": 0.5}
    problems = governance.verify(
        folder, model=tmp_path / "scorer.py:predict", allow_conditions=True, **question
    ).problems
    assert any(re.search(message, problem) for problem in problems) if message else problems == ()


def test_a_column_or_an_object_proves_nothing_about_a_file(run, keys, tmp_path):
    policy = {"requirements": [{"id": "auc", "metric": "roc_auc", "at_least": 0.6}]}
    question = {"key": keys["pipeline"].public, "threshold": 0.5, "model": tmp_path / "scorer.py:predict"}
    (problem,) = governance.verify(run(), policy=tmp_path / "gate.yaml", **question).problems
    assert "from a column" in problem
    plan = {"model": {"features": ["score"], "threshold": 0.5}, "holdout": {"label": "label"}}
    given = {"holdout": tmp_path / "holdout.csv", "formats": "json", "sign": keys["pipeline"].private}
    governance.validate(
        plan, model=lambda rows: rows["score"], policy=policy, out=tmp_path / "object", **given
    )
    (problem,) = governance.verify(tmp_path / "object", policy=policy, **question).problems
    assert "Python object" in problem


def test_a_release_1_run_replays_and_stays_of_format_1(project):
    stored = project / "tests/fixtures/format-1"
    found = governance.verify(stored / "run", replay=stored / "plan.yaml")
    assert found.problems == () and found.record.format == 1 and "same results" in found.notes[-1]
    assert any("other intervals" in note and "calibration_slope" in note for note in found.notes)


def test_an_older_run_replays_under_its_sealed_policy_when_the_name_has_gone(project, monkeypatch):
    monkeypatch.setattr("governance.evidence.replay.__version__", "a later release")
    monkeypatch.setattr(
        "governance.commands.verify.replay.locate_policy", lambda *_: project / "pyproject.toml"
    )
    stored = project / "tests/fixtures/format-2"
    found = governance.verify(stored / "rating-run", replay=stored / "rating.yaml")
    assert found.problems == () and any("rating-run/policy.yaml" in note for note in found.notes)
