"""Fairness: adverse impact that no requirement would see."""

from collections.abc import Iterator

from governance.analyses.segments.fairness_metrics import alert_rate_ratio, approval_ratio
from governance.checks.registry import Sign, check
from governance.checks.stakes import Stakes
from governance.formatting import figure
from governance.policy.explaining import where
from governance.record import Division, Record

FOUR_FIFTHS = 0.8


def _intervals(record: Record, metric: str, division: Division) -> dict[str | None, tuple[float, float]]:
    """Return each group's interval for a ratio to the reference group, whose own is exactly 1."""
    return {division.reference_group: (1.0, 1.0)} | {
        ratio.segment.value: (ratio.low, ratio.high)
        for ratio in record.measurements
        if ratio.metric == metric and ratio.segment and ratio.segment.column == division.column
        if ratio.low is not None and ratio.high is not None and not ratio.parameters
    }


@check(
    "condition",
    "The approval ratio is clearly under four fifths, and no requirement limits it: {groups:list}.",
    "Have the difference justified or reduced, and give the policy a limit on approval_ratio.",
)
def adverse_impact_unjudged(record: Record) -> Iterator[Sign]:
    """A group's whole interval for the approval ratio is under four fifths, and no requirement judges it."""
    limited = (finding for finding in record.findings if finding.metric == approval_ratio.name)
    judged = {result.measurement.segment for finding in limited for result in finding.checks}
    groups = [
        f"{figure(ratio.value, 'number', limits=[FOUR_FIFTHS])} where {where(group.column, group.value)}"
        for ratio in record.measurements
        if ratio.metric == approval_ratio.name and (group := ratio.segment) and group not in judged
        if ratio.high is not None and ratio.high < FOUR_FIFTHS and not ratio.parameters
    ]
    if groups:
        yield Sign(groups=groups)


@check(
    "block",
    "Against '{best}', {metric} is clearly {side} {limit:g} {groups:list}. A limit cannot see that while "
    "'{reference}' is the reference group.",
    "Make '{best}' the reference_group: the four-fifths rule compares with the group that fares best.",
    otherwise="condition",
)
def reference_group(record: Record, stakes: Stakes) -> Iterator[Sign]:
    """A group meets a limit on a ratio against the plan's reference group, and clearly misses it against
    another.
    """
    for division in (division for division in record.divisions if division.reference_group is not None):
        for metric in (approval_ratio.name, alert_rate_ratio.name):
            yield from _hidden_gaps(record, stakes, division, metric)


def _hidden_gaps(record: Record, stakes: Stakes, division: Division, metric: str) -> Iterator[Sign]:
    approvals = metric == approval_ratio.name
    findings = [
        finding
        for finding in record.findings
        if finding.metric == metric
        if any(
            result.measurement.segment and result.measurement.segment.column == division.column
            for result in finding.checks
        )
    ]
    if any(finding.at_least is not None and finding.at_most is not None for finding in findings):
        return  # limits on both sides see a gap whichever way it runs
    limits = [limit for finding in findings if (limit := finding.at_least if approvals else finding.at_most)]
    if not limits and not approvals:
        return
    intervals = _intervals(record, metric, division)
    named = [group for group in intervals if group is not None]
    if approvals:
        limit, best = max(limits, default=FOUR_FIFTHS), max(named, key=lambda group: intervals[group][0])
        behind = [
            group for group, (_, high) in intervals.items() if limit <= high < limit * intervals[best][0]
        ]
    else:
        limit, best = min(limits), min(named, key=lambda group: intervals[group][1])
        worst = intervals[division.reference_group][0]
        behind = [division.reference_group] if limit >= worst > limit * intervals[best][1] else []
    if behind:
        finding_ids = {finding.id for finding in findings}
        yield Sign(
            [name for name in stakes.passes_on(lambda _: True) if name in finding_ids],
            best=best,
            metric=metric,
            side="under" if approvals else "over",
            limit=limit,
            groups=[f"where {where(division.column, group)}" for group in behind],
            reference=division.reference_group,
        )
