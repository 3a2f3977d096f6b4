"""The sentences of a finding, in general words. Users' text in them is marked as verbatim."""

import math
from collections import Counter
from collections.abc import Sequence

from governance.formatting import confidence_text, figure, limits_text, listed
from governance.metrics.registry import Metric
from governance.policy.policy import Requirement
from governance.record import Judgement, Measurement, Segment
from governance.record.results import Light
from governance.record.review.cells import parts
from governance.record.vocabulary import verbatim

NAMED_PLACES = 3
_UNMET: dict[Light, tuple[str, str]] = {
    "red": ("fails", "fail"),
    "grey": ("cannot be judged", "cannot be judged"),
    "amber": ("is amber", "are amber"),
}
ASK_ONCE = "To try again as the table grows, set `looks` in the policy: repeated tries can pass by luck."


def statement(
    requirement: Requirement,
    measurement: Measurement,
    status: str,
    confidence: float,
    currency: str,
    counts: str = "",
) -> str:
    """Give the value against its limits, after the `counts` behind it if there are any."""
    metric, limits = requirement.definition, (requirement.at_least, requirement.at_most)
    inner = (requirement.warn.at_least, requirement.warn.at_most) if requirement.warn else ()

    def show(value: float | None) -> str:
        return verbatim(figure(value, metric.unit, limits=(*limits, *inner), currency=currency))

    is_own = metric.info.custom
    details = [
        f"{verbatim(key) if is_own else key} {verbatim(value)}"
        for key, value in measurement.parameters.items()
    ]
    leads_with_place = requirement.is_scoped and measurement.segment and measurement.value is not None
    if metric.per_feature and measurement.note and not leads_with_place:
        details.append(f"largest: {verbatim(measurement.note)}")
    subject = (verbatim(metric.title) if is_own else metric.title) + (
        f" ({', '.join(details)})" if details else ""
    )
    verb = ":"
    segment = measurement.segment
    if counts and segment:
        subject = f"Where {verbatim(where(segment.column, segment.value))}, {counts}. {subject}"
    elif counts:
        subject = f"{counts[0].upper()}{counts[1:]}. {subject}"
    elif segment and leads_with_place:
        feature = (
            f", in {verbatim(measurement.note)}"
            if metric.per_feature and measurement.note and measurement.value
            else ""
        )
        subject, verb = f"Where {verbatim(where(segment.column, segment.value))}{feature}: {subject}", " is"
    elif segment:
        subject += f" where {verbatim(where(segment.column, segment.value))}"
    if measurement.value is None and not measurement.bounds:
        return f"{subject}: no value."
    interval = ""
    if measurement.low is not None:
        level = confidence_text(confidence)
        interval = f" ({level} interval {show(measurement.low)} to {show(measurement.high)})"
    if requirement.only_warns:
        note = f" {verbatim(measurement.note)}" if measurement.note and not metric.per_feature else ""
        return f"{subject}{verb} {show(measurement.value)}{interval}.{note}"
    bound = limits_text(*limits, metric.unit, currency)
    rule = f"it must be {verbatim(bound)}"
    if requirement.judged_on == "not_rejected":
        lead = "the whole interval is" if status == "fail" else "it fails if the whole interval is"
        rule = f"{lead} {verbatim(_beyond(requirement, bound))}"
    if measurement.bounds:
        least, most = map(show, measurement.bounds)
        return f"{subject}: anywhere from {least} to {most}{interval}; it must be {verbatim(bound)}."
    return f"{subject}{verb} {show(measurement.value)}{interval}; {rule}."


def _beyond(requirement: Requirement, bound: str) -> str:
    """Describe the values that miss the limits, given the description of those that meet them."""
    if requirement.at_most is None:
        return f"below {bound.removeprefix('at least ')}"
    if requirement.at_least is None:
        return f"above {bound.removeprefix('at most ')}"
    return f"outside the range {bound}"


def reason(metric: Metric, measurement: Measurement) -> str:
    """Say why there is no value or no interval. For a firm's own metric, that holds the firm's text."""
    text = measurement.reason or ""
    return verbatim(text) if metric.info.custom else text


def prospect(
    requirement: Requirement, measurement: Measurement, growth: float | None, events: int, support: int
) -> str:
    """Say what a larger holdout would do for an interval that crosses the limit.

    `support` counts the rows, the events, or the clusters that have an event.
    """
    metric = requirement.definition
    if requirement.interval_by_default and len(set(requirement.allowed)) == 1:
        return ", as it always will on a single value: to judge these rows alone, add evidence: estimate"
    if metric.jumps or not metric.grows_with_events:
        return ""
    noun = "events" if metric.needs_labels else "rows"
    if not growth:
        return f", and the estimate is too close to it for more {noun} to settle it"
    scaled = metric.is_total and (requirement.at_least or requirement.at_most)
    assumption = "the estimate and the limit grew in step" if scaled else "the estimate held"
    needed = f"{about((events if metric.needs_labels else support) * growth):,} {noun}"
    needed += " there" if measurement.segment else ""
    if metric.needs_labels and events > support:
        needed += f", in {about(support * growth):,} clusters,"
    return f"; about {needed} would settle it if {assumption}"


def where(column: str, value: str | None) -> str:
    own = parts(Segment(column=column, value=value))
    return " and ".join(f"{part.column} is {'missing' if part.value is None else part.value}" for part in own)


def summary(checks: Sequence[Judgement], each: str | None) -> str:
    if len(checks) == 1:
        return checks[0].explanation
    places = f"{len(checks):,} " + ("grades" if each == "grade" else f"values of {each}")
    lights = Counter(check.light for check in checks)
    if lights["green"] == len(checks):
        return f"All {places} pass. The closest: {_continued(checks[0].explanation)}"
    unmet = listed(
        f"{lights[light]:,} {singular if lights[light] == 1 else plural}"
        for light, (singular, plural) in _UNMET.items()
        if lights[light]
    )
    return f"Of {places}, {unmet}. The worst: {_continued(checks[0].explanation)}"


def _continued(sentence: str) -> str:
    return "where" + sentence.removeprefix("Where") if sentence.startswith("Where ") else sentence


def worst_first(checks: Sequence[Judgement]) -> str:
    """Sum up a requirement on cells or on the latest periods: where it is worst, and then where else."""
    others = [
        where(segment.column, segment.value)
        for check in checks[1:]
        if check.light == checks[0].light != "green" and (segment := check.measurement.segment)
    ]
    more = f" and in {len(others) - NAMED_PLACES} more" if len(others) > NAMED_PLACES else ""
    also = f" The same holds where {', and where '.join(others[:NAMED_PLACES])}{more}." if others else ""
    met = sum(check.status == "pass" for check in checks)
    return (
        checks[0].explanation
        + also
        + (f" It is met in {met} of the {len(checks):,} cases." if checks[1:] else "")
    )


def about(number: float) -> int:
    """Round up to two significant digits."""
    unit = 10 ** max(math.floor(math.log10(number)) - 1, 0)
    return int(math.ceil(number / unit) * unit)
