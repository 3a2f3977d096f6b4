"""Search conditions on one or two columns for the segment whose sums score highest."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from governance.analyses.weak_segments.residuals import LAYERS
from governance.stats.sums import Flags, Floats, Indexes

BinnedColumn = NDArray[Any]
"""Floats are numbers, with NaN for a missing one. Integers are categories, numbered from 0."""
Merit = Callable[[Floats], Floats]
"""From places' sums, with the layers on the first axis, to log likelihood ratios."""

BINS = 24
STARTS, CLIMBS = 16, 4
"""The single conditions that are tried with every other column, and the pairs that are then improved."""
MOST_CATEGORIES = 5
DETAIL = 2.0
"""What a second end of a range, or one more category, must add to the merit."""

_LEVELS = np.array([0.01, 0.03, *np.linspace(0.06, 0.94, BINS - 6), 0.97, 0.99])
_FROM, _TO = np.triu_indices(BINS + 1, 1)
_MISSING = BINS - 1
"""The last bin: of numbers the missing ones, and of categories all the rare ones."""


@dataclass(frozen=True)
class BinCondition:
    """Some categories, a range of numbers that holds its lower end, or the missing numbers."""

    column: int
    categories: tuple[int, ...] = ()
    low: float = -math.inf
    high: float = math.inf
    missing: bool = False

    def holds(self, values: BinnedColumn) -> Flags:
        if self.categories:
            return np.isin(values, self.categories)
        return np.asarray(np.isnan(values) if self.missing else (values >= self.low) & (values < self.high))

    @property
    def details(self) -> int:
        return len(self.categories) - 1 if self.categories else math.isfinite(self.high - self.low)


Candidate = tuple[BinCondition, ...]


def rows_in(place: Candidate, columns: Sequence[BinnedColumn]) -> Flags:
    return np.asarray(
        np.logical_and.reduce([condition.holds(columns[condition.column]) for condition in place])
    )


def complexity(place: Candidate, columns: int) -> float:
    """Return the penalty for a segment's extra conditions.

    It is about the merit that chance alone would give them.
    """
    return (len(place) - 1) * (math.log(columns) + 3) + DETAIL * sum(condition.details for condition in place)


class CandidateSearch:
    """A beam search over binned columns, whose ranges are then fitted to the rows themselves."""

    def __init__(self, columns: Sequence[BinnedColumn], layers: Indexes, values: Floats) -> None:
        self._columns, self._layers, self._values = columns, layers, values
        self._ordered = np.array([column.dtype.kind == "f" for column in columns])
        self._keys, bins = zip(*(_binned(column, values) for column in columns), strict=True)
        cells = np.stack(bins, axis=1) + np.arange(len(columns), dtype=np.int32) * BINS
        self._cells = cells + (layers * len(columns) * BINS).astype(np.int32)[:, None]
        self._costs = np.stack(
            [_costs(*column) for column in zip(self._ordered, map(len, self._keys), strict=True)]
        )

    def best(self, merit: Merit, most: int) -> list[Candidate]:
        """Return distinct candidate segments, the best first."""

        def plain(place: Candidate) -> float:
            inside = rows_in(place, self._columns)
            sums = np.bincount(self._layers[inside], self._values[inside], LAYERS).astype(np.float64)
            return float(merit(sums[:, None])[0])

        def worth(place: Candidate) -> float:
            return plain(place) - complexity(place, len(self._columns))

        def pruned(place: Candidate) -> Candidate:
            half = max(((condition,) for condition in place), key=plain)
            return half if plain(half) > plain(place) - DETAIL else place

        def joined(condition: BinCondition) -> Candidate:
            return (*self._further(merit, condition, 1), condition)

        singles = self._further(merit, None, STARTS)
        pairs = sorted(map(joined, singles), key=worth, reverse=True)[:CLIMBS]
        # The newer condition comes first, so each step chooses the older one again.
        climbed = [joined(joined(pair[0])[0]) for pair in pairs]
        rough = dict.fromkeys(
            _in_order(pruned(candidate))
            for candidate in (*climbed, *((condition,) for condition in singles[:1]))
        )
        fitted = {place: worth(place) for place in (self._fitted(candidate, merit) for candidate in rough)}
        return sorted(
            (candidate for candidate in fitted if fitted[candidate] > 0),
            key=lambda candidate: -fitted[candidate],
        )[:most]

    def _further(self, merit: Merit, given: BinCondition | None, most: int) -> list[BinCondition]:
        """Return the best condition on each of the best other columns, among the rows that meet `given`."""
        inside = given.holds(self._columns[given.column]) if given else slice(None)
        count = len(self._columns)
        repeated = np.repeat(self._values[inside], count)
        sums = np.bincount(self._cells[inside].ravel(), repeated, LAYERS * count * BINS)
        table = sums.astype(np.float64).reshape(LAYERS, count, BINS)
        # With categories in order of merit, the best set of them is a run of bins too.
        order = np.tile(np.arange(BINS), (count, 1))
        if not self._ordered.all():
            category_merits = merit(table[:, ~self._ordered])
            category_merits[self._costs[~self._ordered][:, _TO - _FROM == 1] == np.inf] = -np.inf
            order[~self._ordered] = np.argsort(-category_merits, axis=1, kind="stable")
        running = np.zeros((LAYERS, count, BINS + 1))
        np.cumsum(np.take_along_axis(table, order[None], axis=2), axis=2, out=running[:, :, 1:])
        merits = merit(running[:, :, _TO] - running[:, :, _FROM]) - self._costs
        if given:
            merits[given.column] = -np.inf
        runs, tops = merits.argmax(axis=1), merits.max(axis=1)
        chosen = (int(column) for column in np.argsort(-tops, kind="stable")[:most] if tops[column] > -np.inf)
        return [
            self._condition(column, order[column, _FROM[runs[column]] : _TO[runs[column]]])
            for column in chosen
        ]

    def _condition(self, column: int, bins: Indexes) -> BinCondition:
        keys = self._keys[column]
        if not self._ordered[column]:
            return BinCondition(column, tuple(sorted(keys[bins].tolist())))
        if bins[0] == _MISSING:
            return BinCondition(column, missing=True)
        edges = [-math.inf, *keys.tolist(), math.inf]
        return BinCondition(column, low=edges[bins[0]], high=edges[bins[-1] + 1])

    def _fitted(self, place: Candidate, merit: Merit) -> Candidate:
        """Move each end of each range to the roundest number that does about as well as any."""
        conditions = list(place)
        for index, end in ((index, end) for index in range(len(place)) for end in ("low", "high")):
            condition = conditions[index]
            if math.isfinite(getattr(condition, end)):
                freed = (
                    replace(condition, low=-math.inf) if end == "low" else replace(condition, high=math.inf)
                )
                inside = rows_in((freed, *conditions[:index], *conditions[index + 1 :]), self._columns)
                cut = self._cut(self._columns[condition.column], inside, merit, above=end == "low")
                if cut is not None:
                    conditions[index] = (
                        replace(condition, low=cut) if end == "low" else replace(condition, high=cut)
                    )
        return tuple(conditions)

    def _cut(self, column: BinnedColumn, inside: Flags, merit: Merit, *, above: bool) -> float | None:
        values, index = np.unique(column[inside], return_inverse=True)
        if len(values) < 2:
            return None
        cells = self._layers[inside] * len(values) + index
        sums = np.bincount(cells, self._values[inside], LAYERS * len(values)).astype(np.float64)
        below = sums.reshape(LAYERS, -1).cumsum(axis=1)
        merits = merit(below[:, -1:] - below[:, :-1] if above else below[:, :-1])
        near = merits >= merits.max() - 1
        for cuts in _round_numbers(values[:-1][near], values[1:][near]):
            if not np.isnan(cuts).all():
                return float(f"{cuts[np.where(np.isnan(cuts), -np.inf, merits[near]).argmax()]:.12g}")
        return float(values[1:][merits.argmax()])


