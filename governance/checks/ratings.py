"""Rating systems: what no requirement looks at, and what a back-test cannot tell."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from governance.analyses import REGISTRY
from governance.checks.registry import Sign, check
from governance.checks.wording import Phrase
from governance.metrics.calibration import observed_expected
from governance.metrics.calibration_tests import binomial_p, jeffreys_p
from governance.record import Finding, Record, Segment

if TYPE_CHECKING:
    from governance.analyses.ratings.cohorts import Cohorts

FALSE_ALARMS = 0.01
"""The most that each check here may fire on a correct system."""
MANY_OVERRIDES = 0.2
_INDEPENDENT_TESTS = (jeffreys_p.name, binomial_p.name)


def _grade_column(record: Record) -> str:
    return record.model.grade_column or "grade"


def _findings_on(record: Record, *metrics: str) -> list[Finding]:
    return [finding for finding in record.findings if finding.metric in metrics]


@check(
    "condition",
    "Whatever the economy did, the PD is clearly too low in {grades:quoted}, but the policy does not "
    "back-test the grades.",
    "Review those grades. The ready policy rating-review back-tests each one.",
)
def grades_unjudged(record: Record, labelled_cohorts: "Cohorts") -> Iterator[Sign]:
    """A grade has clearly more than its share of the defaults, and no requirement back-tests it."""
    measurements = (result.measurement for finding in record.findings for result in finding.checks)
    tests = [test for test in measurements if test.metric in REGISTRY and REGISTRY[test.metric].back_test]
    if any(test.metric == "relative_grade_p" and test.segment is None for test in tests):
        return
    judged = {test.segment for test in tests}
    missed = [
        labelled_cohorts.grade_names[grade]
        for grade in labelled_cohorts.held_grades
        if Segment(column=_grade_column(record), value=labelled_cohorts.grade_names[grade]) not in judged
        if labelled_cohorts.grade_p(grade) < FALSE_ALARMS
    ]
    if missed:
        yield Sign(grades=missed)


@check(
    "condition",
    "There are more events than the PDs and a bad economy can explain, but the policy does not test their "
    "level.",
    "Review the PDs. The ready policy rating-review tests their level.",
)
def level_unjudged(record: Record, labelled_cohorts: "Cohorts") -> Iterator[Sign]:
    """The PDs are clearly too low, allowing for the economy, and no requirement has noticed."""
    on_level = _findings_on(record, observed_expected.name, *_INDEPENDENT_TESTS)
    noticed = _findings_on(record, "vasicek_p") or not all(finding.is_clear for finding in on_level)
    if not noticed and labelled_cohorts.level_p() < FALSE_ALARMS:
        yield Sign()


@check(
    "condition",
    "Grades are out of order: {pairs:list}.",
    "Review the boundary between them, or merge them.",
)
def grades_out_of_order(labelled_cohorts: "Cohorts") -> Iterator[Sign]:
    """Within the same years, a grade defaults clearly more often than the next riskier one."""
    names, neighbours = labelled_cohorts.grade_names, labelled_cohorts.next_safer
    pairs = [
        Phrase(
            "'{safer}' has a clearly higher event rate than '{riskier}'",
            safer=names[safer],
            riskier=names[grade],
        )
        for grade, safer in neighbours.items()
        if labelled_cohorts.riskier_p(safer, grade) < FALSE_ALARMS / len(neighbours)
    ]
    if pairs:
        yield Sign(pairs=pairs)


@check(
    "condition",
    "The level of the PDs passes at an asset correlation of {used:g}, but the years suggest at most "
    "{most:g}, and at that it fails.",
    "Justify model.asset_correlation, or lower it.",
)
def correlation_too_high(record: Record, labelled_cohorts: "Cohorts") -> Iterator[Sign]:
    """The level of the PDs passes only at a correlation that is clearly above what the years suggest."""
    tests = record.back_tests
    if not (tests and tests.suggested_correlation and _findings_on(record, "vasicek_p")):
        return
    most = tests.suggested_correlation.high
    if (
        most < labelled_cohorts.correlation
        and replace(labelled_cohorts, correlation=most).level_p() < tests.limit <= labelled_cohorts.level_p()
    ):
        yield Sign(used=labelled_cohorts.correlation, most=most)


@check(
    "condition",
    "The model's grade was overridden for {share:share} of the obligors, and no requirement limits that.",
    "Find out what the model lacks, and give the policy a limit on override_rate.",
)
def overrides_unjudged(record: Record) -> Iterator[Sign]:
    """Clearly over a fifth of the grades are overrides, and no requirement judges their rate."""
    measured = record.measurement("override_rate")
    if measured and (measured.low or 0) > MANY_OVERRIDES and not _findings_on(record, "override_rate"):
        yield Sign(share=measured.value)


@check(
    "condition",
    "The upgrades did harm. The {rows:#upgraded obligor} had an event rate of {rate:share}, where the "
    "model's grades gave them a PD of {before:share} and their final grades {after:share}.",
    "Review who upgrades, and on what grounds.",
)
def upgrades_did_harm(record: Record) -> Iterator[Sign]:
    """Upgraded obligors default clearly over twice as often as their final PDs and the year explain, and at
    a rate that is nearer the model's own PDs.
    """
    groups = {group.direction: group for group in (record.overrides.groups if record.overrides else ())}
    up, rest = groups.get("upgraded"), groups.get("unchanged")
    if not (up and up.low and up.event_rate and up.mean_pd and up.mean_pd_before):
        return
    economy = max(rest.high / rest.mean_pd, 1) if rest and rest.high and rest.mean_pd else 1
    is_nearer_before = up.event_rate / economy > (up.mean_pd + up.mean_pd_before) / 2
    if up.low > 2 * economy * up.mean_pd and is_nearer_before:
        yield Sign(rows=up.rows, rate=up.event_rate, before=up.mean_pd_before, after=up.mean_pd)


@check(
    "note",
    "In at least one year or grade there were more events than forecast (see {ids:list}). {cause} "
    "One year cannot tell a bad economy from bad PDs.",
    "{remedy}",
)
def economy_or_pds(record: Record) -> Iterator[Sign]:
    """The ECB's test or a year's defaults are not green, and the test that allows for the economy passes."""
    tests, level = record.back_tests, record.measurement("vasicek_p")
    if not (tests and level and level.value is not None and level.value >= tests.limit):
        return
    red_grades = any(finding.status == "fail" for finding in _findings_on(record, "relative_grade_p"))
    ids = [
        finding.id
        for finding in _findings_on(record, "worst_year_observed_expected", *_INDEPENDENT_TESTS)
        if finding.light in ("amber", "red") and not (red_grades and finding.each)
    ]
    if ids:
        remedy = "Add earlier years, with holdout.time." if tests.years == 1 else "See whether it recurs."
        yield Sign(ids=ids, cause=_likely_cause(record, tests.limit), remedy=Phrase(remedy))


def _likely_cause(record: Record, limit: float) -> Phrase:
    times = {division.column for division in record.divisions if division.is_time}
    extreme = [
        test.segment.value
        for test in record.measurements
        if test.metric == "vasicek_p" and test.segment and test.segment.column in times
        if test.value is not None and test.value < limit
    ]
    if extreme:
        return Phrase("Only an unusually bad economy would explain {years:list}.", years=extreme)
    return Phrase("A bad economy could explain that.")


@check(
    "note",
    "The Jeffreys p-value is under its limit in {grades:quoted} although no event fell there. That happens "
    "wherever next to none is expected, so it does not count against them.",
    "",
)
def jeffreys_without_events(record: Record) -> Iterator[Sign]:
    """The Jeffreys test marks a grade that has no default. The requirement passes such a grade."""
    marked = {
        result.measurement.segment
        for finding in _findings_on(record, jeffreys_p.name)
        for result in finding.checks
        if result.measurement.value is not None
        if result.measurement.value < ((finding.warn or finding).at_least or 0)
    }
    clean = [
        row.grade
        for row in (record.ratings.grades if record.ratings else [])
        if not row.events and Segment(column=_grade_column(record), value=row.grade) in marked
    ]
    if clean:
        yield Sign(grades=clean)


@check(
    "note",
    "The back-test of {grades:quoted} takes events as independent, so it rejects too often in a bad year.",
    "A limit on relative_grade_p allows for the year.",
)
def back_test_assumes_independence(record: Record) -> Iterator[Sign]:
    """A grade fails a Jeffreys or binomial test."""
    failed = {
        result.measurement.segment
        for finding in _findings_on(record, *_INDEPENDENT_TESTS)
        for result in finding.checks
        if result.status == "fail"
    }
    rows, column = record.ratings.grades if record.ratings else [], _grade_column(record)
    if grades := [row.grade for row in rows if Segment(column=column, value=row.grade) in failed]:
        yield Sign(grades=grades)
