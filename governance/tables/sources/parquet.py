"""A Parquet file, or a folder of them."""

import os
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from governance.digests import members
from governance.errors import InputError
from governance.plan import FileOptions
from governance.tables.sources.decoding import pandas_index, undamaged
from governance.tables.table import Part, Raw, Table, batch_rows, check_names, in_batches, quoted

TINY_ROWS = 100_000
"""Row groups are merged until a part has this many rows."""
WHOLE_CELLS = 40_000_000
"""A larger part is decoded piece by piece, which is slower but bounds the memory."""

_SUMMARIES = ("_metadata", "_common_metadata")
"""Parquet files that hold the parts' footers, and no rows."""
_NOTES = re.compile(r"_SUCCESS|_(started|committed)_\w+")


@dataclass(frozen=True)
class _File:
    path: Path
    name: str
    start: int
    groups: tuple[int, ...]
    """The rows of each row group."""
    keys: dict[str, str | None]
    """The values that folders named key=value give to every row."""


class ParquetTable(Table):
    def __init__(self, path: Path, options: FileOptions, section: str) -> None:
        self.folder = path.is_dir()
        self.files: list[_File] = []
        schemas: dict[str, dict[str, pl.DataType]] = {}
        rows = 0
        for file in _data_files(path):
            schema, groups, index = _footer(file)
            name = file.relative_to(path) if self.folder else Path(file.name)
            keys = {key: value for key, value in _hive_keys(name).items() if key not in schema}
            schemas[name.as_posix()] = schema | dict.fromkeys(keys, pl.String())
            self.files.append(_File(file.absolute(), name.as_posix(), rows, groups, keys))
            rows += sum(groups)
        super().__init__(str(path), _common_schema(path, schemas), options, section)
        self.rows = rows
        self.index_columns |= index
        self.untyped = frozenset(key for file in self.files for key in file.keys)
        self.reading = {"format": "Parquet"} | ({"files": str(len(self.files))} if self.folder else {})

    def parts(self) -> Sequence[Part]:
        parts = []
        for file in self.files:
            start, rows = file.start, 0
            for index, group in enumerate(file.groups, 1):
                rows += group
                if rows >= TINY_ROWS or (rows and index == len(file.groups)):
                    parts.append(Part(start, rows))
                    start, rows = start + rows, 0
        return parts

    def batches(self, part: Part, columns: Sequence[str]) -> Iterator[Raw]:
        file = self._holding(part.start + 1)
        stored = [column for column in columns if column not in file.keys]
        rows = 0
        with undamaged(file.path if self.folder else self.name, "Parquet"):
            for cells in _decode(file, part, stored or [self.columns[0]]):
                keys = [pl.lit(value, pl.String).alias(key) for key, value in file.keys.items()]
                whole = cells.with_columns(keys) if keys else cells
                typed = [whole[column].cast(self.schema[column]) for column in columns]
                yield from in_batches(pl.DataFrame(typed))
                rows += cells.height
        if rows != part.rows:
            raise InputError(f"{file.path}: holds other rows than its footer says. Export or copy it again.")

    def locate(self, places: Sequence[int]) -> str:
        if not self.folder:
            return super().locate(places)
        files = map(self._holding, places)
        return ", ".join(
            f"row {at - file.start} of {file.name}" for at, file in zip(places, files, strict=True)
        )

    def _holding(self, row: int) -> _File:
        return self.files[bisect_left(self.files, row, key=lambda file: file.start) - 1]


def _decode(file: _File, part: Part, columns: list[str]) -> Iterator[pl.DataFrame]:
    offset, rows = part.start - file.start, part.rows or 0
    if rows * len(columns) <= WHOLE_CELLS:
        scan = pl.scan_parquet(file.path, glob=False, hive_partitioning=False)
        yield scan.select(pl.selectors.by_name(columns)).slice(offset, rows).collect()
        return
    import pyarrow.parquet as pq

    starts = enumerate(accumulate(file.groups[:-1], initial=0))
    groups = [index for index, start in starts if offset <= start < offset + rows]
    with pq.ParquetFile(file.path, buffer_size=1 << 16, pre_buffer=False) as source:
        yield from map(pl.DataFrame, source.iter_batches(batch_rows(len(columns)), groups, columns))


def _data_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = [file for file in members(path) if not _is_marker(file)]
    if hidden := next(_hidden_parts(path, files), None):
        raise InputError(
            f"{path}: holds {quoted(hidden.relative_to(path))}, which is Parquet but hidden. "
            "If its rows belong to the table, take the dot from the name; if not, move it out."
        )
    if not files:
        raise InputError(
            f"{path}: is a folder with no Parquet files. Give a file, or the folder of its parts."
        )
    for file in files:
        if "_temporary" in file.relative_to(path).parts:
            raise InputError(
                f"{path}: holds _temporary, so it is still being written. Wait, or export it again."
            )
        if not _is_parquet(file):
            raise InputError(
                f"{path}: holds {quoted(file.relative_to(path))}, which is not Parquet. A folder is read "
                "as the parts of one Parquet table: move other files out, or name a single file."
            )
    return files


def _is_parquet(file: Path) -> bool:
    with undamaged(file, "Parquet"), file.open("rb") as data:
        return data.read(4) == b"PAR1"


def _is_marker(file: Path) -> bool:
    """Whether this is one of the files that writers leave beside the rows."""
    return file.name in _SUMMARIES or (bool(_NOTES.fullmatch(file.name)) and not _is_parquet(file))


def _hidden_parts(path: Path, visible: Sequence[Path]) -> Iterator[Path]:
    """Yield the Parquet files that only a hidden name leads to."""
    entered: set[str] = set()
    read = {os.path.realpath(file) for file in visible}
    for folder, below, names in os.walk(path, followlinks=True):
        if (real := os.path.realpath(folder)) in entered:
            below.clear()
            continue
        entered.add(real)
        for file in (Path(folder, name) for name in names if name not in _SUMMARIES):
            if os.path.realpath(file) not in read and file.is_file() and _is_parquet(file):
                yield file


def _footer(file: Path) -> tuple[dict[str, pl.DataType], tuple[int, ...], frozenset[str]]:
    import pyarrow.parquet as pq

    with undamaged(file, "Parquet"), file.open("rb") as data:
        footer = pq.read_metadata(data)
        stored = footer.schema.to_arrow_schema()
        check_names(str(file), stored.names)
        schema = pl.scan_parquet(file.absolute(), glob=False, hive_partitioning=False).collect_schema()
        groups = tuple(footer.row_group(i).num_rows for i in range(footer.num_row_groups))
        return dict(schema), groups, pandas_index(stored)


def _hive_keys(name: Path) -> dict[str, str | None]:
    pairs = (folder.split("=", 1) for folder in name.parts[:-1] if "=" in folder)
    return {unquote(k): None if v == "__HIVE_DEFAULT_PARTITION__" else unquote(v) for k, v in pairs}


def _common_schema(folder: Path, schemas: dict[str, dict[str, pl.DataType]]) -> dict[str, pl.DataType]:
    """Return the files' one schema. A column with no value at all may be stored without a type."""
    first, common = next(iter(schemas)), dict(next(iter(schemas.values())))
    for name, schema in schemas.items():
        for column in common | schema:
            known, found = common.get(column), schema.get(column)
            if known is None or found is None or (known != found and pl.Null not in (known, found)):
                raise InputError(
                    f"{folder}: the column {quoted(column)} is {known or 'absent'} in {first} but "
                    f"{found or 'absent'} in {name}. Write every part with the same columns and types."
                )
            if known == pl.Null:
                common[column] = found
    return common
