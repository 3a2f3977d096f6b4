"""Concentration in grades, and migration between them. Grades run safest first.

Sections are those of the ECB's Instructions for reporting the validation results of internal models (2019).
"""

import math
from dataclasses import dataclass

import numpy as np

from governance.stats.special import ndtr
from governance.stats.sums import Floats, Indexes, dot


@dataclass(frozen=True)
class Concentration:
    """The concentration of obligors in grades (ECB 2019, section 2.5.5.3).

    >>> [Concentration(np.array(mass)).normalised for mass in ([5, 5, 5, 5], [5, 5, 0, 0], [5, 0, 0, 0])]
    [0.0, 0.5, 1.0]
    """

    mass: Floats
    """The rows or the exposure in each grade, empty ones included."""

    @property
    def plain(self) -> float:
        shares = self.mass / self.mass.sum()
        return dot(shares, shares)

    @property
    def normalised(self) -> float | None:
        if len(self.mass) < 2 or not self.mass.any():
            return None
        return max(1 + math.log(self.plain) / math.log(len(self.mass)), 0.0)

    @property
    def variation(self) -> float:
        """The shares' coefficient of variation."""
        return float(self.mass.std() / self.mass.mean())

    def rise_p(self, before: "Concentration") -> float | None:
        """The p-value of the test for a rise in concentration. A small one is evidence of a rise."""
        if not (current := self.variation):
            return None
        shift = (
            math.sqrt(len(self.mass) - 1)
            * (current - before.variation)
            / (current * math.sqrt(0.5 + current**2))
        )
        return float(ndtr(-shift))


@dataclass(frozen=True)
class Moves:
    counts: Indexes
    """The obligors that went from the row's grade to the column's."""
    started: Indexes
    """The obligors that began in each grade, with those that then defaulted or left."""

    def bandwidth(self, *, down: bool) -> float | None:
        """Return the matrix-weighted bandwidth (ECB 2019, section 2.5.5.1).

        It is the grades moved, over the furthest that those obligors could have moved.

        >>> Moves(np.array([[7, 2, 1], [0, 5, 0], [0, 0, 5]]), np.array([10, 5, 5])).bandwidth(down=True) * 6
        4.0
        """
        before, after = np.indices(self.counts.shape)
        movers = self.counts * (after > before if down else after < before)
        reach = (movers * np.maximum(before, len(self.counts) - 1 - before)).sum()
        return float((movers * abs(after - before)).sum() / reach) if reach else None

    def order_p(self, before: int, after: int) -> float | None:
        """Return the p-value of the test of a cell's order (ECB 2019, section 2.5.5.2).

        A small one shows the cell to be fuller than its neighbour nearer the diagonal.
        """
        if before == after or not (rows := int(self.started[before])):
            return None
        far, near = (int(self.counts[before, at]) for at in (after, after + (1 if after < before else -1)))
        variance = near + far - (near - far) ** 2 / rows
        return float(ndtr((near - far) / math.sqrt(variance))) if variance > 0 else None
