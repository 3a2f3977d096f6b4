"""An Arrow file (Feather 2) or stream."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from governance.errors import InputError
from governance.plan import FileOptions
from governance.tables.formats.columnar import (
    column_types,
    pandas_index,
    read_errors_as_input_errors,
    to_frame,
)
from governance.tables.table import Part, Raw, Table, batch_rows, check_names, in_batches

_END_MARK_BYTES = (8, 4)
"""The mark was shorter before Arrow 0.15."""


class ArrowTable(Table):
    def __init__(self, path: Path, options: FileOptions, section: str) -> None:
        self.path = path.absolute()
        with read_errors_as_input_errors(path, "Arrow"), self._open() as (schema, _):
            check_names(str(path), schema.names)
            types, self.unreadable = column_types(schema)
        super().__init__(str(path), types, options, section)
        self.index_columns |= pandas_index(schema)
        self.reading = {"format": "Arrow"}

    def batches(self, part: Part, columns: Sequence[str]) -> Iterator[Raw]:
        with read_errors_as_input_errors(self.name, "Arrow"), self._open() as (_, stored):
            for cells in _coalesced(stored, columns):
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
                yield reader.schema, self._complete_stream(reader, file)

    def _complete_stream(self, reader: Any, file: Any) -> Iterator[Any]:
        """Yield a stream's batches, and refuse one that does not end properly.

        Arrow stops silently where a stream is cut between batches, and after the first of two streams.
        """
        done = file.tell()
        for batch in reader:
            done = file.tell()
            yield batch
        if file.size() - done not in _END_MARK_BYTES:
            raise InputError(
                f"{self.name}: does not end with the mark that closes an Arrow stream, so it is cut short or "
                "has more after that mark. Export it again as one stream, and close the writer."
            )


def _coalesced(stored: Iterator[Any], columns: Sequence[str]) -> Iterator[pl.DataFrame]:
    """Join small record batches, because each batch has a fixed cost to check."""
    held: list[pl.DataFrame] = []
    rows = 0
    for batch in stored:
        chosen = batch.select(list(columns))
        chosen.validate(full=True)
        held.append(to_frame(chosen))
        rows += batch.num_rows
        if rows >= batch_rows(len(columns)) // 2:
            yield pl.concat(held, rechunk=True)
            held, rows = [], 0
    if held:
        yield pl.concat(held, rechunk=True)
