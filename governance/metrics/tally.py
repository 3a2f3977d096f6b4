"""The tally: every event, and the sums of the non-events. All statistical metrics come from it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from governance.metrics.counting import (
    ROWS,
    SCORE,
    SQUARES,
    WEIGHT,
    ClassSums,
    Cuts,
    NonEvents,
    grid_edges,
)
from governance.metrics.intervals import Undefined
from governance.metrics.sums import Count, Flags, Floats, Indexes, dot, sum_runs

NO_EVENTS = "There are no events."
NO_NON_EVENTS = "There are no non-events."
NO_ROWS = "There are no rows."


@dataclass(frozen=True)
class Events:
    """One entry for each event, in the holdout's order."""

    scores: Floats
    weights: Floats | None = None
    amounts: Floats | None = None

    def cuts(self, edges: Floats) -> Cuts:
        return Cuts(np.unique(self.scores), edges)


@dataclass(frozen=True)
class Confusion:
    true_positives: Count
    false_positives: Count
    false_negatives: Count
    true_negatives: Count

    @property
    def alerts(self) -> Count:
        return self.true_positives + self.false_positives

    @property
    def quiet(self) -> Count:
        return self.false_negatives + self.true_negatives


@dataclass(frozen=True)
class Ranks:
    """Both classes, against the events' distinct scores in rising order."""

    events: Floats
    """The weight of the events at each score."""
    event_squares: Floats
    others: Floats
    """The weight of the non-events in each rank cell."""
    other_squares: Floats
    other_scores: Floats

    @cached_property
    def caught(self) -> Floats:
        """The weight of the events at or above each score."""
        return from_top(self.events)

    @cached_property
    def raised(self) -> Floats:
        """The weight of the non-events at or above each score."""
        return from_top(self.others[1::2] + self.others[2::2])

    @cached_property
    def precision(self) -> Floats:
        return self.caught / (self.caught + self.raised)


def from_top(values: Floats) -> Floats:
    """Return, for each position, the sum from there to the end."""
    return np.cumsum(values[::-1])[::-1]


