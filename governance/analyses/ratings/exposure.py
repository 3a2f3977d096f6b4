"""Tally the rows again, each weighted by its exposure."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from governance.analyses.base import Analysis, Observed, Result, Run
from governance.analyses.segments.segment_columns import SegmentColumn, segment_columns
from governance.columns import Need
from governance.engine.collector import Slice
from governance.engine.scorer import Scorer
from governance.record import Segment
from governance.stats.rows import Rows

EXPOSURE = "exposure"
_INPUT = "by_exposure"


@dataclass(frozen=True)
class ExposureAnalysis(Analysis):
    name = "exposure"
    builds_on = ("segments",)
    column: str
    scorer: Scorer
    segment_columns: tuple[SegmentColumn, ...]
    """Empty unless the policy asks about segments' exposure."""

    @classmethod
    def planned(cls, run: Run) -> Self | None:
        if not (column := run.plan.holdout.exposure):
            return None
        asked = any(
            requirement.columns and _INPUT in requirement.definition.needs
            for requirement in run.policy.requirements
        )
        return cls(column, run.scorer, segment_columns(run.plan, run.scorer, run.policy) if asked else ())

    def columns(self) -> dict[str, Need]:
        return {EXPOSURE: Need(self.column, "exposure", nullable=False, asked_by="holdout.exposure")}

    def mark(self, rows: pl.DataFrame) -> list[pl.Series]:
        return [rows[EXPOSURE]]

    def slices(self, scored: pl.DataFrame) -> Iterator[tuple[Slice, Rows]]:
        yield (self.name,), self._weighted(scored)
        for segment_column in self.segment_columns:
            for (value,), rows in scored.partition_by(segment_column.mark, as_dict=True).items():
                yield (self.name, segment_column.column, value), self._weighted(rows)

    def _weighted(self, scored: pl.DataFrame) -> Rows:
        rows, exposure = self.scorer.rows(scored), scored[EXPOSURE].to_numpy()
        weights = exposure if rows.weights is None else exposure * rows.weights
        return replace(rows, weights=weights, alerts={}, amounts=None)[exposure > 0]

    def finish(self, collected: None, observed: Observed) -> Result:
        tallies = observed.holdout.tallies
        segments = {
            Segment(column=str(key[1]), value=key[2]): {_INPUT: tally}
            for key, tally in tallies.items()
            if key[0] == self.name and key[1:]
        }
        return Result(inputs={_INPUT: tallies[self.name,]}, segment_inputs=segments)
