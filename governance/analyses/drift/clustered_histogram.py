"""A segment's histogram, when its rows come in clusters."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from governance.analyses.drift.histogram import Histogram
from governance.stats.intervals import Estimate
from governance.stats.sums import GROUPS, Floats


@dataclass(frozen=True, kw_only=True)
class ClusteredHistogram(Histogram):
    """A histogram whose design effect is 1 + (m − 1)·r (Kish 1965), so that it needs no sums by cluster.

    m is the size of its own clusters, and r the likeness of a cluster's rows in the whole table.
    """

    table: Histogram
    cluster_rows: float

    def with_new_among_others(self) -> Self:
        return replace(super().with_new_among_others(), table=self.table.with_new_among_others())

    @property
    def _cluster_rows(self) -> float:
        """Estimate the segment's cluster size from random groups.

        Use the table's if noise could explain a lower one.
        """
        most = self.cluster_rows * (1 + 2 * math.sqrt(2 / (GROUPS - 1)))
        return max(self.cluster_rows, min(self.table.whole.cluster_rows, most))

    def _effect(self, in_table: float) -> float:
        size = self.table.whole.cluster_rows
        likeness = min(max((in_table - 1) / (size - 1), 0), 1) if size > 1 else 1
        return 1 + (self._cluster_rows - 1) * likeness

    def _effect_on(self, values: Floats, confidence: float) -> float:
        alone = Histogram(self.table.weights, self.table.squares).variance(values, confidence)
        return self._effect(self.table.variance(values, confidence) / alone) if alone else self._cluster_rows

    def share(self, index: int, confidence: float) -> Estimate:
        effect = self._effect_on(np.eye(len(self.weights))[index], confidence)
        return Histogram(self.weights, self.squares * effect).share(index, confidence)

    def variance(self, values: Floats, confidence: float) -> float:
        return super().variance(values, confidence) * self._effect_on(values, confidence)

    def noise(self, confidence: float) -> float:
        return self._effect(self.table.noise(confidence) * self.table.whole.effective) / self.whole.effective
