"""Measure the commonest metrics on many drawn holdouts at once, with a row of an array for each holdout.

These are the metrics' own formulas for independent, unweighted rows, and the tests hold them to the metrics.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from governance.metrics import confusion, ranking
from governance.metrics.registry import Metric
from governance.power.drawn_tally import SortedRows
from governance.stats.intervals import tail
from governance.stats.special import betaincinv
from governance.stats.sums import Floats, Indexes

Ends = tuple[Floats, Floats, Floats]
"""Low, value and high. NaN where there is none."""


class Holdouts:
    """One segment of several holdouts. `copies` has a row for each, and a column for each row of the pool."""

    def __init__(self, rows: SortedRows, copies: Indexes) -> None:
        self._rows = rows
        self._of_events, self._of_others = copies[:, rows.event_places], copies[:, rows.other_places]
        self.events, self.others = self._of_events.sum(axis=1), self._of_others.sum(axis=1)

    def figures(self, metric: Metric, threshold: str | None, confidence: float) -> Floats:
        """Return what `draws.figures` would, for each holdout."""
        with np.errstate(all="ignore"):
            low, value, high = _FORMULAS[metric.function](self, threshold, confidence)
        low, high = np.minimum(low, value), np.maximum(high, value)
        low, high = (np.where(low < high, end, np.nan) for end in (low, high))
        return np.column_stack([low, value, high, self.events, self.events + self.others])

    def caught(self, threshold: str | None) -> Indexes:
        return np.asarray(self._of_events[:, self._rows.events.alerts[threshold]].sum(axis=1))

    def raised(self, threshold: str | None) -> Indexes:
        return np.asarray(self._of_others[:, self._rows.others.alerts[threshold]].sum(axis=1))

    def ranks(self) -> tuple[Indexes, Indexes, Indexes]:
        """For each of the pool's event scores: the events at it, and the non-events below it and up to it."""
        events = np.add.reduceat(self._of_events, self._rows.event_starts, axis=1)
        running = np.zeros((len(events), self._of_others.shape[1] + 1), np.intp)
        np.cumsum(self._of_others, axis=1, out=running[:, 1:])
        return events, running[:, self._rows.ties[:, 0]], running[:, self._rows.ties[:, 1]]


def can_measure(metric: Metric) -> bool:
    return metric.function in _FORMULAS


def _rate(hits: Indexes, misses: Indexes, confidence: float) -> Ends:
    def lowest(these: Indexes, those: Indexes) -> Floats:
        return np.where(these > 0, betaincinv(these, those + 1, tail(confidence)), 0.0)

    return lowest(hits, misses), hits / (hits + misses), 1 - lowest(misses, hits)


def _recall(drawn: Holdouts, threshold: str | None, confidence: float) -> Ends:
    caught = drawn.caught(threshold)
    return _rate(caught, drawn.events - caught, confidence)


def _precision(drawn: Holdouts, threshold: str | None, confidence: float) -> Ends:
    low, value, high = _rate(drawn.caught(threshold), drawn.raised(threshold), confidence)
    return low, np.where(drawn.others > 0, value, np.nan), high


def _of_non_events(drawn: Holdouts, threshold: str | None, confidence: float, *, alerts: bool) -> Ends:
    raised = drawn.raised(threshold)
    hits = raised if alerts else drawn.others - raised
    return _rate(hits, drawn.others - hits, confidence)


def _roc_auc(drawn: Holdouts, threshold: str | None, confidence: float) -> Ends:
    weights, below, up_to = drawn.ranks()
    events, others = drawn.events, drawn.others
    placements = (below + up_to) / (2 * others[:, None])
    value = np.clip((weights * placements).sum(axis=1) / events, 0, 1)

    def scatter(counts: Indexes, places: Floats) -> Floats:
        return np.asarray((counts * (places - value[:, None]) ** 2).sum(axis=1))

    above = np.cumsum(weights[:, ::-1], axis=1)[:, ::-1] / events[:, None]
    between = below - np.column_stack([np.zeros_like(others), up_to])[:, :-1]
    of_others = scatter(between, above) + scatter(up_to - below, above - weights / (2 * events[:, None]))
    of_others += (others - up_to.max(axis=1, initial=0)) * value**2
    variance = scatter(weights, placements) / (events * np.maximum(events - 1, 1))
    variance += of_others / (others * np.maximum(others - 1, 1))

    size = np.minimum(events, others)
    worst = placements.min(axis=1, where=weights > 0, initial=1)
    best = placements.max(axis=1, where=weights > 0, initial=0)
    unproven = 1 - tail(confidence) ** (1 / size)
    least = np.minimum(np.maximum(unproven, value - 0.5), value)
    down = np.maximum(np.minimum(2 * (value - worst), value), least) / (size + 1)
    up = np.maximum(best - value, np.minimum(unproven, 1 - value)) / (size + 1)

    def quantile(shift: Floats, level: float) -> Floats:
        mean = value + shift
        total = np.maximum(mean * (1 - mean) / (variance + shift**2) - 1, 2)
        inside = betaincinv(mean * total, (1 - mean) * total, level)
        return np.asarray(np.where((mean > 0) & (mean < 1), inside, np.clip(mean, 0, 1)))

    value = np.where(size > 0, value, np.nan)
    return quantile(-down, tail(confidence)), value, quantile(up, 1 - tail(confidence))


def _gini(drawn: Holdouts, threshold: str | None, confidence: float) -> Ends:
    low, value, high = _roc_auc(drawn, threshold, confidence)
    return 2 * low - 1, 2 * value - 1, 2 * high - 1


_FORMULAS: dict[object, Callable[[Holdouts, str | None, float], Ends]] = {
    confusion.recall.function: _recall,
    confusion.precision.function: _precision,
    confusion.specificity.function: partial(_of_non_events, alerts=False),
    confusion.false_alert_rate.function: partial(_of_non_events, alerts=True),
    ranking.roc_auc.function: _roc_auc,
    ranking.gini.function: _gini,
}
