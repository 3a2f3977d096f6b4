"""Significance tests of "the scores are the true probabilities"."""

import math

import numpy as np

from governance.metrics.registry import ANY_SIGN, metric
from governance.stats.back_tests import BackTest
from governance.stats.grid import SCORE, WEIGHT, Grid
from governance.stats.intervals import Estimate, Undefined, statistic
from governance.stats.special import ndtr
from governance.stats.sums import Floats, dot
from governance.stats.tally import NO_ROWS, Tally


def _null_error(grid: Grid, unweighted_form: float, multiplier: Floats) -> float:
    """Return the standard error of Σw·(label − p)·multiplier, given the exact Σw·p(1 − p)·multiplier²."""
    p = grid.mean_scores
    on_grid = dot(grid.cells[WEIGHT] * p * (1 - p), multiplier**2)
    if min(unweighted_form, on_grid) < 1e-100:
        raise Undefined(
            "The scores leave no room for chance (such as all 0 or 1), so the test does not apply."
        )
    effect = grid.residual_effect(multiplier)
    return math.sqrt(effect * unweighted_form * dot(grid.null_variance, multiplier**2) / on_grid)


def _miss_powers(grid: Grid) -> list[float]:
    return [float(power) for power in grid.events.miss_powers + grid.others.miss_powers]


def _spiegelhalter(grid: Grid) -> float:
    # With m = |label − p|: (label − p)(1 − 2p) = 2m² − m, and p(1 − p)(1 − 2p)² = m − 5m² + 8m³ − 4m⁴.
    m1, m2, m3, m4 = _miss_powers(grid)
    return (2 * m2 - m1) / _null_error(grid, m1 - 5 * m2 + 8 * m3 - 4 * m4, 1 - 2 * grid.mean_scores)


@metric("Spiegelhalter's z", "number", "target", target=0, bounds=ANY_SIGN)
def spiegelhalter_z(grid: Grid) -> Estimate:
    """The Brier score's distance, in standard errors, from what calibrated scores would give."""
    return statistic(_spiegelhalter(grid))


@metric("Spiegelhalter p-value", "number", "higher", bounds=(0, 1))
def spiegelhalter_p(grid: Grid) -> Estimate:
    """The two-sided p-value of Spiegelhalter's z. A small one is evidence of miscalibration."""
    return statistic(2 * float(ndtr(-abs(_spiegelhalter(grid)))))


def _kuiper(tally: Tally) -> float:
    grid, ranks = tally.grid, tally.ranks
    steps = -ranks.other_scores
    steps[1::2] += ranks.events * (1 - tally.cuts.event_scores)
    walk = np.cumsum(steps)
    m1, m2, _, _ = _miss_powers(grid)
    error = _null_error(grid, m1 - m2, np.ones(len(grid.mean_scores)))
    return (max(float(walk.max()), 0) - min(float(walk.min()), 0)) / error


@metric("Kuiper statistic", "number", "lower")
def kuiper(tally: Tally) -> Estimate:
    """The range of the running sum of label minus score, in score order, in standard errors.

    It needs no bins.
    """
    return statistic(_kuiper(tally))


@metric("Kuiper p-value", "number", "higher", bounds=(0, 1))
def kuiper_p(tally: Tally) -> Estimate:
    """The chance that Brownian motion has a range this wide. A small one is evidence of miscalibration."""
    width = _kuiper(tally)
    if width < 0.3:  # the series converges slowly here, and the chance is 1 to 20 digits
        return statistic(1.0)
    k = np.arange(1, 61)
    return statistic(min(float(8 * np.sum((-1.0) ** (k - 1) * k * ndtr(-k * width))), 1.0))


def _back_test(grid: Grid) -> BackTest:
    if not grid.weight:
        raise Undefined(NO_ROWS)
    return BackTest.of(
        grid.event_count, grid.other_count, float(grid.cells[SCORE].sum()), grid.residual_effect()
    )


@metric("Jeffreys p-value", "number", "higher", bounds=(0, 1), main=True, back_test=True)
def jeffreys_p(grid: Grid) -> Estimate:
    """The ECB's one-sided test of the event rate against the mean forecast.

    A small one is evidence that risk is understated.
    """
    return statistic(_back_test(grid).jeffreys_p)


@metric("Binomial p-value", "number", "higher", bounds=(0, 1), main=True, back_test=True)
def binomial_p(grid: Grid) -> Estimate:
    """The chance of this many events or more, if the mean forecast were the true event rate."""
    return statistic(_back_test(grid).binomial_p)
