"""Turn measurements into findings, and findings into a decision."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from governance.errors import suggest
from governance.formatting import counted, figure, limits_text
from governance.policy.measured import Measured
from governance.policy.policy import Policy, Requirement
from governance.policy.verdict import Limits, growth_to_settle
from governance.record import Check, Decision, Finding, Measurement, Segment

_WORST_FIRST = ("fail", "inconclusive", "pass")


def judge(policy: Policy, measured: Measured, currency: str = "") -> list[Finding]:
    bench = _Bench(measured, policy.confidence, currency)
    return [bench.finding(requirement) for requirement in policy.requirements]


def decide(findings: Iterable[Finding]) -> Decision:
    unmet = [finding for finding in findings if finding.status != "pass"]
    if any(finding.severity == "blocking" and finding.status != "waived" for finding in unmet):
        return "no_go"
    return "go_with_conditions" if unmet else "go"


class _Absent(Exception):
    """The rows that a requirement is about are not in this run. The message says why."""


@dataclass(frozen=True)
class _Bench:
    measured: Measured
    confidence: float
    currency: str

    def finding(self, requirement: Requirement) -> Finding:
        each = None
        try:
            segments, each = self._segments(requirement)
            checks = [self._check(requirement, *self._evidence(requirement, one)) for one in segments]
        except _Absent as why:
            none = Measurement(metric=requirement.metric, parameters=requirement.parameters, reason=str(why))
            checks = [self._check(requirement, none, 0, 0)]
        checks.sort(key=lambda check: (_WORST_FIRST.index(check.status), _headroom(requirement, check)))
        return Finding(
            status=checks[0].status,
            measured=checks[0].status,
            explanation=_summary(checks, each),
            min_events=requirement.least_events,
            each=each,
            checks=checks,
            **requirement.model_dump(
                include={"id", "severity", "metric", "at_least", "at_most", "evidence", "rationale"}
            ),
        )

    def _segments(self, requirement: Requirement) -> tuple[Sequence[Segment | None], str | None]:
        """Return the segments to check, and their column if the requirement is for each."""
        choice, about_groups = requirement.segment, requirement.definition.scope == "groups"
        if choice is None and not about_groups:
            return [None], None
        divisions = self.measured.divisions
        candidates = [one for one in divisions if one.reference_group is not None or not about_groups]
        division = next((one for one in candidates if choice is None or one.column == choice.column), None)
        if division is None and about_groups:
            named = f" for {choice.column}" if choice else ""
            raise _Absent(f"It cannot be measured without fairness{named} in the plan.")
        if division is None:
            raise _Absent(
                f"The plan does not divide the rows by {choice and choice.column}: see holdout.segments."
            )
        values = [value for value in division.values if not about_groups or value != division.reference_group]
        if not values:
            raise _Absent(f"{division.column} has no group beside the reference group.")
        if choice is None or choice.each:
            return [Segment(column=division.column, value=value) for value in values], division.column
        if choice.value not in values:
            hint = suggest(choice.value or "", filter(None, values), most=10)
            raise _Absent(
                f"There are no rows to compare where {_where(division.column, choice.value)}. {hint}"
            )
        return [Segment(column=division.column, value=choice.value)], None

    def _evidence(self, requirement: Requirement, segment: Segment | None) -> tuple[Measurement, int, int]:
        """Return the measurement, the events that it rests on, and the count that `min_events` is about."""
        metric, subject = requirement.definition, self.measured.subjects[segment]
        counts = replace(metric, needs_labels=True).support(subject), metric.support(subject)
        if why := metric.unjudgeable(subject):
            return Measurement(metric=metric.name, segment=segment, reason=why), *counts
        found = self.measured.of(metric, requirement.parameters, segment)
        for one in found:
            if one.parameters == requirement.parameters:
                return one, *counts
        if features := [str(one.parameters["feature"]) for one in found[1:]]:
            feature = str(requirement.parameters["feature"])
            raise _Absent(f"It was not measured for a feature named {feature}. {suggest(feature, features)}")
        raise _Absent(found[0].reason)

    def _check(self, requirement: Requirement, measurement: Measurement, events: int, support: int) -> Check:
        limits = Limits(requirement.at_least, requirement.at_most)
        status = limits.judge(measurement, requirement.evidence)
        straddles = measurement.low is not None and limits.judge(measurement, "interval") == "inconclusive"
        narrows = straddles and events and not requirement.definition.jumps
        growth = growth_to_settle(measurement, limits, self.confidence) if narrows else None
        needed = _about(events * growth) if growth else None
        sentences = [self._statement(requirement, measurement)]
        if measurement.value is None:
            sentences.append(measurement.reason or "")
        elif support < requirement.least_events:
            needed = max(requirement.least_events, needed or 0 if status == "inconclusive" else 0)
            status = "inconclusive"
            noun = "event" if requirement.definition.needs_labels else "row"
            sentences.append(f"It rests on {counted(support, noun)}, and needs at least {needed:,}.")
        elif straddles:
            lead = "The estimate passes, but its interval" if status == "pass" else "The interval"
            sentences.append(f"{lead} crosses the limit{_prospect(requirement, needed)}.")
        elif status == "inconclusive":
            sentences.append(f"The requirement asks for an interval. {measurement.reason}")
        return Check(
            measurement=measurement,
            status=status,
            events=events,
            explanation=" ".join(sentences),
            fragile=status == "pass" and straddles,
            events_needed=needed,
        )

    def _statement(self, requirement: Requirement, measurement: Measurement) -> str:
        metric, limits = requirement.definition, (requirement.at_least, requirement.at_most)

        def show(value: float | None) -> str:
            return figure(value, metric.unit, limits=limits, currency=self.currency)

        details = [f"{key} {value}" for key, value in measurement.parameters.items()]
        if metric.per_feature and measurement.note:
            details.append(f"largest: {measurement.note}")
        subject = metric.title + (f" ({', '.join(details)})" if details else "")
        if segment := measurement.segment:
            subject += f" where {_where(segment.column, segment.value)}"
        if measurement.value is None:
            return f"{subject}: no value."
        interval = ""
        if measurement.low is not None:
            level = f"{self.confidence * 100:g}%"
            interval = f" ({level} interval {show(measurement.low)} to {show(measurement.high)})"
        bound = limits_text(*limits, metric.unit, self.currency)
        return f"{subject}: {show(measurement.value)}{interval}; it must be {bound}."


def _prospect(requirement: Requirement, needed: int | None) -> str:
    if needed is None:
        too_close = not requirement.definition.jumps
        return ", and the estimate is too close to it for more events to settle it" if too_close else ""
    scaled = requirement.definition.is_total and (requirement.at_least or requirement.at_most)
    held = "the estimate and the limit grew in step" if scaled else "the estimate held"
    return f"; about {needed:,} events would settle it if {held}"


def _where(column: str, value: str | None) -> str:
    return f"{column} is {'missing' if value is None else value}"


def _headroom(requirement: Requirement, check: Check) -> float:
    """How far inside the limits the evidence is."""
    found = check.measurement
    low, high = (found.low, found.high) if requirement.evidence == "interval" else (found.value, found.value)
    if low is None or high is None:
        return -math.inf
    above = math.inf if requirement.at_least is None else low - requirement.at_least
    return min(above, math.inf if requirement.at_most is None else requirement.at_most - high)


def _summary(checks: list[Check], each: str | None) -> str:
    if len(checks) == 1:
        return checks[0].explanation
    met = sum(check.status == "pass" for check in checks)
    lead = "Closest" if met == len(checks) else "Worst"
    return f"Met for {met} of {len(checks):,} values of {each}. {lead} case: {checks[0].explanation}"


def _about(events: float) -> int:
    """Round up to two significant digits."""
    unit = 10 ** max(math.floor(math.log10(events)) - 1, 0)
    return int(math.ceil(events / unit) * unit)
