"""What can be summed of rows without their labels."""

from dataclasses import dataclass, replace

import numpy as np

from governance.stats.intervals import Undefined
from governance.stats.rows import Rows
from governance.stats.sums import Count, Flags, Floats, dot

NO_THRESHOLD = "There is no threshold."


@dataclass(frozen=True)
class Distribution:
    rows: int
    immature_rows: int
    whole: Count
    """Its step is 0 if there are no rows."""
    score_sum: float
    sides: dict[str | None, tuple[Count, Count]]
    """By threshold: the alerts, and the rest."""

    @classmethod
    def of(cls, rows: Rows) -> "Distribution":
        weights = rows.weights
        return cls(
            len(rows),
            0 if rows.immature is None else int(rows.immature.sum()),
            Count(len(rows), len(rows), 0) if weights is None else Count.of(weights, 0),
            float(rows.scores.sum()) if weights is None else dot(weights, rows.scores),
            {name: (count(weights, flags), count(weights, ~flags)) for name, flags in rows.alerts.items()},
        )

    def __add__(self, other: "Distribution") -> "Distribution":
        return Distribution(
            self.rows + other.rows,
            self.immature_rows + other.immature_rows,
            self.whole + other.whole,
            self.score_sum + other.score_sum,
            {
                name: (a + other.sides[name][0], b + other.sides[name][1])
                for name, (a, b) in self.sides.items()
            },
        )

    @property
    def weight(self) -> float:
        return self.whole.total

    def split(self, threshold: str | None, step: float = 0) -> tuple[Count, Count]:
        """Return the alerts at a threshold, and the rest."""
        if threshold not in self.sides:
            raise Undefined(f"There is no threshold named {threshold}." if threshold else NO_THRESHOLD)
        alerts, rest = self.sides[threshold]
        return replace(alerts, step=step), replace(rest, step=step)


def count(weights: Floats | None, chosen: Flags) -> Count:
    if weights is None:
        rows = float(np.count_nonzero(chosen))
        return Count(rows, rows, 0)
    return Count.of(weights[chosen], 0)
