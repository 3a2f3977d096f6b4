"""Count a table's rows, events and non-events into each feature's bins."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from governance.analyses.characteristics.binning import Binned
from governance.analyses.drift.histogram import Histogram, Shift, psi
from governance.engine.aliases import CLUSTER, LABEL, PROPENSITY, WEIGHT, floats, outcome_weights
from governance.engine.sample import Reservoir
from governance.stats.intervals import Estimate
from governance.stats.sums import Floats

_UNLABELLED = 2
"""The class after the non-events, 0, and the events, 1."""


@dataclass(frozen=True)
class BinCounts:
    """One feature in one table."""

    non_events: Histogram
    events: Histogram
    rows: Histogram
    """Labelled or not."""

    def __add__(self, other: "BinCounts") -> "BinCounts":
        return BinCounts(
            self.non_events + other.non_events, self.events + other.events, self.rows + other.rows
        )

    @cached_property
    def has_both_classes(self) -> bool:
        return bool(self.events.weights.any() and self.non_events.weights.any())

    @cached_property
    def shares(self) -> Floats:
        return np.asarray(self.rows.weights / self.rows.weights.sum())

    @cached_property
    def labelled(self) -> Floats:
        return self.events.weights + self.non_events.weights

    @cached_property
    def event_rates(self) -> Floats:
        """NaN for a bin that has no labelled row."""
        return np.asarray(self.events.weights / np.where(self.labelled > 0, self.labelled, np.nan))

    @cached_property
    def woe(self) -> Floats:
        """NaN for a bin that has no labelled row. A class that it lacks counts as half a row."""
        if not self.has_both_classes:
            return np.full(len(self.labelled), np.nan)
        return np.where(self.labelled > 0, np.log(self.non_events.shares / self.events.shares), np.nan)

    def information_value(self, confidence: float) -> Estimate:
        """It is the PSI between the events and the non-events."""
        return psi(Shift(self.events, self.non_events), confidence)

    def rise(self, first: int, second: int) -> float:
        """Return how many standard errors the second bin's event rate is above the first's."""
        events, labelled, rates = self.events, self.labelled, self.event_rates
        pooled = (events.weights[first] + events.weights[second]) / (labelled[first] + labelled[second])
        squares = sum(
            events.squares[at] * (1 - pooled) ** 2 + self.non_events.squares[at] * pooled**2
            for at in (first, second)
        )
        variance = squares / (labelled[first] * labelled[second]) * events.whole.cluster_rows
        return float((rates[second] - rates[first]) / np.sqrt(variance)) if variance else 0.0


@dataclass
class Counts:
    features: list[BinCounts]
    sample: Reservoir

    def __iadd__(self, other: "Counts") -> Self:
        self.features = [ours + theirs for ours, theirs in zip(self.features, other.features, strict=True)]
        self.sample += other.sample
        return self


def count(rows: pl.DataFrame, features: Sequence[Binned]) -> list[BinCounts]:
    classes = rows[LABEL].cast(pl.Int64).fill_null(_UNLABELLED).to_numpy()
    weights, clusters = outcome_weights(rows), rows[CLUSTER].to_numpy() if CLUSTER in rows else None
    counted = []
    for feature in features:
        index, size = feature.index(rows), len(feature.labels)
        by_class = Histogram.of(index * 3 + classes, size * 3, weights, clusters)
        non_events, events, unlabelled = (_of_class(by_class, kind) for kind in range(3))
        every_row = (
            Histogram.of(index, size, floats(rows, WEIGHT), clusters)
            if PROPENSITY in rows
            else non_events + events + unlabelled
        )
        counted.append(BinCounts(non_events, events, every_row))
    return counted


def _of_class(by_class: Histogram, kind: int) -> Histogram:
    groups = None if by_class.groups is None else by_class.groups[kind::3]
    return Histogram(by_class.weights[kind::3], by_class.squares[kind::3], groups)
