"""Turn batches of non-events into sums that add.

The events' distinct scores make the *rank cells*: counting non-events below, at and above each keeps
PR-AUC, ROC-AUC, KS and the Kuiper statistic exact.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from governance.stats.clusters import Clustering, GroupTable
from governance.stats.distribution import Distribution
from governance.stats.grid import ClassSums, grid_edges
from governance.stats.rows import Rows
from governance.stats.sums import CellSums, Floats, Indexes


@dataclass
class NonEvents:
    """The sums of any number of batches of non-events, counted against the same cuts."""

    distribution: Distribution
    sums: ClassSums | None
    """None if the scores are not probabilities."""
    ranks: CellSums
    """By rank cell: Σw, Σw·p and, with weights, Σw². Cell 2k + 1 is the k-th event score itself."""
    rank_groups: GroupTable | None = None

    def __iadd__(self, other: "NonEvents") -> Self:
        self.distribution += other.distribution
        if self.sums and other.sums:
            self.sums += other.sums
        self.ranks += other.ranks
        if self.rank_groups and other.rank_groups:
            self.rank_groups += other.rank_groups
        return self


@dataclass(frozen=True)
class Cuts:
    """The boundaries of the tally's cells. Batches that are counted against the same cuts can be added."""

    event_scores: Floats
    """Distinct and rising."""
    edges: Floats | None
    """Of the calibration grid. None if the scores are not probabilities."""

    @classmethod
    def of(cls, events: Rows, edges: Floats | None = None) -> "Cuts":
        if not events.probability:
            return cls(np.unique(events.scores), None)
        return cls(np.unique(events.scores), grid_edges() if edges is None else edges)

    @property
    def rank_cells(self) -> int:
        return 2 * len(self.event_scores) + 1

    def rank_cell(self, scores: Floats) -> Indexes:
        if not len(self.event_scores):
            return np.zeros(len(scores), dtype=np.intp)
        below = np.searchsorted(self.event_scores, scores)
        return np.asarray(2 * below + (self.event_scores.take(below, mode="clip") == scores))

    def _sorted_cells(self, scores: Floats) -> Indexes:
        """Return `rank_cell` of sorted scores. Where the events are fewer, they are looked up instead."""
        if len(self.event_scores) > len(scores) // 4:
            return self.rank_cell(scores)
        sides = [scores.searchsorted(self.event_scores), scores.searchsorted(self.event_scores, "right")]
        sizes = np.diff(np.column_stack(sides).ravel(), prepend=0, append=len(scores))
        return np.repeat(np.arange(self.rank_cells), sizes)

    def count(self, rows: Rows) -> NonEvents:
        """Count one batch of non-events. With a let-through most weigh 1, and those are quicker."""
        if rows.weights is None or rows.propensities is None:
            return self._count(rows, weighted=rows.weights is not None)
        is_light, rows = rows.weights == 1, replace(rows, propensities=None)
        sums = self._count(replace(rows, weights=None)[is_light], weighted=True)
        sums += self._count(rows[np.flatnonzero(~is_light)], weighted=True)
        return sums

    def _count(self, rows: Rows, *, weighted: bool) -> NonEvents:
        scores, weights = rows.scores, rows.weights
        clustering = Clustering.of(rows.clusters)
        groups = clustering.groups
        if weights is None and groups is None:
            scores = np.sort(scores)
        else:
            order = np.argsort(scores)
            scores = scores[order]
            weights, groups = (
                None if weights is None else weights[order],
                None if groups is None else groups[order],
            )
        cells = self._sorted_cells(scores)
        layers: list[Floats | None] = (
            [None, scores] if weights is None else [weights, weights * scores, weights**2]
        )
        if weighted and weights is None:
            layers.append(None)
        return NonEvents(
            Distribution.of(rows, clustering),
            None if self.edges is None else ClassSums.of(scores, weights, self.edges, groups, event=False),
            CellSums.from_sorted(self.rank_cells, cells, layers),
            None if groups is None else GroupTable(groups, cells, self.rank_cells, weights),
        )
