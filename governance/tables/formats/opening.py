"""Choose a file's format."""

import re
from pathlib import Path

import polars as pl

from governance.errors import InputError
from governance.plan import FileOptions
from governance.tables.formats.frames import FrameTable
from governance.tables.formats.parquet import ParquetTable
from governance.tables.table import Table

_FORMATS = "Parquet, CSV, TSV, Arrow, JSON Lines or xlsx"
_UNREAD = {
    b"\xd0\xcf\x11\xe0": "an xls workbook, or one with a password",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard",
    b"\xfd7zXZ": "compressed with xz",
    b"BZh9": "compressed with bzip2",
    b"FEA1": "in the first Feather format",
    b"\x80\x04": "a pickle, which can run code",
    b"\x80\x05": "a pickle, which can run code",
}


def open_table(source: Path | pl.DataFrame, options: FileOptions, *, section: str = "holdout") -> Table:
    """Read a table's header. `section` is the key that holds `options`, for messages."""
    if isinstance(source, pl.DataFrame):
        return FrameTable(source, options, section)
    if source.is_dir():
        return ParquetTable(source, options, section)
    start, suffixes = _start(source, section), [suffix.lower() for suffix in source.suffixes[-2:]]
    for mark, what in _UNREAD.items():
        if start.startswith(mark):
            raise InputError(f"{source}: is {what}. Save it as {_FORMATS}.")
    if start.startswith(b"SQLite f"):
        raise InputError(
            "is an SQLite database, not a table.",
            f"Put sqlite:///{source} in an environment variable, and name that and a query under "
            f"{section}.database or, for init, with --url-from and --query.",
            place=source,
        )
    suffix = suffixes[-1] if suffixes else ""
    if start.startswith(b"PAR1\x15") or suffix in (".parquet", ".pq"):
        return ParquetTable(source, options, section)
    if start.startswith((b"ARROW1\0", b"\xff\xff\xff\xff")) or suffix in (".arrow", ".feather", ".ipc"):
        from governance.tables.formats.arrow import ArrowTable

        return ArrowTable(source, options, section)
    if start.startswith(b"PK\x03\x04") or suffix in (".xlsx", ".xlsm"):
        from governance.tables.formats.workbook import WorkbookTable

        return WorkbookTable(source, options, section)
    gzipped = start.startswith(b"\x1f\x8b")
    from governance.tables.formats.text import TextFile

    file = TextFile(source.absolute(), str(source), gzipped, options.encoding, section, source.stat().st_size)
    with file.open() as text:
        opening = text.read(100).lstrip("\ufeff \t\n")
    if re.match(r'\[?\s*\{\s*"', opening) or {".jsonl", ".ndjson", ".json"} & set(suffixes):
        from governance.tables.formats.jsonlines import JsonLinesTable

        return JsonLinesTable(file, options, section)
    from governance.tables.formats.delimited import DelimitedTable

    return DelimitedTable(file, options, section)


def _start(path: Path, section: str) -> bytes:
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: is a pipe or a device, which cannot be read twice. Save it as a file.")
        with path.open("rb") as file:
            start = file.read(8)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check {section}.path.") from error
    if not start:
        raise InputError(f"{path}: is empty. Export or copy it again.")
    return start
