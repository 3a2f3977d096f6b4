"""Sum rows by cluster, in memory that does not grow with the non-events.

Events are held whole, so they are summed by their own clusters. Other rows are summed by *group*: the
clusters are dealt at random into a fixed number, and the groups' spread estimates the clusters' (Wolter's
random groups).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from governance.stats.sums import GROUPS, ByCluster, CellSums, Count, Flags, Floats, Hashes, Indexes, ratio

_ODD = np.uint64(0x9E3779B97F4A7C15)


def groups_of(clusters: Hashes) -> Indexes:
    """Assign clusters to random groups. Ids are mixed first, so that consecutive numbers are spread too."""
    mixed = clusters * _ODD
    mixed ^= mixed >> np.uint64(32)
    mixed *= _ODD
    mixed >>= np.uint64(65 - GROUPS.bit_length())
    return mixed.view(np.intp)


@dataclass(frozen=True)
class Clustering:
    """The cluster and group of each row. With no groups, the rows are independent."""

    groups: Indexes | None = None
    clusters: Indexes | None = None
    """Numbered from 0, for rows that are held whole."""

    @classmethod
    def of(cls, clusters: Hashes | None, *, held: bool = False) -> "Clustering":
        if clusters is None:
            return cls()
        return cls(groups_of(clusters), np.unique(clusters, return_inverse=True)[1] if held else None)

    def sum(self, values: Floats | Flags | None) -> ByCluster | None:
        """Sum one value for each row. None counts the rows."""
        if self.groups is None:
            return None
        groups = (
            self._group_rows if values is None else np.bincount(self.groups, values, GROUPS).astype(float)
        )
        if self.clusters is None:
            return ByCluster(groups)
        return ByCluster(groups, groups, np.bincount(self.clusters, values).astype(float))

    def totals(self, values: Floats) -> Floats:
        """Return one sum for each cluster of held rows."""
        return values if self.clusters is None else np.bincount(self.clusters, values).astype(float)

    def count(self, values: Floats | None, chosen: Flags, step: float = 0) -> Count:
        """Sum the chosen rows' values. None counts the rows."""
        if values is None:
            rows = float(np.count_nonzero(chosen))
            return Count(rows, rows, step, self._rows(chosen, rows), heaviest=min(rows, 1))
        return Count.of(values[chosen], step, None if self.groups is None else self.sum(values * chosen))

    def _rows(self, chosen: Flags, rows: float) -> ByCluster | None:
        """Count the chosen rows by cluster. If they are most, it is quicker to count the others."""
        if self.groups is None or self.clusters is not None:
            return self.sum(chosen)
        if 2 * rows < len(chosen):
            return ByCluster(np.bincount(self.groups[chosen], None, GROUPS).astype(float))
        return ByCluster(self._group_rows - np.bincount(self.groups[~chosen], None, GROUPS))

    @cached_property
    def _group_rows(self) -> Floats:
        assert self.groups is not None
        return np.bincount(self.groups, None, GROUPS).astype(float)


def merged(cells: Indexes, fine: int, coarse: int) -> Indexes:
    """Merge neighbouring cells. Cell 0, which holds most rows when it lies below every event, stays apart."""
    return -(-cells * (coarse - 1) // fine)


def merged_means(values: Floats, weights: Floats, coarse: int) -> Floats:
    """Average one value for each cell over the merged cells."""
    cells = merged(np.arange(len(values)), len(values), coarse)
    top, bottom = (np.bincount(cells, layer, coarse).astype(float) for layer in (weights * values, weights))
    return ratio(top, bottom)


class GroupTable:
    """The weight in each group and merged cell. A row's influence changes little from cell to cell."""

    CELLS = 96

    def __init__(self, groups: Indexes, cells: Indexes, fine: int, weights: Floats | None) -> None:
        if fine < len(cells):
            index = (merged(np.arange(fine), fine, self.CELLS) * GROUPS).take(cells)
        else:
            index = merged(cells, fine, self.CELLS) * GROUPS
        index += groups
        self._sums = CellSums.of(self.CELLS * GROUPS, index, weights)

    def __iadd__(self, other: "GroupTable") -> "GroupTable":
        self._sums += other._sums
        return self

    def sum(self, values: Floats, weights: Floats) -> ByCluster:
        """Sum weight × value, given the value and the whole weight of each unmerged cell."""
        table = self._sums.dense().reshape(self.CELLS, GROUPS)
        return ByCluster(np.einsum("c,cg->g", merged_means(values, weights, self.CELLS), table))
