"""The additive pieces that tallies are made of."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from governance.stats.special import ndtri, stdtrit

Floats = NDArray[np.float64]
Indexes = NDArray[np.intp]
Flags = NDArray[np.bool_]
Hashes = NDArray[np.uint64]

GROUPS = 128
"""Clusters of rows that are not held whole are dealt into this many groups. It is a power of 2."""


def dot(first: Floats, second: Floats) -> float:
    """Sum products without BLAS, whose rounding depends on the number of threads."""
    return float(np.einsum("i,i->", first, second))


@dataclass(frozen=True)
class ByCluster:
    """A sum over rows, kept by cluster for the rows that are held whole, and by group for all."""

    groups: Floats
    held_groups: Floats | float = 0.0
    held: Floats | float = 0.0

    def __add__(self, other: "ByCluster | None") -> "ByCluster":
        if other is None:
            return self
        return ByCluster(
            self.groups + other.groups, self.held_groups + other.held_groups, self.held + other.held
        )

    def times(self, factor: float) -> "ByCluster":
        return ByCluster(self.groups * factor, self.held_groups * factor, self.held * factor)

    @cached_property
    def squares(self) -> float:
        """Estimate the sum of the clusters' squared sums. It is exact if every row is held."""
        grouped = (_scatter(self.groups) - _scatter(self.held_groups)) * GROUPS / (GROUPS - 1)
        return grouped + (dot(self.held, self.held) if isinstance(self.held, np.ndarray) else 0.0)


def _scatter(groups: Floats | float) -> float:
    if not isinstance(groups, np.ndarray):
        return 0.0
    centred = groups - groups.sum() / GROUPS
    return dot(centred, centred)


@dataclass(frozen=True)
class Count:
    """A sum over rows of weights or amounts, with what its sampling error depends on."""

    total: float
    squares: float
    step: float
    """What one more row of this kind would add or, with clusters, one more cluster."""
    by_cluster: ByCluster | None = None
    heaviest: float = 0
    """The largest of its terms, where that was kept."""

    @classmethod
    def of(cls, values: Floats, step: float, by_cluster: ByCluster | None = None) -> "Count":
        return cls(float(values.sum()), dot(values, values), step, by_cluster, float(values.max(initial=0)))

    def __add__(self, other: "Count") -> "Count":
        sums = self.by_cluster + other.by_cluster if self.by_cluster else other.by_cluster
        step, heaviest = max(self.step, other.step), max(self.heaviest, other.heaviest)
        return Count(self.total + other.total, self.squares + other.squares, step, sums, heaviest)

    def without(self, part: "Count") -> "Count":
        total, squares = self.total - part.total, self.squares - part.squares
        if total <= 0 or squares <= 0:
            return Count(0, 0, self.step)
        return Count(total, squares, self.step, (self + part.times(-1)).by_cluster)

    def times(self, factor: float) -> "Count":
        sums = self.by_cluster and self.by_cluster.times(factor)
        return Count(self.total * factor, self.squares * factor**2, self.step * factor, sums)

    def one_more(self) -> "Count":
        return self + Count(self.step, self.step**2, self.step)

    def stepping(self, weight: float, least_rows: float = 1) -> "Count":
        """Return the count with its step set to one more typical cluster, of rows of this weight."""
        return replace(self, step=weight * max(self.cluster_rows, least_rows))

    def deflated(self, design_effect: float) -> "Count":
        """Return the equivalent count of independent rows."""
        return Count(self.total, self.squares * design_effect, self.step)

    @property
    def variance(self) -> float:
        """Return the variance of the total, when the number of rows or clusters is itself random."""
        return max(self.squares, self.by_cluster.squares) if self.by_cluster else self.squares

    @property
    def cluster_rows(self) -> float:
        """The size of the cluster that a typical row is in: Σs² / Σs."""
        return self.variance / self.squares if self.squares else 1.0

    def widen(self, independent: float, sums: ByCluster | None, confidence: float | None = None) -> float:
        """Return the variance of a statistic that rests on these rows, given its influence by cluster.

        It is never below the variance for independent rows. With n effective clusters (Kish), the sum of
        squares gains n / (n − 1) and, for an interval, (t / z)² on n − 1 degrees of freedom (Korn and
        Graubard 1998). Both fade as the clusters shrink to single rows, for which the intervals already
        allow.
        """
        if sums is None or not self.total:
            return independent
        clusters = max(self.total**2 / self.variance, 2)
        factor = clusters / (clusters - 1)
        if confidence is not None:
            factor *= float(stdtrit(clusters - 1, (1 + confidence) / 2) / ndtri((1 + confidence) / 2)) ** 2
        return max(independent, sums.squares * (factor - (factor - 1) / self.cluster_rows))

    def design_effect(
        self, independent: float, sums: ByCluster | None, confidence: float | None = None
    ) -> float:
        """Return how much clusters multiply a variance. If rows show none, a cluster counts as one."""
        if sums is None or independent <= 0:
            return self.cluster_rows
        return self.widen(independent, sums, confidence) / independent

    @property
    def scale(self) -> float:
        """The typical weight of its rows."""
        return self.squares / self.total if self.total > 0 and self.squares > 0 else self.step

    @property
    def steps(self) -> float:
        """How many rows or clusters like the next one the total is worth. It is never above `effective`."""
        return self.total / self.step

    @property
    def effective(self) -> float:
        """The number of equally weighted rows that would be as informative: (Σw)² / Σw² (Kish 1965).

        >>> Count.of(np.array([1.0, 1.0, 4.0]), step=1).effective
        2.0
        """
        return self.total / self.scale if self.total > 0 else 0.0


