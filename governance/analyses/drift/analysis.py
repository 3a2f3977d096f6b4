"""The score and each feature, counted into bins that the reference sets."""

import re
from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from governance import record
from governance.analyses.base import Analysis, Observed, Result, Run
from governance.analyses.drift.binning import CategoryBins, CategoryHashes, NumberBins, distinct
from governance.analyses.drift.by_segment import SegmentDrift
from governance.analyses.drift.compared_columns import ComparedColumns, TypedColumns, comparable
from governance.analyses.drift.histograms import SCORE, Bins, Counts
from governance.analyses.segments.segment_columns import MAX_VALUES, SegmentColumn, marks, segment_columns
from governance.columns import Need
from governance.engine.collector import Checked, Collector
from governance.engine.scorer import Scorer
from governance.engine.tallying import Tallied
from governance.tables import Table
from governance.tables.table import folded

_OUTCOME = re.compile(r"(?i)^(is.?)?(label|class|target|y|outcome|fraud|default|bad|event|chargeback)$")
"""A reference may have the outcome that the rows under review still await."""


@dataclass(frozen=True)
class Uncompared:
    """The columns that were left out of the comparison, when nobody named the features."""

    unshared: tuple[str, ...]
    lost: tuple[str, ...]
    """Those of them that only the reference has."""
    ids: tuple[str, ...]


@dataclass(frozen=True)
class _Counter(Collector):
    name = "drift"
    scorer: Scorer
    compared: ComparedColumns
    segment_columns: tuple[SegmentColumn, ...]
    bins: Bins | None = None

    def collect(self, rows: pl.DataFrame) -> Counts | None:
        return self.bins.count(rows, self.segment_columns) if self.bins else None


class _OfReference(_Counter):
    """Collects the reference's histograms.

    The bins' edges come from a sample. The known categories, and the counts, come from every row.
    """

    def columns(self) -> dict[str, Need]:
        return {column.alias: column.need for column in self.segment_columns if column.is_read}

    def inspect(self, rows: pl.DataFrame) -> list[dict[str, CategoryHashes]]:
        texts = (alias for alias in self.compared.needs if not rows[alias].dtype.is_numeric())
        return [{alias: comparable(rows[alias]).unique().drop_nulls().hash().to_numpy() for alias in texts}]

    def ready(self, checked: Checked, inspected: list[dict[str, CategoryHashes]]) -> Self:
        comparison = TypedColumns.of(self.compared, checked.sample, checked.facts.rows_used)

        def bins(values: pl.Series) -> CategoryBins | NumberBins:
            if values.dtype != pl.String:
                return NumberBins.of(values)
            alias = comparison.aliases[values.name]
            return CategoryBins.of(values, distinct([batch[alias] for batch in inspected if alias in batch]))

        columns = comparison.columns(checked.sample)
        features = {values.name: bins(values) for values in columns if values.name not in comparison.ids}
        comparison = replace(comparison, aliases={name: comparison.aliases[name] for name in features})
        score = NumberBins.of(checked.sample[self.scorer.risk], tail=True)
        # With so many values, the column cannot mean here what it means in the holdout.
        bounded = (
            column
            for column in self.segment_columns
            if all(
                part.names(checked.sample).n_unique() <= 4 * MAX_VALUES for part in column.parts or [column]
            )
        )
        return replace(
            self, segment_columns=tuple(bounded), bins=Bins(self.scorer, comparison, score, features)
        )

    def mark(self, rows: pl.DataFrame) -> list[pl.Series]:
        return marks(self.segment_columns, rows, self.scorer)


def _divides(segment_column: SegmentColumn, reference: Table) -> bool:
    """Whether the reference has the same segments. Its periods are not the holdout's."""
    if segment_column.scorers_mark:
        return True
    if segment_column.parts:
        return all(_divides(part, reference) for part in segment_column.parts)
    if segment_column.need.kind == "time" or segment_column.column in reference.unreadable:
        return False
    if (name := reference.find(segment_column.column)) is None:
        return False
    stored = reference.schema[name]
    return (
        stored.is_numeric() or name in reference.untyped
        if segment_column.cuts
        else not (stored.is_nested() or stored in (pl.Binary, pl.Duration))
    )


@dataclass(frozen=True)
class DriftAnalysis(_Counter, Analysis):
    builds_on = ("segments",)
    sees_set_aside = True
    shared: tuple[SegmentColumn, ...] = ()
    """Those that divide the reference too."""

    @classmethod
    def planned(cls, run: Run) -> Self | None:
        if not (run.comparing and run.reference):
            return None
        all_columns = segment_columns(run.plan, run.scorer, run.policy)
        timeless = (
            SegmentColumn.crossing([part for part in column.parts if not part.is_time])
            if column.parts
            else column
            for column in all_columns
        )
        shared = tuple(column for column in dict.fromkeys(timeless) if _divides(column, run.reference))
        return cls(run.scorer, run.comparing, all_columns, shared=shared)

    def columns(self) -> dict[str, Need]:
        return dict(self.compared.needs)

    def for_reference(self) -> Collector:
        return _OfReference(self.scorer, self.compared, self.shared)

    def with_reference(self, reference: Tallied) -> Self:
        of_reference = reference.collector(_OfReference)
        return replace(self, bins=of_reference.bins, shared=of_reference.segment_columns)

    def finish(self, collected: Counts, observed: Observed) -> Result:
        assert self.bins and observed.reference
        expected: Counts = observed.reference.collected[self.name]
        reference, holdout = (
            side.whole[SCORE].weights[:-1] / side.whole[SCORE].whole.total for side in (expected, collected)
        )
        scale = self.scorer.risk_scale
        order = -1 if scale.safer else 1
        shared = [column.column for column in self.shared]
        by_segment = SegmentDrift(self.bins, expected, collected, observed.run, shared)
        by_segment_drift, moved = by_segment.measure()
        section = record.Reference(
            table=observed.reference.facts,
            features=list(self.bins.features),
            score_edges=scale.own(self.bins.score.edges.astype(float))[::order].tolist(),
            reference_shares=reference[::order].tolist(),
            holdout_shares=holdout[::order].tolist(),
            segment_columns=[column.column for column in self.shared if not column.parts],
            moved=moved,
        )
        return Result(
            fields={"reference": section},
            inputs={
                "drift": self.bins.drift(expected.whole, collected.whole),
                "uncompared": self._uncompared(self.bins.comparison, observed.run.table),
            },
            segment_inputs={segment: {"drift": drift} for segment, drift in by_segment_drift.items()},
        )

    def _uncompared(self, comparison: TypedColumns, holdout: Table) -> Uncompared:
        unshared, holdout_columns = self.compared.left_out, set(map(folded, holdout.columns))
        return Uncompared(
            unshared,
            tuple(
                name for name in unshared if folded(name) not in holdout_columns and not _OUTCOME.search(name)
            ),
            comparison.ids,
        )
