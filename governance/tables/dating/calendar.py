"""What a reader must know of a table that is seen as of one day. Days are counted from 1970."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import polars as pl

from governance.record.tables import Window
from governance.stats.delay import DelayCurve
from governance.stats.sums import Indexes

AGE = "__age__"
"""The column of each row's age in days, up to the last age of the delay curve."""
DELAY = "__delay__"
"""The column of the days that an event's label took, if it has arrived. Immature rows have it too."""

_EPOCH = date(1970, 1, 1)
_MICROSECONDS_A_DAY = 86_400_000_000


def day_number(day: date) -> int:
    return (day - _EPOCH).days


def day_of(number: int) -> date:
    return _EPOCH + timedelta(int(number))


def day_numbers(times: pl.Series) -> pl.Series:
    return (times.to_physical() // _MICROSECONDS_A_DAY).cast(pl.Int32)


@dataclass(frozen=True)
class Arrivals:
    """The events whose labels had arrived, among the rows of the window and the older ones."""

    ages: Indexes
    delays: Indexes
    rows: Indexes
    """Each one's number in the window, rising. It is 0 for an older row."""
    ignored: int
    """The events whose labels arrived later."""
    curve: DelayCurve | None
    reason: str | None
    """Why there is no curve."""

    def delays_of(self, rows: pl.Series) -> pl.Series:
        """Return the delay of each of some consecutive rows, or null."""
        delays = pl.Series(DELAY, dtype=pl.Int32).clear(len(rows))
        if rows.is_empty():
            return delays
        among = (self.rows >= rows[0]) & (self.rows <= rows[-1])
        return delays.scatter(self.rows[among] - rows[0], self.delays[among].astype(np.int32))


@dataclass(frozen=True)
class Calendar:
    window: Window
    maturity_days: int | None
    """The plan's, or the longer time that the labels were seen to take."""
    arrivals: Arrivals | None

    def ages(self, times: pl.Series) -> pl.Series:
        curve = self.arrivals and self.arrivals.curve
        ages = day_number(self.window.as_of) - day_numbers(times)
        return ages.clip(0, len(curve.shares) - 1 if curve else 0).alias(AGE)
