"""Columns that play a role which the plan does not name: a cluster, or sampling weights."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import polars as pl

from governance.analyses.base import Analysis, Observed, Result, Run
from governance.columns import Need
from governance.engine.aliases import TIME, events_so_far
from governance.engine.cluster_hashes import cluster_hashes
from governance.engine.collector import Checked
from governance.stats.sums import Hashes, Indexes
from governance.tables import ROW, Table

_OWNERS = (
    {"ring", "household"},
    {
        "customer",
        "cust",
        "client",
        "user",
        "borrower",
        "obligor",
        "member",
        "cardholder",
        "applicant",
        "person",
        "party",
        "cif",
        "ssn",
    },
    {"account", "acct"},
    {"card", "pan", "cc", "loan", "contract", "facility"},
)
"""Whom or what a row belongs to, the widest first: a customer's cards are correlated too."""
_KEY = {"id", "no", "nr", "nbr", "num", "number", "key", "hash", "token", "ref", "uuid"}
_NOT_AN_OWNER = {
    *("row", "record", "transaction", "txn", "tx", "payment", "application", "order", "event", "request"),
    *("merchant", "terminal", "branch", "product", "store", "shop", "country", "region", "market", "channel"),
    *("model", "batch", "category", "type", "segment", "campaign", "issuer", "bank", "agent", "dealer"),
}
"""A single row's id, or a category that the population has in fixed proportions."""
_SAMPLING = {
    "samp",
    "smpl",
    "sample",
    "sampling",
    "sampled",
    "case",
    "row",
    "obs",
    "freq",
    "frequency",
    "inverse",
    "ipw",
}
_WEIGHT = {"weight", "weights", "wt", "wgt", "w", "ipw"}

MOST_CANDIDATES = 4
SKETCH_VALUES = 4096
LEAST_CLUSTERS = 20
"""A column with fewer, counted by size as Kish does, is a category."""
LEAST_CLUSTER_ROWS = 1.1
FEW_WEIGHTS = 20


@dataclass(frozen=True)
class FoundCluster:
    column: str


@dataclass(frozen=True)
class UnusedWeight:
    column: str


class ClusterFoundError(Exception):
    """The first pass found a cluster, so the run must start again with it."""

    def __init__(self, column: str) -> None:
        self.column = column


@dataclass(frozen=True)
class _Values:
    """A sample of a column's values.

    It holds every event's, and those with the smallest hashes with their rows, which are a random sample.
    """

    of_events: tuple[Hashes, ...]
    sampled: Hashes
    rows: Indexes
    all_rows: int

    @classmethod
    def of(cls, hashes: Hashes, events: Hashes) -> Self:
        bar = (
            np.partition(hashes, 16 * SKETCH_VALUES)[16 * SKETCH_VALUES]
            if len(hashes) > 32 * SKETCH_VALUES
            else None
        )
        sampled, rows = np.unique(hashes if bar is None else hashes[hashes <= bar], return_counts=True)
        if bar is not None and len(sampled) < SKETCH_VALUES:
            sampled, rows = np.unique(hashes, return_counts=True)
        return cls((events,), sampled[:SKETCH_VALUES], rows[:SKETCH_VALUES], len(hashes))

    def __add__(self, other: "_Values") -> "_Values":
        sampled, places = np.unique(np.concatenate([self.sampled, other.sampled]), return_inverse=True)
        rows = np.bincount(places, np.concatenate([self.rows, other.rows])).astype(np.intp)
        kept = slice(SKETCH_VALUES)
        return _Values(
            self.of_events + other.of_events, sampled[kept], rows[kept], self.all_rows + other.all_rows
        )

    def is_cluster(self, *, names_an_owner: bool) -> bool:
        """Whether the column identifies clusters.

        An owner's id need only repeat. Any other id must also concentrate the events more than it does the
        rows.
        """
        if not self.all_rows:
            return False
        size = float((self.rows.astype(float) ** 2).sum() / self.rows.sum())
        counts = np.unique(np.concatenate(self.of_events), return_counts=True)[1].astype(float)
        events, pairs = counts.sum(), (counts * (counts - 1)).sum() / 2
        events_repeat = events > 0 and 1 + 2 * pairs / events >= LEAST_CLUSTER_ROWS
        if self.all_rows / size < LEAST_CLUSTERS:
            return False
        if names_an_owner:
            return bool(size >= LEAST_CLUSTER_ROWS or events_repeat)
        by_chance = events * (events - 1) / 2 * (size - 1) / self.all_rows
        return bool(events_repeat and pairs > 1.5 * by_chance + 5 * np.sqrt(by_chance) + 3)


