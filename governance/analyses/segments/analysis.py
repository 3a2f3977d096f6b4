"""The same metrics on each segment, fairness group and period."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import polars as pl

from governance.analyses.base import Analysis, Observed, Result, Run
from governance.analyses.segments.segment_columns import SegmentColumn, marks, segment_columns
from governance.columns import Need
from governance.engine.collector import Checked, Slice
from governance.engine.scorer import Scorer
from governance.metrics.subject import Absent, Subject
from governance.record import Segment
from governance.record.review.cells import crossed, parts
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
        columns = segment_columns(run.plan, run.scorer, run.policy)
        return cls(run.scorer, columns, run.table.name) if columns else None

    @property
    def _read(self) -> list[SegmentColumn]:
        return [column for column in self.segment_columns if column.is_read]

    @property
    def _crossed(self) -> list[SegmentColumn]:
        return [column for column in self.segment_columns if column.parts]

    def columns(self) -> dict[str, Need]:
        return {segment_column.alias: segment_column.need for segment_column in self._read}

    def inspect(self, rows: pl.DataFrame) -> Values:
        ungraded = (column for column in self._crossed if all(part.is_read for part in column.parts))
        return {column.column: column.distinct(rows, self.table) for column in (*self._read, *ungraded)}

    @staticmethod
    def merge(total: Values, more: Values) -> Values:
        return {column: values | more[column] for column, values in total.items()}

    def ready(self, checked: Checked, inspected: Values) -> Self:
        for column in self._read:  # refuse before the rows are scored
            column.division(inspected[column.column], checked.facts, self.table)
        for column in self._crossed:
            column.check_size(len(inspected.get(column.column, ())), self.table)
        return self

    def mark(self, rows: pl.DataFrame) -> list[pl.Series]:
        return marks(self.segment_columns, rows, self.scorer)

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
            if not column.parts
        ]
        for division in divisions:
            by_value = {
                value: observed.subject((self.name, division.column, value)) for value in division.values
            }
            for value, subject in by_value.items():
                compared = division.reference_group not in (None, value)
                group = by_value[division.reference_group] if compared else None
                segments[Segment(column=division.column, value=value)] = subject.with_(reference_group=group)
        for column in self._crossed:
            segments |= self._cells(column, seen[column.column], observed)
        return Result(fields={"divisions": divisions}, divisions=divisions, segments=segments)

    def _cells(
        self, column: SegmentColumn, names: set[str | None], observed: Observed
    ) -> dict[Segment, Subject]:
        """Return each cell's subject. A fairness group is compared with the reference group's same cell."""
        subjects = {
            Segment(column=column.column, value=name): observed.subject((self.name, column.column, name))
            for name in sorted(names, key=str)
        }
        attribute = column.parts[0]
        if attribute.reference_group is None:
            return subjects
        group = Segment(column=attribute.column, value=attribute.reference_group)
        absent = Absent("The reference group has no rows there.")
        return {
            cell: subject
            if parts(cell)[0] == group
            else subject.with_(reference_group=subjects.get(crossed([group, *parts(cell)[1:]]), absent))
            for cell, subject in subjects.items()
        }
