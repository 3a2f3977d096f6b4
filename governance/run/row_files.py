"""Write rows to a Parquet or CSV file, a batch at a time."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import polars as pl

from governance.errors import InputError

_FORMULA = r"^([=@\t\r]|[+-].*[^0-9.])"
"""What a spreadsheet would run. Signed numbers are not among them."""


def check_suffix(out: Path, what: str) -> None:
    if out.suffix.lower() not in (".parquet", ".csv"):
        raise InputError(f"{out}: {what} are written as Parquet or CSV. End the name with .parquet or .csv.")


def written(batches: Iterator[pl.DataFrame], path: Path) -> Iterator[pl.DataFrame]:
    """Yield each batch once it is written. Only its owner can read the file."""
    path.touch(mode=0o600)
    return (_write_csv if path.suffix.lower() == ".csv" else _write_parquet)(batches, path)


def _write_csv(batches: Iterator[pl.DataFrame], path: Path) -> Iterator[pl.DataFrame]:
    with path.open("wb") as file:
        for index, rows in enumerate(batches):
            if not index:
                file.write(_inert(pl.DataFrame([[name] for name in rows.columns])))
            file.write(_inert(rows))
            yield rows


def _inert(rows: pl.DataFrame) -> bytes:
    """Return CSV lines with formulas escaped by a leading apostrophe."""
    return (
        rows.with_columns(pl.col(pl.String).str.replace(_FORMULA, "'${1}"))
        .write_csv(include_header=False)
        .encode()
    )


def _write_parquet(batches: Iterator[pl.DataFrame], path: Path) -> Iterator[pl.DataFrame]:
    from pyarrow.parquet import ParquetWriter

    first = next(batches)
    with ParquetWriter(path, first.to_arrow().schema) as writer:
        for rows in chain([first], batches):
            writer.write_table(rows.to_arrow())
            yield rows
