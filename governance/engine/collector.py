"""The interface through which an analysis receives a table's rows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import polars as pl

from governance.columns import Need
from governance.record import TableFacts
from governance.stats.counting import Cuts
from governance.stats.rows import Rows

Slice = tuple[str | None, ...]
"""Names some rows under one score. Each slice gets a tally."""
MODEL: Slice = ("model",)


@dataclass(frozen=True)
class Checked:
    """The results of the first pass, which validates the rows."""

    facts: TableFacts
    events: Mapping[Slice, Rows]
    cuts: Mapping[Slice, Cuts]
    sample: pl.DataFrame
    """Of the reference: a seeded sample of its rows, scored. Of the holdout: empty."""
    scored_events: pl.DataFrame


class Collector:
    """Accumulates results over a table's batches.

    Every step is optional. Batches come in any size, on any thread or machine.

    So a collector is immutable and can be pickled, and what it returns for two batches must merge into what
    it would return for both at once. Returning None adds nothing.
    """

    name: ClassVar[str]
    sees_set_aside: ClassVar[bool] = False
    """Whether it is shown the rows that were set aside, unlabelled, to see if a pass rests on that."""

    def columns(self) -> dict[str, Need]:
        """Return the columns to read, each under the alias that batches will hold it by."""
        return {}

    def inspect(self, rows: pl.DataFrame) -> Any:
        """Look at a batch of the first pass, which is checked but not yet scored."""

    def ready(self, checked: Checked, inspected: Any) -> Self:
        """Return the collector for the second pass, or refuse the table."""
        return self

    def mark(self, rows: pl.DataFrame) -> list[pl.Series]:
        """Return columns to put beside the model's scores, for `slices` and `collect`."""
        return []

    def slices(self, scored: pl.DataFrame) -> Iterator[tuple[Slice, Rows]]:
        """Yield the slices of some rows. `scored` has only their scores, marks, weights and amounts."""
        yield from ()

    def collect(self, rows: pl.DataFrame) -> Any:
        """Sum up a batch of the second pass, which has every column, score and mark."""

    @staticmethod
    def merge(total: Any, more: Any) -> Any:
        """Add what `inspect` or `collect` gave for a later batch."""
        total += more
        return total