def _round_numbers(after: BinnedColumn, up_to: BinnedColumn) -> Iterator[Floats]:
    """Yield a number in each gap, or NaN where there is none, to more and more digits."""
    size = math.ceil(math.log10(max(float(np.abs(after).max()), float(np.abs(up_to).max()))))
    for power in range(min(size + 1, 300), max(size - 11, -300), -1):
        for step in (10.0**power, 10.0**power / 2):
            cuts = np.floor(up_to.astype(np.float64) / step + 1e-6) * step
            with np.errstate(over="ignore"):
                stored = np.round(cuts, 1 - power).astype(up_to.dtype)
            yield np.where((after < stored) & (stored <= up_to), cuts + 0.0, np.nan)


def _in_order(place: Candidate) -> Candidate:
    return tuple(sorted(place, key=lambda condition: condition.column))


def _binned(column: BinnedColumn, values: Floats) -> tuple[BinnedColumn, NDArray[np.int32]]:
    """Return the cuts between a column's bins, or its commonest categories, and each row's bin."""
    if column.dtype.kind != "f":
        mass = np.bincount(column, values)
        common = np.argsort(-mass, kind="stable")[: min(_MISSING, np.count_nonzero(mass))]
        bins = np.full(len(mass), _MISSING, dtype=np.int32)
        bins[common] = np.arange(len(common))
        return common, bins[column]
    known = np.sort(column[~np.isnan(column)])
    cuts = np.unique(known)[1:]
    if len(cuts) > len(_LEVELS):
        cuts = np.setdiff1d(known[(_LEVELS * len(known)).astype(np.intp)], known[:1])
    return cuts, np.where(np.isnan(column), _MISSING, np.searchsorted(cuts, column, "right")).astype(np.int32)


def _costs(ordered: bool, keys: int) -> Floats:
    """Return what each run of bins costs. One that makes no condition costs infinity."""
    length = _TO - _FROM
    if ordered:
        ranges = np.where(keys + 1 >= _TO, DETAIL * ((_FROM > 0) & (keys >= _TO)), np.inf)
        return np.where(_FROM == _MISSING, 0, ranges)
    allowed = (keys >= _TO) & ((length == 1) | ((_FROM == 0) & (length <= MOST_CATEGORIES)))
    return np.where(allowed, DETAIL * (length - 1), np.inf)
