"""The precisions that an export rounds numbers to, and which of them one copy of a column went through."""

from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from governance.stats.sums import Flags, Floats

LEAST_SHARE, LEAST_VALUES = 0.2, 5
"""How many more of one copy's values must already be round. By chance, one in ten has a digit to spare."""
KEPT_BITS = 14


@dataclass(frozen=True)
class Precision:
    digits: int
    significant: bool = False
    """Whether the digits are significant ones, and not decimals."""

    def rounded(self, values: Floats) -> Floats:
        """Round 64-bit numbers.

        >>> Precision(3, significant=True).rounded(np.array([12345.0, 0.012345, 0.0])).tolist()
        [12300.0, 0.0123, 0.0]
        """
        return _rounded(values, self.decimals(values))

    def decimals(self, values: Floats) -> Floats | int:
        if not self.significant:
            return self.digits
        return np.asarray(self.digits - 1 - np.floor(np.log10(np.abs(np.where(values == 0, 1, values)))))

    def share_of(self, values: Floats, stored: type[np.floating]) -> float:
        """Return the share of the values that have no further digits, once they are stored so."""
        with np.errstate(over="ignore"):
            stored_values = values.astype(stored)
        return float(_are_round(stored_values, self.decimals(stored_values.astype(float))).mean())


def _rounded(values: Floats, decimals: Floats | int) -> Floats:
    with np.errstate(all="ignore"):
        scale = 10.0**decimals
        rounded = np.rint(values * scale) / scale
    is_finite = np.isfinite(rounded)
    return rounded if is_finite.all() else np.where(is_finite, rounded, values)


def _are_round(values: NDArray[np.floating], decimals: Floats | int) -> Flags:
    """Mark the values that rounding leaves as they are. A column of `decimals` gives a row for each."""
    with np.errstate(all="ignore"):
        rounded = _rounded(values.astype(float), decimals).astype(values.dtype, copy=False)
        return np.asarray((rounded == values) | (np.abs(rounded - values) <= 1e-15 * np.abs(values)))


@dataclass(frozen=True)
class Rounding:
    """The rounding that makes two copies of a column equal, when only one was rounded."""

    precision: Precision
    stored: type[np.floating]

    def applied(self, values: Floats) -> Floats:
        rounded = self.precision.rounded(values)
        if self.stored is np.float64:
            return rounded
        # A 32-bit copy often rounds to the neighbouring number. Cut to fewer bits, the two seldom differ.
        fractions, exponents = np.frexp(rounded)
        return np.asarray(np.ldexp(np.trunc(np.ldexp(fractions, KEPT_BITS)), exponents - KEPT_BITS))


DECIMALS = tuple(map(Precision, range(11)))
SIGNIFICANT = tuple(Precision(digits, significant=True) for digits in range(2, 8))
PRECISIONS = (*DECIMALS, *SIGNIFICANT)


def _gaps(*samples: NDArray[np.floating]) -> dict[Precision, float]:
    """Return how much two samples differ in their share of round values.

    Significant digits count only if all of one sample has them, which a few values usually rule out.
    """
    decimals = np.array([[precision.digits] for precision in DECIMALS], float)
    first, second = (_are_round(values, decimals).mean(axis=1) for values in samples)
    gaps = dict(zip(DECIMALS, np.abs(first - second).tolist(), strict=True))
    fewer = np.array([[precision.digits - SIGNIFICANT[0].digits] for precision in SIGNIFICANT], float)
    first, second = (
        _are_round(few, SIGNIFICANT[0].decimals(few.astype(float)) + fewer).all(axis=1)
        for few in (values[:8] for values in samples)
    )
    for precision in compress(SIGNIFICANT, np.ravel(first | second)):
        shares = [precision.share_of(values.astype(float), values.dtype.type) for values in samples]
        if max(shares) == 1:
            gaps[precision] = 1 - min(shares)
    return gaps


def rounding_between(first: Floats, second: Floats) -> Rounding | None:
    """Return the precision that one sample of a column was rounded to and the other was not, if any."""
    first, second = (np.unique(values[np.isfinite(values)]) for values in (first, second))
    if not (len(first) and len(second)):
        return None
    # Smaller numbers have fewer digits, so compare only the range that both cover.
    low, high = max(first[0], second[0]), min(first[-1], second[-1])
    first, second = (values[(low <= values) & (values <= high)] for values in (first, second))
    if not (fewer := min(len(first), len(second))):
        return None
    with np.errstate(over="ignore"):
        narrow = any((values.astype(np.float32) == values).all() for values in (first, second))
    stored = np.float32 if narrow else np.float64
    gaps = _gaps(first.astype(stored), second.astype(stored))
    if (widest := max(gaps.values())) < max(LEAST_SHARE, LEAST_VALUES / fewer):
        return None
    fitting = (precision for precision, gap in gaps.items() if gap >= 0.98 * widest)
    return Rounding(min(fitting, key=lambda precision: float(np.mean(precision.decimals(first)))), stored)
