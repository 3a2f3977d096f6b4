"""Turn batches of scores into sums that add.

Two sets of cells divide the scores. The events' distinct scores make the *rank cells*: counting
non-events below, at and above each keeps PR-AUC, ROC-AUC, KS and the Kuiper statistic exact.
A fixed *grid* in log-odds, which also holds the threshold and every ECE edge, carries calibration.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from governance.metrics.sums import CellSums, Floats, Indexes, dot, sum_runs

EPSILON = float(np.finfo(np.float64).eps)
"""Scores are kept this far from 0 and 1 wherever their logarithm is taken, as in scikit-learn."""

BAND_EDGES = np.array([1e-5, 1e-4, 1e-3, 0.01, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9])
DEFAULT_ECE_BINS = 10

ROWS, WEIGHT, SQUARES, SCORE, LOGIT, LOGIT_SQUARED = range(6)
"""The layers of a class's grid: rows, Σw, Σw², Σw·p, Σw·logit(p) and Σw·logit(p)²."""


CURVE_THRESHOLDS = expit(np.arange(-9, 7.01, 0.125))
_FINE_EDGES = expit(np.union1d(np.arange(-36, 30, 0.25), np.arange(-12, 12, 1 / 32)))


def equal_width_edges(bins: int) -> Floats:
    return np.asarray(np.arange(1, bins) / bins)


def grid_edges(thresholds: list[float], ece_bins: Iterable[int] = ()) -> Floats:
    """Return the cuts between grid cells. A cell holds its lower cut."""
    widths = [equal_width_edges(bins) for bins in {DEFAULT_ECE_BINS, *ece_bins}]
    return np.unique(np.concatenate([_FINE_EDGES, CURVE_THRESHOLDS, BAND_EDGES, thresholds, *widths]))


@dataclass
class ClassSums:
    """What calibration needs of the events, or of the non-events."""

    grid: Floats
    miss_powers: Floats
    """Σw·m^k for k from 1 to 4, where m = |label − score|."""
    log_loss: float

    @classmethod
    def of(cls, scores: Floats, weights: Floats | None, edges: Floats, *, event: bool) -> "ClassSums":
        """Sum rising scores."""
        grid = np.zeros((6, len(edges) + 1))
        if not len(scores):
            return cls(grid, np.zeros(4), 0.0)

        def weigh(values: Floats) -> Floats:
            return values if weights is None else values * weights

        inside = np.clip(scores, EPSILON, 1 - EPSILON)
        log_event, log_other = np.log(inside), np.log1p(-inside)
        logit = log_event - log_other
        starts = np.concatenate([[0], np.searchsorted(scores, edges)])
        filled = np.diff(starts, append=len(scores)) > 0
        squares = None if weights is None else weights**2
        layers = [None, weights, squares, weigh(scores), weigh(logit), weigh(logit * logit)]
        grid[:, filled] = sum_runs(starts[filled], len(scores), layers)
        miss = 1 - scores if event else scores
        square = miss * miss
        weighed = weigh(square)
        powers = [weigh(miss).sum(), weighed.sum(), dot(weighed, miss), dot(weighed, square)]
        return cls(grid, np.array(powers), -float(weigh(log_event if event else log_other).sum()))

    def __iadd__(self, other: "ClassSums") -> Self:
        self.grid += other.grid
        self.miss_powers += other.miss_powers
        self.log_loss += other.log_loss
        return self


@dataclass
class NonEvents:
    """The sums of any number of batches of non-events, counted against the same cuts."""

    sums: ClassSums
    ranks: CellSums
    """By rank cell: Σw, Σw·p and, with weights, Σw². Cell 2k + 1 is the k-th event score itself."""

    def __iadd__(self, other: "NonEvents") -> Self:
        self.sums += other.sums
        self.ranks += other.ranks
        return self


@dataclass(frozen=True)
class Cuts:
    """Where the cells lie. Batches that are counted against the same cuts add, on any machine."""

    event_scores: Floats
    """Distinct and rising."""
    edges: Floats

    @property
    def rank_cells(self) -> int:
        return 2 * len(self.event_scores) + 1

    def rank_cell(self, scores: Floats) -> Indexes:
        if not len(self.event_scores):
            return np.zeros(len(scores), dtype=np.intp)
        below = np.searchsorted(self.event_scores, scores)
        return np.asarray(2 * below + (self.event_scores.take(below, mode="clip") == scores))

    def count(self, scores: Floats, weights: Floats | None) -> NonEvents:
        """Count one batch of non-events."""
        if weights is None:
            scores = np.sort(scores)
            layers = [None, scores]
        else:
            order = np.argsort(scores)
            scores, weights = scores[order], weights[order]
            layers = [weights, weights * scores, weights**2]
        return NonEvents(
            ClassSums.of(scores, weights, self.edges, event=False),
            CellSums.from_sorted(self.rank_cells, self.rank_cell(scores), layers),
        )
