"""One column's rows in bins, and how far two such histograms differ."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from governance.analyses.drift.divergence import psi_factors
from governance.stats.clusters import groups_of
from governance.stats.intervals import Estimate, rate, z_score
from governance.stats.sums import GROUPS, ByCluster, Count, Floats, Hashes, Indexes, dot


@dataclass(frozen=True)
class Histogram:
    weights: Floats
    squares: Floats
    groups: Floats | None = None
    """With clusters: the weight in each bin and group."""

    @classmethod
    def of(
        cls, index: Indexes, size: int, weights: Floats | None, clusters: Hashes | None = None
    ) -> "Histogram":
        sums = np.bincount(index, weights, size).astype(float)
        squares = sums if weights is None else np.bincount(index, weights**2, size).astype(float)
        if clusters is None:
            return cls(sums, squares)
        groups = np.bincount(index.astype(np.intp) * GROUPS + groups_of(clusters), weights, size * GROUPS)
        return cls(sums, squares, groups.reshape(size, GROUPS).astype(float))

    def __add__(self, other: "Histogram") -> "Histogram":
        groups = None if self.groups is None or other.groups is None else self.groups + other.groups
        return Histogram(self.weights + other.weights, self.squares + other.squares, groups)

    def with_new_among_others(self) -> Self:
        """Return a categorical column's histogram with its new categories among the other rare ones."""

        def pooled(sums: Floats) -> Floats:
            moved = sums.copy()
            moved[-3], moved[-2] = sums[-3] + sums[-2], 0
            return moved

        groups = None if self.groups is None else pooled(self.groups)
        return replace(self, weights=pooled(self.weights), squares=pooled(self.squares), groups=groups)

    def _sum(self, values: Floats) -> Count:
        """Sum weight × the value of each row's bin."""
        sums = None if self.groups is None else ByCluster(np.einsum("b,bg->g", values, self.groups))
        return Count(dot(self.weights, values), dot(self.squares, values**2), 0, sums)

    @cached_property
    def whole(self) -> Count:
        whole = self._sum(np.ones(len(self.weights)))
        return whole.stepping(whole.scale)

    def share(self, index: int, confidence: float) -> Estimate:
        whole, inside = self.whole, self._sum(np.eye(len(self.weights))[index])
        inside = inside.stepping(whole.scale, 1 if inside.total else whole.cluster_rows)
        return rate(inside, whole.without(inside), confidence, "There are no rows.")

    @cached_property
    def shares(self) -> Floats:
        """Each bin's share of the rows. An empty bin counts as half a row."""
        return np.asarray(np.where(self.weights > 0, self.weights, self.whole.scale / 2) / self.whole.total)

    def variance(self, values: Floats, confidence: float) -> float:
        """Return the variance of the mean of the rows' bin values. An empty bin counts as half a row."""
        whole = self.whole
        centred = (values - dot(self.weights, values) / whole.total) / whole.total
        seen = self._sum(centred)
        unseen = (
            float(np.square(centred[(self.weights == 0) & (values != 0)]).sum())
            * whole.scale
            * whole.step
            / 2
        )
        return whole.widen(seen.squares, seen.by_cluster, confidence) + unseen

    def noise(self, confidence: float) -> float:
        """Return 1 / the effective rows, with the bins' mean design effect (Rao and Scott 1981)."""
        if confidence not in self._noises:  # Every segment's interval asks for the whole table's.
            self._noises[confidence] = self._noise(confidence)
        return self._noises[confidence]

    @cached_property
    def _noises(self) -> dict[float, float]:
        return {}

    def _noise(self, confidence: float) -> float:
        whole, filled = self.whole, np.flatnonzero(self.weights)
        if self.groups is None or len(filled) < 2:
            return whole.cluster_rows / whole.effective
        variances = [self.variance(indicator, confidence) for indicator in np.eye(len(self.weights))[filled]]
        return max(dot(np.array(variances), 1 / self.shares[filled]) / (len(filled) - 1), 1 / whole.effective)


@dataclass(frozen=True)
class Shift:
    """One column's histograms in the reference and the holdout. The last bin holds the missing values."""

    reference: Histogram
    holdout: Histogram
    categorical: bool = False
    """If so, the last bin but one holds the categories that the reference does not have."""
    has_long_tail: bool = False
    """If so, new categories are usual, and PSI counts them with the other rare ones."""


def psi(shift: Shift, confidence: float) -> Estimate:
    """Estimate Σ (h − r)·ln(h / r), for the holdout's and the reference's shares.

    The interval is normal for its root. PSI / (1/n + 1/m) is close to a non-central chi-square, whose root
    has a variance of about 1. When a thin bin has moved, the delta method gives more, and that is taken. The
    lower end then loses the (bins − 1)·(1/n + 1/m) that noise adds (Yurdakul and Naranjo 2020).

    >>> before, after = np.array([500.0, 500.0]), np.array([800.0, 200.0])
    >>> round(psi(Shift(Histogram(before, before), Histogram(after, after)), 0.95).value, 4)  # 0.3·ln 4
    0.4159
    """
    if shift.has_long_tail:
        shift = Shift(shift.reference.with_new_among_others(), shift.holdout.with_new_among_others())
    used = (shift.reference.weights > 0) | (shift.holdout.weights > 0)
    holdout, reference = shift.holdout.shares, shift.reference.shares
    growth = np.where(used, holdout / reference, 1)
    gaps, log_growth = psi_factors(holdout, reference, used)
    value = dot(gaps, log_growth)
    noise = shift.holdout.noise(confidence) + shift.reference.noise(confidence)
    variance = shift.holdout.variance(log_growth + 1 - 1 / growth, confidence)
    variance += shift.reference.variance(1 - log_growth - growth, confidence)
    reach = z_score(confidence) * math.sqrt(max(noise, variance / (4 * value) if value else 0))
    low = max(math.sqrt(value) - reach, 0) ** 2 - (int(used.sum()) - 1) * noise
    return Estimate(value, low, (math.sqrt(value) + reach) ** 2, "psi_delta")
