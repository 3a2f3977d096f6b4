"""Find a record's measurements quickly, and remember which metrics the report has shown."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from governance.record import ColumnFacts, Division, Finding, Measurement, Record
from governance.report.verdict import worst_first

_Rows = tuple[str, str | None] | None
_GUARDS = ("label_agreement",)
_SET_ASIDE = ("set_aside_rows", "set_aside_events", "set_aside_unlabelled")


class Lookup:
    def __init__(self, record: Record) -> None:
        self._record = record
        self._shown: set[str] = set()
        self._worst_first = worst_first(record.findings)
        self._found: defaultdict[tuple[str, _Rows], list[Measurement]] = defaultdict(list)
        for found in record.measurements:
            rows = (found.segment.column, found.segment.value) if found.segment else None
            self._found[found.metric, rows].append(found)
        judged = {finding.metric for finding in record.findings}
        self.quiet = {*_GUARDS, *(() if record.holdout.set_aside_rows else _SET_ASIDE)} - judged
        """The metrics of built-in checks that found nothing, which the report leaves to the record."""

    def one(self, metric: str, column: str | None = None, value: str | None = None) -> Measurement | None:
        """Return the measurement with default parameters, on the whole holdout or on one segment."""
        rows = None if column is None else (column, value)
        return next((found for found in self._found[metric, rows] if not found.parameters), None)

    def like(self, found: Measurement, metric: str) -> Measurement | None:
        """Return another metric of the whole holdout, at the same threshold or other parameters."""
        return next((one for one in self._found[metric, None] if one.parameters == found.parameters), None)

    def each(
        self,
        metrics: Iterable[str],
        column: str,
        value: str | None,
        cell: Callable[[Measurement | None], str],
    ) -> list[str]:
        """Return a table's cells: one for each of these metrics, on one segment."""
        return [cell(self.one(metric, column, value)) for metric in metrics]

    def value(self, metric: str) -> float | None:
        found = self.one(metric)
        return found.value if found else None

    def show(self, *metrics: str) -> list[Measurement]:
        """Return the whole holdout's measurements, single features' aside, and note them as shown."""
        self._shown.update(metrics)
        return [m for metric in metrics for m in self._found[metric, None] if "feature" not in m.parameters]

    def clear(self) -> None:
        self._shown.clear()

    def not_shown(self) -> list[Measurement]:
        done = self._shown | self.quiet
        return [m for m in self._record.measurements if m.segment is None and m.metric not in done]

    def by_feature(self, metric: str) -> dict[str, Measurement]:
        """Return each feature's measurement, the largest first."""
        found = [m for m in self._found[metric, None] if "feature" in m.parameters]
        return {str(m.parameters["feature"]): m for m in sorted(found, key=_largest_first)}

    def across(self, metric: str, division: Division) -> list[Measurement]:
        """Return the measurements that have a value, in the division's order."""
        found = (self.one(metric, division.column, value) for value in division.values)
        return [m for m in found if m and m.value is not None]

    def known(self, metrics: Iterable[str], division: Division) -> list[str]:
        """Return those of these metrics that have a value somewhere in the division."""
        return [metric for metric in dict.fromkeys(metrics) if self.across(metric, division)]

    def requirement(self, metric: str, column: str | None = None) -> Finding | None:
        """Return the worst finding on this metric for the whole holdout, or for each value of a column."""
        for finding in self._worst_first:
            if (finding.metric, finding.each) == (metric, column) and finding.checks:
                found = finding.checks[0].measurement
                if not found.parameters and (column or found.segment is None):
                    return finding
        return None

    def limited(self, division: Division) -> list[str]:
        """Return the metrics that the policy limits for each value, comparisons of groups aside."""
        named = dict.fromkeys(finding.metric for finding in self._record.findings)
        return [m for m in named if m and self.one(m) and self.requirement(m, division.column)]

    def alike_columns(self) -> list[list[ColumnFacts]]:
        """Group the holdout's columns that differ in name only, for release 1's templates."""
        groups: defaultdict[object, list[ColumnFacts]] = defaultdict(list)
        for column in self._record.holdout.columns:
            groups[column.type, tuple(column.used_by), tuple(column.rules), column.nulls].append(column)
        return list(groups.values())

    @staticmethod
    def among(measurements: Iterable[Measurement], metric: str) -> Measurement | None:
        """Pick from a member's, a stage's or the challenger's own measurements."""
        return next((m for m in measurements if m.metric == metric and not (m.parameters or m.segment)), None)


def _largest_first(found: Measurement) -> tuple[bool, float]:
    return found.value is None, -(found.value or 0)
