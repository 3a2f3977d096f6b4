"""Find a record's measurements quickly, and remember which metrics the report has shown."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from governance.record import Division, Finding, Measurement, Record, Segment
from governance.report.verdict import worst_first

_Rows = tuple[str, str | None] | None
_GUARDS = ("label_agreement",)
_STATISTICS = ("spiegelhalter_z", "kuiper")
"""Their p-values say the same."""
_NOT_FOR_CREDIT = (
    *("f1", "pr_auc", "pr_auc_gain", "pr_auc_without_overlap", "estimated_pr_auc"),
    *("recall_at_precision", "recall_at_budget", "recall_at_fpr", "recall_gain_at_fpr"),
    *("false_alert_rate", "alerts_per_day"),
    *("latency_p50_ms", "latency_p99_ms", "throughput"),
)
_BACK_TESTS = ("jeffreys_p", "binomial_p", "spiegelhalter_p", "kuiper_p")
_ESTIMATES = ("estimated_roc_auc", "estimated_pr_auc", "estimated_precision", "estimated_recall")
"""A run that has its outcomes, and asks for no estimate, has no use for these."""
_SET_ASIDE = ("set_aside_rows", "set_aside_events", "set_aside_unlabelled")


class Lookup:
    def __init__(self, record: Record) -> None:
        self._record = record
        self._shown: set[str] = set()
        self._worst_first = worst_first(record.findings)
        self._measurements: defaultdict[tuple[str, _Rows], list[Measurement]] = defaultdict(list)
        for measurement in record.measurements:
            rows = (measurement.segment.column, measurement.segment.value) if measurement.segment else None
            self._measurements[measurement.metric, rows].append(measurement)
        judged = {finding.metric for finding in record.findings}
        self.omitted = set(_unwanted(record)) - judged
        """The metrics that this reader has no use for and the policy does not limit. The workbook has them.
        """
        self.quiet = (
            self.omitted | {*_GUARDS, *(() if record.holdout.set_aside_rows else _SET_ASIDE)} - judged
        )
        """Those, and the metrics of built-in checks that found nothing."""

    def one(self, metric: str, column: str | None = None, value: str | None = None) -> Measurement | None:
        """Return the measurement with default parameters, on the whole holdout or on one segment."""
        rows = None if column is None else (column, value)
        return next(
            (measurement for measurement in self._measurements[metric, rows] if not measurement.parameters),
            None,
        )

    def like(
        self, measurement: Measurement, metric: str, segment: Segment | None = None
    ) -> Measurement | None:
        """Return a metric of the whole holdout or of a segment, at the same threshold or other parameters."""
        rows = (segment.column, segment.value) if segment else None
        return next(
            (
                other
                for other in self._measurements[metric, rows]
                if other.parameters == measurement.parameters
            ),
            None,
        )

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
        measurement = self.one(metric)
        return measurement.value if measurement else None

    def show(self, *metrics: str) -> list[Measurement]:
        """Return the whole holdout's measurements, single features' aside, and note them as shown."""
        self._shown.update(metrics)
        return [
            m
            for metric in self.wanted(metrics)
            for m in self._measurements[metric, None]
            if "feature" not in m.parameters
        ]

    def wanted(self, metrics: Iterable[str]) -> list[str]:
        return [metric for metric in dict.fromkeys(metrics) if metric not in self.omitted]

    def clear(self) -> None:
        self._shown.clear()

    def not_shown(self) -> list[Measurement]:
        done = self._shown | self.quiet
        return [m for m in self._record.measurements if m.segment is None and m.metric not in done]

    def by_feature(self, metric: str) -> dict[str, Measurement]:
        """Return each feature's measurement, the largest first."""
        of_features = [m for m in self._measurements[metric, None] if "feature" in m.parameters]
        return {str(m.parameters["feature"]): m for m in sorted(of_features, key=_largest_first)}

    def across(self, metric: str, division: Division) -> list[Measurement]:
        """Return the measurements that have a value, in the division's order."""
        by_value = (self.one(metric, division.column, value) for value in division.values)
        return [m for m in by_value if m and m.value is not None]

    def known(self, metrics: Iterable[str], division: Division) -> list[str]:
        """Return those of these metrics that have a value somewhere in the division."""
        return [metric for metric in self.wanted(metrics) if self.across(metric, division)]

    def requirement(self, metric: str, column: str | None = None) -> Finding | None:
        """Return the worst finding on this metric for the whole holdout, or for each value of a column."""
        for finding in self._worst_first:
            if (finding.metric, finding.each) == (metric, column) and finding.checks:
                measurement = finding.checks[0].measurement
                if not measurement.parameters and (column or measurement.segment is None):
                    return finding
        return None

    def limited(self, division: Division) -> list[str]:
        """Return the metrics that the policy limits for each value, comparisons of groups aside."""
        named = dict.fromkeys(finding.metric for finding in self._record.findings)
        return [m for m in named if m and self.one(m) and self.requirement(m, division.column)]

    @staticmethod
    def among(measurements: Iterable[Measurement], metric: str) -> Measurement | None:
        """Pick from a member's, a stage's or the challenger's own measurements."""
        return next((m for m in measurements if m.metric == metric and not (m.parameters or m.segment)), None)


def _unwanted(record: Record) -> Iterator[str]:
    yield from _STATISTICS
    yield from _NOT_FOR_CREDIT if record.look.words == "credit" else ["review_reduction"]
    if record.look.words == "fraud" and not record.ratings:
        yield from _BACK_TESTS
    if not record.estimates:
        yield from _ESTIMATES


def _largest_first(measurement: Measurement) -> tuple[bool, float]:
    return measurement.value is None, -(measurement.value or 0)
