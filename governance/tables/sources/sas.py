"""SAS data sets (sas7bdat) and transport files (xpt), in typed batches."""

import mmap
import re
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from governance.errors import InputError, missing_extra
from governance.tables.sources.redaction import discreetly
from governance.tables.table import check_names

CHUNK_CELLS = 2_000_000

_DATA_SET = bytes(12) + bytes.fromhex("c2ea8160b31411cfbd92080009c7318c181f1011")
_TRANSPORT = b"HEADER RECORD*******LIB"
_CARD = 80
"""A transport file is made of records of this many bytes."""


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
    remedy = f"If it is not damaged, name its encoding in {section}.encoding, such as latin1."
    with discreetly(str(path), remedy):
        facts = read(path, metadataonly=True, encoding=encoding, output_format="dict")[1]
        check_names(str(path), facts.column_names)
        if transport:
            _check_whole(path, sum(facts.variable_storage_width.values()))
        size, done = max(CHUNK_CELLS // len(facts.column_names), 1), 0
        while True:
            rows = read(path, encoding=encoding, row_offset=done, row_limit=size, output_format="polars")[0]
            assert isinstance(rows, pl.DataFrame)
            # SAS has no null for text: a missing value is blank.
            yield rows.with_columns(pl.col(pl.String).replace("", None))
            done += rows.height
            if rows.height < size or done == facts.number_rows:
                break
    if facts.number_rows and facts.number_rows > 0 and done != facts.number_rows:
        raise _cut_short(path)


def _check_whole(path: Path, row_bytes: int) -> None:
    """A transport file does not state its rows, so the library reads one that is cut short without a word."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        header = re.search(rb"HEADER RECORD\*{7}OBS", data)
        start = header.start() + _CARD if header else len(data) + 1
        del header  # It holds the map open.
        if data.find(b"HEADER RECORD*******MEMB", start) >= 0:
            raise InputError(f"{path}: holds several data sets. Export the one to read by itself.")
        rest = (len(data) - start) % row_bytes
        if start > len(data) or len(data) % _CARD or rest >= _CARD or data[len(data) - rest :].strip(b" "):
            raise _cut_short(path)


def _cut_short(path: Path) -> InputError:
    return InputError(f"{path}: is cut short. Export or copy it again.")
