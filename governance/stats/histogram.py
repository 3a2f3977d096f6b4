"""One column's rows in bins, and how far two such histograms differ."""

import math
from dataclasses import dataclass

import numpy as np

from governance.stats.intervals import Estimate, rate, z_score
from governance.stats.sums import Count, Floats, Hashes, Indexes, dot


@dataclass(frozen=True)
class Histogram:
    weights: Floats
    squares: Floats

    @classmethod
    def of(
        cls, index: Indexes, size: int, weights: Floats | None, clusters: Hashes | None = None
    ) -> "Histogram":
        sums = np.bincount(index, weights, size).astype(float)
        return cls(sums, sums if weights is None else np.bincount(index, weights**2, size).astype(float))

    def __add__(self, other: "Histogram") -> "Histogram":
        return Histogram(self.weights + other.weights, self.squares + other.squares)

    @property
    def whole(self) -> Count:
        total, squares = float(self.weights.sum()), float(self.squares.sum())
        return Count(total, squares, squares / total)

    def share(self, index: int, confidence: float) -> Estimate:
        whole = self.whole
        inside = Count(float(self.weights[index]), float(self.squares[index]), whole.step)
        rest = Count(max(whole.total - inside.total, 0), max(whole.squares - inside.squares, 0), whole.step)
        return rate(inside, rest, confidence, "There are no rows.")


@dataclass(frozen=True)
class Shift:
    """Bins that the reference set. The last holds the missing values."""

    reference: Histogram
    holdout: Histogram
    categorical: bool = False
    """If so, the last bin but one holds the categories that the reference does not have."""


def psi(shift: Shift, confidence: float) -> Estimate:
    used = (shift.reference.weights > 0) | (shift.holdout.weights > 0)

    def shares(histogram: Histogram) -> Floats:
        weights, whole = histogram.weights[used], histogram.whole
        return np.asarray(np.where(weights > 0, weights, whole.step / 2) / whole.total)

    holdout, reference = shares(shift.holdout), shares(shift.reference)
    value = dot(holdout - reference, np.log(holdout / reference))
    # PSI / scale is close to a non-central chi-square, whose root has a standard deviation of about 1.
    scale = 1 / shift.holdout.whole.effective + 1 / shift.reference.whole.effective
    reach = z_score(confidence) * math.sqrt(scale)
    inflation = (int(used.sum()) - 1) * scale
    low = max(math.sqrt(value) - reach, 0) ** 2 - inflation
    return Estimate(value, low, (math.sqrt(value) + reach) ** 2, "psi_root")
