"""A band or a period with no rows does not pass for want of them."""

import datetime as dt

import polars as pl
import pytest

from governance.policy.gaps import gaps
from governance.record import Division


def division(kind, names, empty):
    return Division(
        column="when", kind=kind, values=[name for name in names if name not in empty], empty=empty
    )


MONTHS = [f"2026-{month:02}" for month in range(1, 13)]
DAYS = [str(dt.date(2026, 6, day)) for day in range(1, 27)]
WEEKENDS = [day for day in DAYS if dt.date.fromisoformat(day).weekday() > 4]


@pytest.mark.parametrize(
    ("kind", "names", "empty", "expected"),
    [
        ("bands", ["under 30", "30 and over"], ["under 30"], ["under 30"]),
        ("grades", ["A", "B", "C"], ["A"], []),
        ("month", MONTHS, ["2026-07"], ["2026-07"]),
        ("month", MONTHS[:3], ["2026-02"], ["2026-02"]),
        ("month", MONTHS[2:], [month for month in MONTHS[2:] if month not in MONTHS[2::3]], []),
        ("day", DAYS, WEEKENDS, []),
        ("day", DAYS, [*WEEKENDS, "2026-06-10"], ["2026-06-10"]),
    ],
)
def test_what_is_a_gap(kind, names, empty, expected):
    divided = division(kind, names, empty)
    assert gaps(divided, divided.values) == expected


def test_a_period_after_the_last_whose_labels_are_due_is_no_gap():
    assert gaps(division("month", MONTHS, ["2026-03", "2026-11"]), ["2026-01", "2026-08"]) == ["2026-03"]


@pytest.mark.parametrize("evidence", ["estimate", "interval", "not_rejected"])
def test_an_empty_band_leaves_a_requirement_on_each_inconclusive(run_plan, make_rows, evidence):
    rows = make_rows().with_columns(age=30 + pl.int_range(pl.len()) % 40)
    rule = {"id": "each", "metric": "roc_auc", "at_least": 0.7, "segment": "age", "evidence": evidence}
    rules = rule, {"id": "all", "metric": "roc_auc", "at_least": 0.7}
    assert run_plan(rows, *rules, holdout={"segments": [{"column": "age", "bands": [50]}]}).decision == "go"
    record = run_plan(rows, *rules, holdout={"segments": [{"column": "age", "bands": [30, 50]}]})
    (blocking,) = [finding for finding in record.findings if finding.blocks]
    assert (blocking.id, blocking.status) == ("each", "inconclusive")
    assert (
        "Of 3 values of age, 1 cannot be judged" in blocking.explanation
        and "under 30: no value. No row" in blocking.explanation
    )
