"""Keep a holdout's scored rows, and draw new holdouts from them."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from governance.analyses.base import Analysis, Observed, Result, Run
from governance.analyses.segments.segment_columns import segment_columns
from governance.engine.aliases import AMOUNT, CLUSTER, LABEL
from governance.engine.cluster_hashes import mixed
from governance.engine.collector import MODEL, Checked
from governance.engine.scorer import TALLIED, Scorer
from governance.metrics.subject import Subject
from governance.power.drawn_tally import DrawnTally, SortedRows
from governance.record import Division, Segment
from governance.stats.paired import Pair, PairedNonEvents, Side
from governance.stats.sums import Hashes, Indexes
from governance.stats.tally import Tally
from governance.tables import ROW

KEPT_ROWS, KEPT_EVENTS = 1_000_000, 100_000
"""A larger holdout is thinned to about this, by whole clusters."""
MOST_ROWS = 4 * KEPT_ROWS
"""If a few huge clusters hold more than this, nothing is kept."""
UNSEEN_ERRORS = 0.5
"""The missed events, and the false alerts, that a pilot is taken to have beyond its own: Jeffreys' prior."""
_SHARE, _WORTH = "pool:share", "pool:worth"


@dataclass(frozen=True)
class Kept:
    rows: int
    batches: list[pl.DataFrame]

    def __add__(self, other: "Kept") -> "Kept":
        rows = self.rows + other.rows
        return Kept(rows, self.batches + other.batches if rows <= MOST_ROWS else [])


