"""A library's failure to decode a file, as bad input."""

from collections.abc import Iterator
from contextlib import contextmanager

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
