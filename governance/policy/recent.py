"""Pool the last few periods of a ratio, for a model whose single periods have too few events to tell."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from governance.record import Measurement
from governance.stats.intervals import z_score

SPANS = (2, 4, 8, 13)
"""The numbers of periods that are tried. They share the confidence."""


@dataclass(frozen=True)
class Excess:
    periods: int
    mean: float
    low: float


def lasting_excess(
    periods: Sequence[Measurement], level: float, confidence: float, limit: float
) -> Excess | None:
    """Find the span whose mean is above the limit and most clearly above 1, if the last period is still high.

    `level` is that of the periods' own intervals, and `confidence` that of the result.
    """
    ends = [(own.value, own.low or 0) for own in periods if own.value is not None]
    if len(ends) < 2 or ends[-1][0] <= (1 + limit) / 2:
        return None
    stretch, excesses = z_score(1 - (1 - confidence) / len(SPANS)) / z_score(level), []
    for span in (ends[-size:] for size in SPANS):
        mean = sum(value for value, _ in span) / len(span)
        reach = stretch * math.hypot(*(value - low for value, low in span)) / len(span)
        if mean > limit and mean - reach > 1:
            excesses.append(Excess(len(span), mean, mean - reach))
    return max(excesses, key=lambda excess: excess.low, default=None)
