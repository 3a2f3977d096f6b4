"""Turn measurements into findings, and findings into a decision."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

from governance.errors import suggest
from governance.formatting import counted, limits_text, shortened
from governance.metrics.subject import Absent
from governance.policy import explaining, let_through
from governance.policy.counts import in_counts
from governance.policy.gaps import gaps
from governance.policy.measured import Measured
from governance.policy.policy import Policy, Requirement
from governance.policy.scope import Scope
from governance.policy.verdict import Limits, growth_to_settle
from governance.record import Decision, Division, Finding, Judgement, Measurement, Segment
from governance.record.declared import Words
from governance.record.results import LIGHTS, Evidence, Light, Outcome
from governance.record.vocabulary import reword, verbatim

NEW_SEGMENT_ROWS = 500
"""A segment of this size that the reference lacks is worth a reader's attention."""
WORST_FIRST = ("red", "grey", "amber", "green")
_NO_ROWS = "No row falls there. Supply its rows, or choose bands or periods that all have some."


def judge(policy: Policy, measured: Measured, currency: str = "", words: Words = "general") -> list[Finding]:
    """Return a finding for each requirement, explained in the reader's words."""
    return [
        RequirementJudge(requirement, policy, measured, policy.confidence_per_look, currency, words).finding()
        for requirement in policy.requirements
    ]


def decide(findings: Iterable[Finding]) -> Decision:
    unmet = [finding for finding in findings if not finding.is_clear]
    if any(finding.blocks for finding in unmet):
        return "no_go"
    return "go_with_conditions" if unmet else "go"


def _nearest(name: str, known: Iterable[str]) -> str:
    """Suggest the closest names, in quotes so that they are not reworded."""
    names = list(known)
    hint = suggest(name, names, most=10)
    return hint if hint.endswith("?") else suggest("", (f"'{name}'" for name in names), most=10)


class _Absent(Exception):
    """The rows that a requirement is about are not in this run. The message says why."""


