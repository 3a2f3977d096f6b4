"""The calibration grid: fixed cells in log-odds, whose edges include the thresholds and ECE's bins."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from governance.stats.clusters import Clustering, GroupTable
from governance.stats.special import expit
from governance.stats.sums import ByCluster, Count, Floats, Indexes, dot, ratio, sum_runs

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


def grid_edges(thresholds: Iterable[float] = (), extra_edges: Iterable[float] = ()) -> Floats:
    """Return the cuts between grid cells. A cell holds its lower cut."""
    fixed = [_FINE_EDGES, CURVE_THRESHOLDS, BAND_EDGES, equal_width_edges(DEFAULT_ECE_BINS)]
    return np.unique(np.concatenate([*fixed, [*thresholds, *extra_edges]]))


@dataclass
class ClassSums:
    """What calibration needs of the events, or of the non-events."""

    cells: Floats
    miss_powers: Floats
    """Σw·m^k for k from 1 to 4, where m = |label − score|."""
    log_loss: float
    groups: GroupTable | None = None

    @classmethod
    def of(
        cls,
        scores: Floats,
        weights: Floats | None,
        edges: Floats,
        groups: Indexes | None = None,
        *,
        event: bool,
    ) -> "ClassSums":
        """Sum one class's rows, given in ascending order of score."""
        grid = np.zeros((6, len(edges) + 1))
        starts = np.concatenate([[0], np.searchsorted(scores, edges)])
        lengths, table = np.diff(starts, append=len(scores)), None
        if groups is not None:
            table = GroupTable(groups, np.repeat(np.arange(len(starts)), lengths), len(starts), weights)
        if not len(scores):
            return cls(grid, np.zeros(4), 0.0, table)

        def weigh(values: Floats) -> Floats:
            return values if weights is None else values * weights

        is_inside = scores[0] >= EPSILON and scores[-1] <= 1 - EPSILON
        inside = scores if is_inside else np.clip(scores, EPSILON, 1 - EPSILON)
        log_event, log_other = np.log(inside), np.log1p(-inside)
        logit = log_event - log_other
        filled = lengths > 0
        squares = None if weights is None else weights**2
        layers = [None, weights, squares, weigh(scores), weigh(logit), weigh(logit * logit)]
        grid[:, filled] = sum_runs(starts[filled], len(scores), layers)
        miss = 1 - scores if event else scores
        square = miss * miss
        weighed = weigh(square)
        powers = [weigh(miss).sum(), weighed.sum(), dot(weighed, miss), dot(weighed, square)]
        return cls(grid, np.array(powers), -float(weigh(log_event if event else log_other).sum()), table)

    def __iadd__(self, other: "ClassSums") -> Self:
        self.cells += other.cells
        self.miss_powers += other.miss_powers
        self.log_loss += other.log_loss
        if self.groups and other.groups:
            self.groups += other.groups
        return self


@dataclass(frozen=True)
class Grid:
    edges: Floats
    events: ClassSums
    others: ClassSums
    event_count: Count
    other_count: Count
    weighted: bool
    event_scores: Floats
    event_weights: Floats
    clustering: Clustering
    """Of the events, in the order of the two arrays above."""

    @property
    def weight(self) -> float:
        return self.event_count.total + self.other_count.total

    @cached_property
    def cells(self) -> Floats:
        """The sums of both classes together, by cell."""
        return self.events.cells + self.others.cells

    @cached_property
    def mean_scores(self) -> Floats:
        """The mean score of each cell, or 0 for an empty one."""
        return np.clip(ratio(self.cells[SCORE], self.cells[WEIGHT]), 0, 1)

    def in_cells(self, cells: slice) -> tuple[Count, Count]:
        """Return the events and the non-events in a run of cells."""

        inside, none = np.zeros(len(self.edges) + 1), np.zeros(len(self.edges) + 1)
        inside[cells] = 1

        def count(sums: ClassSums, step: float, by_cluster: ByCluster | None) -> Count:
            total, squares = (float(sums.cells[layer, cells].sum()) for layer in (WEIGHT, SQUARES))
            return Count(total, squares, step, by_cluster)

        others = count(self.others, 0, self.by_cluster(none, inside)).stepping(self.other_count.scale)
        return count(self.events, self.event_count.step, self.by_cluster(inside, none)), others

    def by_cluster(self, as_event: Floats, as_other: Floats) -> ByCluster | None:
        """Return Σw·x by cluster, where x is given for each cell and class."""
        if self.others.groups is None:
            return None
        events = self.clustering.sum(self.event_weights * as_event[self._event_cells])
        return self.others.groups.sum(as_other, self.others.cells[WEIGHT]) + events

    @cached_property
    def _event_cells(self) -> Indexes:
        return np.searchsorted(self.edges, self.event_scores, side="right")

    def design_effect(self, as_event: Floats, as_other: Floats, confidence: float | None = None) -> float:
        """Return how much clusters multiply the variance of Σw·x."""
        if self.others.groups is None:
            return 1.0
        independent, sums = self.spread(as_event, as_other), self.by_cluster(as_event, as_other)
        return self.event_count.design_effect(independent, sums, confidence)

    def residual_effect(self, multiplier: Floats | float = 1.0, confidence: float | None = None) -> float:
        """The design effect of Σw·(label − score)·multiplier.

        The scores are first scaled to the events seen, so that a wrong level does not pass for clustering.
        """
        fitted = self.mean_scores * self.event_count.total / max(float(self.cells[SCORE].sum()), 1e-100)
        return self.design_effect((1 - fitted) * multiplier, -fitted * multiplier, confidence)

    def design_factor(self, cells: Indexes, probability: Floats) -> Floats:
        """Return how much sampling multiplies the variance p(1 − p) of each unit of weight.

        A row of the population that is kept with weight u as an event and v as a non-event adds
        p(1 − p)·(u(1 − p) + v·p) to the variance of Σw·(label − p). Without weights the factor is 1.
        """
        if not self.weighted:
            return np.ones(len(cells))

        def typical(sums: ClassSums, whole: Count) -> Floats:
            filled = np.flatnonzero(sums.cells[ROWS])
            if not len(filled):
                return np.full(len(cells), whole.step)
            return np.asarray(
                np.interp(cells, filled, sums.cells[SQUARES, filled] / sums.cells[WEIGHT, filled])
            )

        as_event = typical(self.events, self.event_count)
        return as_event * (1 - probability) + typical(self.others, self.other_count) * probability

    @cached_property
    def null_variance(self) -> Floats:
        """By grid cell: the variance of Σw·(label − score) if the scores were the true probabilities."""
        p = self.mean_scores
        return np.asarray(self.cells[WEIGHT] * p * (1 - p) * self.design_factor(np.arange(len(p)), p))

    def spread(self, as_event: Floats, as_other: Floats) -> float:
        """Return Σw²·x² over all rows, where x is given for each grid cell and class."""
        events, others = self.events.cells[SQUARES], self.others.cells[SQUARES]
        return dot(events, as_event**2) + dot(others, as_other**2)
