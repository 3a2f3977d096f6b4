"""The histograms that drift rests on, for all rows and for each segment and period."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from governance.analyses.drift.binning import CategoryBins, NumberBins
from governance.analyses.drift.clustered_histogram import ClusteredHistogram
from governance.analyses.drift.compared_columns import TypedColumns
from governance.analyses.drift.divergence import Shares
from governance.analyses.drift.histogram import Histogram, Shift
from governance.analyses.drift.metrics import Drift
from governance.analyses.segments.histograms import WHOLE, BySegment, SegmentCounter, SegmentKey, add_counts
from governance.analyses.segments.segment_columns import SegmentColumn
from governance.engine.aliases import CLUSTER, WEIGHT, floats
from governance.engine.scorer import Scorer
from governance.stats.clusters import groups_of
from governance.stats.sums import GROUPS, ByCluster, Count, Flags, Floats, Indexes

SCORE = 0
Histograms = Mapping[int, Histogram]
"""By the column's number."""


@dataclass
class Counts:
    whole: dict[int, Histogram]
    segments: BySegment
    groups: BySegment
    """With clusters: the weight in each of the groups that they are dealt into."""

    def __iadd__(self, other: "Counts") -> Self:
        self.whole = {column: histogram + other.whole[column] for column, histogram in self.whole.items()}
        add_counts(self.segments, other.segments)
        add_counts(self.groups, other.groups)
        return self

    def shares(self, place: SegmentKey, bins: "Bins") -> Shares:
        sums = self._flat_whole if place == WHOLE else self.segments[place]
        if len(new := bins.ends[bins.long_tailed] - 2):
            sums = sums.copy()
            sums[:, new - 1] += sums[:, new]
            sums[:, new] = 0
        return Shares.of(sums, bins.starts, self._cluster_rows(place))

    def _cluster_rows(self, place: SegmentKey) -> float:
        if (sums := self.groups.get(place)) is None:
            return 1
        return Count(sums[0].sum(), sums[-1].sum(), 0, ByCluster(sums[0])).cluster_rows

    @cached_property
    def _flat_whole(self) -> Floats:
        return np.concatenate(
            [[histogram.weights, histogram.squares] for histogram in self.whole.values()], axis=1
        )

    def histogram(self, place: SegmentKey, column: int, span: slice) -> Histogram:
        if place == WHOLE:
            return self.whole[column]
        weights, squares = self.segments[place][[0, -1], span]
        if not self.groups:
            return Histogram(weights, squares)
        return ClusteredHistogram(
            weights, squares, table=self.whole[column], cluster_rows=self._cluster_rows(place)
        )


@dataclass(frozen=True)
class Bins:
    """The bins of every compared column.

    Columns are numbered: the score, the alerts at each threshold, and then each feature.
    """

    scorer: Scorer
    comparison: TypedColumns
    score: NumberBins
    features: Mapping[str, NumberBins | CategoryBins]

    @property
    def first_feature(self) -> int:
        return 1 + len(self.scorer.thresholds)

    @cached_property
    def names(self) -> dict[int, str]:
        return dict(enumerate(self.features, self.first_feature))

    @cached_property
    def sizes(self) -> list[int]:
        return [
            self.score.size,
            *(2 for _ in self.scorer.thresholds),
            *(feature.size for feature in self.features.values()),
        ]

    @cached_property
    def ends(self) -> Indexes:
        return np.cumsum(self.sizes)

    @cached_property
    def starts(self) -> Indexes:
        return np.asarray(self.ends - self.sizes)

    @cached_property
    def categorical(self) -> Flags:
        is_categorical = (isinstance(feature, CategoryBins) for feature in self.features.values())
        return np.array([*[False] * self.first_feature, *is_categorical])

    @cached_property
    def long_tailed(self) -> Flags:
        features = (isinstance(bins, CategoryBins) and bins.has_long_tail for bins in self.features.values())
        return np.array([*[False] * self.first_feature, *features])

    def span(self, column: int) -> slice:
        return slice(self.starts[column], self.ends[column])

    def index(self, rows: pl.DataFrame, column: int) -> Indexes:
        """Return each row's bin for the score or a feature."""
        if column == SCORE:
            return self.score.index(rows[self.scorer.risk])
        name = self.names[column]
        return self.features[name].index(self.comparison.column(rows, name))

    def _indexes(self, rows: pl.DataFrame) -> Iterator[Indexes]:
        yield self.index(rows, SCORE)
        for name in self.scorer.thresholds:
            yield rows[self.scorer.alert(name)].to_numpy().astype(np.intp)
        for values in self.comparison.columns(rows):
            yield self.features[values.name].index(values)

    def count(self, rows: pl.DataFrame, segment_columns: Sequence[SegmentColumn]) -> Counts:
        weights, clusters = floats(rows, WEIGHT), rows[CLUSTER].to_numpy() if CLUSTER in rows else None
        names = {column.column: rows[column.mark] for column in segment_columns}
        counter, whole = SegmentCounter(names, self.sizes, weights), {}
        for column, index in enumerate(self._indexes(rows)):
            whole[column] = Histogram.of(index, self.sizes[column], weights, clusters)
            counter.add(column, index)
        if clusters is None:
            return Counts(whole, counter.counts, {})
        groups = SegmentCounter(names, [GROUPS], weights, whole=True)
        groups.add(0, groups_of(clusters))
        return Counts(whole, counter.counts, groups.counts)

    def drift(self, reference: Histograms, holdout: Histograms) -> Drift:
        """Pair the histograms. They may leave out some features."""
        shifts = {
            at: Shift(reference[at], histogram, bool(self.categorical[at]), bool(self.long_tailed[at]))
            for at, histogram in sorted(holdout.items())
        }
        alerts = {name: shifts[at] for at, name in enumerate(self.scorer.thresholds, 1)}
        features = {self.names[at]: shift for at, shift in shifts.items() if at in self.names}
        return Drift(
            shifts[SCORE], alerts.get(None), features, {name: pair for name, pair in alerts.items() if name}
        )
