"""Round thresholds in a score's own units, and which of them each score is an alert at."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import pairwise

import numpy as np

from governance.stats.sums import Flags, Floats, Indexes

MOST_ANCHORS, LEAST_RUNGS = 500, 1500
"""A fine ladder follows this many of the events' scores, and has about this many thresholds or more."""


@dataclass(frozen=True)
class Ladder:
    """Thresholds by position. Position 0 raises the most alerts, and each later one is stricter.

    >>> points = Ladder.of([450, 500], safer=True)
    >>> points.thresholds.tolist(), points.cells(np.array([449.0, 450.0, 500.0])).tolist()
    ([500.0, 450.0], [2, 1, 0])
    """

    rising: Floats
    safer: bool

    @classmethod
    def of(cls, thresholds: Iterable[float], *, safer: bool) -> "Ladder":
        return cls(np.unique(np.fromiter(thresholds, float)), safer)

    def __len__(self) -> int:
        return len(self.rising)

    @property
    def thresholds(self) -> Floats:
        return self.rising[::-1] if self.safer else self.rising

    def position(self, threshold: float) -> int:
        return int(np.flatnonzero(self.thresholds == threshold)[0])

    def digits(self, position: int) -> int:
        """Return how long a threshold is to write."""
        return len(f"{self.thresholds[position]:.15g}")

    def cells(self, scores: Floats) -> Indexes:
        """Count the thresholds at which each score is an alert. It is one at every position below that."""
        reaching = self._reaching(scores)
        reached, scores = np.zeros(len(scores), np.intp), scores[reaching]
        places = np.searchsorted(self.rising, scores, side="right")
        reached[reaching] = places + (scores == self._in_32_bits[places])
        return np.asarray(len(self) - reached if self.safer else reached)

    def count(self, scores: Floats, marked: Flags) -> Floats:
        """Return the rows in each cell: all of them, and the marked ones."""
        reaching, size = self._reaching(scores), len(self) + 1
        cells = self.cells(scores[reaching])
        counts = np.array([np.bincount(own, None, size) for own in (cells, cells[marked[reaching]])], float)
        counts[:, -1 if self.safer else 0] += [len(scores), np.count_nonzero(marked)] - counts.sum(axis=1)
        return counts

    def _reaching(self, scores: Floats) -> Indexes:
        """Return the rows that need a search. Most lie below every threshold."""
        return np.flatnonzero(scores >= np.fmin(self.rising[0], self._in_32_bits[0]))

    @cached_property
    def _in_32_bits(self) -> Floats:
        """A score that misses a threshold only by rounding to 32 bits is on it, as it is in a run."""
        with np.errstate(over="ignore"):
            narrowed = self.rising.astype(np.float32).astype(float)
        return np.append(np.where(narrowed == 0, np.nan, narrowed), np.nan)


def fine_thresholds(event_scores: Floats, *, probability: bool) -> list[float]:
    """Return round numbers that lie closer together than the events do, and reach well beyond them."""
    anchors = np.unique(np.quantile(event_scores, np.linspace(0, 1, MOST_ANCHORS), method="nearest"))
    low, high = anchors[0], anchors[-1]
    if probability:
        beyond = np.array([0, low / 100, low / 10, 1 - (1 - high) / 10, 1])
    else:
        reach = (high - low or abs(high) or 1) * np.array([0.25, 1, 4])
        beyond = np.concatenate([low - reach, high + reach])
    anchors, least_step = np.union1d(anchors, beyond), _least_step(event_scores, probability=probability)
    parts = max(3, LEAST_RUNGS / len(anchors))
    thresholds = []
    for start, end in pairwise(anchors.tolist()):
        digit, power = _round_step(max((end - start) / parts, least_step, abs(end) * 1e-13, 1e-300))
        step = digit * 10.0**power
        multiples = range(math.ceil(start / step - 1e-9), math.floor(end / step + 1e-9) + 1)
        thresholds += [float(f"{multiple * digit}e{power}") for multiple in multiples]
        if step > least_step:  # one more lies just below the score, so that no false alert need come with it
            thresholds.append(float(f"{math.floor(Decimal(repr(end)).scaleb(2 - power))}e{power - 2}"))
    return thresholds


def coarse_thresholds(event_scores: Floats, shares: Floats, *, probability: bool) -> list[float]:
    """Return a round number near each of these quantiles of the events' scores."""
    anchors = np.unique(np.quantile(event_scores, shares, method="nearest"))
    gaps = np.diff(anchors, prepend=-np.inf, append=np.inf)
    least_step, thresholds = _least_step(event_scores, probability=probability), []
    for anchor, gap in zip(anchors.tolist(), np.minimum(gaps[:-1], gaps[1:]).tolist(), strict=True):
        room = min(gap / 2, abs(anchor) / 5 or 1)
        digit, power = _round_step(max(room, least_step, abs(anchor) * 1e-13, 1e-300))
        thresholds.append(float(f"{math.floor(anchor / (digit * 10.0**power) + 1e-9) * digit}e{power}"))
    return thresholds


def _least_step(scores: Floats, *, probability: bool) -> float:
    """Whole points get whole cut-offs."""
    return 1 if not probability and bool((scores == np.round(scores)).all()) else 0


def _round_step(most: float) -> tuple[int, int]:
    """Return the digit and the power of ten of the largest of 1, 2, 5, 10, 20, ... that is at most this."""
    power = math.floor(math.log10(most))
    return next((digit for digit in (5, 2) if digit * 10.0**power <= most), 1), power
