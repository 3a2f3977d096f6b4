"""Compare the events in a segment with those of other rows that have the same scores.

With m the event rate at a row's score, an event has a surprise of 1 − m and a non-event one of m. Where the
scores say all there is to say, the two sums agree in any place that is chosen without the labels. Their ratio
estimates the place's odds ratio at equal scores, as Mantel and Haenszel's does.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from governance.stats.special import betainc, xlogy
from governance.stats.sums import Flags, Floats, Indexes, dot

LOW, MIDDLE, HIGH = range(3)
"""The bands of score. The low one holds `LOW_SHARE` of the events, and the high one the upper half."""
LOW_SHARE = 0.3
LAYERS = 6
"""Sums are kept by layer: the events in each band, and then the non-events in each."""


@dataclass(frozen=True)
class Cases:
    """Labelled rows. Higher scores are riskier, and clusters are numbered from 0."""

    labels: Flags
    scores: Floats
    weights: Floats
    clusters: Indexes

    def __getitem__(self, chosen: Flags | Indexes) -> "Cases":
        return Cases(self.labels[chosen], self.scores[chosen], self.weights[chosen], self.clusters[chosen])

    def rates_at(self, scores: Floats) -> Floats:
        """Return the event rate at each score, by isotonic regression. The scores need only rank."""
        from scipy.optimize import isotonic_regression

        known, index = np.unique(self.scores, return_inverse=True)
        rows, events = np.bincount(index, self.weights), np.bincount(index, self.weights * self.labels)
        return np.asarray(
            np.interp(scores, known, isotonic_regression(events / rows, weights=rows).x).clip(0, 1)
        )

    @cached_property
    def bands(self) -> Indexes:
        scores, weights = self.scores[self.labels], self.weights[self.labels]
        low, half = np.quantile(scores, [LOW_SHARE, 0.5], weights=weights, method="inverted_cdf")
        return np.where(self.scores <= low, LOW, np.where(self.scores < half, MIDDLE, HIGH))

    @cached_property
    def layers(self) -> Indexes:
        return self.bands + 3 * ~self.labels

    @cached_property
    def surprises(self) -> Floats:
        """The size of each row's residual, in units of a typical event."""
        gaps = np.abs(self.labels - self.rates_at(self.scores))
        return np.asarray(self.weights * gaps / self.weights[self.labels].mean())

    def sums(self, inside: Flags | slice = slice(None)) -> Floats:
        return np.asarray(np.bincount(self.layers[inside], self.surprises[inside], LAYERS), dtype=np.float64)

    def lump(self, values: Floats, among: Flags) -> float:
        """Return the typical size of a sum's independent units: Σx² / Σx over the clusters' own sums."""
        sums = np.asarray(np.bincount(self.clusters[among], values[among]), dtype=np.float64)
        return dot(sums, sums) / total if (total := float(sums.sum())) > 0 else 0.0


def deviance(events: Floats, others: Floats, all_events: float, all_others: float) -> Floats:
    """Return the log likelihood ratio of segments against the rest, negative where events are too few.

    It is that of the place's share of the events' surprise, against its share of the non-events'.

    >>> deviance(np.array([8.0, 2.0, 0.0]), np.array([2.0, 2.0, 2.0]), 10, 10).round(2).tolist()
    [8.32, 0.0, -2.23]
    """
    if all_events <= 0 or all_others <= 0:
        return np.zeros_like(events)
    # No place is so sure to have no event that one of them outweighs everything.
    least = min(0.05, all_events / 4)
    due = np.clip(others * (all_events / all_others), least, all_events - least)
    seen = np.clip(events, 0, all_events)
    rest = all_events - seen
    return np.asarray(
        np.copysign(xlogy(seen, seen / due) + xlogy(rest, rest / (all_events - due)), seen - due)
    )


@dataclass(frozen=True)
class Contrast:
    """A segment against the other rows: two sums on each side, and the size of their independent units."""

    events: float
    other_events: float
    base: float
    other_base: float
    event_lump: float
    base_lump: float

    @classmethod
    def of(cls, cases: Cases, inside: Flags, values: Floats, events: Flags, base: Flags) -> "Contrast":
        """Compare the segment's share of `values` among the `events` with its share among the `base`."""
        sums = (float(values[rows & side].sum()) for rows in (events, base) for side in (inside, ~inside))
        lumps = (max(cases.lump(values, rows), cases.lump(values, rows & inside)) for rows in (events, base))
        return cls(*sums, *lumps)

    @property
    def ratio(self) -> float:
        top, bottom = self.events * self.other_base, self.other_events * self.base
        return top / bottom if bottom else np.inf if top else 1.0

    def p_above(self, ratio: float = 1) -> float:
        """Test that the odds ratio is at most this: a binomial tail, on effective counts.

        >>> round(Contrast(8, 2, 50, 50, 1, 0).p_above(), 4)  # 8 or more heads in 10 throws: 56 / 1024
        0.0547
        """
        if not self.events or not self.other_base:
            return 1.0
        base, lump = ratio * (self.base + self.base_lump), self.event_lump + ratio * self.base_lump
        share = base / (base + self.other_base)
        return float(betainc(self.events / lump, self.other_events / lump + 1, share))

    def p_below(self, ratio: float = 1) -> float:
        """Test that the odds ratio is at least this."""
        if not self.other_events or not self.base:
            return 1.0
        lump, rest = self.event_lump + self.base_lump, self.other_base + self.base_lump
        return float(
            betainc(self.other_events / lump, self.events / lump + 1, rest / (rest + ratio * self.base))
        )