@dataclass(frozen=True)
class _Weights:
    distinct: frozenset[float]
    """Up to one more than a few."""
    sums: np.ndarray
    """Rows and total, for the non-events and for the events."""

    @classmethod
    def of(cls, values: pl.Series, events: pl.Series) -> Self:
        numbers = values.cast(pl.Float64, strict=False).fill_nan(None)
        sides = (numbers.filter(~events), numbers.filter(events))
        distinct = numbers.drop_nulls().unique().sort().head(FEW_WEIGHTS + 1)
        return cls(frozenset(distinct), np.array([(side.count(), side.sum()) for side in sides], float))

    def __add__(self, other: "_Weights") -> "_Weights":
        return _Weights(
            frozenset(sorted(self.distinct | other.distinct)[: FEW_WEIGHTS + 1]), self.sums + other.sums
        )

    def are_sampling_weights(self, *, named_so: bool) -> bool:
        """Whether the column holds sampling weights.

        A column called only 'weight' may be a parcel's, so it must have few values or follow the label.
        """
        if len(self.distinct) < 2 or min(self.distinct) < 0:
            return False
        means = [total / rows for rows, total in self.sums if rows]
        return named_so or len(self.distinct) <= FEW_WEIGHTS or max(means) > 2 * min(means)


ByColumn = dict[str, _Values | _Weights]


@dataclass(frozen=True)
class UnnamedColumnsAnalysis(Analysis):
    name = "unnamed_columns"
    needs: Mapping[str, Need]
    clusters: tuple[str, ...]
    weights: tuple[str, ...]
    seen: ByColumn = field(default_factory=dict)
    panel: bool = False
    """Whether obligors may come again each year. Each year is a new trial, so only repeats within one count.
    """
    obligor: str | None = None
    """The id of a panel, which repeats within a year if its periods are shorter."""

    @classmethod
    def planned(cls, run: Run) -> Self | None:
        holdout, table = run.plan.holdout, run.table
        stated = holdout.model_fields_set
        taken = [holdout.label, holdout.id, holdout.time, holdout.amount, holdout.exposure, holdout.weight]
        free = [
            name
            for name in _readable(table)
            if name.casefold() not in {role.casefold() for role in taken if role}
        ]
        scorers = filter(None, (run.scorer, run.rival))
        features = {need.column.casefold() for scorer in scorers for need in scorer.columns.values()}
        clusters = () if "cluster" in stated else tuple(_cluster_candidates(free, features))[:MOST_CANDIDATES]
        panel = bool(run.scorer.grades and holdout.time)
        obligor = holdout.id if panel and holdout.period != "year" and "cluster" not in stated else None
        clusters = (*clusters, obligor) if obligor else clusters
        weights = tuple(
            name
            for name in free
            if "weight" not in stated and name.casefold() not in features
            if _is_named_like_weights(name)
        )
        needs = {_alias(name): cluster_need(table, name, "the search for a cluster") for name in clusters}
        needs |= {_alias(name): cluster_need(table, name, "the search for weights") for name in weights}
        return cls(needs, clusters, weights, panel=panel, obligor=obligor) if needs else None

    @classmethod
    def for_weights(cls, table: Table, but: Collection[str]) -> Self:
        """Return a search of another table, for weights alone."""
        known = {name.casefold() for name in but}
        names = tuple(
            name for name in _readable(table) if _is_named_like_weights(name) and name.casefold() not in known
        )
        return cls(
            {_alias(name): cluster_need(table, name, "the search for weights") for name in names}, (), names
        )

    def columns(self) -> dict[str, Need]:
        return dict(self.needs)

    def inspect(self, rows: pl.DataFrame) -> ByColumn:
        events = events_so_far(rows)
        seen: ByColumn = {name: _Weights.of(rows[_alias(name)], events) for name in self.weights}
        for name in self.clusters:
            known = rows[_alias(name)].is_not_null()
            hashes = cluster_hashes(rows[_alias(name)].filter(known), rows[ROW].filter(known)).to_numpy()
            if self.panel:
                hashes = hashes ^ rows[TIME].filter(known).dt.year().hash().to_numpy()
            seen[name] = _Values.of(hashes, hashes[events.filter(known).to_numpy()])
        return seen

    @staticmethod
    def merge(total: ByColumn, more: ByColumn) -> ByColumn:
        return {name: values + more[name] for name, values in total.items()}  # type: ignore[operator]

    def ready(self, checked: Checked, inspected: ByColumn) -> Self:
        for name, values in inspected.items():
            owner = any(_words(name) & names and _words(name) <= names | _KEY for names in _OWNERS)
            if isinstance(values, _Values) and values.is_cluster(
                names_an_owner=owner or name == self.obligor
            ):
                raise ClusterFoundError(name)
        weights = {name: inspected[name] for name in self.weights}
        return type(self)(self.needs, (), (), weights)

    def finish(self, collected: None, observed: Observed) -> Result:
        for name, values in self.seen.items():
            if isinstance(values, _Weights) and values.are_sampling_weights(
                named_so=bool(_words(name) & _SAMPLING)
            ):
                return Result(inputs={"unused_weight": UnusedWeight(name)})
        return Result()


