"""What a model or a run asks of a table's columns, and how both sides spell their values."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

Kind = Literal[
    "number",
    "category",
    "any",
    "label",
    "score",
    "rank",
    "weight",
    "propensity",
    "amount",
    "exposure",
    "time",
    "id",
]

LABEL_PAIRS = {"1": "0", "true": "false", "yes": "no"}
"""The events that need no `positive`, each with its non-event."""
LETTER_PAIRS = {"y": "n", "t": "f"}
"""These need none either. But a letter is not another spelling of 0 or 1, for F may stand for fraud."""


class Range(NamedTuple):
    """The numbers between two ends, as the arguments of Polars' `is_between`."""

    low: float
    high: float
    closed: Literal["both", "left", "right", "none"]

    @classmethod
    def of(cls, low: float, high: float, holds_low: bool, holds_high: bool) -> "Range":
        if holds_low:
            return cls(low, high, "both" if holds_high else "left")
        return cls(low, high, "right" if holds_high else "none")

    @property
    def holds_low(self) -> bool:
        return self.closed in ("both", "left")

    @property
    def holds_high(self) -> bool:
        return self.closed in ("both", "right")

    def holds(self, value: float) -> bool:
        on_an_end = (value == self.low and self.holds_low) or (value == self.high and self.holds_high)
        return on_an_end or self.low < value < self.high


@dataclass(frozen=True)
class Need:
    """One column, as one reader of it wants it.

    | kind | arrives as |
    |---|---|
    | number | Float32 if it is stored so, else Float64; NaN becomes null; never infinite |
    | category | String; whole numbers are spelled without a fraction, booleans as true and false |
    | any | the plan's declared type, else the stored one; in a text file, Boolean, Int64, Float64 or String |
    | label | Boolean, true for an event; null only if the reader keeps unlabelled or immature rows |
    | score | Float64 from 0 to 1 |
    | rank | a finite score in any units: Float32 if it is stored so, else Float64 |
    | weight | Float64 above 0 |
    | propensity | Float64 from 0 to 1, and 0 only on a declined row |
    | amount | Float64; never null or negative on an event |
    | exposure | Float64; never null or negative |
    | time | Datetime in microseconds with no zone: the local time of `time_zone`, or of UTC |
    | id | String, unique in the table or, with `per_period`, in each period |
    """

    column: str
    kind: Kind
    nullable: bool = True
    allowed: tuple[str, ...] | None = None
    """For a category: the only values that may appear."""
    asked_by: str = "the model"
    """Named when the column is missing: 'holdout.label', 'the challenger'."""
    known: tuple[str, ...] = ()
    """For a category: the model's own spellings, which are never taken for missing or respelled."""
    integer_gaps: bool = False
    """For 'any' in a text file: whether whole numbers with gaps stay Int64, which numpy could not hold."""
    any_units: bool = False
    """Whether 12% serves as well read as 0.12 as read as 12, so that the plan need not say which."""
    or_else: str = "set the model's unseen_categories to missing to score them as missing values"
    """What a user can do about a value that is not `allowed`, besides correcting it."""
    per_period: bool = False
    """For an id: whether it may come again in another period, as an obligor of a panel does."""
    ranges: tuple[Range, ...] = ()
    """For a number: the bins of a points table, one of which must hold it."""


def as_text(stored: pl.Series) -> pl.Series:
    """Spell typed values: whole numbers without a fraction, booleans as true and false."""
    if stored.dtype.is_float():
        stored = stored.fill_nan(None)
        whole = stored.cast(pl.Int64, strict=False)
        return whole.cast(pl.String).zip_with((whole == stored).fill_null(False), stored.cast(pl.String))
    if stored.dtype.is_decimal():
        return stored.cast(pl.String).str.replace(r"(\.\d*[1-9])0+$|\.0+$", "${1}")
    return stored.cast(pl.String)


def spell(value: object) -> str:
    """Spell one of a model's categories or classes as `as_text` does.

    >>> [spell(value) for value in (3.0, np.int8(3), np.True_, 2.5, 1e-7, "A")]
    ['3', '3', 'true', '2.5', '1e-7', 'A']
    """
    if isinstance(value, bool | float | np.bool_ | np.floating):
        return str(as_text(pl.Series(np.array([value])))[0] or value)
    return str(value)
