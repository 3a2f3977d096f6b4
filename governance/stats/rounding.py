"""The precisions that an export rounds numbers to, and which of them one copy of a column went through."""

from dataclasses import dataclass

import numpy as np

from governance.stats.sums import Floats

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
        with np.errstate(all="ignore"):
            scale = 10.0 ** self.decimals(values)
            rounded = np.rint(values * scale) / scale
        return np.where(np.isfinite(rounded), rounded, values)

    def decimals(self, values: Floats) -> Floats | int:
        if not self.significant:
            return self.digits
        return np.asarray(self.digits - 1 - np.floor(np.log10(np.abs(np.where(values == 0, 1, values)))))

    def share_of(self, values: Floats, stored: type[np.floating]) -> float:
        """Return the share of the values that have no further digits, once they are stored so."""
        with np.errstate(over="ignore"):
            stored_values = values.astype(stored)
            return float(
                np.isclose(
                    self.rounded(stored_values.astype(float)).astype(stored), stored_values, 1e-15, 0
                ).mean()
            )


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


PRECISIONS = (*map(Precision, range(11)), *(Precision(digits, significant=True) for digits in range(2, 8)))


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
    shares = {
        precision: (precision.share_of(first, stored), precision.share_of(second, stored))
        for precision in PRECISIONS
    }
    gaps = {
        precision: max(both) - min(both)
        for precision, both in shares.items()
        if not precision.significant or max(both) == 1
    }
    if (widest := max(gaps.values())) < max(LEAST_SHARE, LEAST_VALUES / fewer):
        return None
    fitting = (precision for precision, gap in gaps.items() if gap >= 0.98 * widest)
    return Rounding(min(fitting, key=lambda precision: float(np.mean(precision.decimals(first)))), stored)