@dataclass(frozen=True)
class RequirementJudge:
    requirement: Requirement
    policy: Policy
    measured: Measured
    confidence: float
    currency: str = ""
    words: Words = "general"
    records: bool = True
    """Whether the record should hold what is measured, at the policy's plain confidence."""

    def finding(self) -> Finding:
        requirement, each_column, too_young = self.requirement, None, False
        try:
            segments, each_column = self._segments()
            sharing = self.shared_among(segments)
            checks = [sharing.judgement(segment) for segment in segments]
            checks = [check for check in checks if not self.is_too_small(check)] or checks
            too_young = all(map(self._too_young, segments))
        except _Absent as why:
            checks = [self._check(self._no_value(None, str(why)), 0, 0)]
        checks.sort(key=lambda check: (WORST_FIRST.index(check.light), self._headroom(check.measurement)))
        keys = {"id", "title", "latest", "metric", "at_least", "at_most", "warn", "rationale"}
        excused = checks[0].status == "inconclusive" and (
            requirement.if_inconclusive == "advisory"
            or (requirement.without_threshold == "advisory" and self._lacks_threshold)
        )
        return Finding(
            severity="advisory" if excused else requirement.severity,
            status=checks[0].status,
            measured=checks[0].status,
            light=checks[0].light,
            evidence=requirement.judged_on,
            explanation=explaining.worst_first(checks)
            if requirement.is_scoped
            else explaining.summary(checks, each_column),
            min_events=requirement.least_events,
            each=each_column,
            checks=checks,
            awaits_labels=too_young and excused and self.policy.purpose == "review",
            **requirement.model_dump(include=keys),
        )

    def shared_among(self, segments: Iterable[Segment | None]) -> "RequirementJudge":
        """Share the confidence among segments that could each raise an alarm (Bonferroni)."""
        with_rows = sum(segment in self.measured.subjects for segment in segments)
        if self.requirement.judged_on != "not_rejected" or with_rows < 2:
            return self
        return replace(self, confidence=1 - (1 - self.confidence) / with_rows)

    def judgement(self, segment: Segment | None) -> Judgement:
        return self._check(*self._evidence(segment))

    def is_too_small(self, check: Judgement) -> bool:
        """Whether a review's cell has too few rows to say anything, which is no cause to watch it."""
        subject = self.measured.subjects.get(check.measurement.segment)
        if self.policy.purpose != "review" or not self.requirement.is_scoped or subject is None:
            return False
        is_new = isinstance(subject.get("drift"), Absent) and subject.distribution.rows >= NEW_SEGMENT_ROWS
        return check.status == "inconclusive" and not (
            is_new and "drift" in self.requirement.definition.needs
        )

    @property
    def _lacks_threshold(self) -> bool:
        thresholds = self.measured.subjects[None].tally.events.alerts
        return self.requirement.definition.needs_threshold and not thresholds

    def _no_value(self, segment: Segment | None, reason: str) -> Measurement:
        metric, parameters = self.requirement.metric, self.requirement.parameters
        return Measurement(metric=metric, parameters=parameters, segment=segment, reason=reason)

    def _segments(self) -> tuple[list[Segment | None], str | None]:
        """Return the segments to check, and their column if the requirement is for each."""
        choice, about_groups = self.requirement.segment, self.requirement.definition.scope == "groups"
        if self.requirement.is_scoped:
            return self._scoped_segments()
        if choice is None and not about_groups:
            return [None], None
        divisions = self._divisions(about_groups)
        segments: list[Segment | None] = []
        for division in divisions:
            column = division.column
            values = [
                value for value in division.values if not about_groups or value != division.reference_group
            ]
            if not values:
                raise _Absent(f"'{column}' has no group beside the reference group.")
            if choice and not choice.each:
                value = choice.value and shortened(choice.value)
                if value not in values:
                    hint = _nearest(value or "", filter(None, values))
                    place = f"'{column}' is " + ("missing" if value is None else f"'{value}'")
                    raise _Absent(f"There are no rows to compare where {place}. {hint}")
                return [Segment(column=column, value=value)], None
            due = [value for value in values if not self._too_young(Segment(column=column, value=value))]
            empty = gaps(division, due) if due else []
            due = [value for value in due if not self._all_declined(Segment(column=column, value=value))]
            segments += [Segment(column=column, value=value) for value in (*(due or values[:1]), *empty)]
        return segments, " and ".join(division.column for division in divisions)

    def _scoped_segments(self) -> tuple[list[Segment | None], str | None]:
        scope = Scope(self.requirement, self.measured)
        if not self.requirement.splits:
            raise _Absent("It cannot be measured without fairness in the plan.")
        if column := scope.unknown_column():
            raise _Absent(f"The plan does not divide the rows by '{column}': see holdout.segments.")
        if not (segments := scope.segments()):
            raise _Absent("There are no rows to compare there.")
        judged = [own for own in segments if own not in self.measured.subjects or not self._all_declined(own)]
        return judged or segments, " and ".join(self.requirement.columns) or None

    def _divisions(self, about_groups: bool) -> list[Division]:
        """Return the segment columns that a requirement covers.

        One on groups that names no attribute covers all.
        """
        column = self.requirement.segment and self.requirement.segment.column
        known = [
            division
            for division in self.measured.divisions
            if division.reference_group is not None or not about_groups
        ]
        named = [division for division in known if column in (None, division.column)]
        if named := named or [
            division for division in known if division.kind == "grades" and column == "grade"
        ]:
            return named
        if about_groups:
            attribute = f" for '{column}'" if column else ""
            raise _Absent(f"It cannot be measured without fairness{attribute} in the plan.")
        columns = ", ".join(f"'{division.column}'" for division in known)
        others = f" It divides them by {columns}." if known else ""
        raise _Absent(f"The plan does not divide the rows by '{column}': see holdout.segments.{others}")

    def _too_young(self, segment: Segment | None) -> bool:
        """Whether the plan itself says that none of the segment's outcomes can be known yet."""
        if segment not in self.measured.subjects:
            return False
        return self.requirement.definition.awaits_labels(self.measured.subjects[segment])

    def _all_declined(self, segment: Segment | None) -> bool:
        """Whether the metric is about the approved rows, and the segment could have none."""
        metric = self.requirement.definition
        subject = metric.measured_on(self.measured.subjects[segment])
        tally, rows = subject.tally, subject.distribution
        about_approved = metric.needs_labels and not metric.estimated and not metric.depends_on_declined
        return about_approved and not tally.rows and tally.unknown_rows == rows.rows - rows.immature_rows

    def _evidence(self, segment: Segment | None) -> tuple[Measurement, int, int]:
        """Return the measurement, the events that it rests on, and the count that `min_events` is about."""
        metric, parameters = self.requirement.definition, self.requirement.parameters
        if segment not in self.measured.subjects:
            return self._no_value(segment, _NO_ROWS), 0, 0
        subject = self.measured.subjects[segment]
        counts = metric.events(subject), metric.support(subject)
        if not subject.get("labels") and (why := metric.unjudgeable(subject)):
            return Measurement(metric=metric.name, segment=segment, reason=why), *counts
        measurements = self.measured.of(metric, parameters, segment) if self.records else []
        if self.confidence != subject.confidence or not measurements:
            subject = subject.with_(confidence=self.confidence)
            measurements = metric.measure(subject, {} if metric.per_feature else parameters, segment)
        for measurement in measurements:
            if measurement.parameters == parameters:
                return measurement, *counts
        if features := [str(measurement.parameters["feature"]) for measurement in measurements[1:]]:
            feature = str(parameters["feature"])
            hint = _nearest(feature, features)
            raise _Absent(f"It was not measured for a feature named '{feature}'. {hint}")
        raise _Absent(measurements[0].reason)

    def _check(self, measurement: Measurement, events: int, support: int) -> Judgement:
        requirement, metric = self.requirement, self.requirement.definition
        limits, evidence = Limits(requirement.at_least, requirement.at_most), requirement.judged_on
        if requirement.interval_by_default and metric.timed and measurement.low is None:
            evidence = "estimate"  # a slow model is timed too few times for an interval, whatever the holdout
        status, on_interval = (
            self._outcome(measurement, limits, evidence),
            limits.judge(measurement, "interval"),
        )
        straddles = (
            measurement.low is not None and on_interval == "inconclusive" and evidence != "not_rejected"
        )
        narrows = straddles and support and metric.grows_with_events and not metric.jumps
        growth = growth_to_settle(measurement, limits, self.confidence) if narrows else None
        needed = explaining.about(events * growth) if growth and events else None
        subject = self.measured.subjects.get(measurement.segment)
        counts = in_counts(metric, measurement, subject, self.currency) if subject else ""
        sentences = [
            explaining.statement(requirement, measurement, status, self.confidence, self.currency, counts)
        ]
        # Where next to no event is expected, the Jeffreys test rejects a PD even if there was none.
        spotless = metric.back_test and not events and requirement.at_most is None
        if measurement.value is None:
            sentences.append(explaining.reason(metric, measurement))
            if status == "pass" and support < requirement.least_events:
                status = "inconclusive"
                sentences.append(f"It rests on {counted(support, self._unit)}, which is too few.")
        elif spotless and status == "fail":
            status = "pass" if support >= requirement.least_events else "inconclusive"
            sentences.append("But there was no event, so the forecast cannot have been too low.")
        elif support < requirement.least_events and on_interval != "fail":
            least = explaining.about(support * growth) if growth and status == "inconclusive" else 0
            least, status = max(requirement.least_events, least), "inconclusive"
            scaled = explaining.about(least * events / support) if support and events > support else least
            needed = scaled if metric.needs_labels else None
            sentences.append(f"It rests on {counted(support, self._unit)}, and needs at least {least:,}.")
        elif straddles:
            passes = status == "pass" or (status == "inconclusive" and requirement.interval_by_default)
            lead = "The estimate passes, but its interval" if passes else "The interval"
            more = explaining.prospect(requirement, measurement, growth, events, support)
            sentences.append(f"{lead} crosses the limit{more}.")
            if growth and status == "inconclusive" and self.policy.looks == 1:
                sentences.append(explaining.ASK_ONCE)
            if metric.needs_labels and not metric.estimated:
                tally = metric.measured_on(self.measured.subjects[measurement.segment]).tally
                shortfall = growth_to_settle(measurement, limits, self.confidence)
                sentences += filter(None, [let_through.advice(tally, shortfall)])
        elif status == "inconclusive":
            sentences.append(
                f"The requirement asks for an interval. {explaining.reason(metric, measurement)}"
            )
        elif status == "pass" and limits.judge(measurement, "estimate") == "fail":
            sentences.append("The estimate misses the limit, but chance could explain that.")
        light: Light = LIGHTS[status]
        if status == "pass" and not spotless and (warn := requirement.warn):
            inner = Limits(warn.at_least, warn.at_most)
            if (
                inner.judge(measurement, "estimate" if requirement.interval_by_default else evidence)
                != "pass"
            ):
                bound = limits_text(warn.at_least, warn.at_most, metric.unit, self.currency)
                sentences.insert(1, f"It misses the warning limit, {verbatim(bound)}.")
                light = "amber"
        return Judgement(
            measurement=measurement,
            status=status,
            light=light,
            events=events,
            explanation=reword(" ".join(sentences), self.words),
            fragile=status == "pass" and straddles,
            events_needed=needed,
            confidence=self.confidence
            if self.confidence != self.measured.subjects[None].confidence
            else None,
        )

    def _outcome(self, measurement: Measurement, limits: Limits, evidence: Evidence) -> Outcome:
        if self.requirement.interval_by_default and limits.judge(measurement, "estimate") == "fail":
            return "fail"
        return limits.judge(measurement, evidence)

    @property
    def _unit(self) -> str:
        """Return the unit that `min_events` counts."""
        if not self.requirement.definition.needs_labels:
            return "row"
        return "event" if self.measured.subjects[None].tally.events.clusters is None else "event cluster"

    def _headroom(self, measurement: Measurement) -> float:
        """Return how far inside the limits the evidence is."""
        requirement, ends = (
            self.requirement,
            {
                "interval": (measurement.low, measurement.high),
                "not_rejected": (measurement.high, measurement.low),
            },
        )
        low, high = ends.get(requirement.judged_on, (measurement.value, measurement.value))
        if low is None or high is None:
            return -math.inf
        limits = requirement.warn if requirement.warn and requirement.only_warns else requirement
        above = math.inf if limits.at_least is None else low - limits.at_least
        return min(above, math.inf if limits.at_most is None else limits.at_most - high)
