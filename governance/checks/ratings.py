"""Grades: back-tests that no requirement looks at, or that mislead."""

from collections.abc import Iterator

from governance.analyses import REGISTRY
from governance.checks.registry import Sign, check
from governance.metrics.calibration_tests import binomial_p, jeffreys_p
from governance.record import Record, Segment

FALSE_FAILURES = 0.01
"""The chance that a correct system with independent defaults has a grade pointed out."""
MATERIAL_RATIO = 1.5
"""In a large book, an ordinary year makes a few per cent significant."""


def _grade_column(record: Record) -> str:
    return record.model.grade_column or "grade"


@check(
    "condition",
    "The Jeffreys test finds the PD clearly too low in {grades:quoted}, but the policy does not back-test "
    "the grades.",
    "Review those grades. The ready policy rating-review back-tests each one.",
)
def grades_unjudged(record: Record) -> Iterator[Sign]:
    """A grade has clearly more defaults than its PD, by half or more, and no requirement back-tests it."""
    rows = record.ratings.grades if record.ratings else []
    measurements = (result.measurement for finding in record.findings for result in finding.checks)
    judged = {m.segment for m in measurements if m.metric in REGISTRY and REGISTRY[m.metric].back_test}
    missed = []
    for row in (row for row in rows if (row.event_rate or 0) >= MATERIAL_RATIO * row.pd and row.events):
        test = record.measurement(jeffreys_p.name, segment=(_grade_column(record), row.grade))
        if (
            test
            and test.value is not None
            and test.segment not in judged
            and test.value < FALSE_FAILURES / len(rows)
        ):
            missed.append(row.grade)
    if missed:
        yield Sign(grades=missed)


@check(
    "note",
    "The Jeffreys test marks {grades:quoted} although no event fell there. It does so wherever next to "
    "none is "
    "expected.",
    "The binomial test does not.",
)
def jeffreys_without_events(record: Record) -> Iterator[Sign]:
    """A requirement on the Jeffreys test marks a grade that has no default."""
    results = (
        result
        for finding in record.findings
        if finding.metric == jeffreys_p.name
        for result in finding.checks
    )
    unmet = {result.measurement.segment for result in results if result.light in ("red", "amber")}
    clean = [
        row.grade
        for row in (record.ratings.grades if record.ratings else [])
        if not row.events and Segment(column=_grade_column(record), value=row.grade) in unmet
    ]
    if clean:
        yield Sign(grades=clean)


@check(
    "note",
    "The back-test of {grades:quoted} takes events as independent, so it rejects too often in a bad year.",
    "Look at whether the other grades rose too. If they did, the cause may be the year and not the PD.",
)
def back_test_assumes_independence(record: Record) -> Iterator[Sign]:
    """A grade with defaults fails a Jeffreys or binomial test, and the run has no clusters."""
    if record.clusters or not record.ratings:
        return
    failed = {
        result.measurement.segment
        for finding in record.findings
        if finding.metric in (jeffreys_p.name, binomial_p.name)
        for result in finding.checks
        if result.status == "fail"
    }
    column = _grade_column(record)
    rows = [row for row in record.ratings.grades if Segment(column=column, value=row.grade) in failed]
    if grades := [row.grade for row in rows if row.events]:
        yield Sign(grades=grades)
