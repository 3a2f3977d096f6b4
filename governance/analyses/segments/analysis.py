"""The same metrics on each segment, fairness group and period."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import polars as pl

from governance.analyses.base import Analysis, Observed, Result, Run
from governance.analyses.segments.segment_columns import SegmentColumn, dividers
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
    dividers: tuple[SegmentColumn, ...]
    table: str

    @classmethod
    def planned(cls, run: Run) -> Self | None:
        found = dividers(run.plan, run.scorer)
        return cls(run.scorer, found, run.table.name) if found else None

    @property
    def _read(self) -> list[SegmentColumn]:
        return [divider for divider in self.dividers if not divider.scorers_mark]

    def columns(self) -> dict[str, Need]:
        return {divider.alias: divider.need for divider in self._read}

    def inspect(self, rows: pl.DataFrame) -> Values:
        return {one.column: one.distinct(rows, self.table) for one in self._read}

    @staticmethod
    def merge(total: Values, more: Values) -> Values:
        return {column: values | more[column] for column, values in total.items()}

    def ready(self, checked: Checked, inspected: Values) -> Self:
        for one in self._read:  # refuse before the rows are scored
            one.division(inspected[one.column], checked.facts, self.table)
        return self

    def mark(self, rows: pl.DataFrame) -> list[pl.Series]:
        return [divider.names(rows).alias(divider.mark) for divider in self._read]

    def slices(self, scored: pl.DataFrame) -> Iterator[tuple[Slice, Rows]]:
        own = scored.select(self.scorer.tallied_columns(scored))
        for divider in self.dividers:
            groups = own.with_columns(scored[divider.mark]).partition_by(divider.mark, as_dict=True)
            for (value,), rows in groups.items():
                yield (self.name, divider.column, value), self.scorer.rows(rows)

    def finish(self, collected: None, observed: Observed) -> Result:
        segments = {}
        seen: Values = {one.column: set() for one in self.dividers}
        for key in observed.holdout.tallies:
            if key[0] == self.name:
                seen[str(key[1])].add(key[2])
        divisions = [
            one.division(seen[one.column], observed.holdout.facts, self.table) for one in self.dividers
        ]
        for division in divisions:
            each = {value: observed.subject((self.name, division.column, value)) for value in division.values}
            for value, subject in each.items():
                compared = division.reference_group not in (None, value)
                group = each[division.reference_group] if compared else None
                segments[Segment(column=division.column, value=value)] = subject.with_(reference_group=group)
        return Result(fields={"divisions": divisions}, divisions=divisions, segments=segments)
