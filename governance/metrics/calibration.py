"""Whether the scores can be read as probabilities."""

import math
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from governance.metrics.counting import (
    DEFAULT_ECE_BINS,
    EPSILON,
    SCORE,
    SQUARES,
    WEIGHT,
    equal_width_edges,
)
from governance.metrics.intervals import Estimate, Undefined, gamma_ends, normal, z_score
from governance.metrics.logistic import recalibrate
from governance.metrics.registry import ANY_SIGN, metric
from governance.metrics.sums import Floats, Indexes
from governance.metrics.tally import Tally

Binning = Literal["equal_width", "equal_count"]


def _mean_loss(tally: Tally, confidence: float, total: float, as_event: Floats, as_other: Floats) -> Estimate:
    """Estimate a mean that a few badly scored rows dominate. The losses are given by grid cell."""
    value = total / tally.weight
    variance = tally.spread(as_event - value, as_other - value) / tally.weight**2
    # One more event, with the score of the typical row.
    typical = int(np.searchsorted(np.cumsum(tally.grid[WEIGHT]), tally.weight / 2))
    worst = max(float(as_event[typical]), float(as_other[typical]))
    up = worst * tally.event_count.step / tally.weight
    return Estimate(value, *gamma_ends(value, variance, 0, up, confidence), "gamma")


@metric("Brier score", "number", "lower", bounds=(0, 1), main=True)
def brier(tally: Tally, confidence: float) -> Estimate:
    """The mean squared gap between score and label."""
    total = float(tally.event_sums.miss_powers[1] + tally.others.sums.miss_powers[1])
    return _mean_loss(tally, confidence, total, (1 - tally.mean_scores) ** 2, tally.mean_scores**2)


@metric("Log loss", "number", "lower")
def log_loss(tally: Tally, confidence: float) -> Estimate:
    """The mean negative log of the probability given to the true class, kept 2e-16 from 0 and 1."""
    p = np.clip(tally.mean_scores, EPSILON, 1 - EPSILON)
    total = tally.event_sums.log_loss + tally.others.sums.log_loss
    return _mean_loss(tally, confidence, total, -np.log(p), -np.log1p(-p))


def bin_starts(tally: Tally, bins: int, binning: Binning) -> Indexes:
    """Return the first grid cell of each ECE bin."""
    if binning == "equal_width":
        inner = np.searchsorted(tally.cuts.edges, equal_width_edges(bins)) + 1
    else:
        middles = np.cumsum(tally.grid[WEIGHT]) - tally.grid[WEIGHT] / 2
        inner = np.searchsorted(middles, equal_width_edges(bins) * tally.weight)
    return np.unique(np.concatenate([[0], inner[inner < tally.grid.shape[1]]]))


@metric("ECE", "number", "lower", bounds=(0, 1), main=True)
def ece(
    tally: Tally,
    confidence: float,
    *,
    bins: Annotated[int, Field(ge=1, le=1000)] = DEFAULT_ECE_BINS,
    binning: Binning = "equal_width",
) -> Estimate:
    """Expected calibration error: the gap between event rate and mean score, averaged over score bins."""
    starts, p = bin_starts(tally, bins, binning), tally.mean_scores
    gaps = np.add.reduceat(tally.event_sums.grid[WEIGHT] - tally.grid[SCORE], starts)
    seen = tally.event_sums.grid[SQUARES] * (1 - p) ** 2 + tally.others.sums.grid[SQUARES] * p**2
    variances = np.maximum(np.add.reduceat(seen, starts), np.add.reduceat(tally.null_variance, starts))
    total, variance = float(np.abs(gaps).sum()), float(variances.sum())
    z, step = z_score(confidence), tally.event_count.step
    # The mean and variance of a sum of half-normal errors.
    noise = math.sqrt(2 / math.pi) * np.sqrt(variances).sum() + z * math.sqrt((1 - 2 / math.pi) * variance)
    high = total + z * math.sqrt(variance + step**2) + 2 * step
    return Estimate(
        total / tally.weight, (total - float(noise)) / tally.weight, high / tally.weight, "ece_bound"
    )


@metric("Observed / expected", "number", "target", target=1, main=True)
def observed_expected(tally: Tally, confidence: float) -> Estimate:
    """Events divided by the sum of the scores. Above 1, risk is understated."""
    expected = float(tally.grid[SCORE].sum())
    if expected < 1e-100:
        raise Undefined("Every score is 0, so no events are expected.")
    value, step = tally.event_count.total / expected, tally.event_count.step
    scaled = value * tally.mean_scores
    variance = tally.spread(1 - scaled, scaled) / expected**2
    # Scores that are themselves uncertain keep the interval open when the labels happen to agree with them.
    variance = max(variance, min(value, 1) * float(tally.null_variance.sum()) / expected**2)
    ends = gamma_ends(value, variance, value * step / (expected + step) / 2, step / expected, confidence)
    return Estimate(value, *ends, "gamma")


def _coefficient(tally: Tally, confidence: float, *, slope: bool) -> Estimate:
    value, variance, robust = recalibrate(tally, slope=slope)
    return replace(
        normal(value, max(variance, robust), confidence, "wald"), standard_error=math.sqrt(variance)
    )


@metric("Calibration slope", "number", "target", target=1, bounds=ANY_SIGN)
def calibration_slope(tally: Tally, confidence: float) -> Estimate:
    """The slope of a logistic regression of the label on the score's log-odds.

    Below 1, scores are too extreme.
    """
    return _coefficient(tally, confidence, slope=True)


@metric("Calibration intercept", "number", "target", target=0, bounds=ANY_SIGN, main=True)
def calibration_intercept(tally: Tally, confidence: float) -> Estimate:
    """The shift in log-odds that would calibrate the scores on average. Below 0, risk is overstated."""
    return _coefficient(tally, confidence, slope=False)
