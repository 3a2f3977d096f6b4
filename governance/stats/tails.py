"""How large an amount may be that a holdout happens not to hold."""

import math

import numpy as np

from governance.stats.special import ndtri
from governance.stats.sums import Floats, dot

FEWEST_AMOUNTS, FEWEST_FITTED = 5, 10
HEAVY_SPREAD = 1.5
"""Of the logarithms. One more whole cluster covers a lighter tail, so with clusters the allowance fades."""
WIDEST_SPREAD = 3.0
"""Among a handful of amounts, one outlier would otherwise set any bound."""


def unseen_amount(amounts: Floats, *, sharing: float = 0) -> float:
    """Return the amount that one holdout in ten would exceed, and at most one event in 1,000.

    It is read from a log-normal tail, fitted to the largest quarter of the amounts by least squares on their
    normal scores (Blom's). The small amounts have no say, so tests of a card for 0.01 don't stretch it.
    With too few amounts to fit, it is 0. `sharing` is 1 less the clusters for each event.
    """
    positive = amounts[amounts > 0]
    count = len(positive)
    if count < FEWEST_AMOUNTS:
        return 0.0
    fitted = max(count // 4, min(count, FEWEST_FITTED))
    logs = np.log(np.sort(positive)[-fitted:])
    scores = ndtri((np.arange(count - fitted, count) + 0.625) / (count + 0.25))
    centred = scores - scores.mean()
    spread = min(dot(centred, logs) / dot(centred, centred), WIDEST_SPREAD)
    lightness = min((HEAVY_SPREAD / max(spread, 0.1)) ** 6, 10) ** min(4 * sharing, 1)
    chance = min(0.1 / count, 0.001) * max(lightness, 1)
    return math.exp(logs.mean() + spread * (-ndtri(chance) - scores.mean()))
