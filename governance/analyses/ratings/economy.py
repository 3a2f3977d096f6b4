"""Defaults that share an economy: the one-factor model of Basel Working Paper 14.

Given a year's standard normal factor x, obligors default independently, each with the chance
Φ((Φ⁻¹(PD) − √R·x) / √(1 − R)), where R is the asset correlation. A distribution here is an array of the
chances of 0, 1, 2 and more defaults.
"""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from governance.stats.special import ndtr, ndtri
from governance.stats.sums import Floats, Indexes

SMALLEST_P = 1e-12
"""Below this, a tail is lost in the rounding of the Fourier transforms."""
_FACTOR_RANGE, _MOST_FACTORS = 7.5, 2_001
_WINDOW_DEVIATIONS, _WINDOW_MARGIN = 8, 16
_FREQUENCIES = 72
"""In a window of up to 32 standard deviations, a sum of binomials has nothing at higher frequencies."""


def probits(pds: Floats, correlation: float) -> Floats:
    """Return the probits of the PDs in a year whose factor is 0."""
    return np.asarray(ndtri(pds.clip(1e-15, 1 - 1e-15)) / math.sqrt(1 - correlation))


def factor_loading(correlation: float) -> float:
    """Return the standard deviation of a year's shift in the probits."""
    return math.sqrt(correlation / (1 - correlation))


def fitted_shifts(obligors: Floats, defaults: Floats, grade_probits: Floats) -> Floats:
    """Return each year's shift in the probits at which its obligors, by grade, expect just its defaults."""
    low, high = (
        np.full(len(defaults), -9 - grade_probits.max()),
        np.full(len(defaults), 9 - grade_probits.min()),
    )
    for _ in range(45):  # bisection, of all years at once
        middle = (low + high) / 2
        too_many = (obligors * ndtr(grade_probits + middle[:, None])).sum(axis=1) > defaults
        low, high = np.where(too_many, low, middle), np.where(too_many, middle, high)
    return np.asarray((low + high) / 2)


def shift_precision(obligors: Floats, shifted_probits: Floats) -> Floats:
    """Return one over the variance that chance alone gives a fitted shift. Grades are the last axis."""
    chances = ndtr(shifted_probits)
    slope = (obligors * np.exp(-(shifted_probits**2) / 2)).sum(axis=-1) / math.sqrt(2 * math.pi)
    return np.asarray(slope**2 / np.maximum((obligors * chances * (1 - chances)).sum(axis=-1), 1e-12))


def year_distribution(obligors: Floats, pds: Floats, correlation: float) -> Floats:
    """Return the distribution of one year's defaults. Obligors are rounded to whole numbers.

    >>> round(upper_tail(year_distribution(np.array([1000.0]), np.array([0.01]), 0.05), 35), 4)
    0.0093
    """
    counts = np.maximum(obligors.round(), obligors > 0)
    return _year_distribution(tuple(counts[counts > 0]), tuple(pds[counts > 0]), correlation)


@lru_cache(maxsize=64)
def _year_distribution(counts: tuple[float, ...], pds: tuple[float, ...], correlation: float) -> Floats:
    """Average over the factor. Given it, the sum of the grades' binomials comes exactly from its
    characteristic function, in a window around its mean.
    """
    obligors, centres, loading = (
        np.array(counts),
        probits(np.array(pds), correlation),
        factor_loading(correlation),
    )
    factors, weights = _factors(obligors, centres, loading)
    chances = ndtr(centres - loading * factors[:, None])
    means = (obligors * chances).sum(axis=1)
    deviations = np.sqrt((obligors * chances * (1 - chances)).sum(axis=1))
    widths = 2 ** np.ceil(np.log2(2 * (_WINDOW_DEVIATIONS * deviations + _WINDOW_MARGIN))).astype(np.intp)
    starts = np.maximum(means - widths / 2, 0).astype(np.intp)
    distribution = np.zeros((starts + widths).max())
    for width in np.unique(widths):
        alike = widths == width
        windows = _windows(obligors, chances[alike], starts[alike], width) * weights[alike, None]
        places = starts[alike, None] + np.arange(width)
        distribution += np.bincount(places.ravel(), windows.ravel(), len(distribution))
    return distribution


def _factors(obligors: Floats, centres: Floats, loading: float) -> tuple[Floats, Floats]:
    """Return evenly spaced factors with their weights, closer together than the defaults can tell apart."""
    if not loading:
        return np.zeros(1), np.ones(1)
    precision = shift_precision(obligors, centres + loading * np.linspace(-5, 5, 41)[:, None]).max()
    steps = math.ceil(2 * _FACTOR_RANGE * math.sqrt(2 + precision * loading**2))
    factors = np.linspace(-_FACTOR_RANGE, _FACTOR_RANGE, min(steps + 1, _MOST_FACTORS))
    densities = np.exp(-(factors**2) / 2)
    return factors, densities / densities.sum()


def _windows(obligors: Floats, chances: Floats, starts: Indexes, width: int) -> Floats:
    """Return, for each row of chances, the distribution of the defaults from its start on."""
    angles = 2 * np.pi * np.arange(min(width // 2 + 1, _FREQUENCIES)) / width
    log_modulus, phase = np.zeros((len(starts), len(angles))), starts[:, None] * angles
    for count, chance in zip(obligors, chances.T[:, :, None], strict=True):
        drop = chance * (1 - np.cos(angles))
        log_modulus += count / 2 * np.log1p(-np.minimum(2 * (1 - chance) * drop, 1 - 1e-16))
        phase -= count * np.arctan2(chance * np.sin(angles), 1 - drop)
    return np.fft.irfft(np.exp(log_modulus + 1j * phase), width)


def convolved(distributions: Sequence[Floats]) -> Floats:
    """Return the distribution of a sum of independent counts."""
    if len(distributions) == 1:
        return distributions[0]
    length = sum(len(distribution) - 1 for distribution in distributions) + 1
    padded = 2 ** math.ceil(math.log2(length + 1))
    spectrum = math.prod(np.fft.rfft(distribution, padded) for distribution in distributions)
    return np.fft.irfft(np.atleast_1d(spectrum), padded)[:length]


def upper_tail(distribution: Floats, count: float) -> float:
    """Return the chance of this count or more. An effective count may lie between two whole numbers."""
    if count <= 0:
        return 1.0
    whole = math.floor(count)
    tail = distribution[whole:].sum() - (count - whole) * distribution[whole : whole + 1].sum()
    return float(np.clip(tail, SMALLEST_P, 1))


def lower_tail(distribution: Floats, count: float) -> float:
    """Return the chance of this count or fewer."""
    return max(1 - upper_tail(distribution, count + 1), SMALLEST_P)
