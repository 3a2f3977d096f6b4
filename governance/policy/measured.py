"""A run's measurements: those that its inputs allow, and whatever else its policy asks for."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from governance.metrics.registry import Metric
from governance.metrics.subject import Subject
from governance.record import Division, Measurement, Parameters, Segment
from governance.record.review.cells import is_cell


def measure(subject: Subject, metrics: Iterable[Metric]) -> list[Measurement]:
    """Measure those of the metrics that the subject allows."""
    return [
        measurement
        for metric in metrics
        if not metric.lacks(subject)
        for measurement in metric.measure(subject)
    ]


class Measured:
    """A cache of a run's measurements, each made on first use. The whole holdout is the segment None."""

    def __init__(
        self, subjects: Mapping[Segment | None, Subject], divisions: Sequence[Division] = ()
    ) -> None:
        self.subjects = subjects
        self.divisions = divisions
        self._measurements: dict[Segment | None, dict[object, list[Measurement]]] = {
            subject: {} for subject in subjects
        }

    @cached_property
    def by_column(self) -> dict[str, list[Segment]]:
        """The segments that have rows, by their plain or crossed column."""
        segments: dict[str, list[Segment]] = {}
        for segment in filter(None, self.subjects):
            segments.setdefault(segment.column, []).append(segment)
        return segments

    def of(self, metric: Metric, parameters: Parameters, segment: Segment | None) -> list[Measurement]:
        """Return one measurement or, of a per-feature metric, the largest and then every feature's."""
        by_key, parameters = self._measurements[segment], {} if metric.per_feature else parameters
        for variant in [parameters] if metric.needs_parameters else [{}, parameters]:
            if (key := (metric.name, frozenset(variant.items()))) not in by_key:
                by_key[key] = metric.measure(self.subjects[segment], variant, segment)
        return by_key[key]

    def take_usual(self, metrics: Iterable[Metric]) -> None:
        """Measure all that the whole holdout allows, and the main metrics on each segment."""
        plain = [segment for segment in self.subjects if not is_cell(segment)]
        for metric in metrics:
            for segment in plain if metric.main else [None]:
                if not (metric.needs_parameters or metric.lacks(self.subjects[segment])):
                    self.of(metric, {}, segment)

    def take_by(self, metric: Metric, parameters: Parameters, column: str) -> None:
        """Measure each value of a column, so that one value's finding can be seen among the others."""
        for segment in self.subjects:
            if segment and segment.column == column:
                self.of(metric, parameters, segment)

    def all(self) -> list[Measurement]:
        """Return every measurement.

        The whole holdout's come first, and those with default parameters first of all.
        """
        measurements = [
            measurement
            for by_key in self._measurements.values()
            for group in by_key.values()
            for measurement in group
        ]
        return sorted(
            measurements, key=lambda measurement: 2 if measurement.segment else bool(measurement.parameters)
        )
