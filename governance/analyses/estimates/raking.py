"""Weight a sample so that its columns' histograms match those of other rows (Deming and Stephan 1940)."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from governance.analyses.drift.divergence import Divergence, Shares
from governance.stats.sums import Flags, Floats, Indexes, dot, ratio

MOST_COLUMNS, MOST_STEPS = 12, 30
FALSE_MOVES = 0.01
"""The chance that noise alone makes some column seem to have moved."""
LEAST_MOVE = 0.002
"""A smaller divergence is left alone, however many rows show it. It is on the scale of PSI."""
LEAST_EVENTS = 15
"""Weights must leave this many effective events."""
MOST_UNMATCHED = 0.05


@dataclass(frozen=True)
class Raked:
    factors: Floats
    used: list[int]
    """The columns that the factors depend on."""
    unmatched: list[int]
    """The columns that moved to where the sample has too little to stand for them."""


def excess(apart: Divergence) -> Floats:
    """Return how far each column's drift exceeds the tolerance."""
    return apart.sizes - np.maximum(apart.by_chance(FALSE_MOVES / len(apart.starts)), LEAST_MOVE)


def rake(
    weights: Floats,
    events: Flags,
    wanted: Mapping[int, Floats],
    bins: Mapping[int, Indexes],
    rows: float,
) -> Raked:
    """Match the column that is furthest from its `wanted` histogram, and repeat until none is far.

    `bins` gives each sampled row's bin in a column, and `rows` is the effective number in `wanted`.
    """
    shares = {column: counts / counts.sum() for column, counts in wanted.items()}
    factors, used, unmatched = np.ones(len(weights)), {}, {}
    for _ in range(MOST_STEPS):
        if not shares:
            break
        raked_weights = weights * factors / dot(weights, factors)
        weighted_shares = {
            column: np.bincount(bins[column], raked_weights, len(column_shares))
            for column, column_shares in shares.items()
        }
        starts = np.cumsum([0, *map(len, shares.values())])[:-1]
        ours, theirs = (np.concatenate([*side.values()]) for side in (weighted_shares, shares))
        far = excess(
            Divergence(Shares(ours, 1 / dot(raked_weights, raked_weights)), Shares(theirs, rows), starts)
        )
        if far.max() <= 0:
            break
        column = list(shares)[int(far.argmax())]
        have, want = weighted_shares[column].astype(float), shares[column]
        if want[have == 0].sum() > MOST_UNMATCHED:
            unmatched[column] = True
        stepped = factors * ratio(want, have)[bins[column]]
        left = (weights * stepped)[events]
        if left.sum() ** 2 <= LEAST_EVENTS * dot(left, left):
            unmatched[column] = True
            del shares[column]
        else:
            factors, used[column] = stepped / dot(weights, stepped) * weights.sum(), True
            shares[column] = want * (have > 0) / want[have > 0].sum()
    return Raked(factors, list(used), list(unmatched))
