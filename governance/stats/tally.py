"""The tally: every event, and the sums of the non-events. All statistical metrics come from it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from governance.stats.clusters import Clustering
from governance.stats.counting import Cuts, NonEvents
from governance.stats.declined import Declined
from governance.stats.distribution import Distribution
from governance.stats.grid import ClassSums, Grid
from governance.stats.intervals import Undefined
from governance.stats.rows import Rows
from governance.stats.sums import ByCluster, Count, Flags, Floats, Indexes, sum_runs
from governance.stats.unseen import ALERTS, QUIET, UnseenWeights

NO_EVENTS = "There are no events."
NO_NON_EVENTS = "There are no non-events."
NO_ROWS = "There are no rows."
NO_PROBABILITY = "The score ranks the rows but is not a probability, so calibration does not apply."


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
    """The weights of both classes, by the events' distinct scores in ascending order."""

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
    events: Rows
    cuts: Cuts
    others: NonEvents
    threshold: str | None = None
    """The threshold that says which rows are alerts. None is the main one."""
    declined: Declined | None = None
    """The declined rows, which are in none of the sums above."""

    @classmethod
    def of(cls, labels: Flags, rows: Rows, edges: Floats | None = None) -> "Tally":
        """Tally rows that are all in memory."""
        events = rows[labels]
        cuts = Cuts.of(events, edges)
        return cls(events, cuts, cuts.count(rows[~labels]))

    def at_threshold(self, name: str | None) -> "Tally":
        return replace(self, threshold=name)

    def with_alerts(
        self,
        of_events: Mapping[str | None, Flags],
        of_others: dict[str | None, tuple[Count, Count]],
        declined: Declined | None,
    ) -> "Tally":
        """Return the tally of the same rows at other thresholds."""
        others = replace(self.others, distribution=replace(self.others.distribution, sides=of_others))
        moved = replace(self, events=replace(self.events, alerts=of_events), others=others, declined=declined)
        vars(moved).update(clustering=self.clustering, event_clusters=self.event_clusters)
        return moved

    @property
    def weighted(self) -> bool:
        return self.events.weights is not None

    @property
    def event_rows(self) -> int:
        return len(self.events.scores)

    @property
    def clustered(self) -> bool:
        return self.events.clusters is not None

    @cached_property
    def clustering(self) -> Clustering:
        """The events' clusters."""
        return Clustering.of(self.events.clusters, held=True)

    @cached_property
    def event_clusters(self) -> int:
        """The clusters that have an event. With independent rows, the events."""
        return len(self.clustering.totals(self.event_weights))

    @property
    def other_rows(self) -> int:
        return self.others.distribution.rows

    @property
    def rows(self) -> int:
        return self.event_rows + self.other_rows

    @property
    def unknown_rows(self) -> int:
        """The declined rows that no row with an outcome stands for."""
        return self.declined.unknown_rows if self.declined else 0

    @cached_property
    def unseen(self) -> UnseenWeights:
        return UnseenWeights.of(self.events, self.others.distribution, self.declined, self.threshold)

    @cached_property
    def event_propensities(self) -> Floats:
        """Each event's chance of having been let through: as logged, or else as its weight implies."""
        if self.events.propensities is not None:
            return self.events.propensities
        weights = self.event_weights
        return np.asarray(np.maximum(weights.min(initial=np.inf) / weights, 1 / self.unseen.stands_for))

    def require_both_classes(self) -> None:
        if not self.event_rows or not self.other_rows:
            raise Undefined(NO_NON_EVENTS if self.event_rows else NO_EVENTS)

    @cached_property
    def event_weights(self) -> Floats:
        return np.ones(self.event_rows) if self.events.weights is None else self.events.weights

    @cached_property
    def event_count(self) -> Count:
        """The events' weighted count.

        One more event could be a missed one, whose weight may be far above that of the events seen.

        If no event is missed, nothing shows how such events were sampled. They are then taken to be
        thinned, against the alerts, as much as the non-events were.
        """
        events, others = self._event_distribution, self.others.distribution
        step = events.whole.scale or others.whole.scale or 1.0
        if self.threshold not in events.sides:
            return events.whole.stepping(max(step, *self.unseen.events))
        raised, thinned = (side.scale for side in others.split(self.threshold))
        missed = events.split(self.threshold)[1].scale or thinned * (step / raised if raised else 1)
        return events.whole.stepping(max(step, missed, *self.unseen.events))

    @cached_property
    def other_count(self) -> Count:
        """The non-events' weighted count. A class that has no rows borrows the other's typical weight."""
        whole = self.others.distribution.whole
        return whole.stepping(whole.scale or self._event_distribution.whole.scale or 1.0)

    @cached_property
    def _event_distribution(self) -> Distribution:
        return Distribution.of(self.events, self.clustering)

    @property
    def distribution(self) -> Distribution:
        return self._event_distribution + self.others.distribution

    @property
    def weight(self) -> float:
        return self.event_count.total + self.other_count.total

    @cached_property
    def event_order(self) -> Indexes:
        return np.argsort(self.events.scores)

    @cached_property
    def grid(self) -> Grid:
        if self.cuts.edges is None or self.others.sums is None:
            raise Undefined(NO_PROBABILITY)
        weights = self.event_weights[self.event_order] if self.weighted else None
        sums = ClassSums.of(self.events.scores[self.event_order], weights, self.cuts.edges, event=True)
        counts, events = (self.event_count, self.other_count), (self.events.scores, self.event_weights)
        return Grid(self.cuts.edges, sums, self.others.sums, *counts, self.weighted, *events, self.clustering)

    @property
    def alerted(self) -> Flags:
        """Which events are alerts."""
        self._event_distribution.split(self.threshold)  # says why, if there is no such threshold
        return self.events.alerts[self.threshold]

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
    def event_cells(self) -> Indexes:
        """The index of each event among the distinct scores."""
        return np.searchsorted(self.cuts.event_scores, self.events.scores)

    def by_rank(self, of_events: Floats, of_others: Floats) -> ByCluster | None:
        """Return Σw·x by cluster, where x is given for each event score and each rank cell."""
        if self.others.rank_groups is None:
            return None
        events = self.clustering.sum(self.event_weights * of_events[self.event_cells])
        return self.others.rank_groups.sum(of_others, self.ranks.others) + events

    def count_events(self, chosen: Flags) -> Count:
        return self.clustering.count(self.event_weights, chosen, self.event_count.step)

    def some_others(self, part: Count, side: int) -> Count:
        """Return a count of some non-events, with the step that one more of them would add.

        A card's many ordinary rows rarely all raise alerts, so one more cluster is like those that the part
        has. It may have few or none, so one like the events' is counted among them, if the non-events' are as
        large.
        """
        others = self.other_count
        unseen = min(self.event_count.cluster_rows, others.cluster_rows)
        rows = (part.effective * part.cluster_rows + unseen**2) / (part.effective + unseen)
        return part.stepping(max(others.step / others.cluster_rows, self.unseen.others[side]), rows)

    @cached_property
    def confusion(self) -> Confusion:
        events = self.event_count
        caught, missed = self._event_distribution.split(self.threshold)
        raised, passed = map(
            self.some_others, self.others.distribution.split(self.threshold), (ALERTS, QUIET)
        )
        caught = replace(caught, step=max(events.scale, self.unseen.events[ALERTS]) * events.cluster_rows)
        step = events.step
        if self.unseen.logged and missed.total:  # the propensities show whether a missed event could be heavy
            step = self.unseen.events[QUIET] * events.cluster_rows
        return Confusion(caught, raised, replace(missed, step=step), passed)
