"""A table's columns as the search for weak segments takes them, and its conditions in words."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl

from governance.analyses.weak_segments import search
from governance.columns import as_text
from governance.formatting import shortened
from governance.personal import FEW_VALUES, MANY_VALUES, has_personal_name, look_personal, may_be_personal
from governance.record.weak_segments import Condition
from governance.stats.sums import Indexes

TELLING_DIGITS = 4
"""A number with this many significant digits, such as an account's or a latitude, may be one customer's."""


@dataclass(frozen=True)
class Searchable:
    name: str
    values: search.BinnedColumn
    personal: bool
    """Whether each of its values may be one customer's."""
    chosen: bool
    """Whether the plan lists it, so that having many values is no reason to withhold them."""
    categories: pl.Series | None = None

    @classmethod
    def of(cls, name: str, stored: pl.Series, clusters: pl.Series | None, *, chosen: bool) -> "Searchable":
        personal = has_personal_name(name) and stored.n_unique() > FEW_VALUES
        # Beyond this a float cannot tell whole numbers apart, and they are codes anyway.
        codes = stored.dtype.is_integer() and (stored.cast(pl.Float64).abs() > 1e15).any()
        if stored.dtype.is_numeric() and not codes:
            return cls(name, _numbers(stored), personal, chosen)
        text = as_text(stored)
        categories = pl.concat([text.drop_nulls().unique().sort(), text.clear(1)])
        numbered = text.rank("dense").fill_null(len(categories)) - 1
        personal |= clusters is not None and _follows_clusters(text, clusters)
        return cls(name, numbered.cast(pl.Int32).to_numpy(), personal, chosen, categories)

    def stated(self, condition: search.BinCondition, row_numbers: Indexes) -> tuple[Condition, str]:
        """Return a condition and its words. Values that could point to a customer are given by their rows."""
        inside = condition.holds(self.values)
        values, firsts = np.unique(self.values[inside], return_index=True)
        if condition.missing or not self._points_to_customers(values):
            return self._in_full(condition)
        rows = sorted(row_numbers[inside][firsts].tolist())
        words = f"{self.name} is the same as in row {' or '.join(map(str, rows))}"
        return Condition(column=self.name, values_of_rows=rows), words

    def _points_to_customers(self, values: search.BinnedColumn) -> bool:
        if self.categories is not None:
            texts = self.categories.gather(values).drop_nulls()
            marks = look_personal(texts) if self.chosen else may_be_personal(texts, len(self.categories) - 1)
            return len(texts) > 0 and (self.personal or marks.any())
        if len(values) > search.MOST_CATEGORIES:
            return False
        many = len(np.unique(self.values)) > MANY_VALUES
        return self.personal or (many and any(map(_is_telling, values)))

    def _in_full(self, condition: search.BinCondition) -> tuple[Condition, str]:
        if self.categories is not None or condition.missing:
            values = (
                [None]
                if self.categories is None
                else self.categories.gather([*condition.categories]).to_list()
            )
            *rest, last = map(_category, values)
            words = f"one of {', '.join(rest)} or {last}" if rest else last
            return Condition(column=self.name, values=values), f"{self.name} is {words}"
        low, high = (end if math.isfinite(end) else None for end in (condition.low, condition.high))
        inside = np.unique(self.values[condition.holds(self.values)])
        if low is None and high is None:
            words = "not missing"
        elif len(inside) == 1:
            words = _number(inside[0])
        elif low is None or high is None:
            words = f"under {_number(condition.high)}" if low is None else f"{_number(low)} or more"
        else:
            words = f"from {_number(low)} to under {_number(high)}"
        return Condition(column=self.name, at_least=low, below=high), f"{self.name} is {words}"


def _follows_clusters(values: pl.Series, clusters: pl.Series) -> bool:
    """Whether most of the values belong to one cluster each, as a card's holder does."""
    pairs = pl.DataFrame({"value": values, "cluster": clusters}).unique()
    return bool(np.median(pairs["value"].unique_counts().to_numpy()) <= 1)


def _is_telling(value: float) -> bool:
    """Whether a value could identify a customer. Round numbers, and codes such as -9999, cannot."""
    digits = _number(abs(value)).replace(".", "").strip("0")
    return len(digits) >= TELLING_DIGITS and set(digits) != {"9"}


def meets(condition: Condition, stored: pl.Series) -> pl.Series:
    """Mark the values that meet a record's condition."""
    if condition.values is not None:
        return as_text(stored).is_in(condition.values, nulls_equal=True)
    low, high = condition.at_least, condition.below
    span = search.BinCondition(
        0, low=-math.inf if low is None else low, high=math.inf if high is None else high
    )
    return pl.Series(span.holds(_numbers(stored)))


def _numbers(stored: pl.Series) -> search.BinnedColumn:
    numbers = (stored if stored.dtype == pl.Float32 else stored.cast(pl.Float64, strict=False)).to_numpy()
    most = np.finfo(numbers.dtype).max / 4
    return numbers.clip(-most, most) if np.isinf(numbers).any() else numbers


def _category(value: str | None) -> str:
    if value is None:
        return "missing"
    value = shortened(value)
    return value if value.replace("_", "").isalnum() and value != "missing" else f"'{value}'"


def _number(value: float) -> str:
    return str(value).removesuffix(".0")
