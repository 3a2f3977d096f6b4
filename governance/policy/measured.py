"""A run's measurements: those that its inputs allow, and whatever else its policy asks for."""

from collections.abc import Iterable, Mapping, Sequence

from governance.metrics.registry import Metric
from governance.metrics.subject import Subject
from governance.record import Division, Measurement, Parameters, Segment


def measure(subject: Subject, metrics: Iterable[Metric]) -> list[Measurement]:
    """Measure those of the metrics that the subject allows."""
    return [found for metric in metrics if not metric.lacks(subject) for found in metric.measure(subject)]


class Measured:
    """Measures each thing once, when it is first asked for. The whole holdout is the segment None."""

    def __init__(
        self, subjects: Mapping[Segment | None, Subject], divisions: Sequence[Division] = ()
    ) -> None:
        self.subjects = subjects
        self.divisions = divisions
        self._found: dict[Segment | None, dict[object, list[Measurement]]] = {one: {} for one in subjects}

    def of(self, metric: Metric, parameters: Parameters, segment: Segment | None) -> list[Measurement]:
        """Return one measurement or, of a per-feature metric, the largest and then every feature's."""
        found, parameters = self._found[segment], {} if metric.per_feature else parameters
        for each in ({}, parameters):
            if (key := (metric.name, frozenset(each.items()))) not in found:
                found[key] = metric.measure(self.subjects[segment], each, segment)
        return found[key]

    def take_usual(self, metrics: Iterable[Metric]) -> None:
        """Measure all that the whole holdout allows, and the main metrics on each segment."""
        for metric in metrics:
            for segment in self.subjects if metric.main else [None]:
                if not metric.lacks(self.subjects[segment]):
                    self.of(metric, {}, segment)

    def take_by(self, metric: Metric, parameters: Parameters, column: str) -> None:
        """Measure each value of a column, so that one value's finding can be seen among the others."""
        for segment in self.subjects:
            if segment and segment.column == column:
                self.of(metric, parameters, segment)

    def all(self) -> list[Measurement]:
        """The whole holdout's come first, with defaults first of all, for readers that take one match."""
        found = [one for by_key in self._found.values() for some in by_key.values() for one in some]
        return sorted(found, key=lambda one: 2 if one.segment else bool(one.parameters))
