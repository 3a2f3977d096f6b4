"""Tally the holdout without the rows that the model may have seen, so that it can be judged again."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import polars as pl

from governance.analyses.base import Observed, Run
from governance.analyses.segments.segment_columns import segment_columns
from governance.engine.collector import Slice
from governance.engine.scorer import Scorer
from governance.metrics.subject import Subject
from governance.record import Segment
from governance.stats.rows import Rows


@dataclass(frozen=True)
class Copies:
    """Holdout rows that a model may have been trained on."""

    rows: int
    events: int
    rest: Mapping[Segment | None, Subject] | None
    """The other rows, in all and by segment. None for a second model's copies."""


@dataclass(frozen=True)
class OtherRows:
    key: Slice
    scorer: Scorer
    marks: Mapping[str, str]
    """By column, of the segments that a blocking requirement may be about."""

    @classmethod
    def of(cls, run: Run, key: Slice) -> "OtherRows":
        blocking = (rule for rule in run.policy.requirements if rule.severity == "blocking")
        segmented = any(rule.columns or rule.definition.scope == "groups" for rule in blocking)
        marks = {
            segment_column.column: segment_column.mark
            for segment_column in segment_columns(run.plan, run.scorer, run.policy)
            if segmented
        }
        return cls(key, run.scorer, marks)

    def slices(self, scored: pl.DataFrame, copies: pl.Series) -> Iterator[tuple[Slice, Rows]]:
        rest = scored.select(*self.scorer.tallied_columns(scored), *self.marks.values()).filter(~copies)
        yield self.key, self.scorer.rows(rest)
        for column, mark in self.marks.items():
            for (value,), rows in rest.partition_by(mark, as_dict=True).items():
                yield (*self.key, column, value), self.scorer.rows(rows)

    def subjects(self, observed: Observed) -> dict[Segment | None, Subject]:
        """Return the metrics' inputs without the copies. A segment that has only copies is left out."""
        segments: dict[Segment | None, Subject] = {
            Segment(column=str(key[-2]), value=key[-1]): observed.subject(key)
            for key in observed.holdout.tallies
            if key[:-2] == self.key
        }
        return {None: observed.subject(self.key), **segments}
