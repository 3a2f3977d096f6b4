"""The files of a Parquet table, wherever they are, and what their footers say."""

from abc import ABC, abstractmethod
from base64 import b64decode
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from governance.errors import InputError, Problem
from governance.tables.formats.columnar import (
    column_types,
    needs_cast,
    pandas_index,
    read_errors_as_input_errors,
)
from governance.tables.stores.table_folders import holds_rows, live_files
from governance.tables.table import check_names, quoted

INSTANT = pl.Datetime("us", "UTC")
SUMMARY = "_metadata"
SMALL_BYTES = 1 << 20
"""A file of up to this size is read in one piece."""

Opener = Callable[[], AbstractContextManager[Any]]


@dataclass(frozen=True, eq=False)
class Storage:
    """How a run of files stores its columns."""

    schema: dict[str, pl.DataType]
    index: frozenset[str]
    instants: frozenset[str]
    """The columns of times that are in UTC, though their type does not say so."""
    unreadable: dict[str, Problem]
    leaves: dict[str, list[int]]
    """The positions of the Parquet columns that make up each column. A nested one has several."""
    is_native: bool
    """Whether Polars takes every column as it is."""


@dataclass(frozen=True, slots=True)
class Footer:
    storage: Storage
    groups: tuple[int, ...]
    """The rows of each row group."""


class FooterReader:
    """Reads footers. Types are slow to work out, so a file that is stored like the one before shares them."""

    def __init__(self) -> None:
        self._before: tuple[Any, tuple[object, ...], Storage] | None = None

    def read(self, file: Any, shown: str) -> Footer:
        metadata = file.metadata
        notes = metadata.created_by, (metadata.metadata or {}).get(b"ARROW:schema")
        if not (self._before and self._before[1] == notes and self._before[0].equals(metadata.schema)):
            self._before = metadata.schema, notes, _storage(file, shown)
        groups = (metadata.row_group(at).num_rows for at in range(metadata.num_row_groups))
        return Footer(self._before[2], tuple(groups))


class ParquetFiles(ABC):
    """One file, or those of a folder."""

    name: str
    """What messages call the file or the folder."""
    is_folder: bool
    names: Sequence[str]
    """The files that hold the table's rows, in order."""
    has_summary = False
    """Whether a file lists the others, and they must agree with it."""

    @abstractmethod
    def footers(self) -> Iterator[Footer]:
        """Yield the footer of each of `names`."""

    @abstractmethod
    def open(self, name: str) -> AbstractContextManager[Any]:
        """Open a file as pyarrow's ParquetReader. A failure to read it becomes bad input."""

    def openers(self, names: Sequence[str]) -> Iterator[Opener]:
        """Yield a way to open each of the files, in order. A store may fetch them ahead."""
        return (partial(self.open, name) for name in names)

    def shown(self, name: str) -> str:
        return f"{self.name}/{name}" if self.is_folder else self.name

    def not_parquet(self, name: str) -> InputError:
        return InputError(
            f"holds {quoted(name)}, which is not Parquet.",
            "A folder is read as the parts of one Parquet table. Name a single file, or choose the "
            "table's files with a glob such as *.csv. If that file lists the parts, check that no "
            "others are left from an earlier export.",
            place=self.name,
        )


class LocalFiles(ParquetFiles):
    def __init__(self, path: Path, chosen: Sequence[Path] = ()) -> None:
        """`chosen` names some of the files below a folder."""
        self.name, self.is_folder = str(path), path.is_dir()
        self._root = path.absolute() if self.is_folder else path.absolute().parent
        self.names = [file.relative_to(path).as_posix() for file in chosen] or (
            live_files(path, str(path)) if self.is_folder else [path.name]
        )
        self.has_summary = self.is_folder and not chosen and (self._root / SUMMARY).is_file()

    def footers(self) -> Iterator[Footer]:
        reader = FooterReader()
        for name in self.names:
            with self.open(name) as file:
                yield reader.read(file, self.shown(name))

    @contextmanager
    def open(self, name: str) -> Iterator[Any]:
        import pyarrow as pa

        with (
            read_errors_as_input_errors(self.shown(name), "Parquet"),
            pa.OSFile(f"{self._root}/{name}") as data,
        ):
            try:
                file = parquet_reader(data, buffer_size=0 if data.size() <= SMALL_BYTES else 1 << 16)
            except pa.ArrowInvalid as error:
                if not self.is_folder or name.endswith(".parquet") or holds_rows(self._root / name):
                    raise
                raise self.not_parquet(name) from error
            yield file


def parquet_reader(data: Any, **options: object) -> Any:
    """Open pyarrow's reader directly. ParquetFile would list the columns again for every file."""
    from pyarrow.parquet import ParquetReader

    reader = ParquetReader()
    reader.open(data, coerce_int96_timestamp_unit="us", arrow_extensions_enabled=True, **options)
    return reader


def _storage(file: Any, shown: str) -> Storage:
    stored = file.schema_arrow
    check_names(shown, stored.names)
    schema, unreadable = column_types(stored)
    instants = _instants(file.metadata, stored)
    leaves: dict[str, list[int]] = {}
    for position, path in enumerate(file.column_paths):
        leaves.setdefault(path[0], []).append(position)
    types = schema | dict.fromkeys(instants, INSTANT)
    return Storage(
        types, pandas_index(stored), instants, unreadable, leaves, not (unreadable or needs_cast(stored))
    )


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
