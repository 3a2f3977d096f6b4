from datetime import date
from pathlib import Path

import pytest

from governance.evidence import deployment_problems, sign_off, verify_folder

TABLE = {"reading": {}, "rows_read": 2, "rows_used": 2, "columns": []}


@pytest.fixture
def ask(keys):
    def given_key(name):
        role, equals, owner = name.rpartition("=")
        return Path(f"{role}{equals}{keys[owner].public}")

    def problems(folder, key="pipeline", people=(), **changes):
        question = {
            "policy_sha256": "b" * 64,
            "thresholds": {"": 0.5},
            "negative_sampling_rate": None,
            "allow_conditions": False,
            "today": date(2026, 6, 30),
        }
        return deployment_problems(
            verify_folder(
                folder, [keys[key].public] if key else [], signoff_keys=[given_key(name) for name in people]
            ),
            **question | changes,
        )

    return problems


@pytest.mark.parametrize(
    ("record", "question", "message"),
    [
        ({}, {}, None),
        ({}, {"key": None}, "No signature was verified"),
        ({}, {"key": "approver"}, "did not pass verification"),
        ({}, {"policy_sha256": "c" * 64}, "policy is not the one"),
        ({}, {"thresholds": {"": 0.5000000001}}, "threshold 0.5000000001"),
        ({}, {"thresholds": {"": 0.0}}, "threshold 0.0"),
        ({}, {"thresholds": {"": float("nan")}}, "threshold nan"),
        ({}, {"thresholds": {}}, "--threshold"),
        ({"model": {"threshold_source": "bundle"}}, {"thresholds": {}}, None),
        ({"model": {"threshold_source": "bundle"}}, {"thresholds": {"": 0.4}}, "threshold 0.4"),
        ({}, {"negative_sampling_rate": 1}, None),
        ({}, {"negative_sampling_rate": 0.2}, "validated with no correction"),
        ({}, {"negative_sampling_rate": 0}, "validated with no correction"),
        ({"model": {"negative_sampling_rate": 0.2}}, {}, "deployed with no correction"),
        ({"model": {"negative_sampling_rate": 0.2}}, {"negative_sampling_rate": 0.2}, None),
        ({"policy": {"name": "p", "confidence": 0.95, "purpose": "review"}}, {}, "was a review"),
        ({"model": {"event_class": "0"}}, {}, "--model-key event_class=0"),
        ({"model": {"event_class": "0"}}, {"model_keys": {"event_class": 0}}, None),
        ({"model": {"event_class": "True"}}, {}, None),
        ({}, {"model_keys": {"event_class": 0}}, "with event_class 1, not 0"),
        ({"holdout": TABLE | {"event_label": "0"}}, {}, "--model-key event_class=0"),
        ({"holdout": TABLE | {"event_label": "0"}, "model": {"event_class": "1"}}, {}, None),
        ({"holdout": TABLE | {"event_label": "0"}, "model": {"kind": "bundle"}}, {}, None),
        ({"holdout": TABLE | {"event_label": "fraud"}}, {}, None),
        ({"model": {"output": "margin"}}, {}, "--model-key output=margin"),
        ({"model": {"output": "probability"}}, {}, None),
        ({"model": {"rounds": "best"}}, {"model_keys": {"rounds": "all"}}, "rounds best, not all"),
        ({"model": {"missing_value": -999}}, {}, "--model-key missing_value=-999"),
        ({"model": {"missing_value": -999}}, {"model_keys": {"missing_value": "-999"}}, None),
        ({"decision": "no_go"}, {"allow_conditions": True}, "no-go"),
        ({"decision": "go_with_conditions"}, {}, "--allow-conditions"),
        ({"decision": "go_with_conditions"}, {"allow_conditions": True}, None),
    ],
)
def test_only_the_exact_question_gets_a_yes(ask, sealed, make_record, record, question, message):
    problems = ask(sealed(record=make_record(**record)), **question)
    assert [message in problem for problem in problems] == ([True] if message else [])


@pytest.mark.parametrize("name", ["record.json", "report.html"])
def test_an_altered_folder(ask, sealed, name):
    folder = sealed()
    (folder / name).write_text("edited")
    assert "did not pass verification" in ask(folder)[0]


@pytest.mark.parametrize(
    ("finding", "needs_labels", "counts"),
    [
        ({}, True, True),
        ({}, None, True),
        ({"metric": "alert_rate"}, False, False),
        ({"metric": "alert_rate"}, None, False),
        ({"metric": "events"}, True, False),
        ({"severity": "advisory"}, True, False),
        ({"evidence": "not_rejected"}, True, False),
        ({"status": "waived", "expires": "2026-12-31"}, True, False),
    ],
)
def test_a_blocking_requirement_on_outcomes_must_have_passed(
    ask, sealed, make_record, make_finding, finding, needs_labels, counts
):
    finding = make_finding(**finding)
    info = {"title": "t", "unit": "share", "better": "higher", "definition": "d"}
    # Format 1 did not store whether a metric needs labels.
    stored = {"format": 1} if needs_labels is None else {}
    info |= {} if stored else {"needs_labels": needs_labels}
    problems = ask(
        sealed(record=make_record(findings=[finding], glossary={finding["metric"]: info}, **stored))
    )
    assert ["on outcomes" in problem for problem in problems] == ([] if counts else [True])


