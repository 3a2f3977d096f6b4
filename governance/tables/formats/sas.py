"""SAS data sets (sas7bdat) and transport files (xpt), in typed batches."""

import codecs
import mmap
import re
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any

import polars as pl

from governance.errors import InputError, missing_extra
from governance.tables.formats.sas_times import as_shown
from governance.tables.stores.redaction import redacting_errors
from governance.tables.table import check_names

CHUNK_CELLS = 2_000_000

_DATA_SET = bytes(12) + bytes.fromhex("c2ea8160b31411cfbd92080009c7318c181f1011")
_TRANSPORT = b"HEADER RECORD*******LIB"
_CARD = 80
"""A transport file is made of records of this many bytes."""
_ICONV_NAMES = {"utf-8-sig": "utf-8", "mac-roman": "macintosh", "wlatin1": "cp1252", "wlatin2": "cp1250"}
"""For the encodings that Python or SAS names in a way of its own."""


def sas_format(path: Path) -> str | None:
    try:
        if not path.is_file():
            return None
        with path.open("rb") as file:
            start = file.read(len(_DATA_SET))
    except OSError:
        return None  # The reader that is tried next says why.
    if start.startswith(_TRANSPORT):
        return "xpt"
    if start == _DATA_SET:
        return "sas7bdat"
    return {".xpt": "xpt", ".sas7bdat": "sas7bdat"}.get(path.suffix.lower())


def sas_frames(path: Path, encoding: str | None, section: str) -> Iterator[pl.DataFrame]:
    try:
        import pyreadstat
    except ImportError as error:
        raise missing_extra(f"{path} is a SAS file, which", "sas") from error
    transport = sas_format(path) == "xpt"
    read = pyreadstat.read_xport if transport else pyreadstat.read_sas7bdat
    remedy = (
        f"If the cause is its text, name its encoding in {section}.encoding, such as latin1. "
        "Otherwise export it again, or as CSV."
    )
    with redacting_errors(str(path), remedy):
        _refuse_cport(path)
        options: dict[str, Any] = {
            "encoding": encoding and _iconv_name(encoding),
            "disable_datetime_conversion": True,
        }
        facts = read(path, metadataonly=True, output_format="dict", **options)[1]
        check_names(str(path), facts.column_names)
        size = max(CHUNK_CELLS // len(facts.column_names), 1)
        options["output_format"] = "polars"
        if transport:
            chunks = _transport_chunks(path, sum(facts.variable_storage_width.values()), size, options)
        else:
            chunks = _data_set_chunks(path, facts.number_rows, size, options)
        for rows in chunks:
            formats = facts.original_variable_types
            yield pl.DataFrame([_typed(values, formats.get(values.name) or "") for values in rows])


def _typed(values: pl.Series, shown_as: str) -> pl.Series:
    if values.dtype == pl.String:
        return values.replace("", None)  # SAS has no null for text: a missing value is blank.
    return as_shown(values, shown_as)


def _iconv_name(encoding: str) -> str:
    with suppress(LookupError):
        encoding = codecs.lookup(encoding).name
    return _ICONV_NAMES.get(encoding.lower(), encoding.replace("_", "-"))


def _refuse_cport(path: Path) -> None:
    with path.open("rb") as file:
        if file.read(14) == b"**COMPRESSED**":
            raise InputError(
                f"{path}: was written by PROC CPORT, whose format only SAS reads. "
                "Export it with the XPORT engine, or as a sas7bdat file."
            )


def _data_set_chunks(
    path: Path, stated: int | None, size: int, options: dict[str, Any]
) -> Iterator[pl.DataFrame]:
    import pyreadstat

    done = 0
    while True:
        rows = pyreadstat.read_sas7bdat(path, row_offset=done, row_limit=size, **options)[0]
        yield rows
        done += rows.height
        if rows.height < size or done == stated:
            break
    if stated and stated > 0 and done != stated:
        raise _cut_short(path)


def _transport_chunks(
    path: Path, row_bytes: int, size: int, options: dict[str, Any]
) -> Iterator[pl.DataFrame]:
    """Yield a transport file's rows in chunks.

    The library reads every row before an offset, so it is given the header and one chunk at a time.
    """
    import pyreadstat

    start = _first_row(path, row_bytes)
    with path.open("rb") as file:
        header, left = file.read(start), path.stat().st_size - start
        count = re.match(rb"HEADER RECORD\*{7}OBSV8 [^!]*!{7} +(\d+) ", header[-_CARD:])
        expected = int(count[1]) if count else 0  # Only version 8 may state its rows.
        if left < expected * row_bytes:
            raise _cut_short(path)
        # The last chunk takes the blanks that fill the last record.
        while left >= size * row_bytes + _CARD:
            chunk = BytesIO(header + file.read(size * row_bytes))
            rows = pyreadstat.read_xport(chunk, row_limit=size, **options)[0]
            # The library takes blank rows at the end of any chunk for such filling.
            yield pl.concat([rows, rows.clear(size - rows.height)])
            left, expected = left - size * row_bytes, max(expected - size, 0)
        yield pyreadstat.read_xport(BytesIO(header + file.read()), row_limit=expected, **options)[0]


def _first_row(path: Path, row_bytes: int) -> int:
    """Return where the rows start, and refuse a file that is cut short, which the library reads silently."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        header = re.search(rb"HEADER RECORD\*{7}OBS", data)
        start = header.start() + _CARD if header else len(data) + 1
        del header  # It holds the map open.
        if data.find(b"HEADER RECORD*******MEMB", start) >= 0:
            raise InputError(f"{path}: holds several data sets. Export the one to read by itself.")
        rest = (len(data) - start) % row_bytes
        if start > len(data) or len(data) % _CARD or rest >= _CARD or data[len(data) - rest :].strip(b" "):
            raise _cut_short(path)
    return start


def _cut_short(path: Path) -> InputError:
    return InputError(f"{path}: is cut short. Export or copy it again.")
