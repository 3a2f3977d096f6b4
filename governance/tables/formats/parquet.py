"""A Parquet file, or a folder of them."""

from base64 import b64decode
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import polars as pl

from governance.errors import InputError, Problem
from governance.plan import FileOptions
from governance.tables.formats.columnar import (
    column_types,
    pandas_index,
    read_errors_as_input_errors,
    to_frame,
)
from governance.tables.stores.table_folders import holds_rows, live_files
from governance.tables.table import Part, Raw, Table, batch_rows, check_names, in_batches, quoted
from governance.tables.values.fields import is_text

TINY_ROWS = 100_000
"""Row groups and files are merged until a part has this many rows."""

_INSTANT = pl.Datetime("us", "UTC")


@dataclass(frozen=True, eq=False)
class _Storage:
    """How a run of files stores its columns."""

    schema: dict[str, pl.DataType]
    index: frozenset[str]
    instants: frozenset[str]
    """The columns of times that are in UTC, though their type does not say so."""
    unreadable: dict[str, Problem]


@dataclass(frozen=True)
class _File:
    name: str
    start: int
    groups: tuple[int, ...]
    """The rows of each row group."""
    storage: _Storage
    keys: dict[str, str | None]
    """The values that folders named key=value give to every row."""


class ParquetTable(Table):
    def __init__(self, path: Path, options: FileOptions, section: str, files: Sequence[Path] = ()) -> None:
        """`files` chooses some of those below a folder."""
        self.folder = path.is_dir()
        self.root = path.absolute() if self.folder else path.absolute().parent
        names = [file.relative_to(path).as_posix() for file in files]
        names = names or (_part_names(path) if self.folder else [path.name])
        self.name, self.files = str(path), []
        self.rows = 0
        for name, storage, groups in self._footers(names):
            keys = {key: value for key, value in hive_keys(name).items() if key not in storage.schema}
            self.files.append(_File(name, self.rows, groups, storage, keys))
            self.rows += sum(groups)
        super().__init__(str(path), _common_schema(path, self.files), options, section)
        self.index_columns |= self.files[0].storage.index
        self.unreadable = self.files[0].storage.unreadable
        self.untyped = frozenset(key for file in self.files for key in file.keys)
        self.reading = {"format": "Parquet"} | ({"files": str(len(self.files))} if self.folder else {})
        if self.folder and not files:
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
        files = [
            file for file in self.files[self._holding(part.start + 1) : self._holding(end) + 1] if file.groups
        ]
        held: list[pl.DataFrame] = []
        rows = 0
        for file in files:
            for cells in self._cells(file, part.start, end, columns):
                held.append(cells)
                if (rows := rows + cells.height) >= size:
                    yield from in_batches(pl.concat(held, rechunk=len(files) > 1))
                    held, rows = [], 0
        if held:
            yield from in_batches(pl.concat(held, rechunk=len(files) > 1))

    def locate(self, places: Sequence[int]) -> str:
        if not self.folder:
            return super().locate(places)
        files = (self.files[self._holding(at)] for at in places)
        return ", ".join(
            f"row {at - file.start} of {file.name}" for at, file in zip(places, files, strict=True)
        )

    def _holding(self, row: int) -> int:
        return bisect_left(self.files, row, key=lambda file: file.start) - 1

    def _shown(self, name: str) -> str:
        return f"{self.name}/{name}" if self.folder else self.name

    def _footers(self, names: Sequence[str]) -> Iterator[tuple[str, _Storage, tuple[int, ...]]]:
        """Yield each file's layout and row groups from its footer.

        Types are slow to work out, so a file that is stored like the one before it shares them.
        """
        before: Any = None
        for name in names:
            with read_errors_as_input_errors(self._shown(name), "Parquet"), self._open(name) as file:
                footer, stored = file.metadata, file.schema_arrow
                own = footer.schema, stored.remove_metadata(), _instants(footer, stored)
                if (
                    not before
                    or own[2] != before[2]
                    or not own[0].equals(before[0])
                    or not own[1].equals(before[1], True)
                ):
                    check_names(self._shown(name), stored.names)
                    before, storage = own, _storage(stored, own[2])
                groups = (footer.row_group(at).num_rows for at in range(footer.num_row_groups))
                yield name, storage, tuple(filter(None, groups))

    def _open(self, name: str) -> Any:
        import pyarrow as pa
        import pyarrow.parquet as pq

        try:
            data = pa.OSFile(f"{self.root}/{name}")
            return pq.ParquetFile(
                data, buffer_size=1 << 16, pre_buffer=False, coerce_int96_timestamp_unit="us"
            )
        except pa.ArrowInvalid as error:
            if not self.folder or name.endswith(".parquet") or holds_rows(self.root / name):
                raise
            raise InputError(
                f"holds {quoted(name)}, which is not Parquet.",
                "A folder is read as the parts of one Parquet table. Name a single file, or choose the "
                "table's files with a glob such as *.csv. If that file lists the parts, check that no "
                "others are left from an earlier export.",
                place=self.name,
            ) from error

    def _cells(self, file: _File, start: int, end: int, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        """Yield the rows of the file's row groups that come after `start` and up to `end`."""
        stored = [column for column in columns if column not in file.keys]
        missing = min(end, file.start + sum(file.groups)) - max(start, file.start)
        with read_errors_as_input_errors(self._shown(file.name), "Parquet"), self._open(file.name) as source:
            sizes = [source.metadata.row_group(at).num_rows for at in range(source.num_row_groups)]
            starts = enumerate(accumulate(sizes[:-1], initial=file.start))
            groups = [index for index, first in starts if start <= first < end]
            for batch in source.iter_batches(batch_rows(len(columns)), groups, stored):
                given = to_frame(batch).to_dict()
                for column in file.storage.instants & given.keys():
                    given[column] = given[column].cast(_INSTANT)
                for key in file.keys.keys() & set(columns):
                    given[key] = pl.Series(key, [file.keys[key]], pl.String).new_from_index(0, batch.num_rows)
                yield pl.DataFrame([_cast(given[column], self.schema[column]) for column in columns])
                missing -= batch.num_rows
        if missing:
            raise InputError(
                "holds other rows than its footer says.",
                "Export or copy it again.",
                place=self._shown(file.name),
            )

    def _check_summary(self) -> None:
        """Dask keeps the parts of an earlier, longer write, and lists the live ones in _metadata."""
        if not (self.root / "_metadata").is_file():
            return
        with (
            read_errors_as_input_errors(self._shown("_metadata"), "Parquet"),
            self._open("_metadata") as file,
        ):
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            listed = {group.column(0).file_path for group in groups} - {""}
        held = {file.name for file in self.files if file.groups}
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


def _part_names(folder: Path) -> list[str]:
    if names := live_files(folder, str(folder)):
        return names
    raise InputError(
        "is a folder with no Parquet files, or none that was committed.",
        "Give a file, or the folder of its parts.",
        place=folder,
    )


def _storage(stored: Any, instants: frozenset[str]) -> _Storage:
    schema, unreadable = column_types(stored)
    return _Storage(schema | dict.fromkeys(instants, _INSTANT), pandas_index(stored), instants, unreadable)


def _instants(footer: Any, stored: Any) -> frozenset[str]:
    """Return the INT96 columns that are in UTC, which that type cannot say.

    Those from Spark and Hive are. Impala stores the clock's own time, and Arrow notes which had a zone.
    """
    import pyarrow as pa

    int96 = {column.path for column in footer.schema if column.physical_type == "INT96"}
    if not int96 or (footer.created_by or "").startswith("impala"):
        return frozenset()
    if noted := (footer.metadata or {}).get(b"ARROW:schema"):
        written = pa.ipc.read_schema(pa.py_buffer(b64decode(noted)))
        int96 &= {field.name for field in written if getattr(field.type, "tz", None)}
    return frozenset(int96.intersection(stored.names))


def _cast(values: pl.Series, dtype: pl.DataType) -> pl.Series:
    return values if values.dtype == dtype else values.cast(dtype)


def _common_schema(folder: Path, files: Sequence[_File]) -> dict[str, pl.DataType]:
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
