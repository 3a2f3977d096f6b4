"""The tally of a drawn holdout, which works out only what a metric asks for.

A search draws tens of thousands of small tallies, so their fixed costs matter more than their rows. These
rows are independent and unweighted, and were sorted once for all the draws.
"""

from functools import cached_property

import numpy as np

from governance.stats.counting import Cuts, NonEvents
from governance.stats.rows import Rows
from governance.stats.sums import Count, Flags, Floats, Indexes
from governance.stats.tally import Confusion, Ranks, Tally


class SortedRows:
    """One segment's rows, in ascending order of score. `members` are their places in the pool."""

    def __init__(self, labels: Flags, pool: Rows, members: Indexes, edges: Floats) -> None:
        self.event_places, self.other_places = members[labels[members]], members[~labels[members]]
        self.events, self.others, self.edges = pool[self.event_places], pool[self.other_places], edges
        scores, self.event_starts = np.unique(self.events.scores, return_index=True)
        sides = self.others.scores.searchsorted(scores), self.others.scores.searchsorted(scores, "right")
        self.ties = np.column_stack(sides)
        """For each of the events' distinct scores: where the non-events with that score start and end."""


class DrawnTally(Tally):
    """Equal to `Tally.of` the rows, each repeated as often as `copies` says of its place in the pool."""

    _rows: SortedRows
    _copies: Indexes
    _event_copies: Indexes
    _other_copies: Indexes
    _sizes: tuple[int, int]

    def __init__(self, rows: SortedRows, copies: Indexes, threshold: str | None = None) -> None:
        of_events, of_others = copies[rows.event_places], copies[rows.other_places]
        vars(self).update(
            threshold=threshold,
            _rows=rows,
            _copies=copies,
            _event_copies=of_events,
            _other_copies=of_others,
            _sizes=(int(of_events.sum()), int(of_others.sum())),
        )

    def at_threshold(self, name: str | None) -> Tally:
        return DrawnTally(self._rows, self._copies, name)

    @cached_property
    def events(self) -> Rows:
        return _repeated(self._rows.events, self._event_copies)

    @cached_property
    def cuts(self) -> Cuts:
        return Cuts.of(self.events, self._rows.edges)

    @cached_property
    def others(self) -> NonEvents:
        return self.cuts.count(_repeated(self._rows.others, self._other_copies))

    @property
    def weighted(self) -> bool:
        return False

    @property
    def clustered(self) -> bool:
        return False

    @property
    def event_rows(self) -> int:
        return self._sizes[0]

    @property
    def event_clusters(self) -> int:
        return self._sizes[0]

    @property
    def other_rows(self) -> int:
        return self._sizes[1]

    @cached_property
    def event_count(self) -> Count:
        return Count(self.event_rows, self.event_rows, 1.0)

    @cached_property
    def other_count(self) -> Count:
        return Count(self.other_rows, self.other_rows, 1.0)

    @cached_property
    def confusion(self) -> Confusion:
        rows = self._rows
        if self.threshold not in rows.events.alerts:
            return super().confusion
        caught = int(self._event_copies @ rows.events.alerts[self.threshold])
        raised = int(self._other_copies @ rows.others.alerts[self.threshold])
        counts = map(float, (caught, raised, self.event_rows - caught, self.other_rows - raised))
        return Confusion(*(Count(count, count, 1.0, heaviest=min(count, 1)) for count in counts))

    @cached_property
    def ranks(self) -> Ranks:
        rows, copies = self._rows, self._other_copies
        events = np.add.reduceat(self._event_copies, rows.event_starts, dtype=float)
        is_drawn = events > 0
        # A last row of no weight gives every cell a start, even an empty one at the top.
        starts = np.concatenate([[0], rows.ties[is_drawn].ravel(), [len(copies)]])
        layers = np.zeros((2, len(copies) + 1))
        layers[0, :-1], layers[1, :-1] = copies, copies * rows.others.scores
        others, scores = np.add.reduceat(layers, starts[:-1], axis=1) * (starts[1:] > starts[:-1])
        return Ranks(events[is_drawn], events[is_drawn], others, others, scores)

    def by_rank(self, of_events: Floats, of_others: Floats) -> None:
        return None


def _repeated(rows: Rows, copies: Indexes) -> Rows:
    return rows[np.arange(len(copies)).repeat(copies)]
