"""From one review to the next: links between packages, issues that cannot be deleted, and attached papers."""

import hashlib
import json
import re
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest
from ruamel.yaml import YAML

import governance
from governance import InputError
from governance.commands.assess import assess
from governance.commands.package import package
from governance.evidence import sign_off

FIRST = """\
issues:
  - {id: V-1, title: "No log of  overrides: 0.10, née “log”", severity: high, due: 2020-01-31}
  - {id: V-7, title: Put right, status: closed}
"""
TODAY = datetime.now(UTC).date()
CLOSED = {"status": "closed", "closed_on": str(TODAY), "evidence": "The log is **live**."}


def sign(folder, assessment):
    fields = {"role": "validator", "name": "Model Validation", "verdict": "approve", "comment": None}
    return sign_off(Path(folder), signer=None, assessment=Path(assessment), **fields)


def edited(change):
    """Save the draft as a user's editor would, with one change."""
    draft = YAML(typ="safe").load(Path("draft.yaml"))
    change(draft)
    Path("edited.yaml").write_text(json.dumps(draft, default=str))
    return "edited.yaml"


def statement_sha256(folder):
    return hashlib.sha256(Path(folder, "statement.json").read_bytes()).hexdigest()


@pytest.fixture(scope="module")
def reviews(tmp_path_factory, make_rows):
    home = tmp_path_factory.mktemp("trail")
    plan = {"model": {"score": "score"}, "holdout": {"label": "label"}}
    policy = {"requirements": [{"id": "auc", "metric": "roc_auc", "at_least": 0.6}]}
    for seed, name in enumerate(("first", "second")):
        rows = make_rows(600, seed=seed)
        governance.validate(plan, holdout=rows, policy=policy, out=home / name, formats="json,md")
    (home / "first.yaml").write_text(FIRST)
    sign(home / "first", home / "first.yaml")
    return home


@pytest.fixture(autouse=True)
def here(reviews, tmp_path, monkeypatch):
    shutil.copytree(reviews, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("governance.commands.package.FORMATS", ())
    package(Path("first"), Path("old"))
    assess(Path("second"), Path("draft.yaml"), previous=Path("old"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda draft: draft.update(issues=[]), "V-1 .* was open at the last review, and is missing"),
        (lambda draft: draft["issues"][0].update(id="V-9"), "V-1 .* is missing"),
        (lambda draft: draft["issues"][0].update(status="closed"), "needs a `closed_on` date"),
        (lambda draft: draft["issues"][0].update(CLOSED, evidence=" "), "and `evidence`"),
        (lambda draft: draft["issues"][0].update(CLOSED, closed_on="2999-01-01"), "is in the future"),
        (lambda draft: draft["issues"][0].update(CLOSED, closed_on="2021-03-01"), "before V-1 was raised"),
        (lambda draft: draft["issues"][0].update(CLOSED, status="open"), "is still open"),
        (lambda draft: (draft["issues"].clear(), draft["previous"]["open_issues"].clear()), "been edited"),
    ],
)
def test_a_carried_issue_cannot_be_lost(change, message):
    with pytest.raises(InputError, match=message):
        sign("second", edited(change))
    assert not Path("second/signoffs").exists()


def test_a_revision_cannot_drop_what_the_signed_version_carried():
    sign("second", "draft.yaml")
    with pytest.raises(InputError, match=r"V-1 .* is missing"):
        sign("second", edited(lambda draft: draft.update(issues=[], previous=None)))


def test_a_package_checks_a_fresh_assessment_against_the_last_package():
    with pytest.raises(InputError, match="left V-1 open"):
        package(Path("second"), Path("new"), previous=Path("old"))
    sign("second", edited(lambda draft: draft.update(issues=[], previous=None)))
    with pytest.raises(InputError, match=r"V-1 .* is missing"):
        package(Path("second"), Path("new"), previous=Path("old"))
    with pytest.raises(InputError, match="this very run"):
        package(Path("first"), Path("new"), previous=Path("old"))
    assert not Path("new").exists()


def test_a_closed_issue_is_shown_with_its_evidence_and_what_was_rewritten(monkeypatch):
    monkeypatch.setattr("governance.commands.package.FORMATS", ("html",))
    sign("second", edited(lambda draft: draft["issues"][0].update(CLOSED, severity="low", title="Tidy up")))
    package(Path("second"), Path("new"))
    page = Path("new/report.html").read_text()
    for words in (
        f"Closed on {TODAY.day} {TODAY:%B %Y}",
        "<strong>live</strong>",
        "severity was high",
        "title was “No log",
    ):
        assert words in page
    assert statement_sha256("old") in page
    assert any(statement_sha256("old") in note for note in governance.verify("new").notes)


def test_an_id_is_never_used_again():
    sign("second", "draft.yaml")
    assess(Path("first"), Path("third.yaml"), previous=Path("second"))
    assert YAML(typ="safe").load(Path("third.yaml"))["previous"]["last_number"] == 7


def test_a_package_has_one_report_and_a_note_whose_command_works(command, monkeypatch):
    assert Path("first/summary.md").exists() and not Path("old/run/summary.md").exists()
    assert governance.verify("old/run")
    shutil.copytree("old/run", "elsewhere/run")
    assert governance.verify("elsewhere/run").problems == ("summary.md: was removed.",)
    words = re.search(r"governance (verify .*)", Path("old/README.txt").read_text())[1].split()
    monkeypatch.chdir("old")
    assert command(*words).code == 0


def test_papers_are_sealed_and_outlive_a_second_packaging(command):
    Path("minutes.txt").write_text("Agreed.")
    Path("letter.txt").write_text("Dear supervisor")
    assert command("package", "first", "--out", "old", "--force", "--attach", "minutes.txt").code == 0
    replaced = statement_sha256("old")
    package(Path("first"), Path("old"), attach=[Path("letter.txt")], force=True)
    assert json.loads(Path("old/trail.json").read_text())["replaces"] == replaced
    assert governance.verify("old") and "attachments/letter.txt" in Path("old/README.txt").read_text()
    Path("old/attachments/minutes.txt").write_text("Not agreed.")
    (problem,) = governance.verify("old").problems
    assert problem.startswith("attachments/minutes.txt: was altered")


def test_a_paper_that_cannot_be_attached_is_refused(keys):
    for papers, message in (
        (["absent.pdf"], "is not a file"),
        (["second"], "is a folder"),
        (["first/plan.yaml", "second/plan.yaml"], "has the same name"),
        ([keys["validator"].private], "holds a private key"),
    ):
        with pytest.raises(InputError, match=message):
            package(Path("first"), Path("new"), attach=list(map(Path, papers)))
    assert not Path("new").exists()
