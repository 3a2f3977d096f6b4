"""Compare many columns' histograms at once. They lie end to end in one array, and begin at `starts`."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from governance.stats.special import chdtri, rel_entr
from governance.stats.sums import Flags, Floats, Indexes


def psi_factors(p: Floats, q: Floats, used: Flags) -> tuple[Floats, Floats]:
    """Return p − q and ln(p / q) for each bin's shares. PSI is the sum of their products.

    A bin that is not `used`, because it is empty on both sides, adds nothing.
    """
    return p - q, np.log(np.where(used, p / q, 1))


@dataclass(frozen=True)
class Shares:
    """Each bin's share of its column."""

    shares: Floats
    rows: float
    """The effective number (Kish 1965)."""
    cluster_rows: float = 1
    """Chance is judged as if a cluster's rows were all alike."""

    @classmethod
    def of(cls, sums: Floats, starts: Indexes, cluster_rows: float = 1) -> "Shares":
        """Build shares from sums by bin.

        `sums` has a layer of weights and, unless those are all 1, a layer of their squares.
        """
        weight, squares = sums[[0, -1]].sum(axis=1) / len(starts)
        return cls(sums[0] / weight, float(weight**2 / squares), cluster_rows)


@dataclass(frozen=True)
class Divergence:
    first: Shares
    second: Shares
    starts: Indexes

    @property
    def noise(self) -> float:
        return 1 / self.first.rows + 1 / self.second.rows

    @cached_property
    def sizes(self) -> Floats:
        """The G statistic times `noise`. It is close to PSI, and steadier where bins are thin or empty."""
        sides = (self.first, self.second)
        pooled = sum(side.rows * side.shares for side in sides) / sum(side.rows for side in sides)
        terms = sum(side.rows * rel_entr(side.shares, pooled) for side in sides)
        return np.asarray(2 * self.noise * np.add.reduceat(terms, self.starts))

    def by_chance(self, level: float) -> Floats:
        """Return the size that each column exceeds with this chance when nothing has moved."""
        bins = np.add.reduceat((self.first.shares + self.second.shares > 0).astype(np.intp), self.starts)
        noise = sum(side.cluster_rows / side.rows for side in (self.first, self.second))
        return np.asarray(noise * _chi_squares(int(bins.max()), level)[np.maximum(bins - 2, 0)])

    def psi(self) -> Floats:
        """Return each column's PSI, with half a row in a bin that is empty on one side."""
        used = self.first.shares + self.second.shares > 0
        p, q = (np.where(side.shares > 0, side.shares, 0.5 / side.rows) for side in (self.first, self.second))
        gaps, log_ratios = psi_factors(p, q, used)
        return np.asarray(np.add.reduceat(gaps * log_ratios, self.starts))

    def beyond(self, least: float, level: float) -> Floats:
        """Return how far each column's size exceeds `least` and what chance gives at this level."""
        return self.sizes - self.by_chance(level) - least

    def gaps(self, bins: Indexes) -> Floats:
        """Return the absolute differences between the two shares of these bins."""
        return np.asarray(np.abs(self.first.shares[bins] - self.second.shares[bins]))


@lru_cache(maxsize=256)
def _chi_squares(most: int, level: float) -> Floats:
    return np.asarray(chdtri(np.arange(1, most + 1), level))
