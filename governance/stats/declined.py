"""What can be summed of the declined rows, whose scores are known and whose outcomes are not."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from governance.stats.clusters import Clustering
from governance.stats.counting import Cuts
from governance.stats.rows import Rows
from governance.stats.sums import CellSums, Count, Flags, Floats, dot, ratio

LEVELS, LEVELS_PER_DOUBLING = 80, 2
"""The cells in which 1 / propensity is counted."""


@dataclass(frozen=True)
class DeclinedSums:
    """Of some declined rows. Those that had no chance of being let through are *unknown*: no row that has an
    outcome stands for them.
    """

    unknown: Count
    unknown_amount: Count
    """Its total is NaN if one of them has no amount."""
    by_level: Floats
    """Of the others, by level of propensity: Σw and Σw / propensity."""

    def __add__(self, other: "DeclinedSums") -> "DeclinedSums":
        return DeclinedSums(
            self.unknown + other.unknown,
            self.unknown_amount + other.unknown_amount,
            self.by_level + other.by_level,
        )

    @property
    def represented(self) -> float:
        """The weight of those for which the let-through rows stand."""
        return float(self.by_level[0].sum())

    @property
    def stands_for(self) -> float:
        """The most rows that one more let-through row would stand for, or 0 if there could be none.

        It is the largest n for which n of these rows had a propensity of 1 / n or less, so a stray tiny
        propensity does not decide it.
        """
        weights, inverses = self.by_level
        return float(np.minimum(ratio(inverses, weights), np.cumsum(weights[::-1])[::-1]).max())


@dataclass
class Declined:
    rows: int
    unknown_rows: int
    whole: DeclinedSums
    sides: dict[str | None, tuple[DeclinedSums, DeclinedSums]]
    """By threshold: the alerts, and the rest."""
    ranks: CellSums | None
    """By rank cell: the weight of those for which the let-through rows stand."""

    @classmethod
    def of(cls, rows: Rows, cuts: Cuts | None = None) -> "Declined":
        chances = np.zeros(len(rows)) if rows.propensities is None else rows.propensities
        unknown, inverses = chances == 0, ratio(np.ones(len(rows)), chances)
        weights = np.ones(len(rows)) if rows.weights is None else rows.weights * np.where(unknown, 1, chances)
        amounts = math.nan if rows.amounts is None else np.where(rows.amounts >= 0, rows.amounts, math.nan)
        levels = np.log2(np.maximum(inverses, 1)) * LEVELS_PER_DOUBLING
        cells, clustering = np.minimum(levels, LEVELS - 1).astype(np.intp), Clustering.of(rows.clusters)

        def sums(chosen: Flags) -> DeclinedSums:
            lost, represented = chosen & unknown, weights * (chosen & ~unknown)
            return DeclinedSums(
                clustering.count(weights, lost),
                clustering.count(np.where(lost, weights * amounts, 0), lost),
                np.array([np.bincount(cells, represented * layer, LEVELS) for layer in (1, inverses)], float),
            )

        sides = {name: (sums(alerts), sums(~alerts)) for name, alerts in rows.alerts.items()}
        ranks = None
        if cuts:
            ranks = CellSums.of(cuts.rank_cells, cuts.rank_cell(rows.scores[~unknown]), weights[~unknown])
        return cls(len(rows), int(unknown.sum()), sums(np.ones(len(rows), bool)), sides, ranks)

    def __iadd__(self, other: "Declined") -> Self:
        self.rows += other.rows
        self.unknown_rows += other.unknown_rows
        self.whole += other.whole
        if self.ranks and other.ranks:
            self.ranks += other.ranks
        self.sides = {
            name: (alerts + other.sides[name][0], quiet + other.sides[name][1])
            for name, (alerts, quiet) in self.sides.items()
        }
        return self

    def shortfall(self, others: Floats) -> float:
        """Return the share of the non-events that outrank a declined row, given their weight by rank cell.

        It is Σx² / Σx, so that even a few rows which the model ranks low decide it.
        """
        if self.ranks is None:
            return 1.0
        outranking = (np.cumsum(others[::-1])[::-1] - others / 2) / others.sum()
        weighted = self.ranks.dense()[0] * outranking
        return dot(weighted, outranking) / total if (total := float(weighted.sum())) else 0.0

    def split(self, threshold: str | None) -> tuple[DeclinedSums, DeclinedSums]:
        """Return the alerts and the rest. With no such threshold, any row could be either."""
        return self.sides.get(threshold, (self.whole, self.whole))
