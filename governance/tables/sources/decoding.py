"""What Parquet and Arrow files share."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import polars as pl

from governance.errors import InputError
from governance.tables.table import first_line


@contextmanager
def undamaged(name: object, form: str) -> Iterator[None]:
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
        raise InputError(
            f"{name}: cannot be read as {form} ({first_line(error)}). "
            "It may be damaged or cut short: export or copy it again."
        ) from error


def to_frame(rows: Any) -> pl.DataFrame:
    """Convert an Arrow table or record batch, with the types that Polars lacks."""
    import pyarrow as pa

    if not needs_arrow(rows.schema):
        return pl.DataFrame(rows)
    frame = pl.DataFrame(rows.cast(pa.schema(map(_held, rows.schema))))
    for name in (field.name for field in rows.schema if field.type == pa.uuid()):
        digits = frame[name].rename("id").bin.encode("hex")
        dashed = digits.str.replace(r"(.{8})(.{4})(.{4})(.{4})", "${1}-${2}-${3}-${4}-")
        frame.replace_column(frame.get_column_index(name), dashed.rename(name))
    return frame


def needs_arrow(schema: Any) -> bool:
    return any(_held(field) is not field for field in schema)


def _held(field: Any) -> Any:
    """Return the field itself, or one with the same values that Polars can hold."""
    import pyarrow as pa

    stored = field.type
    if pa.types.is_timestamp(stored) and re.fullmatch(r"Z|(?![-+]\d\d:00$).*[-+]\d\d:?\d\d", stored.tz or ""):
        return pa.field(field.name, pa.timestamp(stored.unit, "UTC"))
    if pa.types.is_decimal256(stored):
        return pa.field(field.name, pa.float64())
    if isinstance(stored, pa.BaseExtensionType) and stored.extension_name in ("arrow.uuid", "arrow.json"):
        return pa.field(field.name, stored.storage_type)
    if pa.types.is_struct(stored) and needs_arrow(stored):
        return pa.field(field.name, pa.struct(map(_held, stored)))
    if (pa.types.is_list(stored) or pa.types.is_large_list(stored)) and needs_arrow([stored.value_field]):
        return pa.field(field.name, pa.large_list(_held(stored.value_field)))
    return field


def pandas_index(schema: Any) -> frozenset[str]:
    """Return the columns that pandas notes, in an Arrow schema, as its frame's index."""
    try:
        return frozenset(name for name in schema.pandas_metadata["index_columns"] if name in schema.names)
    except (ValueError, TypeError, KeyError):
        return frozenset()
