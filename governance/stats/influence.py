"""PR-AUC and ROC-AUC, with their influence functions by rank cell."""

from dataclasses import dataclass

import numpy as np

from governance.stats.sums import Floats, dot
from governance.stats.tally import Ranks


@dataclass(frozen=True)
class Influence:
    value: float
    of_events: Floats
    """By the events' distinct scores."""
    of_others: Floats
    """By rank cell."""


def average_precision(ranks: Ranks) -> Influence:
    """Return average precision and its derivative by each cell's weight.

    It is Σ eₖ·precisionₖ / E over the events' scores k.
    """
    events = float(ranks.caught[0])
    value = min(dot(ranks.events, ranks.precision) / events, 1.0)
    # A row moves the precision at every event score up to its own.
    pull = ranks.events / (ranks.caught + ranks.raised) / events
    of_events = (ranks.precision - value) / events + np.cumsum(pull * (1 - ranks.precision))
    of_others = np.concatenate([[0.0], np.repeat(-np.cumsum(pull * ranks.precision), 2)])
    return Influence(value, of_events, of_others)


def event_placements(ranks: Ranks) -> Floats:
    """For each event score: the share of non-events below it, with ties as half."""
    return np.asarray(1 - (ranks.raised - ranks.others[1::2] / 2) / ranks.others.sum())


def other_placements(events: Floats) -> Floats:
    """For each rank cell: the share of events above it, with ties as half."""
    shares = np.zeros(2 * len(events) + 1)
    shares[:-1:2] = np.cumsum(events[::-1])[::-1]
    shares[1::2] = shares[:-1:2] - events / 2
    return np.asarray(shares / shares[0])


def area_under_roc(ranks: Ranks) -> Influence:
    """Return ROC-AUC, the events' mean placement.

    A row's influence is its placement less that (DeLong et al. 1988).

    >>> from governance.stats.rows import Rows
    >>> from governance.stats.tally import Tally
    >>> rows = Rows(np.array([0.1, 0.4, 0.35, 0.8]), alerts={})
    >>> area_under_roc(Tally.of(np.array([False, False, True, True]), rows).ranks).value
    0.75
    """
    placements, events = event_placements(ranks), float(ranks.caught[0])
    value = min(max(dot(ranks.events, placements) / events, 0.0), 1.0)
    return Influence(
        value, (placements - value) / events, (other_placements(ranks.events) - value) / ranks.others.sum()
    )
