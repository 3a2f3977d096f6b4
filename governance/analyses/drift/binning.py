"""Bins that the reference sets, and fingerprints that find its rows again."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from governance.personal import MANY_VALUES
from governance.stats.sums import Flags, Indexes

CategoryHashes = NDArray[np.uint64]

DECILES = tuple(np.arange(1, 10) / 10)
TAIL = (0.95, 0.99, 0.999)
LEAST_TAIL_ROWS = 20
NAMED_CATEGORIES = 20
"""The most common categories have a bin each. The others share one."""
LONG_TAIL = 0.002


def fingerprints(features: pl.DataFrame) -> CategoryHashes:
    return np.asarray(features.hash_rows().to_numpy())


def distinct(pieces: list[CategoryHashes]) -> CategoryHashes:
    """Sort, and drop repeats."""
    return np.asarray(pl.Series(np.concatenate(pieces)).sort().unique(maintain_order=True).to_numpy())


def among(hashes: CategoryHashes, known: CategoryHashes) -> Flags:
    """Mark the hashes that are in `known`, which is sorted."""
    is_known = np.zeros(len(hashes), dtype=bool)
    if len(known):
        order = np.argsort(hashes)
        wanted = hashes[order]
        is_known[order] = known.take(np.searchsorted(known, wanted), mode="clip") == wanted
    return is_known


def _slack(common: NDArray[np.floating], distinct: NDArray[np.floating]) -> NDArray[np.floating]:
    """Return how far each value may be off and still be that value, stored with another precision."""
    gaps = np.diff(distinct, prepend=-np.inf, append=np.inf)
    at = np.searchsorted(distinct, common)
    gap = np.minimum(np.minimum(gaps[at], gaps[at + 1]), np.abs(common))
    slack = np.minimum(np.maximum(np.abs(common) / 1e5, gap / 20), gap / 2)
    return np.asarray(np.maximum(slack, np.abs(np.spacing(common))), common.dtype)


@dataclass(frozen=True)
class NumberBins:
    edges: NDArray[np.floating]

    @classmethod
    def of(cls, sample: pl.Series, *, tail: bool = False) -> "NumberBins":
        values = np.sort((sample.drop_nulls() if sample.has_nulls() else sample).to_numpy())
        if not len(values):
            return cls(values)
        levels = [
            *DECILES,
            *(level for level in TAIL if tail and (1 - level) * len(values) >= LEAST_TAIL_ROWS),
        ]
        edges = np.unique(values[np.ceil(len(values) * np.array(levels) - 1).astype(np.intp)])
        # A value that many rows share gets a bin to itself, or a move away from it would go unseen.
        ties = np.searchsorted(values, edges, side="right") - np.searchsorted(values, edges)
        shared = edges[ties > max(len(values) / 20, 1)]
        above = np.nextafter(shared, shared.dtype.type(np.inf))
        common = edges[(ties > max(len(values) / 500, 2)) & (edges != edges.round())]
        if len(common):
            slack = _slack(common, np.unique(values))
            edges = np.append(np.setdiff1d(edges, common), common - slack)
            above = np.append(above[~np.isin(shared, common)], (common + slack)[np.isin(common, shared)])
        return cls(np.union1d(edges, above))

    @property
    def size(self) -> int:
        return len(self.edges) + 2

    def index(self, values: pl.Series) -> Indexes:
        """Count the edges that each value reaches. With so few, that is far quicker than a binary search."""
        numbers, index = values.to_numpy(), np.full(len(values), len(self.edges), np.uint8)
        for edge in self.edges:
            index -= (numbers < edge).view(np.uint8)
        if values.has_nulls():
            index[values.is_null().to_numpy()] = self.size - 1
        return index.astype(np.intp)


@dataclass(frozen=True)
class CategoryBins:
    named: list[str]
    known: CategoryHashes
    """Every category of the reference."""
    has_long_tail: bool = False
    """Whether it has so many rare categories, as merchants are, that new ones are to be expected."""

    @classmethod
    def of(cls, sample: pl.Series, known: CategoryHashes) -> "CategoryBins":
        counts = sample.drop_nulls().alias("value").value_counts().sort("count", "value", descending=True)
        # The share of rows whose category occurs once estimates that of new ones (Good 1953).
        has_long_tail = len(counts) > MANY_VALUES and (counts["count"] == 1).sum() > LONG_TAIL * len(sample)
        return cls(counts["value"].head(NAMED_CATEGORIES).to_list(), known, has_long_tail)

    @property
    def size(self) -> int:
        return len(self.named) + 3

    def index(self, values: pl.Series) -> Indexes:
        other = len(self.named)
        bins = values.replace_strict(self.named, range(other), default=other, return_dtype=pl.Int64)
        index = bins.to_numpy(writable=True)
        index[~among(values.hash().to_numpy(), self.known)] = other + 1
        index[values.is_null().to_numpy()] = other + 2
        return np.asarray(index)
