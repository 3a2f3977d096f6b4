"""Two sets of scores on the same rows, tallied so that their differences keep the pairing."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from governance.stats import variance
from governance.stats.clusters import Clustering, merged, merged_means
from governance.stats.counting import Cuts
from governance.stats.influence import (
    Influence,
    area_under_roc,
    average_precision,
    other_placements,
)
from governance.stats.intervals import Undefined
from governance.stats.rows import Rows
from governance.stats.sums import ByCluster, CellSums, Count, Flags, Floats, dot
from governance.stats.tally import Tally
from governance.stats.unseen import ALERTS, QUIET

JOINT_CELLS = 512
"""Rank cells are merged down to this many for the table of one model's cell against the other's."""


@dataclass(frozen=True)
class Side:
    """One model's side of a paired tally."""

    cuts: Cuts
    placements: Floats

    @classmethod
    def of(cls, events: Rows, cuts: Cuts) -> "Side":
        cells = cuts.rank_cell(events.scores) // 2
        weights = np.bincount(cells, events.weights, len(cuts.event_scores)).astype(float)
        return cls(cuts, other_placements(weights) if len(weights) else np.zeros(1))


@dataclass
class PairedNonEvents:
    joint: CellSums
    """Σw² by pair of merged cells."""
    placement_gaps: Floats
    """Σw², Σw²·d and Σw²·d², where d is the second model's placement minus the first's."""
    changes: dict[str | None, tuple[Count, Count]]
    """By threshold: the false alerts that the second model adds, and those that it removes."""

    @classmethod
    def count(cls, sides: tuple[Side, Side], rows: tuple[Rows, Rows]) -> Self:
        weights, where = rows[0].weights, Clustering.of(rows[0].clusters)
        squares = np.ones(len(rows[0])) if weights is None else weights**2
        first, second = sides
        cells = first.cuts.rank_cell(rows[0].scores), second.cuts.rank_cell(rows[1].scores)
        gaps = second.placements[cells[1]] - first.placements[cells[0]]
        joint = merged(cells[0], first.cuts.rank_cells, JOINT_CELLS) * JOINT_CELLS
        joint += merged(cells[1], second.cuts.rank_cells, JOINT_CELLS)
        order = np.argsort(joint)
        changes = {
            name: (where.count(weights, after & ~before), where.count(weights, before & ~after))
            for name, before in rows[0].alerts.items()
            if (after := rows[1].alerts.get(name)) is not None
        }
        return cls(
            CellSums.from_sorted(JOINT_CELLS**2, joint[order], [squares[order]]),
            np.array([squares.sum(), dot(squares, gaps), dot(squares, gaps**2)]),
            changes,
        )

    def __iadd__(self, other: "PairedNonEvents") -> Self:
        self.joint += other.joint
        self.placement_gaps += other.placement_gaps
        for name, (added, removed) in other.changes.items():
            self.changes[name] = self.changes[name][0] + added, self.changes[name][1] + removed
        return self


@dataclass(frozen=True)
class Gain:
    value: float
    independent: float
    """Its variance for independent rows."""
    by_cluster: ByCluster | None
    events: Count

    def variance(self, confidence: float | None = None) -> float:
        return self.events.widen(self.independent, self.by_cluster, confidence)


@dataclass(frozen=True)
class Pair:
    """A paired tally of two models. Differences are the second model's minus the first's."""

    first: Tally
    second: Tally
    others: PairedNonEvents

    @classmethod
    def of(cls, labels: Flags, first: Rows, second: Rows) -> "Pair":
        """Pair rows that are all in memory."""
        first_tally, second_tally = Tally.of(labels, first), Tally.of(labels, second)
        sides = Side.of(first_tally.events, first_tally.cuts), Side.of(second_tally.events, second_tally.cuts)
        return cls(first_tally, second_tally, PairedNonEvents.count(sides, (first[~labels], second[~labels])))

    def at_threshold(self, name: str | None) -> "Pair":
        return Pair(self.first.at_threshold(name), self.second.at_threshold(name), self.others)

    @property
    def false_alerts_added(self) -> Count:
        return self._changed(0)

    @property
    def false_alerts_removed(self) -> Count:
        return self._changed(1)

    @cached_property
    def roc_auc_gain(self) -> Gain:
        """The difference in ROC-AUC, with DeLong's variance."""
        self.first.require_both_classes()
        first_area, second_area = area_under_roc(self.first.ranks), area_under_roc(self.second.ranks)
        gain = second_area.value - first_area.value
        squares, gaps, gaps_squared = self.others.placement_gaps
        from_others = (
            max(gaps_squared - 2 * gain * gaps + gain**2 * squares, 0) / self.first.other_count.total**2
        )
        return self._gain(first_area, second_area, float(from_others))

    @cached_property
    def pr_auc_gain(self) -> Gain:
        self.first.require_both_classes()
        first_area, second_area = average_precision(self.first.ranks), average_precision(self.second.ranks)
        before, after = (
            merged_means(influence.of_others, tally.ranks.other_squares, JOINT_CELLS)
            for tally, influence in ((self.first, first_area), (self.second, second_area))
        )
        from_others = self.others.joint.weigh(
            lambda cells: (after[cells % JOINT_CELLS] - before[cells // JOINT_CELLS]) ** 2
        )
        return self._gain(first_area, second_area, from_others)

    def _changed(self, direction: int) -> Count:
        if self.first.threshold not in self.others.changes:
            raise Undefined("One of the two models has no such threshold.")
        changed = self.others.changes[self.first.threshold][direction]
        return self.first.some_others(changed, (QUIET, ALERTS)[direction])

    def event_gaps(self, first: Floats, second: Floats) -> Floats:
        """Return each event's weight × (second − first), given by each model's distinct scores."""
        return self.first.event_weights * (second[self.second.event_cells] - first[self.first.event_cells])

    def _gain(self, first_area: Influence, second_area: Influence, from_others: float) -> Gain:
        gaps = self.event_gaps(first_area.of_events, second_area.of_events)
        independent = variance.of_classes(self.first, dot(gaps, gaps), from_others)
        before = self.first.by_rank(first_area.of_events, first_area.of_others)
        sums = before and before.times(-1) + self.second.by_rank(second_area.of_events, second_area.of_others)
        return Gain(second_area.value - first_area.value, independent, sums, self.first.event_count)
