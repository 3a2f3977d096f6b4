"""The seal, the replay and the deployment question, on folders that a run wrote."""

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
    folder = run("path: 'scorer:predict', features: [score]")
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
    assert any("by ks_cut in place of ks_bound" in note for note in found.notes)
    assert any("wald_slope in place of wald: 1 measurement, of calibration_slope" in x for x in found.notes)
