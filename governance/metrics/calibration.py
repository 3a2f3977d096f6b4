"""Whether the scores can be read as probabilities."""

import math
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from governance.metrics.registry import ANY_SIGN, metric
from governance.stats.grid import (
    DEFAULT_ECE_BINS,
    EPSILON,
    SCORE,
    SQUARES,
    WEIGHT,
    Grid,
    equal_width_edges,
)
from governance.stats.intervals import Estimate, Undefined, gamma_ends, normal, z_score
from governance.stats.logistic import recalibrate
from governance.stats.sums import Flags, Floats, Indexes
from governance.stats.tally import Tally

Binning = Literal["equal_width", "equal_count"]


def _mean_loss(grid: Grid, confidence: float, total: float, as_event: Floats, as_other: Floats) -> Estimate:
    """Estimate a mean that a few badly scored rows dominate. The losses are given by grid cell.

    The interval is `gamma_ends`, with the variance of the losses about their mean.
    """
    value = total / grid.weight
    variance = grid.spread(as_event - value, as_other - value) / grid.weight**2
    variance *= grid.design_effect(as_event - value, as_other - value, confidence)
    # One more event, with the score of the typical row.
    typical = int(np.searchsorted(np.cumsum(grid.cells[WEIGHT]), grid.weight / 2))
    worst = max(float(as_event[typical]), float(as_other[typical]))
    up = worst * grid.event_count.step / grid.weight
    return Estimate(value, *gamma_ends(value, variance, 0, up, confidence), "gamma")


@metric("Brier score", "number", "lower", bounds=(0, 1), main=True, for_views=True)
def brier(grid: Grid, confidence: float) -> Estimate:
    """The mean squared gap between the forecast probability and the outcome, taken as 0 or 1."""
    total = float(grid.events.miss_powers[1] + grid.others.miss_powers[1])
    return _mean_loss(grid, confidence, total, (1 - grid.mean_scores) ** 2, grid.mean_scores**2)


@metric("Log loss", "number", "lower", for_views=True)
def log_loss(grid: Grid, confidence: float) -> Estimate:
    """The mean negative log of the probability given to the true class, kept 2e-16 from 0 and 1."""
    p = np.clip(grid.mean_scores, EPSILON, 1 - EPSILON)
    total = grid.events.log_loss + grid.others.log_loss
    return _mean_loss(grid, confidence, total, -np.log(p), -np.log1p(-p))


def bin_starts(grid: Grid, bins: int, binning: Binning) -> Indexes:
    """Return the first grid cell of each ECE bin."""
    if binning == "equal_width":
        inner = np.searchsorted(grid.edges, equal_width_edges(bins)) + 1
    else:
        middles = np.cumsum(grid.cells[WEIGHT]) - grid.cells[WEIGHT] / 2
        inner = np.searchsorted(middles, equal_width_edges(bins) * grid.weight)
    return np.unique(np.concatenate([[0], inner[inner < grid.cells.shape[1]]]))


@metric(
    "ECE",
    "number",
    "lower",
    bounds=(0, 1),
    main=True,
    for_views=True,
    grid_edges=lambda bins, **_: equal_width_edges(bins),
)
def ece(
    grid: Grid,
    confidence: float,
    *,
    bins: Annotated[int, Field(ge=1, le=1000)] = DEFAULT_ECE_BINS,
    binning: Binning = "equal_width",
) -> Estimate:
    """Expected calibration error: the gap between the event rate and its forecast, averaged over bins.

    Interval: noise only inflates it, so the lower end removes the upper quantile of a sum of half-normal
    errors, one for each bin. The upper end is normal, with room for two more events.
    """
    starts, p = bin_starts(grid, bins, binning), grid.mean_scores
    gaps = np.add.reduceat(grid.events.cells[WEIGHT] - grid.cells[SCORE], starts)
    seen = grid.events.cells[SQUARES] * (1 - p) ** 2 + grid.others.cells[SQUARES] * p**2
    variances = np.maximum(np.add.reduceat(seen, starts), np.add.reduceat(grid.null_variance, starts))
    signs = np.repeat(np.sign(gaps), np.diff(starts, append=len(p)))
    variances *= max(grid.residual_effect(signs, confidence), grid.residual_effect(1, confidence))
    total, variance = float(np.abs(gaps).sum()), float(variances.sum())
    z, step = z_score(confidence), grid.event_count.step
    # The mean and variance of a sum of half-normal errors.
    noise = math.sqrt(2 / math.pi) * np.sqrt(variances).sum() + z * math.sqrt((1 - 2 / math.pi) * variance)
    high = total + z * math.sqrt(variance + step**2) + 2 * step
    return Estimate(
        total / grid.weight, (total - float(noise)) / grid.weight, high / grid.weight, "ece_bound"
    )


