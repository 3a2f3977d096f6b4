"""Tables that are data frames already, and Arrow files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from governance.errors import InputError
from governance.holdout.table import (
    BATCH_ROWS,
    Part,
    Raw,
    Table,
    batch_rows,
    check_names,
    first_line,
    in_batches,
)
from governance.plan import FileOptions


@contextmanager
def undamaged(name: object, form: str) -> Iterator[None]:
    """Turn a library's failure to decode a file into bad input."""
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


class FrameTable(Table):
    def __init__(self, frame: pl.DataFrame, options: FileOptions, section: str) -> None:
        super().__init__(f"the {section} frame", frame.schema, options, section)
        check_names(self.name, frame.columns)
        self.frame = frame
        self.rows = frame.height
        self.reading = {"format": "data frame"}

    def parts(self) -> Sequence[Part]:
        height = self.frame.height
        return [Part(start, min(BATCH_ROWS, height - start)) for start in range(0, height, BATCH_ROWS)]

    def batches(self, part: Part, columns: Sequence[str]) -> Iterator[Raw]:
        return in_batches(self.frame.slice(part.start, part.rows)[list(columns)])


class ArrowTable(Table):
    """An Arrow file (Feather 2) or stream."""

    def __init__(self, path: Path, options: FileOptions, section: str) -> None:
        self.path = path.absolute()
        with undamaged(path, "Arrow"), self._open() as (schema, _):
            check_names(str(path), schema.names)
            super().__init__(str(path), pl.DataFrame(schema.empty_table()).schema, options, section)
        self.reading = {"format": "Arrow"}

    def batches(self, part: Part, columns: Sequence[str]) -> Iterator[Raw]:
        with undamaged(self.name, "Arrow"), self._open() as (_, stored):
            for cells in _gathered(stored, columns):
                yield from in_batches(cells)

    @contextmanager
    def _open(self) -> Iterator[tuple[Any, Iterator[Any]]]:
        import pyarrow as pa

        with pa.OSFile(str(self.path)) as file:
            seekable = file.read(6) == b"ARROW1"
            file.seek(0)
            if seekable:
                reader = pa.ipc.open_file(file)
                yield reader.schema, map(reader.get_batch, range(reader.num_record_batches))
            else:
                reader = pa.ipc.open_stream(file)
                yield reader.schema, iter(reader)


def _gathered(stored: Iterator[Any], columns: Sequence[str]) -> Iterator[pl.DataFrame]:
    """Join small record batches, because each batch has a fixed cost to check."""
    held: list[pl.DataFrame] = []
    rows = 0
    for batch in stored:
        chosen = batch.select(list(columns))
        chosen.validate(full=True)
        held.append(pl.DataFrame(chosen))
        rows += batch.num_rows
        if rows >= batch_rows(len(columns)) // 2:
            yield pl.concat(held, rechunk=True)
            held, rows = [], 0
    if held:
        yield pl.concat(held, rechunk=True)
