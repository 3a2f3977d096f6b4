"""What releases have promised: their names, and the files that they stored. Never make the fixtures again."""

import inspect
import json
import shutil

import polars as pl
import pytest
import typer.main
from sklearn.metrics import average_precision_score

import governance
from governance import InputError, Record
from governance.cli import app
from governance.training.config import load_config

ARGUMENTS = {
    "validate": "plan holdout model policy out formats force sign scheduler threads",
    "render": "record out formats force signoffs signoff_keys",
    "verify": "folder key signoff_keys replay model policy threshold negative_sampling_rate allow_conditions",
}
FLAGS = {
    "demo": "out format force",
    "init": "model out force encoding sheet separator header-row",
    "validate": "holdout model policy out format force sign threads scheduler",
    "train": "out force threads",
    "score": "out holdout model force threads",
    "render": "out format force signoffs signoff-key",
    "verify": "key signoff-key replay model policy threshold negative-sampling-rate allow-conditions",
    "signoff": "role name verdict comment sign",
    "history": "out force",
    "metrics": "markdown",
    "schema": "",
}


@pytest.fixture
def stored(project):
    return project / "tests" / "fixtures" / "format-1"


def test_the_public_names_are_kept():
    names = {
        "GovernanceError",
        "InputError",
        "NoGoError",
        "Record",
        "Verification",
        "__version__",
        "metric",
        "table_schema",
        "thresholds",
        *ARGUMENTS,
    }
    assert set(governance.__all__) == names and all(getattr(governance, name) for name in names)
    for name, arguments in ARGUMENTS.items():
        assert set(arguments.split()) <= set(inspect.signature(getattr(governance, name)).parameters)
    commands = typer.main.get_command(app).commands
    for name, flags in FLAGS.items():
        assert {f"--{flag}" for flag in flags.split()} <= {
            flag for one in commands[name].params for flag in one.opts
        }


def holds(whole, part):
    """Later releases may add keys, but every stored value must come back."""
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


def test_a_format_1_record_opens_whole_and_is_drawn(stored, tmp_path):
    opened = Record.load(stored / "run")
    assert holds(json.loads(opened.to_json()), json.loads((stored / "run" / "record.json").read_bytes()))
    files = governance.render(stored / "run", tmp_path, formats="html,md,junit", signoffs=True)
    assert len(files) == 4 and "Watch recall." in (tmp_path / "report.html").read_text()


def test_a_format_1_signed_folder_verifies_and_allows_its_deployment(stored):
    question = {"model": stored / "model", "policy": stored / "policy.yaml", "allow_conditions": True}
    found = governance.verify(stored / "run", key=stored / "run.pub", **question)
    assert (found.problems, found.signed, len(found.signoffs)) == ((), True, 2)
    assert not governance.verify(stored / "run", key=stored / "approver.pub")


def test_a_format_1_plan_policy_waiver_and_bundle_give_their_result(stored, command, tmp_path):
    then, now = Record.load(stored / "run"), governance.validate(stored / "plan.yaml")
    assert [one.status for one in now.findings] == [one.status for one in then.findings]
    assert now.decision == "go_with_conditions" and load_config(stored / "train.yaml").content.folds == 3
    assert command("score", stored / "plan.yaml", "--out", "scores.parquet").code == 0
    labels, scores = (
        pl.read_csv(stored / "holdout.csv")["label"],
        pl.read_parquet(tmp_path / "scores.parquet")["score"],
    )
    assert then.measurement("pr_auc").value == pytest.approx(
        average_precision_score(labels, scores), abs=1e-9
    )


@pytest.fixture
def second(project):
    return project / "tests" / "fixtures" / "format-2"


@pytest.mark.parametrize(("run", "plan"), [("package/run", "plan.yaml"), ("rating-run", "rating.yaml")])
def test_a_format_2_run_opens_whole_is_drawn_and_replays(second, tmp_path, run, plan):
    written = json.loads((second / run / "record.json").read_bytes())
    assert written["format"] == 2 and holds(json.loads(Record.load(second / run).to_json()), written)
    assert len(governance.render(second / run, tmp_path, formats="html,md,junit,xlsx")) == 5
    assert governance.verify(second / run, replay=second / plan).problems == ()


def test_a_format_2_package_verifies_and_its_issues_carry_forward(second, command, tmp_path):
    people = [second / "validator.pub", second / "approver.pub"]
    found = governance.verify(second / "package", key=second / "run.pub", signoff_keys=people)
    assert (found.problems, found.signed, len(found.signoffs)) == ((), True, 2)
    assert not governance.verify(second / "package", key=second / "run.pub", signoff_keys=people[:1])
    done = command("assess", second / "rating-run", "--out", "next.yaml", "--previous", second / "package")
    assert done.code == 0 and "Add wallet features" in (tmp_path / "next.yaml").read_text()


@pytest.fixture
def third(project):
    return project / "tests" / "fixtures" / "format-3"


@pytest.mark.parametrize(
    ("run", "plan"),
    [("package/run", "card.yaml"), ("rating-run", "ratings.yaml"), ("weekly-run", "weekly.yaml")],
)
def test_a_format_3_run_opens_whole_is_drawn_and_replays(third, tmp_path, run, plan):
    written = json.loads((third / run / "record.json").read_bytes())
    assert written["format"] == 3 and holds(json.loads(Record.load(third / run).to_json()), written)
    assert len(governance.render(third / run, tmp_path, formats="html,md,junit,xlsx,prometheus")) == 6
    assert governance.verify(third / run, replay=third / plan).problems == ()


def test_a_format_3_package_verifies_and_keeps_its_trail(third, command, tmp_path):
    people = {role: third / f"{role}.pub" for role in ("validator", "approver")}
    found = governance.verify(third / "package", key=third / "run.pub", signoff_keys=people)
    assert (found.problems, found.signed, len(found.signoffs), found.rejections) == ((), True, 2, ())
    assert any("follows the review of loans" in note for note in found.notes)
    assert (
        command("assess", third / "rating-run", "--out", "next.yaml", "--previous", third / "package").code
        == 0
    )
    draft = (tmp_path / "next.yaml").read_text()
    assert "Add a bureau feature" in draft and "Document the bins" not in draft


def test_a_format_2_bundle_scores_and_knows_its_training_rows(third):
    assert json.loads((third / "bundle" / "bundle.json").read_text())["format"] == 2
    holdout = {"label": "label", "declined": "action = 'decline'", "propensity": "propensity"}
    policy = {"requirements": [{"id": "auc", "metric": "roc_auc", "at_least": 0.5}]}
    plan = {"model": {"path": str(third / "bundle")}, "holdout": holdout}
    record = governance.validate(plan, holdout=third / "reference.parquet", policy=policy)
    assert record.measurement("roc_auc").value > 0.6
    assert "built-in:holdout-is-training-data" in [finding.id for finding in record.findings]


def test_a_newer_record_is_refused(stored, tmp_path):
    file = shutil.copy(stored / "run" / "record.json", tmp_path)
    (tmp_path / "record.json").write_text(
        json.dumps(json.loads((tmp_path / "record.json").read_text()) | {"format": 99})
    )
    with pytest.raises(InputError, match=r"format 99.*Upgrade"):
        governance.render(file, tmp_path / "out")