def test_the_runs_own_key_is_no_second_opinion(ask, sealed, keys):
    folder = sealed()
    sign_off(
        folder, role="approver", name="CI", verdict="approve", comment=None, signer=keys["pipeline"].signer
    )
    assert ask(folder) == [] and "run's own key" in ask(folder, people=["pipeline"])[0]


def test_a_waiver_holds_until_the_end_of_its_last_day(ask, sealed, make_record, make_finding):
    findings = [make_finding(metric="roc_auc"), make_finding("waived", "2026-06-30")]
    folder = sealed(record=make_record(decision="go_with_conditions", findings=findings))
    assert ask(folder, allow_conditions=True) == []
    assert "expired on 2026-06-30" in ask(folder, allow_conditions=True, today=date(2026, 7, 1))[0]


@pytest.mark.parametrize(
    ("verdict", "allow", "refused"),
    [
        ("reject", True, True),
        ("approve_with_conditions", False, True),
        ("approve_with_conditions", True, False),
    ],
)
def test_a_later_approval_cancels_nothing(ask, sealed, verdict, allow, refused):
    folder = sealed()
    for given in (verdict, "approve"):
        sign_off(folder, role="approver", name="Head of Model Risk", verdict=given, comment=None, signer=None)
    assert bool(ask(folder, allow_conditions=allow)) == refused


BY_MARKET = {"by": "market", "values": {"BR": 0.4, "DE": 0.6}}
CUTS = {
    "market:BR": 0.4,
    "market:DE": 0.6,
    "": 0.5,
    "decline": 0.9,
    "hold:market:BR": 0.4,
    "hold:market:DE": 0.6,
}


@pytest.mark.parametrize("label", CUTS)
def test_every_threshold_must_be_given_as_it_was_validated(ask, sealed, make_record, label):
    model = {"threshold": None, "threshold_by": BY_MARKET | {"default": 0.5}}
    folder = sealed(record=make_record(model | {"thresholds": {"decline": 0.9, "hold": BY_MARKET}}))
    assert ask(folder, thresholds=CUTS) == []
    (moved,) = ask(folder, thresholds=CUTS | {label: 0.45})
    (missing,) = ask(folder, thresholds={key: cut for key, cut in CUTS.items() if key != label})
    (added,) = ask(folder, thresholds=CUTS | {f"{label}x": 0.4})
    assert "0.45 is not the one" in moved and f"--threshold {label}" in missing and "not validated" in added


def test_a_run_without_a_threshold_or_a_default_vouches_for_none(ask, sealed, make_record):
    folder = sealed(record=make_record({"threshold": None}))
    assert ask(folder, thresholds={}) == [] and "The run had none" in ask(folder)[0]
    folder = sealed(record=make_record({"threshold": None, "threshold_by": BY_MARKET}), name="other")
    (problem,) = ask(folder, thresholds={"market:BR": 0.4, "market:DE": 0.6, "": 0.5})
    assert "at 0.5 was not validated" in problem


EACH_THEIR_OWN = {"validator": "validator", "approver": "approver"}
BY_ROLE = ["validator=validator", "approver=approver"]


@pytest.mark.parametrize(
    ("signed", "trusted", "message"),
    [
        (EACH_THEIR_OWN, BY_ROLE, None),
        (EACH_THEIR_OWN, ["validator", "approver"], "--signoff-key approver=FILE"),
        (EACH_THEIR_OWN, [], "--signoff-key"),
        (EACH_THEIR_OWN, BY_ROLE[:1], "--signoff-key"),
        ({"validator": "approver", "approver": "validator"}, BY_ROLE, "--signoff-key"),
        (EACH_THEIR_OWN | {"approver": "validator"}, BY_ROLE, "--signoff-key approver=FILE"),
        (EACH_THEIR_OWN | {"approver": "validator"}, [*BY_ROLE, "approver=validator"], "One key signed as"),
        (EACH_THEIR_OWN | {"approver": "pipeline"}, [*BY_ROLE, "approver=pipeline"], "run's own key"),
        ({"validator": "validator"}, BY_ROLE, "approver's approval, and there is none"),
        ({"validator": None, "approver": None}, [], "is not signed"),
        ({}, [], "there is none"),
    ],
)
def test_approvals_need_a_different_trusted_key_in_each_role(
    ask, sealed, make_record, keys, signed, trusted, message
):
    policy = {"name": "p", "confidence": 0.95, "approvals": ["validator", "approver"]}
    folder = sealed(record=make_record(policy=policy))
    for role, key in signed.items():
        sign_off(
            folder, role=role, name=role, verdict="approve", comment=None, signer=key and keys[key].signer
        )
    problems = ask(folder, people=trusted)
    assert message in problems[-1] if message else problems == []
