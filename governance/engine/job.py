"""What a run does to each batch of one table."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from governance.engine.aliases import CLUSTER, LABEL
from governance.engine.cluster_hashes import cluster_hashes
from governance.engine.collector import MODEL, Collector, Slice
from governance.engine.scorer import TALLIED, Scorer
from governance.stats.rows import Rows
from governance.stats.sums import Floats
from governance.tables import ROW, Reader


@dataclass(frozen=True)
class Job:
    reader: Reader
    scorer: Scorer
    collectors: tuple[Collector, ...]
    edges: Floats
    sample_rows: int = 0
    seed: int = 0

    def hashed(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.with_columns(cluster_hashes(rows[CLUSTER], rows[ROW])) if CLUSTER in rows else rows

    def scored(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Return what the tallies need of each row: its label, scores, marks, weight, amount and cluster."""
        marks = (mark for collector in self.collectors for mark in collector.mark(rows))
        kept = (rows[alias] for alias in (LABEL, *TALLIED) if alias in rows)
        return pl.DataFrame([*self.scorer.score(rows, views=True), *kept, *marks])

    def slices(self, scored: pl.DataFrame) -> Iterator[tuple[Slice, Rows]]:
        yield MODEL, self.scorer.rows(scored)
        for collector in self.collectors:
            yield from collector.slices(scored)
