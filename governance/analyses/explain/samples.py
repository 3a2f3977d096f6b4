"""The seeded samples that contributions and directions are measured on."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from governance.engine.aliases import CLUSTER, WEIGHT, floats
from governance.engine.sample import Reservoir
from governance.stats.intervals import Estimate, rate
from governance.stats.sums import Count, Flags, Floats


def reservoir_of(rows: pl.DataFrame, most: int, seed: int) -> Reservoir:
    weights = floats(rows, WEIGHT)
    return Reservoir.of(rows, np.ones(rows.height) if weights is None else weights, most, seed)


@dataclass(frozen=True)
class WeightedSample:
    """Rows in random order, so that the first few are a sample too."""

    rows: pl.DataFrame

    @classmethod
    def drawn(cls, reservoir: Reservoir, seed: int) -> "WeightedSample":
        rows, factors = reservoir.drawn()
        own = floats(rows, WEIGHT)
        weights = np.ones(rows.height) if own is None else own * factors
        order = np.random.default_rng(seed).permutation(rows.height)
        return cls(rows.with_columns(pl.Series(WEIGHT, weights))[order])

    def head(self, most: int) -> "WeightedSample":
        return replace(self, rows=self.rows.head(most))

    def where(self, kept: Flags | pl.Series) -> "WeightedSample":
        return replace(self, rows=self.rows.filter(kept))

    @cached_property
    def weights(self) -> Floats:
        """They add up to 1."""
        weights = self.rows[WEIGHT].to_numpy()
        return np.asarray(weights / weights.sum())

    def unweighted(self, seed: int) -> pl.DataFrame:
        """Return rows that look like the table without their weights."""
        if self.rows[WEIGHT].n_unique() <= 1:
            return self.rows
        return self.rows[
            np.random.default_rng(seed).choice(self.rows.height, self.rows.height, p=self.weights)
        ]

    def mean(self, values: Floats) -> Floats:
        """Average over the first axis, without BLAS, whose rounding depends on the number of threads."""
        return np.asarray(np.einsum("i,i...->...", self.weights, values))

    def variance_of_mean(self, values: Floats) -> Floats:
        """Rows of one cluster are taken together."""
        terms = np.einsum("i,i...->i...", self.weights, values - self.mean(values))
        by_row = (terms**2).sum(axis=0)
        if CLUSTER not in self.rows:
            return np.asarray(by_row)
        by_cluster = np.zeros_like(terms)
        np.add.at(by_cluster, np.unique(self.rows[CLUSTER].to_numpy(), return_inverse=True)[1], terms)
        return np.asarray(np.maximum(by_row, (by_cluster**2).sum(axis=0)))

    def share(self, hits: Flags, confidence: float) -> Estimate:
        weights = self.rows[WEIGHT].to_numpy()
        counts = (
            Count.of(weights[part], float((weights**2).sum() / weights.sum())) for part in (hits, ~hits)
        )
        if CLUSTER in self.rows:
            independent = WeightedSample(self.rows.drop(CLUSTER)).variance_of_mean(hits.astype(np.float64))
            mean_cluster = self.rows.height / self.rows[CLUSTER].n_unique()
            effect = (
                self.variance_of_mean(hits.astype(np.float64)) / independent
                if np.ptp(hits * 1)
                else mean_cluster
            )
            counts = (
                replace(count.deflated(float(effect)), step=count.step * float(effect)) for count in counts
            )
        hit_count, miss_count = counts
        return rate(hit_count, miss_count, confidence, "There are no rows to test.")
