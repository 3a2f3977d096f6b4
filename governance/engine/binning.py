"""Bins that the reference sets, and fingerprints that find its rows again."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from governance.metrics.subject import Histogram
from governance.metrics.sums import Flags, Floats, Indexes

Hashes = NDArray[np.uint64]

DECILES = tuple(np.arange(1, 10) / 10)
TAIL = (0.95, 0.99, 0.999)
LEAST_TAIL_ROWS = 20
NAMED_CATEGORIES = 20
"""The most common categories have a bin each. The others share one."""


def comparable(values: pl.Series) -> pl.Series:
    """Return 32-bit numbers or text, so that the way a file stores a value does not matter."""
    if values.dtype.is_numeric():
        return (values.cast(pl.Float32) + 0.0).fill_nan(None)  # adding 0 turns −0 into 0
    if values.dtype in (pl.Datetime, pl.Date):
        values = values.cast(pl.Datetime("us", "UTC"))
    return values.cast(pl.String)


def fingerprints(features: pl.DataFrame) -> Hashes:
    return np.asarray(features.hash_rows().to_numpy())


def among(hashes: Hashes, known: Hashes) -> Flags:
    """Mark the hashes that are in `known`, which is sorted."""
    found = np.zeros(len(hashes), dtype=bool)
    if len(known):
        order = np.argsort(hashes)
        wanted = hashes[order]
        found[order] = known.take(np.searchsorted(known, wanted), mode="clip") == wanted
    return found


def histogram(index: Indexes, size: int, weights: Floats | None) -> Histogram:
    totals = np.bincount(index, weights, size).astype(float)
    return Histogram(
        totals, totals if weights is None else np.bincount(index, weights**2, size).astype(float)
    )


@dataclass(frozen=True)
class NumberBins:
    edges: NDArray[np.floating]

    @classmethod
    def of(cls, sample: pl.Series, *, tail: bool = False) -> "NumberBins":
        values = np.sort(sample.drop_nulls().to_numpy())
        if not len(values):
            return cls(values)
        levels = [
            *DECILES,
            *(level for level in TAIL if tail and (1 - level) * len(values) >= LEAST_TAIL_ROWS),
        ]
        edges = np.unique(np.quantile(values, levels, method="inverted_cdf"))
        # A value that many rows share gets a bin to itself, or a move away from it would go unseen.
        ties = np.searchsorted(values, edges, side="right") - np.searchsorted(values, edges)
        shared = edges[ties > max(len(values) / 20, 1)]
        return cls(np.union1d(edges, np.nextafter(shared, shared.dtype.type(np.inf))))

    def count(self, values: pl.Series, weights: Floats | None) -> Histogram:
        index = np.searchsorted(self.edges, values.to_numpy(), side="right")
        index[values.is_null().to_numpy()] = len(self.edges) + 1
        return histogram(index, len(self.edges) + 2, weights)


@dataclass(frozen=True)
class CategoryBins:
    named: list[str]
    known: Hashes
    """Every category of the reference."""

    @classmethod
    def of(cls, sample: pl.Series, known: Hashes) -> "CategoryBins":
        counts = sample.drop_nulls().alias("value").value_counts().sort("count", "value", descending=True)
        return cls(counts["value"].head(NAMED_CATEGORIES).to_list(), known)

    def count(self, values: pl.Series, weights: Floats | None) -> Histogram:
        other = len(self.named)
        bins = values.replace_strict(self.named, range(other), default=other, return_dtype=pl.Int64)
        index = bins.to_numpy(writable=True)
        index[~among(values.hash().to_numpy(), self.known)] = other + 1
        index[values.is_null().to_numpy()] = other + 2
        return histogram(index, other + 3, weights)
