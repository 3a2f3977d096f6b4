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


@pytest.mark.parametrize("older", [1, 2])
@pytest.mark.parametrize(
    ("then", "now", "note"),
    [
        ([WALD], [WILSON], "other intervals: 1 measurement, of recall"),
        ([WALD], [WALD, RATE], "measures more: 1 measurement, of alert_rate"),
        ([RATE], [RATE | {"value": 0.2}], None),
        ([WALD], [WILSON | {"value": 0.7}], None),
        ([WALD], [{"metric": "recall"}], None),
        ([WALD, RATE], [WALD], None),
    ],
)
def test_another_releases_run_is_held_to_its_values(of_release, make_record, older, then, now, note):
    fresh = make_record(measurements=now)
    differences, notes = compare_replay(of_release(older, measurements=then), fresh)
    assert (len(differences), [note in line for line in notes]) == ((0, [True]) if note else (1, []))
    assert replay_differences(make_record(measurements=then), fresh)


@pytest.fixture
def of_release(make_record):
    def make(number, **changes):
        environment = make_record().environment.model_copy(update={"governance": f"{number}.0.0-older"})
        return make_record(format=number, environment=environment, **changes)

    return make


@pytest.mark.parametrize(
    ("older", "measurement", "excused"), [(1, RATE, True), (2, RATE, False), (1, WALD, False)]
)
def test_only_a_value_that_was_corrected_may_differ(of_release, make_record, older, measurement, excused):
    table = {"reading": {}, "rows_read": 9, "rows_used": 2, "columns": [], "immature_rows": 5}
    fresh = make_record(measurements=[measurement | {"value": 0.2}], holdout=table)
    differences, notes = compare_replay(of_release(older, measurements=[measurement], holdout=table), fresh)
    assert (not differences, any("immature" in note for note in notes)) == (excused, excused)


@pytest.mark.parametrize(
    ("model", "excused"),
    [
        ({"master_scale": [{"name": "D", "pd": 1}]}, True),
        ({"master_scale": [{"name": "C", "pd": 0.5}]}, False),
        ({"kind": "catboost", "features": ["shop"]}, True),
        ({"kind": "catboost", "features": ["amount"]}, False),
        ({"kind": "xgboost", "features": ["shop"]}, False),
    ],
)
def test_what_release_3_corrected(of_release, make_record, model, excused):
    shop = {"name": "shop", "type": "text", "used_by": [], "rules": []}
    same = {"model": model, "holdout": {"reading": {}, "rows_read": 2, "rows_used": 2, "columns": [shop]}}
    fresh = make_record(measurements=[RATE | {"value": 0.2}], **same)
    assert bool(replay_differences(of_release(2, measurements=[RATE], **same), fresh)) != excused


@pytest.mark.parametrize(("rows", "differences"), [(7, 0), (3, 1)])
def test_more_overlap_may_be_found_but_not_less(of_release, make_record, rows, differences):
    overlap, glossary = {"metric": "overlap_rows", "value": 5}, {"overlap_rows": info()}
    fresh = make_record(measurements=[overlap | {"value": rows}], glossary=glossary)
    assert (
        len(replay_differences(of_release(2, measurements=[overlap], glossary=glossary), fresh))
        == differences
    )


@pytest.mark.parametrize(("source", "differences"), [("estimator", 0), ("plan", 1)])
def test_an_older_run_may_lack_the_models_own_threshold(of_release, make_record, source, differences):
    fresh = make_record(model={"threshold_source": source})
    assert len(replay_differences(of_release(2, model={"threshold": None}), fresh)) == differences


@pytest.mark.parametrize("older", [1, 2])
def test_another_releases_findings_are_notes(of_release, make_record, make_finding, older):
    check = make_finding("fail", id="built-in:new", built_in=True, metric=None)
    fresh = make_record(findings=[make_finding("inconclusive", evidence="interval"), check], decision="no_go")
    differences, notes = compare_replay(of_release(older, findings=[make_finding()]), fresh)
    assert not differences
    for note, words in zip(notes, ("is now inconclusive", "built-in:new", "decides no_go"), strict=True):
        assert words in note
    assert replay_differences(make_record(findings=[make_finding()]), fresh)
