"""The columns that the holdout and the reference are compared on, typed alike."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from governance.columns import Need
from governance.errors import InputError

LEAST_ROWS = 30
"""In fewer, any column may have no repeats."""
_ID_NAME = re.compile(r"(?i:(^|[^a-z])(id|idx|index|row|rownum|no|nr|num|number|key|seq)$)|[a-z]I[dD]$")


@dataclass(frozen=True)
class ComparedColumns:
    """The columns that can be compared, according to the two tables' headers and the plan."""

    reference: str
    needs: Mapping[str, Need]
    guessed: bool
    """Whether nobody named the features, so that they are the columns that the tables share."""
    left_out: tuple[str, ...] = ()
    """Of guessed ones: the columns that only one table has, or that cannot be read."""


@dataclass(frozen=True)
class TypedColumns:
    reference: str
    aliases: Mapping[str, str]
    types: Mapping[str, pl.DataType]
    """Of each column as the reference stores it. Null for one that has no value there."""
    ids: tuple[str, ...]
    """The guessed features that seem only to number the rows."""

    @classmethod
    def of(cls, compared: ComparedColumns, sample: pl.DataFrame, rows: int) -> "TypedColumns":
        aliases = {need.column: alias for alias, need in compared.needs.items()}
        types = {
            name: sample[alias].dtype if sample[alias].count() else pl.Null()
            for name, alias in aliases.items()
        }
        ids = (
            name for name, alias in aliases.items() if compared.guessed and _is_id(name, sample[alias], rows)
        )
        return cls(compared.reference, aliases, types, tuple(ids))

    def columns(self, rows: pl.DataFrame) -> pl.DataFrame:
        stored = rows.to_dict()
        return pl.DataFrame({name: self._column(name, stored[alias]) for name, alias in self.aliases.items()})

    def column(self, rows: pl.DataFrame, name: str) -> pl.Series:
        return self._column(name, rows[self.aliases[name]])

    def _column(self, name: str, values: pl.Series) -> pl.Series:
        stored = self.types[name]
        if stored == pl.Null:  # all that can be compared is whether there is a value
            return pl.repeat(0, len(values), dtype=pl.Float32, eager=True).set(values.is_null(), None)
        if stored == pl.Boolean and values.dtype.is_numeric():
            return values.cast(pl.Float64).cast(pl.String).replace({"1.0": "true", "0.0": "false"})
        if stored.is_numeric() and values.dtype == pl.Boolean:
            return values.cast(pl.Float32)
        if stored.is_numeric() != values.dtype.is_numeric() and values.count():
            raise InputError(
                f"{self.reference}: the column '{name}' holds {'numbers' if stored.is_numeric() else 'text'}"
                ", unlike the holdout's. Store it the same way in both, give it a type under "
                "holdout.columns, or leave it out of reference.features."
            )
        converted, wanted = comparable(values), pl.Float32 if stored.is_numeric() else pl.String
        return converted if converted.dtype == wanted else converted.cast(wanted)


def comparable(values: pl.Series) -> pl.Series:
    """Return 32-bit numbers or text, so that the way a file stores a value does not matter."""
    if values.dtype.is_numeric():
        stored = (values if values.dtype == pl.Float64 else values.cast(pl.Float32)).to_numpy()
        with np.errstate(over="ignore"):
            numbers = stored.astype(np.float32)
        numbers += 0  # This turns −0 into 0.
        return pl.Series(values.name, numbers, nan_to_null=bool(np.isnan(numbers).any()))
    if values.dtype in (pl.Datetime, pl.Date):
        values = values.cast(pl.Datetime("us", "UTC"))
    return values.cast(pl.String)


def _is_id(name: str, values: pl.Series, rows: int) -> bool:
    """Whether a column is an id.

    That is text that never repeats, or whole numbers that never do and are dense, sorted or named as an id.
    """
    if len(values) < LEAST_ROWS or values.has_nulls():
        return False
    if values.dtype.is_numeric():
        numbers = values.cast(pl.Float64).to_numpy()
        if (numbers != numbers.round()).any():
            return False
        # Measurements drawn from so narrow a range would repeat about twenty times.
        dense = np.ptp(numbers) < max(len(numbers) ** 2 / 40, 2 * rows)
        if not (dense or values.is_sorted() or _ID_NAME.search(name)):
            return False
    return values.n_unique() == len(values)
