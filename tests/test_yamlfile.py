from datetime import date

import pytest
from pydantic import TypeAdapter

from governance import InputError, yamlfile
from governance.plan import Plan

BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]\n" for n in range(1, 10)
)


def load(tmp_path, data):
    (tmp_path / "plan.yaml").write_bytes(data if isinstance(data, bytes) else data.encode())
    return yamlfile.load(tmp_path / "plan.yaml", Plan).content


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "model:\n  name: a\n  treshold: 0.5",
            "line 3, model.treshold: unknown key 'treshold'. Did you mean 'threshold'?",
        ),
        ("Model: {name: a}", "Did you mean 'model'?"),
        ("holdout:\n  columns:\n    a: {mn: 0}", "Did you mean 'min'?"),
        ("holdout:\n  segments:\n    - {column: a, band: [1]}", "Did you mean 'bands'?"),
        ("model:\n  name: a\n  name: b", "line 3: the key 'name' is repeated from line 2"),
        ("model:\n  threshold: 0,5", "not 95% or 0,95"),
        ("model:\n  threshold: 50", "less than or equal to 1"),
        ("model:\n\tname: a", "line 2: is not valid YAML"),
        ("model: a", "should hold keys and values"),
        ("holdout: {segments: region}", "should be a list"),
        ("inventory: {next_review: 31/31/2026}", "Write dates as 2026-12-31"),
        ("inventory: {next_review: 01/12/2026}", "could be 2026-01-12 or 2026-12-01"),
        ("reference:\npolicy: a", "reference: has no value"),
        ("model:\n  negative_sampling_rate:", "has no value"),
        ("holdout:\n  weight:", "has no value"),
        ("holdout: {columns: {a: {min: }}}", "has no value"),
        ("holdout: {time: t, maturity_days: 9, as_of: 2999-01-01}", "in the future"),
        ("model:\n  name:\u00a0a\n  version: 1", "Line 2 has a no-break space"),
        ("", "holds no keys"),
        ("a: 1\n---\nb: 2", "is not valid YAML"),
        ("policy: !!python/object/apply:os.getcwd []", "tags are not read"),
        ("policy: é".encode("cp1252"), "line 1: is not UTF-8"),
        pytest.param("a: " + "[" * 5000 + "]" * 5000, "nested deeper", id="deep"),
        pytest.param("#" * 1_000_001, "over the limit", id="large"),
        pytest.param(BOMB, "expands past", id="aliases"),
        ("a: &a [*a]", "expands past"),
    ],
)
def test_a_fault_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=r"plan\.yaml") as refusal:
        load(tmp_path, text)
    assert message in str(refusal.value)


def test_all_faults_come_in_one_refusal(tmp_path):
    with pytest.raises(InputError, match=r"(?s)line 1.*line 2"):
        load(tmp_path, "model: {nme: a}\nholdout: {labl: b}")


def test_scalars_stay_as_typed_in_a_file_saved_on_windows(tmp_path):
    text = (
        "\ufeffmodel: &m {version: 1.10, threshold: 1e-4}\r\nchallenger: "
        "{<<: *m, version: 010}\r\nholdout: {positive: no}\r\n"
    )
    plan = load(tmp_path, text)
    assert (plan.model.version, plan.challenger.version, plan.holdout.positive) == ("1.10", "010", "no")
    assert plan.challenger.threshold == 0.0001


@pytest.mark.parametrize(
    "text",
    [
        "2026-06-30",
        "30 Jun 2026",
        "Tuesday, June 30th, 2026",
        "30JUN2026",
        "30.06.2026",
        "6/30/2026",
        "20260630",
    ],
)
def test_a_date_that_can_mean_only_one_day(text):
    assert TypeAdapter(yamlfile.Day).validate_python(text) == date(2026, 6, 30)


@pytest.mark.parametrize(
    ("text", "words"), [("01/02/2026", "2026-01-02 or 2026-02-01"), ("30/06/26", "date")]
)
def test_a_date_that_could_mean_another(text, words):
    with pytest.raises(ValueError, match=words):
        TypeAdapter(yamlfile.Day).validate_python(text)
