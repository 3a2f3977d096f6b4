"""Obligors and defaults by year and grade, and the tests that compare them with the PDs."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from governance.analyses.ratings import economy
from governance.stats.special import chdtri, gammaln, ndtr, xlog1py, xlogy
from governance.stats.sums import Floats, ratio

GRADE_TOLERANCE = 1.1
"""No book follows the one-factor model exactly, so a grade may have a tenth more than its share."""
FINEST_PRECISION = 400
"""A book in which the economy has more than this many times the variance of chance is scaled down to it."""
LEAST_YEARS = 3
"""To suggest a correlation."""
HIGHEST_CORRELATION = 0.5
"""The search for the correlation at which a light changes ends here, at twice the highest of Basel's."""


@dataclass(frozen=True)
class Cohorts:
    """Each row is a year, oldest first, and each column a grade, safest first. Years are independent."""

    obligors: Floats
    """Those with a label. Both tables hold sums of weights, and every year has some obligors."""
    defaults: Floats
    pds: Floats
    correlation: float
    row_weights: Floats
    """By grade: the weight that is worth one independent obligor. It is 1 without weights or clusters."""
    grade_names: tuple[str, ...] = ()
    years: tuple[int, ...] = ()
    """The calendar year in which each begins, or 0 if no row has a date."""

    @cached_property
    def expected(self) -> Floats:
        return self.obligors * self.pds

    @cached_property
    def held_grades(self) -> list[int]:
        return [int(grade) for grade in np.flatnonzero(self.obligors.sum(axis=0))]

    @cached_property
    def row_weight(self) -> float:
        """The same for the portfolio."""
        if not self.expected.any() or (self.row_weights == 1).all():
            return float(self.row_weights.max())
        return float(np.average(self.row_weights, weights=self.expected.sum(axis=0)))

    def of_grade(self, grade: int) -> "Cohorts":
        held, own = self.obligors[:, grade] > 0, slice(grade, grade + 1)
        return Cohorts(
            self.obligors[held, own],
            self.defaults[held, own],
            self.pds[own],
            self.correlation,
            self.row_weights[own],
        )

    def level_p(self) -> float:
        """Return the chance of this many defaults or more over all the years, if the PDs are right."""
        scale = self._scale(self.obligors)
        years = [
            economy.year_distribution(year / scale, self.pds, self.correlation) for year in self.obligors
        ]
        return economy.upper_tail(economy.convolved(years), self.defaults.sum() / scale)

    def _scale(self, obligors: Floats) -> float:
        """Return what to divide counts by. Scaling a large book down adds under 0.3% to the variance."""
        precision = economy.shift_precision(obligors, economy.probits(self.pds, self.correlation)).max()
        return max(
            self.row_weight, precision * economy.factor_loading(self.correlation) ** 2 / FINEST_PRECISION
        )

    def fall_p(self, found: float, expected: float, earlier_years: int) -> float:
        """Return the chance that a year has so few defaults, where earlier years lead one to expect more.

        Those years had economies of their own, which adds to the variance.
        """
        variance = economy.factor_loading(self.correlation) ** 2 * (1 + 1 / earlier_years)
        widened = replace(self, correlation=variance / (1 + variance))
        obligors = self.obligors.sum(axis=0) * expected / max(self.expected.sum(), 1e-9)
        scale = widened._scale(obligors)
        distribution = economy.year_distribution(obligors / scale, self.pds, widened.correlation)
        return economy.lower_tail(distribution, found / scale)

    def turning_correlation(self, limit: float) -> float | None:
        """Return the correlation at which `level_p` crosses a limit: a higher one if it is under it now."""

        def passes(correlation: float) -> bool:
            return replace(self, correlation=correlation).level_p() >= limit

        if passes(self.correlation):
            failing, passing = 0.0, None if passes(0.0) else self.correlation
        else:
            higher = [
                step / 10 for step in range(1, 6) if self.correlation < step / 10 <= HIGHEST_CORRELATION
            ]
            failing, passing = self.correlation, next(filter(passes, higher), None)
        if passing is None:
            return None
        while passing - failing > 0.0005:
            middle = (failing + passing) / 2
            failing, passing = (failing, middle) if passes(middle) else (middle, passing)
        return (failing + passing) / 2

    def suggested_correlation(self, confidence: float) -> tuple[float, float, float] | None:
        """Return the correlation that the years' swings suggest, between the ends of its interval.

        It is Paule and Mandel's estimate of the variance of the years' shifts, with the Q-profile interval.
        The swings are about the years' own mean, so PDs that are too low do not pass for correlation.
        """
        years, totals = len(self.obligors), self.defaults.sum(axis=1)
        if years < LEAST_YEARS or totals.sum() < years * self.row_weight:
            return None
        centres, half = economy.probits(self.pds, self.correlation), self.row_weight / 2
        sizes = self.obligors.sum(axis=1)
        shifts = economy.fitted_shifts(self.obligors, sizes * (totals + half) / (sizes + 2 * half), centres)
        precisions = economy.shift_precision(self.obligors / self.row_weight, centres + shifts[:, None])
        correlations = np.linspace(0, 0.999, 1000)
        weights = 1 / (1 / precisions + (correlations / (1 - correlations))[:, None])
        means = (weights * shifts).sum(axis=1) / weights.sum(axis=1)
        scatter = (weights * (shifts - means[:, None]) ** 2).sum(axis=1)
        tail = (1 - confidence) / 2
        targets = chdtri(years - 1, tail), years - 1, chdtri(years - 1, 1 - tail)
        low, value, high = (round(float(np.interp(-target, -scatter, correlations)), 3) for target in targets)
        return low, value, high

    def grade_p(self, grade: int) -> float:
        """Return the p-value of a grade's having more than its share of the defaults, given each year's
        total.

        It is multiplied by the number of tests (Bonferroni). Over several years each grade has two: all the
        years together, and the latest, in which a new fault would be diluted by the earlier ones.
        """
        spans = [slice(None), slice(-1, None)] if len(self.obligors) > 1 else [slice(None)]
        return min(min(self._excess_p(grade, span) for span in spans) * len(spans) * len(self.held_grades), 1)

    @cached_property
    def _shares(self) -> Floats:
        """The most of its year's defaults that each grade should have."""
        centres = economy.probits(self.pds, self.correlation)
        shifts = economy.fitted_shifts(self.obligors, self.defaults.sum(axis=1), centres)
        fitted = self.obligors * ndtr(centres + shifts[:, None])
        tolerated = GRADE_TOLERANCE * fitted
        return np.asarray(tolerated / (tolerated + (fitted.sum(axis=1, keepdims=True) - fitted)))

    def _excess_p(self, grade: int, years: slice) -> float:
        """Given a year's defaults, the grade's are at most as spread out as a binomial."""
        found, weight = self.defaults[years, grade].sum(), self.row_weights[grade]
        if found <= self.expected[years, grade].sum():
            return 1.0  # whatever the other grades did, this one's PD has covered its defaults
        totals = np.ceil(self.defaults[years].sum(axis=1) / weight - 1e-9)
        by_year = [_binomial(*year) for year in zip(totals, self._shares[years, grade], strict=True)]
        return economy.upper_tail(economy.convolved(by_year), found / weight)

    @cached_property
    def next_safer(self) -> dict[int, int]:
        """For each grade that has obligors but the safest, the one before it."""
        return {grade: safer for safer, grade in pairwise(self.held_grades)}

    def riskier_p(self, grade: int, other: int) -> float:
        """Return Fisher's one-sided p-value of a grade's defaulting more often than another, within years."""
        pair = [grade, other]
        weight = self.row_weights[pair].max()
        obligors, defaults = (np.round(table[:, pair] / weight) for table in (self.obligors, self.defaults))
        by_year = [
            _hypergeometric(own, others, drawn)
            for (own, others), drawn in zip(obligors, defaults.sum(axis=1), strict=True)
        ]
        return economy.upper_tail(economy.convolved(by_year), defaults[:, 0].sum())

    def long_run_rates(self) -> Floats:
        """Return each grade's mean of its yearly default rates, over the years in which it had obligors."""
        held = self.obligors > 0
        rates = np.divide(self.defaults, self.obligors, out=np.zeros_like(self.obligors), where=held)
        return ratio(rates.sum(axis=0), held.sum(axis=0))


def _log_choose(size: float, chosen: Floats) -> Floats:
    """It is minus infinity where more are chosen than there are."""
    return np.asarray(math.lgamma(size + 1) - gammaln(chosen + 1) - gammaln(size - chosen + 1))


def _binomial(trials: float, chance: float) -> Floats:
    counts = np.arange(trials + 1)
    return np.asarray(
        np.exp(_log_choose(trials, counts) + xlogy(counts, chance) + xlog1py(trials - counts, -chance))
    )


def _hypergeometric(own: float, others: float, drawn: float) -> Floats:
    counts = np.arange(drawn + 1)
    ways = _log_choose(own, counts) + _log_choose(others, drawn - counts)
    chances = np.exp(ways - ways.max())
    return np.asarray(chances / chances.sum())
