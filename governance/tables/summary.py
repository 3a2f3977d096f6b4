"""Describe each column of a table that no plan describes yet."""

import math
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Literal

import polars as pl

from governance.columns import as_text
from governance.errors import Problem
from governance.tables.table import Table
from governance.tables.values import times
from governance.tables.values.categories import label_text
from governance.tables.values.conventions import settle
from governance.tables.values.fields import Field, is_text
from governance.tables.values.numbers import Numerals

FEW_VALUES = 30

_DATE_LIKE = r"\d[-/. ]\w+[-/., ]+\d|^\w{3,9} \d\d?,? \d{4}|^\d{4}([-/M]\d\d|-?Q\d)$|^\d*[A-Za-z]{3,9} ?\d{4}"

Type = Literal["float", "integer", "text", "boolean", "datetime"]


@dataclass
class Summary:
    name: str
    type: Type | None = None
    """The plan's type that every value has, if there is one."""
    doubt: Problem | None = None
    """Why the column cannot be read until the plan says more."""
    nulls: int = 0
    low: float = math.inf
    high: float = -math.inf
    values: Counter[str] = field(default_factory=Counter)
    """The rows of each value, spelled as a label. Counting stops once there are more than FEW_VALUES."""

    @property
    def numeric(self) -> bool:
        return self.type in ("float", "integer")


def summarise(table: Table) -> list[Summary]:
    """Read the whole table, so that a rule drawn from the result holds for its last row too."""
    plain = [name for name, dtype in table.schema.items() if not dtype.is_nested()]
    plain = [name for name in plain if table.schema[name] not in (pl.Binary, pl.Object)]
    plain = [name for name in plain if name not in table.unreadable]
    fields, doubts = _fields(table, plain)
    summaries = {
        name: Summary(name, _type(table, column_field), doubts.get(name))
        for name, column_field in fields.items()
    }
    for part in table.parts() if plain else ():
        for raw in table.batches(part, plain):
            for name, column_field in fields.items():
                _add(summaries[name], *column_field.convert(raw.cells[name]))
    for name, column in summaries.items():
        if name in table.untyped and column.values and set(column.values) <= {"true", "false"}:
            column.type = "boolean"
        if column.doubt or not column.values:
            column.type = None
    return list(summaries.values())


def _fields(table: Table, names: list[str]) -> tuple[dict[str, Field], dict[str, Problem]]:
    numerals = Numerals(percent=table.options.percent or "fraction")
    fields = {name: Field(name, "stored", name in table.untyped, numerals=numerals) for name in names}
    texts = [name for name in names if is_text(table.schema[name])]
    batches = (raw for part in table.parts() for raw in table.batches(part, texts))
    if first := next(batches, None) if texts else None:
        for name in texts:
            if _are_dates(fields[name].text(first.cells[name]).drop_nulls().head(50)):
                fields[name] = replace(fields[name], form="datetime")
    return settle(table, fields)


def _are_dates(text: pl.Series) -> bool:
    if text.is_empty() or not text.str.contains(_DATE_LIKE).all():
        return False
    return any(not times.from_text(text, order).has_nulls() for order in times.ORDERS)


def _type(table: Table, column_field: Field) -> Type | None:
    dtype = table.schema[column_field.column]
    if column_field.form == "datetime" or dtype in (pl.Date, pl.Datetime):
        return "datetime"
    if column_field.form == "number" or dtype.is_numeric():
        return "integer" if dtype.is_integer() else "float"
    return "boolean" if dtype == pl.Boolean else "text" if is_text(dtype) else None


def _add(column: Summary, values: pl.Series, unread: pl.Series | None) -> None:
    if unread is not None:
        column.type = None
    column.nulls += values.null_count()
    present = values.drop_nulls()
    if column.numeric and len(present):
        low, high = present.cast(pl.Float64).to_frame("v").select(low=pl.min("v"), high=pl.max("v")).row(0)
        column.low, column.high = min(column.low, low), max(column.high, high)
        if math.isinf(low) or math.isinf(high):
            column.type = None
    if len(column.values) <= FEW_VALUES and values.dtype != pl.Duration:
        counts = present.rename("value").value_counts().head(10 * FEW_VALUES)
        for value, rows in zip(label_text(as_text(counts["value"])), counts["count"], strict=True):
            column.values[value] += rows
