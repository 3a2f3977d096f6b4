"""The daily load on a band, and the precision of a day's reviews."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import numpy as np
from pydantic import Field

from governance.analyses.operations.daily_top import Reviews
from governance.metrics.registry import metric
from governance.stats.intervals import Estimate, Undefined, gamma_ends, rate, tail, z_score
from governance.stats.special import stdtrit
from governance.stats.sums import Count, Floats, dot

if TYPE_CHECKING:
    from governance.analyses.operations.daily_alerts import DailyAlerts
    from governance.analyses.operations.daily_top import DailyTop

NEIGHBOURS = 5
"""The days on each side of a quantile whose spacing gives its variance."""
NO_DAYS = "No row has a time."


@metric(
    "Alerts a day",
    "count",
    "lower",
    scope="any",
    needs_labels=False,
    needs_threshold=True,
    is_total=False,
    grows_with_events=False,
    with_more_alerts="rises",
    requires="holdout.time",
)
def alerts_per_day(
    daily_alerts: "DailyAlerts", confidence: float, *, quantile: Annotated[float, Field(ge=0, le=1)] = 1
) -> Estimate:
    """The alerts in the threshold's band on the busiest day, or at another quantile of the days.

    The band ends at the next stricter threshold, so each row counts in one band only.

    Interval: gamma, for the same figure in another period as long. Its variance is twice that of the order
    statistic, and at least what chance in the day's own count gives.
    """
    counts, squares = daily_alerts.bands[daily_alerts.threshold]
    if not len(counts):
        raise Undefined(NO_DAYS)
    value, days = float(np.quantile(counts, quantile)), len(counts)
    weight = float(squares.sum() / counts.sum()) if counts.any() else 1.0
    from_nearer_end = 1 + min(quantile, 1 - quantile) * (days - 1)
    of_count = weight * value * max(1 / from_nearer_end, 2 / days)
    ordered = np.sort(counts if quantile >= 0.5 else -counts)[::-1]
    variance = max(2 * _order_variance(ordered, round(from_nearer_end)), of_count)
    stricter = list(daily_alerts.bands)[-1] != daily_alerts.threshold
    note = "It leaves out the rows that reach a stricter threshold." if stricter else None
    return Estimate(value, *gamma_ends(value, variance, 0, weight, confidence), "daily_quantile", note=note)


def _order_variance(falling: Floats, rank: int) -> float:
    """Return the variance of the value at this rank from the top, by Rényi's representation.

    If the tail is locally exponential with scale β, the i-th spacing has the mean β / i, and the variance
    is β² Σ 1 / i² from this rank on.
    """
    ranks = np.arange(1, len(falling))
    near = np.abs(ranks - rank) <= NEIGHBOURS
    if not near.any():
        return 0.0
    scale = float((ranks * -np.diff(falling))[near].mean())
    return scale**2 * float((1 / np.arange(rank, len(falling) + 1) ** 2).sum())


@metric(
    "Precision in a day's top k",
    "share",
    "higher",
    grows_with_events=False,
    needs_parameters=True,
    requires="holdout.time and a requirement that gives k",
)
def precision_at_k(
    daily_top: "DailyTop", confidence: float, *, k: Annotated[int | None, Field(ge=1, le=10**9)] = None
) -> Estimate:
    """The share of events among each day's k highest scores, averaged over the days.

    With clusters it ranks those, such as cards, by their highest score of the day, and leaves out the ones
    that were found on an earlier day. Ties share the last places. It ignores the threshold.

    Interval: Clopper–Pearson, widened by the spread between the days. A day with no label yet is left out.
    Other outcomes that are not known give bounds in place of a value.
    """
    if k is None:
        raise Undefined("It needs the parameter k.")
    every_day = daily_top.reviewed(k)
    labelled = every_day.unlabelled < every_day.places * (1 - 1e-9)
    reviews = Reviews(*(sums[labelled] for sums in every_day))
    if not reviews.stand_for.any():
        raise Undefined("No day has an outcome among its highest scores.")
    least, missing = _mean_share(reviews.events, reviews, confidence), reviews.unlabelled + reviews.unknown
    if not missing.any():
        return least
    (low, lowest, _), (_, highest, high) = (
        least.ends,
        _mean_share(reviews.events + missing, reviews, confidence).ends,
    )
    why = "Some of the highest scores have no outcome."
    return Estimate(None, low, high, "outcome_bounds", reason=why, bounds=(lowest, highest))


def _mean_share(hits: Floats, reviews: Reviews, confidence: float) -> Estimate:
    """Every day counts alike, however many of its places were filled."""
    hits, sizes, days = hits / reviews.places, reviews.stand_for / reviews.places, len(hits)
    whole = float(sizes.sum())
    mean = min(float(hits.sum()) / whole, 1.0)
    trials, residuals = whole**2 / float((reviews.squares / reviews.places**2).sum()), hits - mean * sizes
    if days > 1 and 0 < mean < 1 and residuals.any():
        student = float(stdtrit(days - 1, 1 - tail(confidence))) / z_score(confidence)
        variance = dot(residuals, residuals) / whole**2 * days / (days - 1) * student**2
        trials = min(trials, mean * (1 - mean) / variance)
    counts = [Count(trials * share, trials * share, 1) for share in (mean, 1 - mean)]
    return replace(
        rate(counts[0], counts[1], confidence, NO_DAYS), value=mean, method="daily_share", trials=None
    )