@metric("Observed / expected", "number", "target", target=1, main=True, for_views=True)
def observed_expected(
    grid: Grid, confidence: float, *, lowest: Annotated[float, Field(gt=0, le=1)] = 1
) -> Estimate:
    """Events divided by the number that the model forecast. Above 1, risk is understated.

    With `lowest` under 1, it counts only the safest rows, which hold that share of the expected events.

    Interval: `gamma_ends` with the ratio's linearised variance, for one more event above, and below for half
    a non-event with the highest score seen. With small scores that is the exact Poisson interval.
    """
    expected = float(grid.cells[SCORE].sum())
    if expected < 1e-100:
        raise Undefined("Every score is 0, so no events are expected.")
    if lowest < 1:
        return _of_low_scores(
            grid, confidence, np.cumsum(grid.cells[SCORE]) - grid.cells[SCORE] < lowest * expected
        )
    value, step = grid.event_count.total / expected, grid.event_count.step
    scaled = value * grid.mean_scores
    variance = grid.spread(1 - scaled, scaled) / expected**2
    # Scores that are themselves uncertain keep the interval open when the labels happen to agree with them.
    variance = max(variance, min(value, 1) * float(grid.null_variance.sum()) / expected**2)
    variance *= grid.residual_effect(1, confidence)
    extra = step * float(grid.mean_scores.max())
    ends = gamma_ends(value, variance, value * extra / (expected + extra) / 2, step / expected, confidence)
    return Estimate(value, *ends, "gamma_ratio")


def _of_low_scores(grid: Grid, confidence: float, chosen: Flags) -> Estimate:
    """Estimate observed / expected in some cells of the grid."""
    expected, step = float(grid.cells[SCORE][chosen].sum()), grid.event_count.step
    value = float(grid.events.cells[WEIGHT][chosen].sum()) / expected
    scaled = value * grid.mean_scores * chosen
    variance = max(
        grid.spread(chosen - scaled, scaled), min(value, 1) * float(grid.null_variance[chosen].sum())
    )
    variance *= grid.design_effect(chosen - scaled, -scaled, confidence) / expected**2
    extra = step * float(grid.mean_scores[chosen].max())
    ends = gamma_ends(value, variance, value * extra / (expected + extra) / 2, step / expected, confidence)
    return Estimate(value, *ends, "gamma_ratio")


def _coefficient(tally: Tally, confidence: float, *, slope: bool) -> Estimate:
    """Estimate the calibration slope or intercept, with a Wald interval from the larger variance.

    A few events that look like non-events decide the slope, so the end that one more would move it to allows
    for it.
    """
    fit, events = recalibrate(tally, slope=slope), tally.event_count
    variance = max(fit.own, fit.robust) * events.design_effect(fit.robust, fit.by_cluster, confidence)
    error = math.sqrt(events.widen(fit.own, fit.by_cluster))
    wald = replace(normal(fit.value, variance, confidence, "wald"), standard_error=error)
    if not slope:
        return wald
    low, _, high = normal(fit.value + fit.pull / 2, variance + fit.pull**2 / 2, confidence, "").ends
    return replace(
        wald, low=min(low, wald.ends[0]), high=wald.high if fit.pull < 0 else high, method="wald_slope"
    )


@metric("Calibration slope", "number", "target", target=1, bounds=ANY_SIGN)
def calibration_slope(tally: Tally, confidence: float) -> Estimate:
    """The slope of a logistic regression of the label on the score's log-odds.

    Below 1, scores are too extreme.
    """
    return _coefficient(tally, confidence, slope=True)


@metric("Calibration intercept", "number", "target", target=0, bounds=ANY_SIGN, main=True, for_views=True)
def calibration_intercept(tally: Tally, confidence: float) -> Estimate:
    """The shift in log-odds that would calibrate the scores on average. Below 0, risk is overstated."""
    return _coefficient(tally, confidence, slope=False)
