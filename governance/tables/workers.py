"""Tables whose rows only a cluster's workers read."""

from collections.abc import Iterator, Sequence
from functools import partial

from governance.tables.formats.parquet import ParquetTable
from governance.tables.table import Part, Raw, Table, Workers
from governance.tables.views import TableView


class WorkersTable(TableView):
    """On a worker it reads its files. Anywhere else it asks a worker for the rows."""

    def __init__(self, inner: ParquetTable, workers: Workers) -> None:
        super().__init__(inner)
        self.workers, self.slow = workers, False
        self._unstored = inner.unstored
        self._read = partial(_batches, inner)

    def batches(self, part: Part, columns: Sequence[str]) -> Iterator[Raw]:
        if self.workers is None or self._unstored.issuperset(columns):
            return self.inner.batches(part, columns)
        (batches,) = self.workers.map(self._read, [(part, columns)])
        return iter(batches)


class HeldTable(TableView):
    """A table in memory, which can be sent to a worker that cannot see its file."""

    def __init__(self, inner: Table) -> None:
        super().__init__(inner)
        readable = [column for column in inner.columns if column not in inner.unreadable]
        self._held = {part: list(inner.batches(part, readable)) for part in inner.parts()}

    def batches(self, part: Part, columns: Sequence[str]) -> Iterator[Raw]:
        return (Raw(raw.cells[list(columns)], raw.places, raw.empty_rows) for raw in self._held[part])


def _batches(table: Table, wanted: tuple[Part, Sequence[str]]) -> list[Raw]:
    return list(table.batches(*wanted))
