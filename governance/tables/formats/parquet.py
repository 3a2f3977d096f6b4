"""A Parquet file, or a folder of them."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby, repeat
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import polars as pl

from governance.errors import InputError
from governance.plan import FileOptions
from governance.tables.formats.columnar import read_errors_as_input_errors, to_frame
from governance.tables.formats.parquet_files import (
    INSTANT,
    SUMMARY,
    LocalFiles,
    Opener,
    ParquetFiles,
    Storage,
)
from governance.tables.table import WIDE_CELLS, Part, Raw, Table, batch_rows, in_batches, quoted
from governance.tables.values.fields import is_text

TINY_ROWS = 100_000
"""Row groups and files are merged until a part has this many rows."""
THREADED_ROWS = 20_000
"""For fewer rows than this, decoding each column on its own thread costs more than it saves."""
MANY_GROUPS = 100
"""Each row group has a fixed cost. With this many short ones, decoding twice is slow."""


@dataclass(frozen=True, slots=True)
class DataFile:
    name: str
    start: int
    groups: tuple[int, ...]
    """The rows of each row group."""
    storage: Storage
    keys: Mapping[str, Any]
    """The values that every row has, though the file does not store them."""


class ParquetTable(Table):
    def __init__(self, files: Path | ParquetFiles, options: FileOptions, section: str) -> None:
        self.source = source = LocalFiles(files) if isinstance(files, Path) else files
        if not source.names:
            raise InputError(
                "is a folder with no Parquet files, or none that was committed.",
                "Give a file, or the folder of its parts.",
                place=source.name,
            )
        self.files: list[DataFile] = []
        self.rows = 0
        for name, footer in zip(source.names, source.footers(), strict=True):
            keys = self._keys(name, footer.storage)
            self.files.append(DataFile(name, self.rows, footer.groups, footer.storage, keys))
            self.rows += sum(footer.groups)
        super().__init__(source.name, self._schema(), options, section)
        self.index_columns |= self.files[0].storage.index
        self.unreadable = self.files[0].storage.unreadable
        self.untyped = frozenset(key for file in self.files for key in file.keys)
        self.unstored = self.untyped.intersection(*(file.keys for file in self.files))
        """The columns that can be given without opening any file."""
        self.reading = {"format": "Parquet"} | ({"files": str(len(self.files))} if source.is_folder else {})
        groups = sum(len(file.groups) for file in self.files)
        self.slow = (
            groups >= MANY_GROUPS
            and self.rows < groups * THREADED_ROWS
            and self.rows * len(self.columns) <= WIDE_CELLS
        )
        if source.has_summary:
            self._check_summary()

    def parts(self) -> Sequence[Part]:
        parts, start, rows = [], 0, 0
        for group in (group for file in self.files for group in file.groups):
            rows += group
            if rows >= TINY_ROWS:
                parts.append(Part(start, rows))
                start, rows = start + rows, 0
        return [*parts, Part(start, rows)] if rows else parts

    def batches(self, part: Part, columns: Sequence[str]) -> Iterator[Raw]:
        end, size = part.start + (part.rows or 0), batch_rows(len(columns))
        held: list[tuple[DataFile, Any]] = []
        rows = 0
        files = self.files[self._holding(part.start + 1) : self._holding(end) + 1]
        names = [file.name for file in files]
        openers = repeat(None) if self.unstored.issuperset(columns) else self.source.openers(names)
        for file, opener in zip(files, openers, strict=False):
            for batch in self._read(file, opener, part.start, end, columns):
                held.append((file, batch))
                if (rows := rows + batch.num_rows) >= size:
                    yield from in_batches(self._cells(held, columns))
                    held, rows = [], 0
        if held:
            yield from in_batches(self._cells(held, columns))

    def locate(self, places: Sequence[int]) -> str:
        if not self.source.is_folder:
            return super().locate(places)
        files = (self.files[self._holding(at)] for at in places)
        return ", ".join(
            f"row {at - file.start} of {file.name}" for at, file in zip(places, files, strict=True)
        )

    def _keys(self, name: str, storage: Storage) -> Mapping[str, Any]:
        return {key: value for key, value in hive_keys(name).items() if key not in storage.schema}

    def _schema(self) -> dict[str, pl.DataType]:
        return _common_schema(self.source.name, self.files)

    def _holding(self, row: int) -> int:
        return bisect_left(self.files, row, key=lambda file: file.start) - 1

    def _read(
        self, file: DataFile, opener: Opener | None, start: int, end: int, columns: Sequence[str]
    ) -> Iterator[Any]:
        """Yield, as Arrow batches, the file's row groups that come after `start` and up to `end`."""
        import pyarrow as pa

        starts = enumerate(accumulate(file.groups, initial=file.start))
        groups = [
            at
            for (at, first), rows in zip(starts, file.groups, strict=False)
            if rows and start <= first < end
        ]
        missing, size = sum(file.groups[at] for at in groups), batch_rows(len(columns))
        leaves = [
            leaf for column in columns if column not in file.keys for leaf in file.storage.leaves[column]
        ]
        if not (opener and leaves and groups):
            for done in range(0, missing, size):
                yield pa.record_batch({"rows": pa.nulls(min(size, missing - done))}).select([])
            return
        with opener() as reader:
            threaded = missing >= THREADED_ROWS
            if missing <= min(size, THREADED_ROWS):  # It decodes one column at a time, in less memory.
                batches = reader.read_row_groups(groups, leaves, use_threads=False).to_batches()
            else:
                batches = reader.iter_batches(size, groups, leaves, use_threads=threaded)
            for batch in batches:
                missing -= batch.num_rows
                yield batch
        if missing:
            raise InputError(
                "holds other rows than its footer says.",
                "Export or copy it again.",
                place=self.source.shown(file.name),
            )

    def _cells(self, batches: Sequence[tuple[DataFile, Any]], columns: Sequence[str]) -> pl.DataFrame:
        """Convert Arrow batches. Each conversion has a fixed cost, so those stored alike share one."""
        runs = groupby(batches, lambda held: (held[0].storage, *held[0].keys))
        frames = [self._alike(list(run), columns) for _, run in runs]
        return pl.concat(frames, rechunk=batches[0][0] is not batches[-1][0])

    def _alike(self, held: Sequence[tuple[DataFile, Any]], columns: Sequence[str]) -> pl.DataFrame:
        import pyarrow as pa

        files, batches = zip(*held, strict=True)
        first = files[0]
        with read_errors_as_input_errors(
            self.source.shown(first.name) if first is files[-1] else self.name, "Parquet"
        ):
            cells = pl.DataFrame()
            if batches[0].num_columns:
                stored = pa.Table.from_batches(batches)
                stored = stored if first is files[-1] else stored.combine_chunks()
                cells = pl.DataFrame(stored) if first.storage.is_native else to_frame(stored)
            as_stored = not first.storage.instants and cells.columns == list(columns)
            if as_stored and cells.dtypes == [self.schema[column] for column in columns]:
                return cells
            given = cells.to_dict()
            for column in first.storage.instants & given.keys():
                given[column] = given[column].cast(INSTANT)
            if keys := first.keys.keys() & set(columns):
                owners = np.repeat(np.arange(len(files)), [batch.num_rows for batch in batches])
                for key in keys:
                    values = pl.Series(key, [file.keys[key] for file in files], self.schema[key])
                    given[key] = values.gather(owners)
            return pl.DataFrame([_cast(given[column], self.schema[column]) for column in columns])

    def _check_summary(self) -> None:
        """Dask keeps the parts of an earlier, longer write, and lists the live ones in _metadata."""
        with self.source.open(SUMMARY) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            listed = {group.column(0).file_path for group in groups} - {""}
        held = {file.name for file in self.files if any(file.groups)}
        if listed and (odd := sorted(held - listed) or sorted(listed - {file.name for file in self.files})):
            raise InputError(
                f"its _metadata and its files disagree about {quoted(odd[0])}, so a part is stale or lost.",
                "Export it again to an empty folder or, if the files are right, remove _metadata.",
                place=self.name,
            )


