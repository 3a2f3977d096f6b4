"""Measure every metric that the tallies allow, and whatever else the policy asks for."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from governance.commands.observing import Observed
from governance.engine.aliases import ID, TIME
from governance.engine.job import MODEL, Slice
from governance.metrics import REGISTRY, Metric, Subject
from governance.plan import Plan
from governance.policy import Policy, Requirement
from governance.record import Measurement, Segment

VIEW_METRICS = ("pr_auc", "roc_auc", "brier", "log_loss", "ece", "observed_expected", "calibration_intercept")
"""A member or an earlier stage has no threshold of its own, so it gets the metrics that need none."""


class Subjects:
    """The subject of each slice of a run."""

    def __init__(self, observed: Observed, plan: Plan, confidence: float) -> None:
        self._tallied = tallied = observed.tallied
        self._plain = Subject(tallied.tallies[MODEL], confidence, plan.seed, plan.costs)
        baseline = observed.job.baseline
        self.whole = replace(
            self._plain,
            table=tallied.facts,
            timing=observed.timing,
            challenger=tallied.pair,
            drift=baseline.drift(tallied.profile) if baseline else None,
            overlap=tallied.overlap,
            shared_ids=tallied.profile.shared[ID] if baseline and baseline.id_hashes is not None else None,
            period_overlap=tallied.profile.shared[TIME] if baseline and baseline.period else None,
            single_features=observed.single_features,
            probes=observed.probes,
        )
        restored = tallied.with_alerts_set_aside
        self.with_alerts_set_aside = replace(self.whole, tally=restored) if restored else None

    def of(self, key: Slice) -> Subject:
        return replace(self._plain, tally=self._tallied.tallies[key])

    def segments(self) -> Iterator[tuple[Segment, Subject]]:
        for division in self._tallied.divisions:
            for value in division.values:
                subject = self.of(("segment", division.column, value))
                if division.reference_group not in (None, value):
                    group = self._tallied.tallies["segment", division.column, division.reference_group]
                    subject = replace(subject, reference_group=group)
                yield Segment(column=division.column, value=value), subject


def measure(subject: Subject, metrics: Iterable[Metric], segment: Segment | None = None) -> list[Measurement]:
    """Measure those of the metrics that the subject allows."""
    allowed = (metric for metric in metrics if not metric.lacks(subject))
    return [found for metric in allowed for found in metric.measure(subject, segment=segment)]


def is_about_whole(requirement: Requirement) -> bool:
    return not requirement.segment and REGISTRY[requirement.metric].scope != "groups"


def measure_all(subjects: Subjects, policy: Policy) -> list[Measurement]:
    """Return the whole holdout's measurements, defaults first, and then each segment's."""
    about_whole = filter(is_about_whole, policy.requirements)
    found = with_required(subjects.whole, REGISTRY.values(), about_whole, None)
    main = [metric for metric in REGISTRY.values() if metric.main]
    for segment, subject in subjects.segments():
        required = [
            one for one in policy.requirements if one.segment and one.segment.column == segment.column
        ]
        found += with_required(
            subject, main, [one for one in required if REGISTRY[one.metric].scope == "any"], segment
        )
    # Each feature's own value comes after every metric's default, for readers that take the first match.
    return sorted(
        found, key=lambda one: (one.segment is not None, one.segment is None and bool(one.parameters))
    )


def with_required(
    subject: Subject, metrics: Iterable[Metric], requirements: Iterable[Requirement], segment: Segment | None
) -> list[Measurement]:
    found = measure(subject, metrics, segment)
    for requirement in requirements:
        metric = REGISTRY[requirement.metric]
        for parameters in ({},) if metric.per_feature else ({}, requirement.parameters):
            if not any((one.metric, one.parameters) == (metric.name, parameters) for one in found):
                found += metric.measure(subject, parameters, segment)
    return found
