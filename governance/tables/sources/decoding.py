"""What Parquet and Arrow files share."""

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


def pandas_index(schema: Any) -> frozenset[str]:
    """Return the columns that pandas notes, in an Arrow schema, as its frame's index."""
    try:
        return frozenset(name for name in schema.pandas_metadata["index_columns"] if name in schema.names)
    except (ValueError, TypeError, KeyError):
        return frozenset()
