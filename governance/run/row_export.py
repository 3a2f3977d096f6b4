"""The two passes that write a file with a line for each row: check the table, then score it."""

from collections.abc import Callable, Collection, Iterator
from pathlib import Path

import polars as pl

from governance.engine.aliases import ID
from governance.engine.executor import cores
from governance.engine.passes import MODEL_BATCH_ROWS
from governance.engine.scorer import Scorer
from governance.engine.threads import local_executor
from governance.progress import Progress
from governance.run.row_files import written
from governance.tables import ROW, Audit, Reader


def id_column(plan_id: str | None, reserved: Collection[str]) -> tuple[str, str]:
    """Return the alias that identifies a row, and its name in the file, which is none of `reserved`."""
    if not plan_id:
        return ROW, "row"
    return ID, ID if plan_id in reserved else plan_id


def check_rows(
    reader: Reader, progress: Progress, each_batch: Callable[[pl.DataFrame], None] = lambda rows: None
) -> int:
    """Check the whole table, and return the number of rows to use. `each_batch` sees the good rows."""
    audit = Audit()
    for part in reader.parts:
        for rows, batch_audit in reader.check(part):
            audit += batch_audit
            each_batch(rows)
            progress("Checking", audit.rows, reader.table.rows)
    return reader.conclude(audit).rows_used


def read_batches(reader: Reader, batch_rows: int = MODEL_BATCH_ROWS) -> Iterator[pl.DataFrame]:
    for part in reader.parts:
        for rows in reader.read(part):
            yield from rows.iter_slices(batch_rows)


def export_rows(
    reader: Reader,
    scorer: Scorer,
    transform: Callable[[pl.DataFrame], pl.DataFrame],
    path: Path,
    *,
    threads: int | None,
    each_batch: Callable[[pl.DataFrame], None],
    batch_rows: int = MODEL_BATCH_ROWS,
) -> None:
    """Transform the checked rows on several threads, and write them. `each_batch` sees what was written."""
    batches = read_batches(reader, batch_rows)
    with local_executor([scorer.model] if scorer.model else [], threads or cores()) as executor:
        for rows in written(executor.results(transform, batches), path):
            each_batch(rows)