@dataclass(frozen=True)
class Keeper(Analysis):
    name = "pool"
    scorers: tuple[Scorer, ...]
    marks: dict[str, str]
    """By the column that divides the rows."""
    shares: tuple[float, float] = (1, 1)
    """What is kept of the clusters that have an event, and of the others."""
    event_clusters: Hashes | None = None

    @classmethod
    def planned(cls, run: Run) -> Self:
        marks = {column.column: column.mark for column in segment_columns(run.plan, run.scorer, run.policy)}
        return cls((run.scorer, run.rival) if run.rival else (run.scorer,), marks)

    def ready(self, checked: Checked, inspected: None) -> Self:
        events, labelled = checked.events[MODEL], checked.facts.rows_used - checked.facts.unlabelled_rows
        others = min(KEPT_ROWS / max(labelled, 1), 1)
        own = max(min(KEPT_EVENTS / max(len(events), 1), 1), others)
        return replace(self, shares=(own, others), event_clusters=events.clusters)

    def collect(self, rows: pl.DataFrame) -> Kept:
        columns = {name for scorer in self.scorers for name in scorer.tallied_columns(rows)}
        rows = rows.select(sorted({ROW, LABEL, *columns, *self.marks.values()})).drop_nulls(LABEL)
        units = rows[CLUSTER if CLUSTER in rows else ROW].to_numpy().astype(np.uint64)
        has_event = (
            rows[LABEL].to_numpy() if self.event_clusters is None else np.isin(units, self.event_clusters)
        )
        shares = np.where(has_event, *self.shares).astype(float)
        kept = rows.with_columns(pl.Series(_SHARE, shares)).filter(mixed(mixed(units)) / 2.0**64 <= shares)
        return Kept(kept.height, [kept])

    def finish(self, collected: Kept, observed: Observed) -> Result:
        if not collected.batches:
            return Result()
        rows = pl.concat(collected.batches, how="vertical_relaxed").sort(self.scorers[0].risk, ROW)
        rows = pl.concat([rows.with_columns(pl.lit(1.0).alias(_WORTH)), *self._unseen_errors(rows)])
        return Result(inputs={self.name: Pool(rows.sort(self.scorers[0].risk, ROW), self, observed)})

    def _unseen_errors(self, rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
        """Yield an event that scores like a typical non-event, and a non-event like a typical caught event.

        Without them, a pilot with no error would promise that no holdout ever has one.
        """
        events, others = rows.filter(rows[LABEL]), rows.filter(~rows[LABEL])
        caught = events.filter(self.scorers[0].alerted(events))
        scores = {name for scorer in self.scorers for name in scorer.tallied_columns(rows)} - set(TALLIED)
        for number, (same_class, opposite) in enumerate([(events, others), (others, caught)]):
            if same_class.height and opposite.height:
                row = same_class[same_class.height // 2].with_columns(
                    opposite[opposite.height // 2].select(scores)
                )
                if CLUSTER in row:
                    row = row.with_columns(
                        pl.Series(CLUSTER, mixed(row[CLUSTER].to_numpy() + np.uint64(number)))
                    )
                yield row.with_columns(pl.lit(1.0).alias(_SHARE), pl.lit(UNSEEN_ERRORS).alias(_WORTH))


class Drawn(NamedTuple):
    copies: Indexes
    """Of each row of the pool."""
    salt: np.uint64
    """Makes its clusters its own."""


class Pool:
    """The rows that represent the population, sorted by score so that a draw is quick to tally."""

    def __init__(self, rows: pl.DataFrame, keeper: Keeper, observed: Observed) -> None:
        rows = rows.with_columns(pl.col(AMOUNT).fill_null(0)) if AMOUNT in rows else rows
        self._labels = rows[LABEL].to_numpy()
        self._sides = [scorer.rows(rows) for scorer in keeper.scorers]
        self._order = -1 if keeper.scorers[-1].role == "baseline" else 1
        self._marks = {column: rows[mark] for column, mark in keeper.marks.items()}
        self._edges, self._whole = observed.holdout.job.edges, observed.subject()
        self._sorted: dict[Segment | None, SortedRows] = {}
        self._members: dict[Segment | None, Indexes] = {None: np.arange(rows.height)}
        clusters, first = self._sides[0].clusters, np.arange(rows.height)
        self._units = first
        if clusters is not None:
            _, first, self._units = np.unique(clusters, return_index=True, return_inverse=True)
        stands_for = rows[_WORTH].to_numpy()[first] / rows[_SHARE].to_numpy()[first]
        self._strata = [(worth, np.flatnonzero(stands_for == worth)) for worth in np.unique(stands_for)]
        self._unit_count = len(first)

    @property
    def rows(self) -> int:
        return len(self._labels)

    @property
    def is_plain(self) -> bool:
        """Whether the rows are independent and unweighted."""
        return self._sides[0].weights is None and self._sides[0].clusters is None

    def draw(self, random: np.random.Generator, size: float) -> Drawn:
        """Draw a population that the pilot could have come from, and then `size` times the pilot from it.

        The population is a Bayesian bootstrap (Rubin 1981): each cluster or row gets a gamma weight, and its
        copies are Poisson. Together that is a negative binomial, so copies are drawn in one step.
        """
        return Drawn(self._copies(random, size)[self._units], random.integers(2**63, dtype=np.uint64))

    def sorted_rows(self, segment: Segment | None) -> SortedRows:
        if (rows := self._sorted.get(segment)) is None:
            rows = SortedRows(self._labels, self._sides[0], self._rows_of(segment), self._edges)
            self._sorted[segment] = rows
        return rows

    def subjects(
        self,
        drawn: Drawn,
        segments: Collection[Segment | None],
        divisions: Collection[Division],
        *,
        paired: bool,
    ) -> dict[Segment | None, Subject]:
        copies, salt = drawn
        groups = {
            division.column: Segment(column=division.column, value=division.reference_group)
            for division in divisions
            if division.reference_group is not None
        }
        compared = {
            segment: groups[segment.column] for segment in segments if segment and segment.column in groups
        }
        subjects = {
            segment: self._subject(segment, copies, salt, paired=paired)
            for segment in {*segments, *compared.values()}
        }
        return subjects | {
            segment: subjects[segment].with_(reference_group=subjects[group])
            for segment, group in compared.items()
        }

    def _copies(self, random: np.random.Generator, size: float) -> Indexes:
        """Return the copies of each cluster or row, at a cost that follows the copies and not the pool.

        A negative binomial is a Poisson number of lumps whose sizes are logarithmic (Quenouille 1949).
        """
        drawn = np.concatenate(
            [
                units[random.integers(len(units), size=random.poisson(math.log1p(size) * len(units) * worth))]
                for worth, units in self._strata
            ]
        )
        lumps = random.logseries(size / (1 + size), len(drawn))
        return np.bincount(drawn, lumps, self._unit_count).astype(np.intp)

    def _rows_of(self, segment: Segment | None) -> Indexes:
        if segment and segment not in self._members:
            self._members[segment] = np.flatnonzero(self._marks[segment.column].eq_missing(segment.value))
        return self._members[segment]

    def _subject(self, segment: Segment | None, copies: Indexes, salt: np.uint64, *, paired: bool) -> Subject:
        if self.is_plain and not (paired and len(self._sides) > 1):
            return self._whole.with_(tally=DrawnTally(self.sorted_rows(segment), copies), unlabelled=None)
        members = self._rows_of(segment)
        times = copies[members]
        taken = np.repeat(members, times)
        labels, sides = self._labels[taken], [side[taken] for side in self._sides[: 1 + paired]]
        if sides[0].clusters is not None:  # each copy of a cluster is a cluster of its own
            copy = np.arange(len(taken)) - np.repeat(np.cumsum(times) - times, times)
            clusters = mixed(sides[0].clusters ^ salt) + copy.astype(np.uint64)
            sides = [replace(side, clusters=clusters) for side in sides]
        tallies = [Tally.of(labels, side, self._edges) for side in sides]
        subject = self._whole.with_(tally=tallies[0], unlabelled=None, every_row=None)
        if len(sides) == 1:
            return subject
        first, second = tallies[:: self._order]
        before, after = (side[~labels] for side in sides[:: self._order])
        both = Side.of(first.events, first.cuts), Side.of(second.events, second.cuts)
        return subject.with_(challenger=Pair(first, second, PairedNonEvents.count(both, (before, after))))
