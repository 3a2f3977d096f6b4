from datetime import date

import pytest

from governance.evidence import deployment_problems, sign_off, verify_folder


@pytest.fixture
def ask(keys):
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
                folder, [keys[key].public] if key else [], signoff_keys=[keys[one].public for one in people]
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


def test_a_waiver_holds_until_the_end_of_its_last_day(ask, sealed, make_record, make_finding):
    folder = sealed(
        record=make_record(decision="go_with_conditions", findings=[make_finding("waived", "2026-06-30")])
    )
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
