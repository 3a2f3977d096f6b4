"""A seeded sample that adds across batches, whatever their size or order (priority sampling)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from governance.engine.cluster_hashes import mixed
from governance.stats.sums import Floats
from governance.tables import ROW

_PRIORITY, _SIZE = "sample:priority", "sample:size"


def _uniform(rows: pl.Series, seed: int) -> Floats:
    """Give each row number its own number in (0, 1]."""
    z = mixed(rows.to_numpy().astype(np.uint64) + np.uint64(seed << 32))
    return np.asarray(((z >> np.uint64(11)) + 1) / 2.0**53)


def _first(rows: pl.DataFrame, most: int) -> pl.DataFrame:
    """Keep the rows of the highest priority, in the order that they have."""
    if rows.height <= most:
        return rows
    return rows[np.sort(np.argpartition(rows[_PRIORITY].to_numpy(), -most)[-most:])]


@dataclass
class Reservoir:
    """A weighted sample of at most `most` rows, each kept with a probability proportional to its size."""

    most: int
    kept: pl.DataFrame | None = None

    @classmethod
    def of(cls, rows: pl.DataFrame, sizes: Floats, most: int, seed: int) -> "Reservoir":
        ranked = rows.with_columns(
            pl.Series(_SIZE, sizes), pl.Series(_PRIORITY, sizes / _uniform(rows[ROW], seed))
        )
        return cls(most, _first(ranked, most + 1))

    def __iadd__(self, other: "Reservoir") -> Self:
        if other.kept is not None:
            both = (
                other.kept
                if self.kept is None
                else pl.concat([self.kept, other.kept], how="vertical_relaxed")
            )
            self.most, self.kept = other.most, _first(both, other.most + 1)
        return self

    def drawn(self) -> tuple[pl.DataFrame, Floats]:
        """Return the rows in the table's order, and how many rows each stands for."""
        if self.kept is None:
            raise RuntimeError("Nothing was sampled.")
        # The first priority that was left out makes the estimate of any total unbiased.
        bar = float(self.kept[_PRIORITY].to_numpy().min()) if self.kept.height > self.most else 0.0
        rows = self.kept.filter(self.kept[_PRIORITY] > bar) if bar else self.kept
        rows = rows.rechunk() if rows[ROW].is_sorted() else rows.sort(ROW)
        return rows.drop(_PRIORITY, _SIZE), np.maximum(bar / rows[_SIZE].to_numpy(), 1)
