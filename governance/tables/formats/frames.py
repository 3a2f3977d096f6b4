"""Tables whose rows are data frames already."""

from collections.abc import Iterator, Sequence

import polars as pl

from governance.plan import FileOptions
from governance.tables.labels.spool import Spool
from governance.tables.table import BATCH_ROWS, Part, Raw, Table, check_names, in_batches


class FrameTable(Table):
    def __init__(self, frame: pl.DataFrame, options: FileOptions, section: str) -> None:
        super().__init__(f"the {section} frame", frame.schema, options, section)
        check_names(self.name, frame.columns)
        self.frame = frame
        self.rows = frame.height
        self.reading = {"format": "data frame"}

    def parts(self) -> Sequence[Part]:
        height = self.frame.height
        return [Part(start, min(BATCH_ROWS, height - start)) for start in range(0, height, BATCH_ROWS)]

    def batches(self, part: Part, columns: Sequence[str]) -> Iterator[Raw]:
        return in_batches(self.frame.slice(part.start, part.rows)[list(columns)])


class SpooledTable(Table):
    def __init__(self, spool: Spool, name: str, options: FileOptions, section: str) -> None:
        super().__init__(name, spool.schema, options, section)
        self.spool = spool

    def batches(self, part: Part, columns: Sequence[str]) -> Iterator[Raw]:
        for run in self.spool:
            yield from in_batches(run[list(columns)])
