import pytest

from governance.evidence.replay import compare_replay

RECALL = {"metric": "recall", "value": 0.8, "low": 0.7, "high": 0.9}


def info(**properties):
    return {"title": "t", "unit": "number", "better": "neither", "definition": "d"} | properties


GLOSSARY = {
    "wait": info(timed=True),
    "recall": info(needs_labels=True),
    "alert_rate": info(needs_labels=False),
}


def replay_differences(stored, fresh):
    return compare_replay(stored, fresh).differences


@pytest.fixture
def make_record(make_record):
    return lambda **changes: make_record(**{"glossary": GLOSSARY} | changes)


@pytest.mark.parametrize(
    ("now", "expected"),
    [
        ([RECALL | {"value": 0.8 + 1e-10}], []),
        ([RECALL | {"value": 0.8 + 1e-8}], ["recall: was 0.8, and is now 0.80000001."]),
        ([RECALL | {"value": None}], ["recall: was 0.8, and is now undefined."]),
        ([RECALL | {"low": 0.6}], ["recall: its interval was 0.7 to 0.9, and is now 0.6 to 0.9."]),
        ([], ["recall: was measured only by the stored run."]),
        (
            [RECALL, RECALL | {"segment": {"column": "region", "value": "east"}}],
            ["recall (where region is 'east'): was measured only by the replay."],
        ),
        ([RECALL, {"metric": "wait", "value": 3}], []),
    ],
)
def test_measurements(make_record, now, expected):
    assert replay_differences(make_record(measurements=[RECALL]), make_record(measurements=now)) == expected


def test_inputs(make_record):
    holdout = {"role": "holdout", "path": "h.csv", "sha256": "a"}
    model = {"role": "model", "path": "object", "sha256": None}
    stored = make_record(inputs=[holdout, model, holdout | {"role": "reference"}])
    assert replay_differences(stored, make_record(inputs=[holdout | {"sha256": "b"}, model])) == [
        "holdout (h.csv): has changed (SHA-256 b, not a).",
        "model: was given as a Python object, so it has no hash to compare.",
        "reference: was read only by the stored run.",
    ]


def test_findings_and_the_decision(make_record, make_finding):
    def differences(then, now, **later):
        return replay_differences(make_record(findings=then), make_record(findings=now, **later))

    passed, failed, waived = make_finding(), make_finding("fail"), make_finding("waived", "2026-06-30")
    assert differences([passed], [failed]) == ["finding recall: was pass, and is now fail."]
    assert differences([], [failed]) == ["finding recall: was made only by the replay."]
    assert differences([passed], [passed | {"at_least": 1}]) == [
        "finding recall: was judged by another requirement."
    ]
    assert differences([failed], [failed], decision="no_go") == ["decision: was go, and is now no_go."]
    assert differences([waived], [failed]) == ["finding recall: was waived, and is now fail."]
    assert differences([waived], [failed], created="2026-07-01T00:00:00Z", decision="no_go") == []
    timing = {"metric": "wait"}
    assert differences([passed | timing], [failed | timing], decision="no_go") == []


def test_every_input_of_a_role_is_compared(make_record):
    first, second = ({"role": "metrics", "path": name, "sha256": name} for name in "ab")
    stored = make_record(inputs=[first, second])
    assert (
        "(b): has changed"
        in replay_differences(stored, make_record(inputs=[first, second | {"sha256": "c"}]))[0]
    )
    assert replay_differences(stored, make_record(inputs=[first])) == ["metrics: was 2 inputs, and is now 1."]


def test_a_stored_record_cannot_exempt_a_metric(make_record):
    stored = make_record(measurements=[RECALL], glossary={"recall": info(timed=True)})
    assert replay_differences(stored, make_record(measurements=[RECALL | {"value": 0.1}]))


WALD, WILSON = RECALL | {"method": "wald"}, RECALL | {"method": "wilson", "low": 0.6}
RATE = {"metric": "alert_rate", "value": 0.1}


@pytest.mark.parametrize(
    ("then", "now", "immature", "note"),
    [
        ([WALD], [WILSON], 0, "by wilson in place of wald"),
        ([WALD], [WALD, RATE], 0, "measures more: 1 measurement, of alert_rate"),
        ([RATE], [RATE | {"value": 0.2}], 5, "immature"),
        ([RATE], [RATE | {"value": 0.2}], 0, None),
        ([WALD], [WALD | {"value": 0.7}], 5, None),
        ([WALD], [WILSON | {"value": 0.7}], 0, None),
        ([WALD], [WALD | {"low": 0.6}], 0, None),
        ([WALD, RATE], [WALD], 5, None),
    ],
)
def test_what_release_2_changed_is_a_note_for_release_1_alone(make_record, then, now, immature, note):
    table = {"reading": {}, "rows_read": 9, "rows_used": 2, "columns": [], "immature_rows": immature}
    fresh = make_record(measurements=now, holdout=table)
    differences, notes = compare_replay(make_record(format=1, measurements=then, holdout=table), fresh)
    assert (len(differences), [note in one for one in notes]) == ((0, [True]) if note else (1, []))
    assert replay_differences(make_record(measurements=then, holdout=table), fresh)


@pytest.mark.parametrize(
    ("then", "now", "terms", "note"),
    [
        (("pass", WALD), ("inconclusive", WILSON), {"evidence": "interval"}, "wilson in place of wald"),
        (("pass", WALD), ("fail", WILSON), {}, None),
        (("pass", WALD), ("fail", WALD), {"evidence": "interval"}, None),
        (("inconclusive", WALD), ("fail", WALD), {"min_events": 20}, "few events"),
        (("inconclusive", WALD), ("fail", WALD), {"min_events": 5}, None),
    ],
)
def test_a_release_1_finding_that_would_change(make_record, make_finding, then, now, terms, note):
    def run(status, found, **more):
        check = {"measurement": found, "status": status, "events": 9, "explanation": ""}
        return make_record(
            measurements=[found], findings=[make_finding(status, checks=[check], **terms)], **more
        )

    differences, notes = compare_replay(run(*then, format=1), run(*now, decision="no_go"))
    if note:
        assert (
            not differences and note in notes[-2] and f"is now {now[0]}" in notes[-2] and "no_go" in notes[-1]
        )
    else:
        assert differences == [f"finding recall: was {then[0]}, and is now {now[0]}."]


def test_a_built_in_check_that_release_1_lacked(make_record, make_finding):
    fresh = make_record(findings=[make_finding("fail", built_in=True, metric=None)], decision="no_go")
    differences, notes = compare_replay(make_record(format=1), fresh)
    assert not differences and "adds a built-in check" in notes[0]
    assert replay_differences(make_record(), fresh)