@dataclass(frozen=True)
class Tally:
    events: Events
    cuts: Cuts
    others: NonEvents
    threshold: float

    @classmethod
    def of(
        cls,
        labels: Flags,
        scores: Floats,
        threshold: float,
        *,
        weights: Floats | None = None,
        amounts: Floats | None = None,
    ) -> "Tally":
        """Tally rows that are all in memory."""
        events = Events(
            scores[labels],
            None if weights is None else weights[labels],
            None if amounts is None else amounts[labels],
        )
        cuts = events.cuts(grid_edges([threshold]))
        others = cuts.count(scores[~labels], None if weights is None else weights[~labels])
        return cls(events, cuts, others, threshold)

    @property
    def weighted(self) -> bool:
        return self.events.weights is not None

    @property
    def event_rows(self) -> int:
        return len(self.events.scores)

    @property
    def other_rows(self) -> int:
        return int(self.others.sums.grid[ROWS].sum())

    @property
    def rows(self) -> int:
        return self.event_rows + self.other_rows

    def require_both_classes(self) -> None:
        if not self.event_rows or not self.other_rows:
            raise Undefined(NO_NON_EVENTS if self.event_rows else NO_EVENTS)

    @cached_property
    def event_weights(self) -> Floats:
        return np.ones(self.event_rows) if self.events.weights is None else self.events.weights

    @cached_property
    def event_count(self) -> Count:
        """One more event could be a missed one, whose weight may be far above that of the events seen.

        If no event is missed, nothing shows how such events were sampled. They are then taken to be
        thinned, against the alerts, as much as the non-events were.
        """
        seen, quiet = self._count(self.event_sums, self.others.sums), slice(self._first_alert)
        missed = _typical(self.event_sums, quiet)
        if missed is None:
            thinned, raised = (
                _typical(self.others.sums, cells) for cells in (quiet, slice(quiet.stop, None))
            )
            missed = (thinned or 0) * (seen.step / raised if raised else 1)
        return replace(seen, step=max(seen.step, missed))

    @cached_property
    def other_count(self) -> Count:
        return self._count(self.others.sums, self.event_sums)

    @property
    def weight(self) -> float:
        return self.event_count.total + self.other_count.total

    @cached_property
    def event_order(self) -> Indexes:
        return np.argsort(self.events.scores)

    @cached_property
    def event_sums(self) -> ClassSums:
        weights = self.event_weights[self.event_order] if self.weighted else None
        return ClassSums.of(self.events.scores[self.event_order], weights, self.cuts.edges, event=True)

    @cached_property
    def grid(self) -> Floats:
        """Both classes together."""
        return self.event_sums.grid + self.others.sums.grid

    @cached_property
    def mean_scores(self) -> Floats:
        """The mean score of each grid cell, or 0 for an empty one."""
        return np.clip(ratio(self.grid[SCORE], self.grid[WEIGHT]), 0, 1)

    @cached_property
    def alerted(self) -> Flags:
        """Which events are alerts."""
        return self.events.scores >= self.threshold

    def at_each_score(self, values: Floats) -> Floats:
        """Sum one value for each event over the events' distinct scores."""
        ordered = values[self.event_order]
        if len(ordered) == len(self.cuts.event_scores):
            return ordered
        starts = np.searchsorted(self.events.scores[self.event_order], self.cuts.event_scores)
        return np.asarray(sum_runs(starts, len(ordered), [ordered])[0])

    @cached_property
    def ranks(self) -> Ranks:
        cells = self.others.ranks.dense()
        events = self.at_each_score(self.event_weights)
        if not self.weighted:
            return Ranks(events, events, cells[0], cells[0], cells[1])
        return Ranks(events, self.at_each_score(self.event_weights**2), cells[0], cells[2], cells[1])

    @cached_property
    def _first_alert(self) -> int:
        """The first grid cell whose rows are alerts."""
        return int(np.searchsorted(self.cuts.edges, self.threshold)) + 1

    @cached_property
    def confusion(self) -> Confusion:
        first = self._first_alert
        return Confusion(*self.in_cells(slice(first, None)), *self.in_cells(slice(first)))

    def in_cells(self, cells: slice) -> tuple[Count, Count]:
        """Return the events and the non-events in a run of grid cells."""

        def count(sums: ClassSums, step: float) -> Count:
            return Count(float(sums.grid[WEIGHT, cells].sum()), float(sums.grid[SQUARES, cells].sum()), step)

        only_alerts = (cells.start or 0) >= self._first_alert
        event_step = self.event_count.scale if only_alerts else self.event_count.step
        return count(self.event_sums, event_step), count(self.others.sums, self.other_count.step)

    def design_factor(self, cells: Indexes, probability: Floats) -> Floats:
        """Return how much sampling multiplies the variance p(1 − p) of each unit of weight.

        A row of the population that is kept with weight u as an event and v as a non-event adds
        p(1 − p)·(u(1 − p) + v·p) to the variance of Σw·(label − p). Without weights the factor is 1.
        """
        if not self.weighted:
            return np.ones(len(cells))

        def typical(sums: ClassSums, whole: Count) -> Floats:
            filled = np.flatnonzero(sums.grid[ROWS])
            if not len(filled):
                return np.full(len(cells), whole.step)
            return np.asarray(
                np.interp(cells, filled, sums.grid[SQUARES, filled] / sums.grid[WEIGHT, filled])
            )

        as_event = typical(self.event_sums, self.event_count)
        return as_event * (1 - probability) + typical(self.others.sums, self.other_count) * probability

    @cached_property
    def null_variance(self) -> Floats:
        """By grid cell: the variance of Σw·(label − score) if the scores were the true probabilities."""
        p = self.mean_scores
        return np.asarray(self.grid[WEIGHT] * p * (1 - p) * self.design_factor(np.arange(len(p)), p))

    def spread(self, as_event: Floats, as_other: Floats) -> float:
        """Return Σw²·x² over all rows, where x is given for each grid cell and class."""
        events, others = self.event_sums.grid[SQUARES], self.others.sums.grid[SQUARES]
        return dot(events, as_event**2) + dot(others, as_other**2)

    @staticmethod
    def _count(sums: ClassSums, fallback: ClassSums) -> Count:
        """A class that has no rows borrows the other's typical weight."""
        step = _typical(sums, slice(None)) or _typical(fallback, slice(None)) or 1.0
        return Count(float(sums.grid[WEIGHT].sum()), float(sums.grid[SQUARES].sum()), step)


def _typical(sums: ClassSums, cells: slice) -> float | None:
    """The weight of the row that a typical unit of weight in these cells belongs to."""
    weight = sums.grid[WEIGHT, cells].sum()
    return float(sums.grid[SQUARES, cells].sum() / weight) if weight else None


def ratio(top: Floats, bottom: Floats) -> Floats:
    """Divide, with 0 where there is nothing to divide by."""
    return np.asarray(np.divide(top, bottom, out=np.zeros(len(top)), where=bottom > 0))
