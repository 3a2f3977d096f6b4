"""The same metrics on each segment, fairness group and period."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import polars as pl

from governance.analyses.base import Analysis, Observed, Result, Run
from governance.analyses.segments.segment_columns import SegmentColumn, segment_columns
from governance.columns import Need
from governance.engine.collector import Checked, Slice
from governance.engine.scorer import Scorer
from governance.record import Segment
from governance.stats.rows import Rows

Values = dict[str, set[str | None]]


@dataclass(frozen=True)
class SegmentsAnalysis(Analysis):
    name = "segments"
    sees_set_aside = True
    scorer: Scorer
    segment_columns: tuple[SegmentColumn, ...]
    table: str

    @classmethod
    def planned(cls, run: Run) -> Self | None:
        columns = segment_columns(run.plan, run.scorer)
        return cls(run.scorer, columns, run.table.name) if columns else None

    @property
    def _read(self) -> list[SegmentColumn]:
        return [segment_column for segment_column in self.segment_columns if not segment_column.scorers_mark]

    def columns(self) -> dict[str, Need]:
        return {segment_column.alias: segment_column.need for segment_column in self._read}

    def inspect(self, rows: pl.DataFrame) -> Values:
        return {column.column: column.distinct(rows, self.table) for column in self._read}

    @staticmethod
    def merge(total: Values, more: Values) -> Values:
        return {column: values | more[column] for column, values in total.items()}

    def ready(self, checked: Checked, inspected: Values) -> Self:
        for column in self._read:  # refuse before the rows are scored
            column.division(inspected[column.column], checked.facts, self.table)
        return self

    def mark(self, rows: pl.DataFrame) -> list[pl.Series]:
        return [segment_column.names(rows).alias(segment_column.mark) for segment_column in self._read]

    def slices(self, scored: pl.DataFrame) -> Iterator[tuple[Slice, Rows]]:
        tallied = scored.select(self.scorer.tallied_columns(scored))
        for segment_column in self.segment_columns:
            groups = tallied.with_columns(scored[segment_column.mark]).partition_by(
                segment_column.mark, as_dict=True
            )
            for (value,), rows in groups.items():
                yield (self.name, segment_column.column, value), self.scorer.rows(rows)

    def finish(self, collected: None, observed: Observed) -> Result:
        segments = {}
        seen: Values = {column.column: set() for column in self.segment_columns}
        for key in observed.holdout.tallies:
            if key[0] == self.name:
                seen[str(key[1])].add(key[2])
        divisions = [
            column.division(seen[column.column], observed.holdout.facts, self.table)
            for column in self.segment_columns
        ]
        for division in divisions:
            by_value = {
                value: observed.subject((self.name, division.column, value)) for value in division.values
            }
            for value, subject in by_value.items():
                compared = division.reference_group not in (None, value)
                group = by_value[division.reference_group] if compared else None
                segments[Segment(column=division.column, value=value)] = subject.with_(reference_group=group)
        return Result(fields={"divisions": divisions}, divisions=divisions, segments=segments)
