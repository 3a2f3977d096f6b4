"""The score distribution: sums over rows that need no labels."""

from dataclasses import dataclass

import numpy as np

from governance.stats.clusters import Clustering
from governance.stats.intervals import Undefined
from governance.stats.rows import Rows
from governance.stats.sums import Count, dot

NO_THRESHOLD = "There is no threshold."


@dataclass(frozen=True)
class Distribution:
    rows: int
    immature_rows: int
    whole: Count
    """Its step is left at 0, as are those of `sides`."""
    score_sum: float
    sides: dict[str | None, tuple[Count, Count]]
    """By threshold: the alerts, and the rest."""

    @classmethod
    def of(cls, rows: Rows, clustering: Clustering | None = None) -> "Distribution":
        weights, where = rows.weights, clustering or Clustering.of(rows.clusters)
        sums = where.sum(weights)
        return cls(
            len(rows),
            0 if rows.immature is None else int(rows.immature.sum()),
            Count(len(rows), len(rows), 0, sums) if weights is None else Count.of(weights, 0, sums),
            float(rows.scores.sum()) if weights is None else dot(weights, rows.scores),
            {name: (where.count(weights, on), where.count(weights, ~on)) for name, on in rows.alerts.items()},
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

    @property
    def one_cluster(self) -> bool:
        sums = self.whole.by_cluster
        return sums is not None and int(np.count_nonzero(sums.groups)) < 2 and np.size(sums.held) < 2

    def split(self, threshold: str | None) -> tuple[Count, Count]:
        """Return the alerts at a threshold, and the rest."""
        if threshold not in self.sides:
            raise Undefined(f"There is no threshold named {threshold}." if threshold else NO_THRESHOLD)
        return self.sides[threshold]