def hive_keys(name: str) -> dict[str, str | None]:
    """Return the columns that a file's folders give it."""
    pairs = (folder.split("=", 1) for folder in name.split("/")[:-1] if "=" in folder)
    return {unquote(k): None if v == "__HIVE_DEFAULT_PARTITION__" else unquote(v) for k, v in pairs}


def _cast(values: pl.Series, dtype: pl.DataType) -> pl.Series:
    return values if values.dtype == dtype else values.cast(dtype)


def _common_schema(folder: str, files: Sequence[DataFile]) -> dict[str, pl.DataType]:
    unlike = {(file.storage, *file.keys): file for file in reversed(files)}
    schemas = {
        file.name: file.storage.schema | dict.fromkeys(file.keys, pl.String())
        for file in sorted(unlike.values(), key=lambda file: file.name)
    }
    first, common = next(iter(schemas)), dict(next(iter(schemas.values())))
    for name, schema in schemas.items():
        for column in common | schema:
            known, dtype = common.get(column), schema.get(column)
            if known is None or dtype is None or (both := _wider(known, dtype)) is None:
                raise InputError(
                    f"the column {quoted(column)} is {known or 'absent'} in {first} but "
                    f"{dtype or 'absent'} in {name}.",
                    "Write every part with the same columns and types.",
                    place=folder,
                )
            common[column] = both
    return common


def _wider(first: pl.DataType, other: pl.DataType) -> pl.DataType | None:
    """Return the type that holds the values of both, if there is one.

    Writers give each part the narrowest type that holds its values, and none to a column that has none.
    """
    if first == other or pl.Null in (first, other):
        return other if first == pl.Null else first
    if first.is_integer() and other.is_integer():
        return pl.Int64()
    if isinstance(first, pl.Decimal) and isinstance(other, pl.Decimal):
        return pl.Decimal(38, max(first.scale, other.scale))
    return pl.String() if is_text(first) and is_text(other) else None
