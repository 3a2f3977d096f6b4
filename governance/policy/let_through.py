"""Say when a finding is unsettled because a few rows stand for many, and what let-through would settle it."""

import math

from governance.formatting import figure
from governance.stats.sums import dot
from governance.stats.tally import Tally

LEAST_HEAVY, LEAST_SHARE = 3, 0.25
"""The rows that one must stand for, and the share of the variance that such rows must cause."""


def added_variance(tally: Tally) -> float:
    """Return the share of the variance of the events' weight that would go if every row were let through."""
    weights, heavy = tally.event_weights, tally.unseen.stands_for
    one_more = max(tally.unseen.events) ** 2
    return 1 - (dot(weights**2, tally.event_propensities) + one_more / heavy) / (
        dot(weights, weights) + one_more
    )


def advice(tally: Tally, growth: float | None) -> str | None:
    """`growth` is how many times smaller the variance must be.

    What a let-through of p adds to the variance is in proportion to 1 / p − 1.
    """
    heavy = tally.unseen.stands_for
    if heavy < LEAST_HEAVY or (added := added_variance(tally)) < LEAST_SHARE:
        return None
    lead = f"Few rows stand for many: each one that was let through counts for {heavy:,.0f}"
    if growth is None:
        return f"{lead}."
    remaining = (1 / growth - (1 - added)) / added
    if remaining <= 0:
        return f"{lead}, but no let-through would settle it without more rows."
    needed = 1 / (1 + remaining * (heavy - 1))
    unit = 10.0 ** math.floor(math.log10(needed) - 1)
    shown = figure(math.ceil(needed / unit) * unit, "share")
    return f"{lead}. On as many rows, a let-through of about {shown} would settle it."
