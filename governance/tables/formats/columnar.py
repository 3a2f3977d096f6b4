"""What Parquet and Arrow files share."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import polars as pl

from governance.errors import InputError, Problem
from governance.tables.table import first_line, quoted

_UNSUPPORTED = re.compile(r"(?i)not (yet )?(implemented|supported|built)|unsupported|size limit")


@contextmanager
def read_errors_as_input_errors(name: object, form: str) -> Iterator[None]:
    """Turn a failure to read into bad input. Only a file that breaks its format is called damaged."""
    import pyarrow as pa

    try:
        yield
    except (
        pl.exceptions.PolarsError,
        pl.exceptions.PanicException,
        pa.ArrowException,
        OSError,
        UnicodeError,
    ) as error:
        cause = first_line(error)
        if isinstance(error, OSError) and error.errno:
            remedy = "Check that it is there, and that you may read it."
        elif isinstance(error, MemoryError):
            remedy = "There is too little memory for it: export it in smaller row groups or batches."
        elif re.search("(?i)(en|de)crypt", cause):
            remedy = "It is encrypted: export it without encryption."
        elif isinstance(error, NotImplementedError) or _UNSUPPORTED.search(cause):
            remedy = "It uses a feature that pyarrow lacks: export it with the writer's default settings."
        elif isinstance(error, pl.exceptions.PolarsError | pl.exceptions.PanicException):
            remedy = "It has values that Polars cannot hold: export them as numbers, text or dates."
        else:
            remedy = "It may be damaged or cut short: export or copy it again."
        raise InputError(f"{name}: cannot be read as {form} ({cause}). {remedy}") from error


def column_types(schema: Any) -> tuple[dict[str, pl.DataType], dict[str, Problem]]:
    """Return each column's type, and why those that Polars cannot hold would be refused if they were used."""
    import pyarrow as pa

    types = to_frame(pa.Table.from_batches([], schema)).schema
    unreadable = {
        field.name: Problem(
            f"column {quoted(field.name)} has the Arrow type {quoted(field.type)}, which Polars cannot hold.",
            "Export it as numbers, text or dates.",
        )
        for field in schema
        if not _can_hold(field.type)
    }
    return dict(types), unreadable


def _can_hold(stored: Any) -> bool:
    import pyarrow as pa

    kinds = pa.types
    if kinds.is_floating(stored) or kinds.is_integer(stored):
        return True
    stored = getattr(stored, "storage_type", stored)
    lacking = (
        kinds.is_union,
        kinds.is_run_end_encoded,
        kinds.is_list_view,
        kinds.is_large_list_view,
        kinds.is_interval,
    )
    inner = (stored.field(index).type for index in range(stored.num_fields))
    return not any(is_kind(stored) for is_kind in lacking) and all(map(_can_hold, inner))


def to_frame(rows: Any) -> pl.DataFrame:
    """Convert an Arrow table or record batch. A column that Polars cannot hold in any type is null."""
    import pyarrow as pa

    for index, field in enumerate(rows.schema):
        if not _can_hold(field.type):
            rows = rows.set_column(index, field.name, pa.nulls(rows.num_rows))
    if not needs_cast(rows.schema):
        return pl.DataFrame(rows)
    frame = pl.DataFrame(rows.cast(pa.schema(map(_held, rows.schema))))
    for name in (field.name for field in rows.schema if field.type == pa.uuid()):
        digits = frame[name].rename("id").bin.encode("hex")
        dashed = digits.str.replace(r"(.{8})(.{4})(.{4})(.{4})", "${1}-${2}-${3}-${4}-")
        frame.replace_column(frame.get_column_index(name), dashed.rename(name))
    return frame


def needs_cast(schema: Any) -> bool:
    return any(_held(field) is not field for field in schema)


def _held(field: Any) -> Any:
    """Return the field itself, or one with the same values that Polars can hold."""
    import pyarrow as pa

    stored = field.type
    if pa.types.is_timestamp(stored) and re.fullmatch(r"Z|(?![-+]\d\d:00$).*[-+]\d\d:?\d\d", stored.tz or ""):
        return pa.field(field.name, pa.timestamp(stored.unit, "UTC"))
    if pa.types.is_decimal256(stored):
        return pa.field(field.name, pa.float64())
    if isinstance(stored, pa.BaseExtensionType):
        return pa.field(field.name, pa.bool_() if stored == pa.bool8() else stored.storage_type)
    if b"ARROW:extension:name" in (field.metadata or {}):
        return _held(field.remove_metadata())
    if pa.types.is_struct(stored) and needs_cast(stored):
        return pa.field(field.name, pa.struct(map(_held, stored)))
    if (pa.types.is_list(stored) or pa.types.is_large_list(stored)) and needs_cast([stored.value_field]):
        return pa.field(field.name, pa.large_list(_held(stored.value_field)))
    return field


def pandas_index(schema: Any) -> frozenset[str]:
    """Return the columns that pandas notes, in an Arrow schema, as its frame's index."""
    try:
        return frozenset(name for name in schema.pandas_metadata["index_columns"] if name in schema.names)
    except (ValueError, TypeError, KeyError):
        return frozenset()
