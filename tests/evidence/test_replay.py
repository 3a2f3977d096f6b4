import pytest

from governance.evidence import replay_differences

RECALL = {"metric": "recall", "value": 0.8, "low": 0.7, "high": 0.9}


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
        ([RECALL, {"metric": "latency_p99_ms", "value": 3}, {"metric": "throughput", "value": 3}], []),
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
    timing = {"metric": "latency_p99_ms"}
    assert differences([passed | timing], [failed | timing], decision="no_go") == []
