"""Decide what each column is to the model, and refuse those that would mislead it."""

import hashlib
import re

import numpy as np
import polars as pl

from governance.formatting import printable
from governance.models.bundle.encoding import Feature
from governance.personal import FEW_VALUES, has_personal_name, look_personal, may_be_personal

MOST_CATEGORIES = 1000
MOST_INDICATORS = 50
LEAST_CATEGORY_ROWS = 10

_ID_NAME = re.compile(r"(^|[\W_])(id|Id|ID)$|[a-z](Id|ID)$|^index$|^Unnamed: \d+$")
_LEAST_ID_VALUES = 30


def reason_to_exclude(column: pl.Series, *, declared: bool) -> str | None:
    """Return why a column should not be a feature, and the remedy.

    `declared` says whether the config gives its kind.
    """
    values = _values(column)
    name = f"column '{printable(column.name)}'"
    if values.dtype.is_numeric():
        if not declared and _is_numeric_id(values, column.name):
            return (
                f"{name} looks like an identifier, which says nothing about new rows. Add it to "
                "data.exclude. If it is a quantity, add it to data.numbers; if a code, to data.categories."
            )
        return (
            _personal(name, "data.numbers")
            if not declared and _is_personal_number(values, column.name)
            else None
        )
    if values.dtype not in (pl.String, pl.Boolean, pl.Null):
        return (
            f"{name} holds values of type {values.dtype.base_type()}, and a model reads only numbers and "
            "categories. Add it to data.exclude, or derive a number from it, such as an age in days."
        )
    values = values.cast(pl.String)
    if not declared and _is_mostly_numeric(values):
        return (
            f"{name} holds numbers mixed with text. If the text marks a missing value, list it in "
            "data.missing. Add the column to data.numbers to see those rows, or to data.categories "
            "if its values are codes."
        )
    distinct = values.n_unique()
    if distinct > MOST_CATEGORIES or (distinct >= _LEAST_ID_VALUES and distinct > len(values) / 2):
        return (
            f"{name} has {distinct:,} different values in {len(values):,} rows, so it looks like an "
            f"identifier, a date or free text. A category may have up to {MOST_CATEGORIES:,} values, and "
            "they must repeat. Add it to data.exclude, or group its values. "
            "If it holds quantities, add it to data.numbers."
        )
    if not declared and distinct > FEW_VALUES and has_personal_name(column.name):
        return _personal(name, "data.categories")
    if not declared and look_personal(values).sum() > len(values) / 5:
        return _personal(name, "data.categories")
    return None


def _personal(name: str, key: str) -> str:
    return (
        f"{name} looks like customers' details, which a model should not learn and a bundle must not hold. "
        f"Add it to data.exclude. If it is something else, add it to {key}."
    )


def _is_personal_number(values: pl.Series, name: str) -> bool:
    """Whether a column is whole numbers that are named like `phone`, or are all as long as a card number."""
    numbers = values.cast(pl.Float64).to_numpy()
    if values.n_unique() <= FEW_VALUES or (numbers % 1).any():
        return False
    return bool(
        (has_personal_name(name) and np.median(numbers) >= 10_000)
        or 1e14 <= numbers.min() <= numbers.max() < 1e17
    )


def describe(column: pl.Series) -> Feature:
    if column.dtype.is_numeric():
        return Feature(name=column.name, kind="number")
    counts = _values(column).value_counts(name="rows")
    ranked = counts.sort("rows", "value", descending=[True, False])
    common = min(int((ranked["rows"] >= LEAST_CATEGORY_ROWS).sum()), MOST_INDICATORS)
    names, feature = ranked["value"].to_list(), Feature(name=column.name, kind="category")
    named_so = has_personal_name(column.name) and len(names) > FEW_VALUES
    personal = set(ranked["value"].filter(may_be_personal(ranked["value"], len(names)) | named_so))
    if personal:
        # The salt differs from table to table, but the same table still gives the same bytes.
        salt = hashlib.sha256(repr(ranked.rows()).encode()).hexdigest()[:16]
        feature = feature.model_copy(update={"salt": salt})

    def stored(some: list[str]) -> tuple[str, ...]:
        return tuple(feature.digest(name) if name in personal else name for name in sorted(some))

    return feature.model_copy(update={"categories": stored(names[:common]), "pooled": stored(names[common:])})


def _values(column: pl.Series) -> pl.Series:
    """Drop the nulls, and the name too: polars would read one such as '^a.*$' as a pattern."""
    return column.alias("value").drop_nulls()


def _is_numeric_id(values: pl.Series, name: str) -> bool:
    """Whether a column is whole numbers that are named as an id, or hardly repeat and are sorted or dense."""
    numbers = values.cast(pl.Float64).to_numpy()
    distinct = values.n_unique()
    if distinct < _LEAST_ID_VALUES or (numbers % 1).any():
        return False
    if _ID_NAME.search(name):
        return True
    repeats = len(numbers) - distinct
    if repeats > len(numbers) / 10:
        return False
    low, high = np.quantile(numbers, [0.25, 0.75])
    # A quantity would repeat about this often by chance, in the middle half of its values alone.
    chance_repeats = (len(numbers) / 2) ** 2 / 2 / (high - low + 1)
    crowded = chance_repeats > 20 + 2 * repeats or np.ptp(numbers) < 2 * distinct
    return bool(crowded or values.is_sorted() or values.is_sorted(descending=True))


def _is_mostly_numeric(values: pl.Series) -> bool:
    """Whether most of the distinct values are numbers, but not all."""
    distinct = values.unique()
    words = distinct.str.strip_chars().cast(pl.Float64, strict=False).null_count()
    return 0 < words <= len(distinct) / 5
