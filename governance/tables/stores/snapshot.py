"""Write rows that arrive once as a Parquet file, whose bytes do not depend on how they were batched."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from governance.tables.stores.scratch import Scratch
from governance.tables.table import BATCH_ROWS, batch_rows


def write(frames: Iterable[pl.DataFrame], scratch: Scratch) -> Path:
    from pyarrow.parquet import ParquetWriter

    groups = (group.rechunk().to_arrow() for group in _equal_row_groups(frames))
    group = next(groups)
    with scratch.folder(lasting=True) as home, ParquetWriter(home / "rows.parquet", group.schema) as writer:
        writer.write_table(group)
        for group in groups:
            writer.write_table(group)
    return home / "rows.parquet"


def _equal_row_groups(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Yield row groups of one size, however the rows arrived."""
    held = None
    for frame in frames:
        held = frame if held is None else pl.concat([held, frame])
        size = min(BATCH_ROWS, batch_rows(held.width))
        while held.height > size:
            yield held.head(size)
            held = held.slice(size)
    if held is not None:
        yield held
