"""Keep rows that do not fit in memory on disk, and sort them there."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import polars as pl

from governance.columns import as_text

RUN_BYTES = 24_000_000
"""About how much is sorted at once."""

_SAMPLE_ROWS = 256
_EDGE = "__edge__"


class Spool:
    """Frames with the same columns, written to `folder` and given back in runs, as often as needed."""

    def __init__(self, frames: Iterable[pl.DataFrame], folder: Path) -> None:
        self.folder = folder
        self.schema: dict[str, pl.DataType] = {}
        self.rows = 0
        self._files: list[Path] = []
        for frame in frames:
            self.schema = {
                name: common_type(self.schema.get(name, dtype), dtype) for name, dtype in frame.schema.items()
            }
            self.rows += frame.height
            self._files.append(folder / f"{len(self._files)}.arrows")
            frame.write_ipc_stream(self._files[-1], compression="lz4")

    def __iter__(self) -> Iterator[pl.DataFrame]:
        held: list[pl.DataFrame] = []
        size = 0.0
        for file in self._files:
            frame = pl.read_ipc_stream(file.read_bytes())
            held.append(pl.DataFrame([cast(column, self.schema[column.name]) for column in frame]))
            size += frame.estimated_size() + 16 * frame.height * frame.dtypes.count(pl.String())
            if size >= RUN_BYTES or file is self._files[-1]:
                yield pl.concat(held)
                held, size = [], 0

    def ordered(self, by: Sequence[str]) -> Iterator[pl.DataFrame]:
        """Yield the rows in order, about a run at a time. Rows that are equal in `by` come together.

        A sample gives the edges of as many ranges as there are runs. Each run is cut at those edges,
        and each range is put together from its pieces.
        """
        samples = [run.select(by).sample(min(_SAMPLE_ROWS, run.height), seed=0) for run in self]
        if len(samples) < 2:
            yield from (run.sort(by) for run in self)
            return
        edges = pl.concat(samples).sort(by).gather_every(_SAMPLE_ROWS, _SAMPLE_ROWS - 1)
        with (self.folder / "pieces").open("w+b") as file:
            offsets = []
            for run in self:
                offsets.append([file.tell()])
                for piece in _cut(run, edges, by):
                    file.write(piece.write_ipc_stream(None, compression="lz4").getvalue())
                    offsets[-1].append(file.tell())
            for index in range(edges.height + 1):
                pieces = []
                for starts in offsets:
                    file.seek(starts[index])
                    pieces.append(pl.read_ipc_stream(file.read(starts[index + 1] - starts[index])))
                yield pl.concat(pieces).sort(by)


def _cut(run: pl.DataFrame, edges: pl.DataFrame, by: Sequence[str]) -> Iterator[pl.DataFrame]:
    marked = [rows.with_columns(pl.lit(rows is edges).alias(_EDGE)) for rows in (run, edges)]
    mixed = pl.concat(marked, how="diagonal").sort([*by, _EDGE])
    for low, high in pairwise([-1, *mixed[_EDGE].arg_true(), mixed.height]):
        yield mixed.slice(low + 1, high - low - 1).drop(_EDGE)


def common_type(first: pl.DataType, other: pl.DataType) -> pl.DataType:
    """Return the type that holds both. A database's driver types each value, not the column."""
    if first == other or other == pl.Null:
        return first
    if first == pl.Null:
        return other
    return pl.Float64() if first.is_numeric() and other.is_numeric() else pl.String()


def cast(values: pl.Series, dtype: pl.DataType) -> pl.Series:
    if values.dtype == dtype:
        return values
    return as_text(values).alias(values.name) if dtype == pl.String else values.cast(dtype)
