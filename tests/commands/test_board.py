"""The history's first table: what people decided, and what is overdue."""

import json
import shutil
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

import fastexcel
import pytest
from pypdf import PdfReader

import governance
from governance.commands.assess import assess
from governance.commands.history import history
from governance.commands.package import package
from governance.evidence import sign_off

RANKS = {"id": "auc", "metric": "roc_auc", "at_least": 0.6}
LATE = {"id": "V-1", "title": "=No log of overrides", "severity": "high", "due": "2020-01-31"}


@pytest.fixture
def store(make_rows, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    seeds = count()  # two runs on the same rows in the same second would be one record

    def run(name, version="1", model="m", rules=(RANKS,), purpose="release", **sections):
        plan = {"model": {"name": model, "version": version, "score": "score"}, "holdout": {"label": "label"}}
        policy = {"purpose": purpose, "requirements": list(rules)}
        governance.validate(
            plan | sections,
            holdout=make_rows(600, seed=next(seeds)),
            policy=policy,
            out=f"runs/{name}",
            formats="json",
        )

    return run


def sign(run, role, verdict, *issues, assessment=None):
    if issues:
        assessment = Path("written.yaml")
        assessment.write_text(json.dumps({"issues": issues}))
    fields = {"role": role, "name": f"The {role}", "verdict": verdict, "comment": None, "signer": None}
    return sign_off(Path("runs", run), assessment=assessment, **fields)


def board(*formats):
    history([Path("runs")], Path("history"), formats=formats, force=True)
    return json.loads(Path("history/history.json").read_text())["models"]


def decided():
    return board()[0]["peoples_decision"]


def test_a_rejection_stands_until_that_role_approves_another_run(store):
    store("review")
    assert decided() == "not_signed_off"
    sign("review", "validator", "reject")
    sign("review", "approver", "approve")
    store("week")
    assert decided() == "rejected"
    sign("week", "approver", "approve")
    assert decided() == "rejected"
    sign("week", "validator", "approve_with_conditions")
    assert decided() == "approved_with_conditions"


def test_an_approval_needs_the_approver_and_is_for_one_version(store):
    store("first")
    sign("first", "validator", "approve")
    assert decided() == "awaiting_approver"
    sign("first", "approver", "approve")
    assert decided() == "approved"
    store("second", version="2")
    assert board("html")[0]["peoples_decision"] == "not_signed_off"
    assert "The decision on version 1 was: approved." in Path("history/history.html").read_text()


def test_a_package_does_not_hide_a_later_rejection_and_keeps_its_own(store, monkeypatch):
    monkeypatch.setattr("governance.commands.package.FORMATS", ())
    store("run")
    sign("run", "approver", "approve")
    package(Path("runs/run"), Path("runs/a-package"))
    rejection = sign("run", "validator", "reject")
    assert decided() == "rejected"
    package(Path("runs/run"), Path("runs/z-package"))
    rejection.unlink()
    assert decided() == "rejected"


def test_a_deleted_rejection_is_refused(store):
    store("run")
    rejection = sign("run", "validator", "reject")
    sign("run", "approver", "approve")
    rejection.unlink()
    with pytest.raises(governance.InputError, match="could leave out a rejection"):
        board()


def test_an_issue_is_open_until_a_review_closes_it(store):
    store("first")
    sign("first", "validator", "approve", LATE)
    store("second")
    sign("second", "validator", "approve", {"id": "V-1", "title": "Something else"})
    issues = [(issue["title"], issue["overdue"], issue["left_out_of"]) for issue in board()[0]["open_issues"]]
    assert issues == [(LATE["title"], True, "second"), ("Something else", False, None)]
    store("third")
    sign("third", "validator", "approve", LATE | {"status": "closed"})
    assert [issue["title"] for issue in board()[0]["open_issues"]] == ["Something else"]


def test_a_missing_review_is_named(store):
    store("first")
    sign("first", "validator", "approve", LATE)
    store("second")
    assess(Path("runs/second"), Path("draft.yaml"), previous=Path("runs/first"))
    sign("second", "validator", "approve", assessment=Path("draft.yaml"))
    assert [(len(model["open_issues"]), model["gaps"]) for model in board()] == [(1, [])]
    shutil.rmtree("runs/first")
    assert "which is not among these runs" in board()[0]["gaps"][0]


def test_two_models_of_one_name_do_not_hide_each_other(store):
    store("cards", inventory={"id": "M-1"})
    sign("cards", "validator", "reject")
    store("loans", version="2", inventory={"id": "M-2"})
    assert [model["peoples_decision"] for model in board()] == ["rejected", "not_signed_off"]


def test_every_format_has_the_row_even_after_a_weekly_run_that_states_nothing(store):
    rules = [RANKS | {"id": name, "at_least": 0.999} for name in ("soon", "later")]
    terms = {"model_version": "1", "reason": "Few events", "approver": "Risk", "worst_value": 0.5}
    waivers = [
        terms | {"requirement": name, "expires": str(datetime.now(UTC).date() + timedelta(days))}
        for name, days in (("soon", 90), ("later", 92))
    ]
    Path("waivers.yaml").write_text(json.dumps({"waivers": waivers}))
    inventory = {"id": "M-17", "risk_tier": "1", "owner": "Cards", "next_review": "2020-06-30"}
    store("release", rules=rules, waivers="waivers.yaml", inventory=inventory)
    sign("release", "validator", "reject", LATE)
    store("week", purpose="review")
    (model,) = board("pdf", "xlsx")
    assert [waiver["requirement"] for waiver in model["expiring_waivers"]] == ["soon"]
    page = " ".join(PdfReader("history/history.pdf").pages[0].extract_text().split())
    for words in ("M-17", "Tier 1", "Cards", "Rejected", "1 overdue", "Few events", "Overdue for review: m."):
        assert words in page
    assert "The validator rejected it. Do not rely on the model" in page
    book = fastexcel.read_excel("history/history.xlsx")
    row = book.load_sheet("Models").to_polars().row(0, named=True)
    assert (row["Id"], row["People's decision"], row["Overdue issues"]) == ("M-17", "Rejected", 1)
    assert book.load_sheet("Open issues").to_polars()["Title"][0] == LATE["title"]
    board("html")
    assert not Path("history/history.pdf").exists()
