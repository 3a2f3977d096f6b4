"""Follow the obligors of a panel from each period to the next."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from governance.analyses.ratings.statistics import Moves
from governance.engine.aliases import ID, LABEL, TIME
from governance.stats.sums import Flags, Hashes, Indexes

GRADE, PERIOD = "grade", "period"
_LONGEST_STEP = 1.5
"""Two periods are successive if they are at most this many times as far apart as is usual."""


@dataclass(frozen=True)
class Start:
    """The obligors at the start of a migration, in the order of their ids' hashes."""

    ids: Hashes
    grades: Indexes
    defaulted: Flags

    @classmethod
    def of(cls, rows: pl.DataFrame) -> "Start":
        rows = rows.sort(ID)
        return cls(rows[ID].to_numpy(), rows[GRADE].to_numpy().astype(np.intp), rows[LABEL].to_numpy())

    def count(self, ids: Hashes, grades: Indexes, size: int) -> Indexes:
        """Count by grade before and after. The two rows after the last are of defaulters and newcomers."""
        places = np.searchsorted(self.ids, ids).clip(max=len(self.ids) - 1)
        before = np.where(
            self.ids[places] == ids, np.where(self.defaulted[places], size, self.grades[places]), size + 1
        )
        return np.bincount(before * size + grades, minlength=(size + 2) * size).reshape(-1, size)


@dataclass(frozen=True)
class Step:
    """What became of some obligors."""

    moves: Moves
    defaulted: Indexes
    """By the grade at the start."""
    new: int
    periods: tuple[str, str] | None = None
    """None from the reference to the holdout."""

    @classmethod
    def of(cls, start: Start, counts: Indexes, periods: tuple[str, str] | None = None) -> "Step":
        size = counts.shape[1]
        moves = Moves(counts[:-2], np.bincount(start.grades, minlength=size))
        return cls(
            moves, np.bincount(start.grades[start.defaulted], minlength=size), int(counts[-1].sum()), periods
        )

    @property
    def left(self) -> Indexes:
        return np.asarray(self.moves.started - self.defaulted - self.moves.counts.sum(axis=1))


def steps(rows: pl.DataFrame, size: int) -> Iterator[Step]:
    """Yield each step from a period to the next that some obligor made. A missing period has none."""
    periods = rows.drop_nulls(PERIOD).sort(PERIOD).partition_by(PERIOD)
    days = [period[TIME].dt.epoch("d").to_numpy().mean() for period in periods]
    gaps = np.diff(days)
    for (earlier, later), gap in zip(pairwise(periods), gaps, strict=True):
        if gap <= _LONGEST_STEP * np.quantile(gaps, 0.5, method="lower"):
            start = Start.of(earlier)
            counts = start.count(later[ID].to_numpy(), later[GRADE].to_numpy().astype(np.intp), size)
            if counts[:-2].any():
                yield Step.of(start, counts, (earlier[PERIOD][0], later[PERIOD][0]))
