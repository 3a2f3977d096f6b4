"""Ids as two systems write them."""

from collections.abc import Sequence

import polars as pl

from governance.errors import InputError
from governance.tables.table import Table, quoted
from governance.tables.values.fields import Field, is_text

_WHOLE_BITS = {pl.Float32: 24, pl.Float64: 53}


def kind_of(table: Table, column: str) -> str | None:
    """Return 'text' or 'numbers', or None where the file does not say."""
    dtype = table.schema[column]
    if column in table.untyped or dtype == pl.Null:
        return None
    if not is_text(dtype) and not dtype.is_numeric():
        raise InputError(
            f"{table.name}: the id {quoted(column)} is stored as {dtype.base_type()}. "
            "Export it as text or as whole numbers."
        )
    return "text" if is_text(dtype) else "numbers"


def read_ids(table: Table, stored: pl.Series, places: pl.Series) -> pl.Series:
    """Spell ids as the reader does: 7, 7.0 and a text file's ' 7' are all '7', but '007' is not."""
    field = Field(stored.name, "category", stored.name in table.untyped, table.options.missing)
    ids = field.convert(stored)[0]
    if stored.dtype.is_float():
        rounded = stored.fill_nan(None).abs() >= 2.0 ** _WHOLE_BITS.get(type(stored.dtype), 11)  # type: ignore[arg-type]
    elif field.untyped:
        rounded = ids.str.contains(r"^\d[.,]\d+[eE]\+?\d\d$")
    else:
        return ids
    if rounded.any():
        raise InputError(
            f"{table.name}: the ids in {quoted(stored.name)} were stored as floating-point numbers and have "
            f"lost their last digits: {examples(table, ids.filter(rounded), places.filter(rounded))}. "
            "Export them again as text."
        )
    return ids


def loosened(ids: pl.Series) -> pl.Series:
    """Take away what an export may add or lose: case, outer spaces, leading zeros, a number's dress."""
    ids = ids.str.to_lowercase().str.strip_chars()
    if not ids.str.contains(r"^['0]|[^a-z0-9_-]").any():
        return ids
    ids = ids.str.normalize("NFKC").str.strip_chars_start("'").str.replace(r"^(\d[\d,]*)\.00?$", "${1}")
    grouped = ids.str.contains(r"^\d{1,3}(?:[,.'’ ]\d{2,3})*[,.'’ ]\d{3}$").fill_null(False)
    return ids.str.replace_all(r"\D", "").zip_with(grouped, ids).str.replace(r"^0+(.)", "${1}")


def examples(table: Table, values: Sequence[object] | pl.Series, places: Sequence[int] | pl.Series) -> str:
    shown = zip(values[:3], places[:3], strict=True)
    return ", ".join(f"{quoted(value)} ({table.locate([place])})" for value, place in shown)
