"""Find a score above which events vanish, although the rows below it say that there should be many."""

import numpy as np

from governance.analyses.labels.cliffs import Cliff
from governance.stats.special import betainc
from governance.stats.tally import Tally

CHANCE_AT_A_THRESHOLD, CHANCE_ELSEWHERE = 1e-4, 1e-7
SHORT_SHARE, SHORT_CHANCE, CHANCE_IF_SHORT = 0.4, 1e-3, 0.1
"""Less of a drop will do where observed / expected above a threshold is clearly so far under that below."""
MOST_FOUND_AT_A_THRESHOLD, MOST_FOUND_ELSEWHERE = 0.7, 0.55
"""The share of the expected events that may still lie just above a cliff: some declines are let through."""
MOST_ABOVE = 0.5
"""The share of all events that may lie anywhere above it."""
LEAST_RISE = 1.5
"""The event rate just below it, over that of the safer rows. A score that runs the wrong way has no cliff."""
WINDOW_EVENTS = (20, 40, 80, 160, 320, 640)
SEARCHED_CUTS = 1000


def find_upper_cliff(tally: Tally) -> Cliff | None:
    """A cut is a *depth*: the weight of the rows above it.

    Riskier rows should have at least the event rate of a window just below the cut. Given the events of that
    window and of as many rows above, those above are then binomial at the least.
    """
    if tally.event_clusters < WINDOW_EVENTS[0] or not tally.other_rows:
        return None
    ranks, events, unit = tally.ranks, tally.event_count.total, tally.event_count.step
    ends, caught = (ranks.caught + ranks.raised)[::-1], ranks.caught[::-1]
    starts, before = ends - (ranks.events + ranks.others[1::2])[::-1], caught - ranks.events[::-1]
    depths, reached = np.column_stack([starts, ends]).ravel(), np.column_stack([before, caught]).ravel()
    own = [tally.at_threshold(name).confusion.alerts.total for name in tally.events.alerts]
    searched = starts[before <= MOST_ABOVE * events]
    searched = searched[np.unique(np.geomspace(1, len(searched), SEARCHED_CUTS).round().astype(int)) - 1]
    cuts = np.concatenate([own, searched])
    at_own = [
        CHANCE_IF_SHORT if _falls_short_of_forecast(tally, cut) else CHANCE_AT_A_THRESHOLD for cut in own
    ]
    chances = np.concatenate([at_own, np.full(len(searched), CHANCE_ELSEWHERE)])
    most_found = np.repeat([MOST_FOUND_AT_A_THRESHOLD, MOST_FOUND_ELSEWHERE], [len(own), len(searched)])
    above, cliffs = np.interp(cuts, depths, reached), []
    for window in WINDOW_EVENTS:
        rest = events - above - window * unit
        below = np.maximum(np.interp(events - rest, reached, depths) - cuts, 1e-300)
        reach = np.minimum(below, cuts)
        found, expected = above - np.interp(cuts - reach, depths, reached), window * unit * reach / below
        rises = window * unit * (tally.weight - cuts - below) > LEAST_RISE * rest * below
        chance = betainc(window, np.maximum(found, 0) / unit + 1, below / (below + reach))
        steep = (rest >= 0) & (above <= MOST_ABOVE * events) & rises & (found < most_found * expected)
        cliffs += [
            (chance[at] / chances[at], cuts[at] / tally.weight, found[at], expected[at])
            for at in np.flatnonzero(steep & (chance < chances))
        ]
    return Cliff(*map(float, min(cliffs)[1:])) if cliffs else None


def _falls_short_of_forecast(tally: Tally, depth: float) -> bool:
    """Whether the rows above a cut have far fewer events than their scores say, given the rows below it."""
    if not tally.events.probability:
        return False
    ranks, events, forecasts = tally.ranks, np.zeros(len(tally.ranks.others)), tally.ranks.other_scores.copy()
    events[1::2] = ranks.events
    forecasts[1::2] += ranks.events * tally.cuts.event_scores
    depths = np.append(0, np.cumsum((ranks.others + events)[::-1]))
    found, forecast = (
        np.interp(depth, depths, np.append(0, np.cumsum(cells[::-1]))) for cells in (events, forecasts)
    )
    allowed, unit = SHORT_SHARE * forecast, tally.event_count.step
    rest, rest_forecast = events.sum() - found, forecasts.sum() - forecast
    if min(rest, rest_forecast, allowed) <= 0:
        return False
    chance = betainc(rest / unit, found / unit + 1, rest_forecast / (rest_forecast + allowed))
    return bool(chance < SHORT_CHANCE)
