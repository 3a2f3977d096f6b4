"""Periods and groups that are clearly bad, where no requirement looks at them."""

from collections.abc import Iterator

from governance.formatting import figure
from governance.metrics.confusion import events
from governance.metrics.fairness import approval_ratio
from governance.policy.caveats import Gravity, Said, listed
from governance.policy.explaining import where
from governance.policy.verdict import Limits
from governance.record import Division, Finding, Measurement, Record
from governance.stats.intervals import z_score

LEAST_EVENTS = 20
FOUR_FIFTHS = 0.8


def bad_periods(record: Record) -> Iterator[Said]:
    """Good months can carry a model that has since gone blind over a limit on all rows together."""
    level = record.policy.confidence
    for division in record.segments:
        if not division.is_time:
            continue
        own = [one for one in record.measurements if one.segment and one.segment.column == division.column]
        enough = {
            one.segment for one in own if one.metric == events.name and (one.value or 0) >= LEAST_EVENTS
        }
        supported = [one for one in own if one.segment in enough]
        pooled = [one for one in record.findings if _passes_pooled(one, division, record)]
        for finding in pooled:
            # Intervals widen as if the confidence were shared among all that is looked at (Bonferroni).
            stretch = z_score(1 - (1 - level) / (len(pooled) * len(division.values))) / z_score(level)
            if missed := _missed(finding, supported, stretch):
                periods = [value for value in division.values if value and value in missed]
                latest = figure(missed[periods[-1]].value, record.glossary[str(finding.metric)].unit)
                yield Said(
                    Gravity.GRAVE,
                    "periods_unjudged",
                    f"'{finding.id}' passes on all rows together, but its limit is clearly missed in "
                    f"{listed(periods, 4)} ({latest} in {periods[-1]}). To judge each period, add a "
                    f"requirement with segment: {division.column} and evidence: not_rejected.",
                )


def _passes_pooled(finding: Finding, division: Division, record: Record) -> bool:
    """A limit on a count or a sum says nothing about a part of the rows, and drift has its own caveat."""
    if finding.status != "pass" or finding.severity != "blocking" or finding.each or not finding.checks:
        return False
    info = record.glossary[str(finding.metric)]
    judged = any(one.metric == finding.metric and one.each == division.column for one in record.findings)
    comparable = info.unit in ("share", "number") and info.needs_labels and not info.custom
    return bool(comparable) and not judged and not finding.checks[0].measurement.segment


def _missed(finding: Finding, periods: list[Measurement], stretch: float) -> dict[str | None, Measurement]:
    whole, limits = finding.checks[0].measurement, Limits(finding.at_least, finding.at_most)

    def misses(one: Measurement) -> bool:
        if one.value is None or one.low is None or one.high is None:
            return False
        return (
            limits.outcome(*(one.value + stretch * (end - one.value) for end in (one.low, one.high)))
            == "fail"
        )

    alike = (one for one in periods if (one.metric, one.parameters) == (whole.metric, whole.parameters))
    return {one.segment.value: one for one in alike if one.segment and one.segment.value and misses(one)}


def adverse_impact(record: Record) -> Iterator[Said]:
    """Name the groups whose whole interval is under the customary four fifths."""
    limited = (one for one in record.findings if one.metric == approval_ratio.name)
    judged = {check.measurement.segment for finding in limited for check in finding.checks}
    groups = [
        f"{figure(one.value, 'number', limits=[FOUR_FIFTHS])} where {where(group.column, group.value)}"
        for one in record.measurements
        if one.metric == approval_ratio.name and (group := one.segment) and group not in judged
        if one.high is not None and one.high < FOUR_FIFTHS and not one.parameters
    ]
    if groups:
        text = "The approval ratio is clearly under four fifths, and no requirement limits it"
        yield Said(Gravity.SERIOUS, "adverse_impact_unjudged", f"{text}: {listed(groups, 3)}.")


def wrong_reference(record: Record) -> Iterator[Said]:
    """The four-fifths rule is against the group approved most often, which a plan may not have named."""
    capped = (one for one in record.findings if one.metric == approval_ratio.name and one.at_most is not None)
    judged = {check.measurement.segment for finding in capped for check in finding.checks}
    for division in record.segments:
        ends = {
            one.segment: (one.low, one.high)
            for one in record.measurements
            if one.metric == approval_ratio.name and one.segment and one.segment.column == division.column
            if one.low is not None and one.high is not None and not one.parameters
        }
        named = (one for one in ends if one.value is not None and one not in judged)
        best = max(named, key=lambda one: ends[one], default=None)
        if best is None or ends[best][0] <= 1:
            continue
        highs = {division.reference_group: 1.0} | {one.value: high for one, (_, high) in ends.items()}
        behind = [
            f"where {where(division.column, value)}"
            for value, high in highs.items()
            if FOUR_FIFTHS <= high < FOUR_FIFTHS * ends[best][0]
        ]
        if behind:
            yield Said(
                Gravity.SERIOUS,
                "reference_group",
                f"Against '{best.value}', the approval ratio is clearly under four fifths "
                f"{listed(behind, 3)}. A lower limit on approval_ratio cannot see that until "
                f"'{best.value}' is the reference_group.",
            )
