"""Measure signs of a malformed holdout: predicted classes given as scores, and duplicated rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from governance.analyses.base import Analysis, Observed, Result, Run
from governance.engine.scorer import Scorer
from governance.stats.tally import Tally
from governance.tables import Table

TELLING_SCORES = 15
"""That so many counts share a factor by chance has a probability of about 2 to the −15."""
TELLING_TIES = 8
TELLING_ROWS = 50
LEAST_TWO_VALUED_ROWS = 200
COMPARED_COLUMNS = 50


@dataclass(frozen=True)
class ScoreValues:
    """A model's scores, in their own units."""

    distinct: tuple[float, ...]
    """All of them in order, or three."""
    lowest: float
    highest: float
    rows: int
    graded: bool

    @classmethod
    def of(cls, scorer: Scorer, rows: pl.DataFrame) -> Self:
        scores = rows[scorer.own].to_numpy()
        first = np.unique(scores[:100])
        distinct = tuple((first if len(first) > 2 else np.unique(scores))[:3].tolist())
        return cls(distinct, float(scores.min()), float(scores.max()), len(scores), bool(scorer.grades))

    def __add__(self, other: "ScoreValues") -> "ScoreValues":
        distinct = tuple(sorted({*self.distinct, *other.distinct})[:3])
        ends = min(self.lowest, other.lowest), max(self.highest, other.highest)
        return ScoreValues(distinct, *ends, self.rows + other.rows, self.graded)

    @property
    def are_classes(self) -> bool:
        many = self.rows >= LEAST_TWO_VALUED_ROWS and not self.graded
        return self.distinct == (0, 1) or (len(self.distinct) == 2 and many)


@dataclass(frozen=True)
class RepeatedRows:
    events: int
    distinct_scores: int
    times: int | None
    """How often every row is there, if that is the same for all."""
    design_effect: float


@dataclass(frozen=True)
class PlausibilityAnalysis(Analysis):
    name = "plausibility"
    scorers: tuple[Scorer, ...]

    @classmethod
    def planned(cls, run: Run) -> Self:
        return cls((run.scorer, run.rival) if run.rival else (run.scorer,))

    def collect(self, rows: pl.DataFrame) -> dict[str, ScoreValues]:
        return {scorer.role: ScoreValues.of(scorer, rows) for scorer in self.scorers}

    @staticmethod
    def merge(total: dict[str, ScoreValues], more: dict[str, ScoreValues]) -> dict[str, ScoreValues]:
        return {role: values + more[role] for role, values in total.items()}

    def finish(self, collected: dict[str, ScoreValues] | None, observed: Observed) -> Result:
        repeats = find_repeats(observed.subject().tally, observed.run.table)
        return Result(inputs={"score_values": collected, "repeats": repeats})


def find_repeats(tally: Tally, table: Table) -> RepeatedRows | None:
    """Measure duplication from tied scores.

    Rows that were pasted or joined many times tie only with each other.
    """
    if not tally.event_rows or not tally.other_rows:
        return None
    _, counts = np.unique(tally.events.scores, return_counts=True)
    if tally.events.clusters is not None and tally.event_clusters <= 1.5 * len(counts):
        return None
    times = int(np.gcd.reduce(counts))
    if len(counts) < TELLING_SCORES:
        times = _times_pasted(table) if times > 1 else 1
    if times > 1:
        return RepeatedRows(tally.event_rows, len(counts), times, times)
    # Coarse scores repeat too, but then events share them with non-events.
    # One tie, however large, is a score that the model gives by default.
    fanned = len(counts) >= TELLING_SCORES and (counts > 1).sum() >= TELLING_TIES and counts.mean() >= 1.5
    fanned = fanned and (tally.ranks.others[1::2] > 0).mean() < 0.1
    if fanned and tally.ranks.precision[len(counts) // 4] < 0.9:
        return RepeatedRows(tally.event_rows, len(counts), None, float((counts**2).sum() / counts.sum()))
    return None


def _times_pasted(table: Table) -> int:
    """Count how often rows are duplicated by comparing them whole, for scores that are too coarse to tell."""
    skipped = {*table.index_columns, *table.unreadable}
    columns = [name for name, kind in table.schema.items() if name not in skipped and not kind.is_nested()]
    hashes = table.each_part(
        lambda part: [raw.cells.hash_rows() for raw in table.batches(part, columns[:COMPARED_COLUMNS])]
    )
    counts = pl.concat([batch for part in hashes for batch in part]).unique_counts().to_numpy()
    return int(np.gcd.reduce(counts)) if len(counts) >= TELLING_ROWS else 1