def cluster_need(table: Table, column: str, asked_by: str = "holdout.cluster") -> Need:
    """Return how to read a cluster column. Whole numbers are left as they are, which is quicker."""
    whole = (name := table.find(column)) and table.schema[name].is_integer()
    return Need(column, "any" if whole else "category", asked_by=asked_by)


def _is_named_like_weights(column: str) -> bool:
    words = _words(column)
    return bool(words & _WEIGHT) and words <= _WEIGHT | _SAMPLING and words != {"w"}


def _alias(column: str) -> str:
    return f"unnamed:{column}"


def _readable(table: Table) -> Iterator[str]:
    for name, kind in table.schema.items():
        plain = kind.is_numeric() or kind in (pl.String, pl.Categorical, pl.Enum)
        if plain and name not in table.unreadable and name not in table.index_columns:
            yield name


def _cluster_candidates(columns: list[str], features: set[str]) -> Iterator[str]:
    """Yield the columns that are named for an owner, and then the other ids. 'num_cards' is a count."""
    named = {name: _words(name) for name in columns}
    ids = [
        name
        for name in columns
        if re.search(r"(?i)(^|[^a-z])(id|no|nr|nbr|key|uuid|ref|hash)$|(?-i:[a-z]I[dD])$", name)
    ]
    owners = [
        name
        for names in _OWNERS
        for name, words in named.items()
        if words & names and words <= names | _KEY and (name in ids or name.casefold() not in features)
        if not re.match(r"(?i)(num|number|no|nr|nbr)[^a-z]", name)
    ]
    yield from owners
    yield from (name for name in ids if name not in owners and not named[name] & _NOT_AN_OWNER)


def _words(name: str) -> set[str]:
    """Split cardId, card_id, CARDID and 'Card ID' alike."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    starts, ends = "|".join(sorted(_SAMPLING.union(*_OWNERS))), "|".join(sorted(_KEY | _WEIGHT - {"w"}))
    return set(re.findall(r"[^\W_]+", re.sub(rf"^({starts})({ends})$", r"\1 \2", spaced)))
