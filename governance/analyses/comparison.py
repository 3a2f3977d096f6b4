"""The columns that the holdout and the reference are compared on, typed alike."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from governance.columns import Need
from governance.errors import InputError


@dataclass(frozen=True)
class Comparison:
    reference: str
    aliases: Mapping[str, str]
    types: Mapping[str, pl.DataType]
    """Of each column in the reference."""

    @classmethod
    def of(cls, reference: str, compared: Mapping[str, Need], sample: pl.DataFrame) -> "Comparison":
        aliases = {need.column: alias for alias, need in compared.items()}
        return cls(
            reference, aliases, {name: comparable(sample[a].clear()).dtype for name, a in aliases.items()}
        )

    def columns(self, rows: pl.DataFrame) -> pl.DataFrame:
        return pl.DataFrame(
            [self._column(name, comparable(rows[alias])) for name, alias in self.aliases.items()]
        )

    def _column(self, name: str, values: pl.Series) -> pl.Series:
        wanted = self.types[name]
        if values.dtype != wanted and values.count():
            raise InputError(
                f"{self.reference}: the column '{name}' holds {'numbers' if wanted.is_numeric() else 'text'}"
                ", unlike the holdout's. Store it the same way in both, give it a type under "
                "holdout.columns, or leave it out of reference.features."
            )
        return values.cast(wanted).alias(name)


def comparable(values: pl.Series) -> pl.Series:
    """Return 32-bit numbers or text, so that the way a file stores a value does not matter."""
    if values.dtype.is_numeric():
        return (values.cast(pl.Float32) + 0.0).fill_nan(None)  # adding 0 turns −0 into 0
    if values.dtype in (pl.Datetime, pl.Date):
        values = values.cast(pl.Datetime("us", "UTC"))
    return values.cast(pl.String)
