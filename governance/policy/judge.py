"""Turn measurements into findings, and findings into a decision."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

from governance.errors import suggest
from governance.formatting import counted, limits_text
from governance.policy import explaining
from governance.policy.measured import Measured
from governance.policy.policy import Policy, Requirement
from governance.policy.verdict import Limits, growth_to_settle
from governance.record import Check, Decision, Division, Finding, Measurement, Segment
from governance.record.results import LIGHTS, Light

_WORST_FIRST = ("red", "grey", "amber", "green")


def judge(policy: Policy, measured: Measured, currency: str = "") -> list[Finding]:
    return [_Bench(one, measured, policy.confidence, currency).finding() for one in policy.requirements]


def decide(findings: Iterable[Finding]) -> Decision:
    unmet = [finding for finding in findings if not finding.is_clear]
    if any(finding.blocks for finding in unmet):
        return "no_go"
    return "go_with_conditions" if unmet else "go"


class _Absent(Exception):
    """The rows that a requirement is about are not in this run. The message says why."""


@dataclass(frozen=True)
class _Bench:
    requirement: Requirement
    measured: Measured
    confidence: float
    currency: str

    def finding(self) -> Finding:
        requirement, each = self.requirement, None
        try:
            segments, each = self._segments()
            bench = self
            if requirement.judged_on == "not_rejected" and len(segments) > 1:  # Bonferroni's correction
                bench = replace(self, confidence=1 - (1 - self.confidence) / len(segments))
            checks = [bench._check(*bench._evidence(one)) for one in segments]
        except _Absent as why:
            none = Measurement(metric=requirement.metric, parameters=requirement.parameters, reason=str(why))
            checks = [self._check(none, 0, 0)]
        checks.sort(key=lambda check: (_WORST_FIRST.index(check.light), self._headroom(check.measurement)))
        keys = {"id", "metric", "at_least", "at_most", "warn", "evidence", "rationale"}
        excused = checks[0].status == "inconclusive" and requirement.if_inconclusive == "advisory"
        return Finding(
            severity="advisory" if excused else requirement.severity,
            status=checks[0].status,
            measured=checks[0].status,
            light=checks[0].light,
            explanation=explaining.summary(checks, each),
            min_events=requirement.least_events,
            each=each,
            checks=checks,
            **requirement.model_dump(include=keys),
        )

    def _segments(self) -> tuple[list[Segment | None], str | None]:
        """Return the segments to check, and their column if the requirement is for each."""
        choice, about_groups = self.requirement.segment, self.requirement.definition.scope == "groups"
        if choice is None and not about_groups:
            return [None], None
        divisions = self._divisions(about_groups)
        segments: list[Segment | None] = []
        for division in divisions:
            values = [one for one in division.values if not about_groups or one != division.reference_group]
            if not values:
                raise _Absent(f"{division.column} has no group beside the reference group.")
            if choice and not choice.each:
                if choice.value not in values:
                    hint = suggest(choice.value or "", filter(None, values), most=10)
                    place = explaining.where(division.column, choice.value)
                    raise _Absent(f"There are no rows to compare where {place}. {hint}")
                return [Segment(column=division.column, value=choice.value)], None
            segments += [Segment(column=division.column, value=value) for value in values]
        due = [one for one in segments if not self._too_young(one)]
        return due or segments[:1], " and ".join(division.column for division in divisions)

    def _divisions(self, about_groups: bool) -> list[Division]:
        """A requirement on groups that names no attribute holds for every one."""
        column = self.requirement.segment and self.requirement.segment.column
        found = [
            one for one in self.measured.divisions if one.reference_group is not None or not about_groups
        ]
        named = [one for one in found if column in (None, one.column)]
        if named := named or [one for one in found if one.kind == "grades" and column == "grade"]:
            return named
        if about_groups:
            raise _Absent(
                f"It cannot be measured without fairness{f' for {column}' if column else ''} in the plan."
            )
        others = f" It divides them by {', '.join(one.column for one in found)}." if found else ""
        raise _Absent(f"The plan does not divide the rows by {column}: see holdout.segments.{others}")

    def _too_young(self, segment: Segment | None) -> bool:
        """Whether the plan itself says that none of the segment's outcomes can be known yet."""
        rows = self.measured.subjects[segment].distribution
        return self.requirement.definition.needs_labels and rows.rows == rows.immature_rows

    def _evidence(self, segment: Segment | None) -> tuple[Measurement, int, int]:
        """Return the measurement, the events that it rests on, and the count that `min_events` is about."""
        metric, parameters = self.requirement.definition, self.requirement.parameters
        subject = self.measured.subjects[segment]
        counts = metric.events(subject), metric.support(subject)
        if not subject.get("labels") and (why := metric.unjudgeable(subject)):
            return Measurement(metric=metric.name, segment=segment, reason=why), *counts
        found = self.measured.of(metric, parameters, segment)
        if self.confidence != subject.confidence:
            subject = subject.with_(confidence=self.confidence)
            found = metric.measure(subject, {} if metric.per_feature else parameters, segment)
        for one in found:
            if one.parameters == parameters:
                return one, *counts
        if features := [str(one.parameters["feature"]) for one in found[1:]]:
            feature = str(parameters["feature"])
            raise _Absent(f"It was not measured for a feature named {feature}. {suggest(feature, features)}")
        raise _Absent(found[0].reason)

    def _check(self, measurement: Measurement, events: int, support: int) -> Check:
        requirement, metric = self.requirement, self.requirement.definition
        limits, evidence = Limits(requirement.at_least, requirement.at_most), requirement.judged_on
        status, on_interval = limits.judge(measurement, evidence), limits.judge(measurement, "interval")
        straddles = (
            measurement.low is not None and on_interval == "inconclusive" and evidence != "not_rejected"
        )
        narrows = straddles and support and metric.grows_with_events and not metric.jumps
        growth = growth_to_settle(measurement, limits, self.confidence) if narrows else None
        needed = explaining.about(events * growth) if growth and events else None
        sentences = [explaining.statement(requirement, measurement, status, self.confidence, self.currency)]
        if measurement.value is None:
            sentences.append(measurement.reason or "")
        elif support < requirement.least_events and on_interval != "fail":
            least = explaining.about(support * growth) if growth and status == "inconclusive" else 0
            least, status = max(requirement.least_events, least), "inconclusive"
            scaled = explaining.about(least * events / support) if support and events > support else least
            needed = scaled if metric.needs_labels else None
            sentences.append(f"It rests on {counted(support, self._unit)}, and needs at least {least:,}.")
        elif straddles:
            lead = "The estimate passes, but its interval" if status == "pass" else "The interval"
            more = explaining.prospect(requirement, measurement, growth, events, support)
            sentences.append(f"{lead} crosses the limit{more}.")
        elif status == "inconclusive":
            sentences.append(f"The requirement asks for an interval. {measurement.reason}")
        light: Light = LIGHTS[status]
        if status == "pass" and (warn := requirement.warn):
            inner = Limits(warn.at_least, warn.at_most)
            if inner.judge(measurement, evidence) != "pass":
                bound = limits_text(warn.at_least, warn.at_most, metric.unit, self.currency)
                sentences.insert(1, f"It misses the warning limit, {bound}.")
                light = "amber"
        return Check(
            measurement=measurement,
            status=status,
            light=light,
            events=events,
            explanation=" ".join(sentences),
            fragile=status == "pass" and straddles,
            events_needed=needed,
            confidence=self.confidence
            if self.confidence != self.measured.subjects[None].confidence
            else None,
        )

    @property
    def _unit(self) -> str:
        """What `min_events` counts."""
        if not self.requirement.definition.needs_labels:
            return "row"
        return "event" if self.measured.subjects[None].tally.events.clusters is None else "event cluster"

    def _headroom(self, found: Measurement) -> float:
        """How far inside the limits the evidence is."""
        requirement, ends = (
            self.requirement,
            {"interval": (found.low, found.high), "not_rejected": (found.high, found.low)},
        )
        low, high = ends.get(requirement.judged_on, (found.value, found.value))
        if low is None or high is None:
            return -math.inf
        above = math.inf if requirement.at_least is None else low - requirement.at_least
        return min(above, math.inf if requirement.at_most is None else requirement.at_most - high)