class CellSums:
    """Sums by cell. They stay sparse while a batch touches few cells, which keeps adding cheap."""

    def __init__(self, layers: int, cells: int) -> None:
        self._shape = (layers, cells)
        self._dense: Floats | None = None
        self._pieces: list[tuple[Indexes, Floats]] = []

    @classmethod
    def of(cls, cells: int, index: Indexes, weights: Floats | None) -> "CellSums":
        """Sum one layer over rows in any order."""
        if len(index) < cells // 8:
            order = np.argsort(index)
            return cls.from_sorted(cells, index[order], [None if weights is None else weights[order]])
        sums = cls(1, cells)
        sums._dense = np.bincount(index, weights, cells).astype(float)[None]
        return sums

    @classmethod
    def from_sorted(cls, cells: int, index: Indexes, layers: list[Floats | None]) -> "CellSums":
        """Sum each layer over rows whose `index` never falls. A layer of None counts the rows."""
        sums = cls(len(layers), cells)
        if len(index):
            starts = np.flatnonzero(np.concatenate([[True], index[1:] != index[:-1]]))
            sums._pieces.append((index[starts], sum_runs(starts, len(index), layers)))
        return sums

    def __iadd__(self, other: "CellSums") -> Self:
        if other._dense is not None:
            self._dense = other._dense + (0 if self._dense is None else self._dense)
        self._pieces += other._pieces
        if sum(len(index) for index, _ in self._pieces) > self._shape[1]:
            self.dense()
        return self

    def weigh(self, factors: Callable[[Indexes], Floats]) -> float:
        """Return the first layer's sum of products with a factor, which is worked out from the cells."""
        whole = 0.0 if self._dense is None else dot(self._dense[0], factors(np.arange(self._shape[1])))
        return whole + sum(dot(values[0], factors(index)) for index, values in self._pieces)

    def dense(self) -> Floats:
        if self._dense is None:
            self._dense = np.zeros(self._shape)
        for index, values in self._pieces:
            for layer, addends in zip(self._dense, values, strict=True):
                layer[index] += addends
        self._pieces = []
        return self._dense


def sum_runs(starts: Indexes, rows: int, layers: list[Floats | None]) -> Floats:
    """Sum each layer over the runs of rows that begin at `starts`. A layer of None counts the rows."""
    lengths = np.diff(starts, append=rows)
    return np.array(
        [lengths if layer is None else np.add.reduceat(layer, starts) for layer in layers], dtype=np.float64
    )


def ratio(top: Floats, bottom: Floats) -> Floats:
    """Divide, with 0 where there is nothing to divide by."""
    return np.asarray(np.divide(top, bottom, out=np.zeros(len(top)), where=bottom > 0))
