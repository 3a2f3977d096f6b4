"""Find a score below which events vanish, although the rows above it say that there should be many."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from governance.stats.grid import SCORE, WEIGHT
from governance.stats.special import expit, gammaincc, logit
from governance.stats.tally import Tally

CHANCE = 1e-4
MOST_FOUND = 0.2
"""The share of the expected events that may still lie just below a cliff: some outcomes report themselves."""
MOST_BELOW = 0.25
"""The share of all events that may lie anywhere below it."""
SEARCHED_SHARES = (0, 0.01, 0.02, 0.05, 0.1)
"""The labels may follow an older threshold, so the scores with these shares of events below them are tried.
"""
WINDOW_EVENTS = (20, 60, 180)
LEAST_DISTINCT_SCORES = 4
BAND = math.log(5)
"""How far the bands on each side of the cut reach, in log-odds."""

_SLOPES = np.linspace(1e-3, 40, 400)
_MEAN_POSITIONS = 1 / (1 - np.exp(-_SLOPES)) - 1 / _SLOPES


@dataclass(frozen=True)
class Cliff:
    alert_rate: float
    """The share of rows above it."""
    found: float
    expected: float
    """Both are events in the band just below it."""


def find_cliff(tally: Tally) -> Cliff | None:
    """Find a cut below which events vanish. A cut is given as a *depth*: the weight of the rows above it."""
    if tally.event_clusters < WINDOW_EVENTS[0] or not tally.other_rows:
        return None
    ranks, events = tally.ranks, tally.event_count
    depths, below = ranks.caught + ranks.raised, events.total - ranks.caught
    alert_depths = [tally.at_threshold(name).confusion.alerts.total for name in tally.events.alerts]
    searched = depths[np.searchsorted(below, np.array(SEARCHED_SHARES) * events.total, "right") - 1]
    unit = events.scale * events.cluster_rows
    for depth in dict.fromkeys([*alert_depths, *searched.tolist()]):
        if ranks.events[depths > depth * (1 + 1e-12)].sum() > MOST_BELOW * events.total:
            continue
        bands = list(_by_trend(tally, depth))
        if tally.events.probability:
            # Overcautious scores expect events in a tail that has plainly run out by itself.
            goes_on = any(expected >= 2 * unit for _, expected in bands)
            bands = list(_by_scores(tally, depth, is_threshold=depth in alert_depths)) if goes_on else []
        for observed, expected in bands:
            if observed < MOST_FOUND * expected and gammaincc(observed / unit + 1, expected / unit) < CHANCE:
                return Cliff(depth / tally.weight, observed, expected)
    return None


def _by_trend(tally: Tally, depth: float) -> Iterator[tuple[float, float]]:
    """Extrapolate the event rate's trend above the cut to as many rows below it."""
    ranks, unit = tally.ranks, tally.event_count.scale * tally.event_count.cluster_rows
    tied = (ranks.events + ranks.others[1::2])[::-1]
    # Each distinct event score, from the riskiest, with the height of its middle above the cut.
    heights, events = depth - (ranks.caught + ranks.raised)[::-1] + tied / 2, ranks.events[::-1]
    above = np.flatnonzero(heights > 0)[::-1]
    reached = np.cumsum(events[above])
    for wanted in WINDOW_EVENTS:
        size = max(int(np.searchsorted(reached, wanted * unit)) + 1, LEAST_DISTINCT_SCORES)
        if size > len(above):
            return
        window, count = above[:size], reached[size - 1]
        width = heights[window[-1]] + tied[window[-1]] / 2
        if count > 0.8 * width and not tally.events.probability:
            continue  # a rate near 100% shows no trend
        position = np.average(heights[window], weights=events[window]) / width
        slope = np.interp(position + math.sqrt(unit / count / 12), _MEAN_POSITIONS, _SLOPES)
        reach = min(width, tally.weight - depth)
        observed = events[(heights <= 0) & (heights >= -reach)].sum()
        yield float(observed), float(count * -np.expm1(-slope * reach / width) / np.expm1(slope))


def _by_scores(tally: Tally, depth: float, *, is_threshold: bool) -> Iterator[tuple[float, float]]:
    """Predict the events just below the cut from the probabilities.

    They are scaled by observed over expected just above it.
    """
    grid = tally.grid
    higher = np.cumsum(grid.cells[WEIGHT][::-1])[::-1]
    first = int(np.searchsorted(-higher, -depth * (1 - 1e-12), "right")) - 1
    if first < 1:
        return
    low, high = np.searchsorted(grid.edges, expit(logit(grid.edges[first - 1]) + np.array([-BAND, BAND]))) + 1
    events, scores = grid.events.cells[WEIGHT], grid.cells[SCORE]
    ratio = events[first:high].sum() / max(scores[first:high].sum(), 1e-12)
    if is_threshold or 0.5 <= ratio <= 2:
        yield float(events[low:first].sum()), float(scores[low:first].sum() * min(ratio, 1))
