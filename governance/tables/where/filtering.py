"""A table of the rows that meet `where`, or that a mask keeps."""

import zlib
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from governance.errors import InputError
from governance.tables.table import Part, Raw, Table, quoted
from governance.tables.views import TableView, Within, with_starts


class MaskedTable(TableView):
    """Holds at most one bit for each row of the table that it filters, so there is no copy."""

    rows: int

    def __init__(self, inner: Table, masks: Iterable[NDArray[np.bool_]]) -> None:
        """`masks` marks the rows to keep, in each part of `inner`."""
        super().__init__(inner)
        self._parts: list[Within] = []
        self._masks: list[bytes] = []
        self.rows = self._inner_rows = 0
        for part, mask in zip(inner.parts(), masks, strict=True):
            self._inner_rows += len(mask)
            if count := int(mask.sum()):
                self._parts.append(Within(self.rows, count, part, len(self._masks)))
                self._masks.append(zlib.compress(np.packbits(mask).tobytes(), 1))
                self.rows += count

    def parts(self) -> Sequence[Part]:
        return self._parts

    def batches(self, part: Part, columns: Sequence[str]) -> Iterator[Raw]:
        assert isinstance(part, Within)
        bits = np.frombuffer(zlib.decompress(self._masks[part.table]), np.uint8)
        for start, raw in with_starts(self.inner, part.inner, columns):
            byte, bit = divmod(start - part.inner.start, 8)
            height = raw.cells.height
            mask = pl.Series(np.unpackbits(bits[byte : byte + height // 8 + 2])[bit : bit + height] > 0)
            assert raw.places is not None
            yield Raw(raw.cells.filter(mask), raw.places.filter(mask), raw.empty_rows)


class FilteredTable(MaskedTable):
    def __init__(self, inner: Table, sql: str, zone: str | None) -> None:
        from governance.tables.where.condition import SqlCondition

        condition = SqlCondition(sql, inner, f"{inner.section}.where", zone)

        def mask(part: Part) -> pl.Series:
            batches = with_starts(inner, part, condition.columns or inner.columns[:1])
            return pl.concat([pl.Series(dtype=pl.Boolean), *(condition.met(raw) for _, raw in batches)])

        super().__init__(inner, (marks.to_numpy() for marks in inner.each_part(mask)))
        if not self.rows:
            raise none_met(inner, sql)
        self.reading["rows that met the condition"] = f"{self.rows:,} of {self._inner_rows:,}"


def rows_meeting(table: Table, sql: str | None, zone: str | None) -> Iterator[pl.DataFrame]:
    """Yield the rows that meet `where`, in one pass, for a table whose rows come in no fixed order."""
    batches = (raw for part in table.parts() for raw in table.batches(part, table.columns))
    if not sql:
        yield from (raw.cells for raw in batches)
        return
    from governance.tables.where.condition import SqlCondition

    condition = SqlCondition(sql, table, f"{table.section}.where", zone)
    count = 0
    for raw in batches:
        if (rows := raw.cells.filter(condition.met(raw))).height:
            count += rows.height
            yield rows
    if not count:
        raise none_met(table, sql)


def none_met(table: Table, sql: str) -> InputError:
    return InputError(
        f"{table.name}: no row meets {table.section}.where, {quoted(sql)}. Check its values and their case."
    )
