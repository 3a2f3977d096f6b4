"""A table's columns as the search for weak segments takes them, and its conditions in words."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl

from governance.columns import as_text
from governance.record.weak_segments import Condition
from governance.stats import places


@dataclass(frozen=True)
class Searchable:
    name: str
    values: places.Column
    categories: pl.Series | None = None

    @classmethod
    def of(cls, name: str, stored: pl.Series) -> "Searchable":
        # Beyond this a float cannot tell whole numbers apart, and they are codes anyway.
        codes = stored.dtype.is_integer() and (stored.cast(pl.Float64).abs() > 1e15).any()
        if stored.dtype.is_numeric() and not codes:
            return cls(name, _numbers(stored))
        text = as_text(stored)
        categories = pl.concat([text.drop_nulls().unique().sort(), text.clear(1)])
        numbered = text.rank("dense").fill_null(len(categories)) - 1
        return cls(name, numbered.cast(pl.Int32).to_numpy(), categories)

    def stated(self, found: places.Condition) -> tuple[Condition, str]:
        if self.categories is not None or found.missing:
            values = (
                [None] if self.categories is None else self.categories.gather([*found.categories]).to_list()
            )
            *rest, last = map(_category, values)
            words = f"one of {', '.join(rest)} or {last}" if rest else last
            return Condition(column=self.name, values=values), f"{self.name} is {words}"
        low, high = (end if math.isfinite(end) else None for end in (found.low, found.high))
        inside = np.unique(self.values[found.holds(self.values)])
        if low is None and high is None:
            words = "not missing"
        elif len(inside) == 1:
            words = _number(inside[0])
        elif low is None or high is None:
            words = f"under {_number(found.high)}" if low is None else f"{_number(low)} or more"
        else:
            words = f"from {_number(low)} to under {_number(high)}"
        return Condition(column=self.name, at_least=low, below=high), f"{self.name} is {words}"


def meets(condition: Condition, stored: pl.Series) -> pl.Series:
    """Mark the values that meet a record's condition."""
    if condition.values is not None:
        return as_text(stored).is_in(condition.values, nulls_equal=True)
    low, high = condition.at_least, condition.below
    span = places.Condition(0, low=-math.inf if low is None else low, high=math.inf if high is None else high)
    return pl.Series(span.holds(_numbers(stored)))


def _numbers(stored: pl.Series) -> places.Column:
    numbers = (stored if stored.dtype == pl.Float32 else stored.cast(pl.Float64, strict=False)).to_numpy()
    most = np.finfo(numbers.dtype).max / 4
    return numbers.clip(-most, most) if np.isinf(numbers).any() else numbers


def _category(value: str | None) -> str:
    if value is None:
        return "missing"
    return value if value.replace("_", "").isalnum() and value != "missing" else f"'{value}'"


def _number(value: float) -> str:
    return str(value).removesuffix(".0")
