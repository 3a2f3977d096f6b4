"""Several columns' histograms for each segment and period, in arrays that add across batches."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from governance.stats.sums import Floats, Indexes

SegmentKey = tuple[str, str | None]
"""A column that divides the rows, and one of its values."""
WHOLE: SegmentKey = ("", None)
BySegment = dict[SegmentKey, Floats]
"""The histograms end to end: a layer of weights and, if the rows have weights, a layer of their squares."""
MOST_COMBINATIONS = 1 << 20


@dataclass(frozen=True)
class _Joint:
    """The combinations of segments that rows have. Unweighted, one count of them serves every division."""

    codes: Indexes
    members: list[Indexes]
    """For each division, the segment of each combination."""

    @classmethod
    def of(cls, divisions: Sequence[Any]) -> "_Joint | None":
        """Return None unless there are several divisions, and far fewer combinations than rows."""
        if len(divisions) < 2 or not len(divisions[0]):
            return None
        codes = np.zeros(len(divisions[0]), np.intp)
        for division in divisions:
            size = division.max() + 1
            if (codes.max() + 1) * size > MOST_COMBINATIONS:
                return None
            codes = codes * size + division
            codes = (np.cumsum(np.bincount(codes) > 0) - 1)[codes]
        example = np.empty(codes.max() + 1, np.intp)
        example[codes] = np.arange(len(codes))
        if 200 * len(example) > len(codes):
            return None
        return cls(codes, [division[example] for division in divisions])

    def count(self, bins: Indexes, size: int) -> Floats:
        combinations = len(self.members[0])
        index = bins * combinations
        index += self.codes
        return np.bincount(index, minlength=size * combinations).reshape(size, -1).T.astype(float)


class SegmentCounter:
    """Counts one batch, a column at a time, so that only one column's bins are held at once."""

    def __init__(
        self,
        names: Mapping[str, pl.Series],
        sizes: Sequence[int],
        weights: Floats | None,
        *,
        whole: bool = False,
    ) -> None:
        self._spans = list(pairwise(np.cumsum([0, *sizes]).tolist()))
        self._layers = [None] if weights is None else [weights, weights**2]
        self._groups: list[tuple[Indexes | int, Floats]] = []
        self.counts: BySegment = {}
        if whole:
            self._groups.append((0, np.zeros((1, len(self._layers), sum(sizes)))))
            self.counts[WHOLE] = self._groups[0][1][0]
        for column, segment_names in names.items():
            values = segment_names.drop_nulls().unique().to_list()
            codes = segment_names.cast(pl.Enum(values)).to_physical().cast(pl.Int64).fill_null(len(values))
            if segment_names.has_nulls():
                values.append(None)
            sums = np.zeros((len(values), len(self._layers), sum(sizes)))
            self._groups.append((codes.to_numpy(), sums))
            self.counts |= {
                (column, value): segment_sums for value, segment_sums in zip(values, sums, strict=True)
            }
        self._joint = (
            _Joint.of([codes for codes, _ in self._groups]) if weights is None and not whole else None
        )

    def add(self, column: int, bins: Indexes) -> None:
        start, end = self._spans[column]
        if joint := self._joint:
            counts = joint.count(bins, end - start)
            for members, (_, sums) in zip(joint.members, self._groups, strict=True):
                np.add.at(sums[:, 0, start:end], members, counts)
            return
        for codes, sums in self._groups:
            index, cells = codes * (end - start) + bins, len(sums) * (end - start)
            for layer, weights in enumerate(self._layers):
                sums[:, layer, start:end] = np.bincount(index, weights, cells).reshape(len(sums), -1)


def add_counts(total: BySegment, more: BySegment) -> BySegment:
    for place, sums in more.items():
        if place in total:
            total[place] += sums
        else:
            total[place] = sums.copy()  # a view would keep its whole batch in memory
    return total
