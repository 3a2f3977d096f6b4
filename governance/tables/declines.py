"""Mark the rows that were declined, and check their propensities."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from numpy.typing import NDArray

from governance.plan import HoldoutSpec
from governance.tables.rules.layout import Layout
from governance.tables.rules.row_rules import EVENT, Rule
from governance.tables.table import DECLINED, IMMATURE, Part, Raw, Table, numbered

if TYPE_CHECKING:
    from governance.tables.where.condition import SqlCondition

LEAST_PROPENSITY = 1e-9


def declined_condition(table: Table, sql: str, zone: str | None = None) -> "SqlCondition":
    from governance.tables.where.condition import SqlCondition

    return SqlCondition(sql, table, f"{table.section}.declined", zone)


class DeclinedRows:
    """Applies the condition to a part once, and keeps one bit a row for the second pass."""

    def __init__(self, table: Table, sql: str, zone: str | None) -> None:
        self.condition = declined_condition(table, sql, zone)
        self.bits: dict[Part, NDArray[np.uint8]] = {}

    def __getstate__(self) -> dict[str, object]:
        """A worker may get another part in the next pass, so its copy starts with none."""
        return vars(self) | {"bits": {}}

    def marks(self, part: Part) -> "Marks":
        return Marks(self, part)


class Marks:
    """The declined rows of one part, batch by batch. Read `columns` for them."""

    def __init__(self, declined: DeclinedRows, part: Part) -> None:
        self._declined, self._part = declined, part
        bits = declined.bits.get(part)
        self._known = None if bits is None else np.unpackbits(bits).view(bool)
        self._seen: list[NDArray[np.bool_]] = []
        self.columns = declined.condition.columns if bits is None else []

    def next(self, raw: Raw, start: int) -> pl.Series:
        if self._known is not None:
            return pl.Series(self._known[start - self._part.start :][: raw.cells.height])
        places = numbered(start, raw.cells.height) if raw.places is None else raw.places
        met = self._declined.condition.met(Raw(raw.cells, places))
        self._seen.append(met.to_numpy())
        return met

    def keep(self) -> None:
        """Call it when the whole part has been read."""
        if self._seen:
            self._declined.bits[self._part] = np.packbits(np.concatenate(self._seen))


def has_columns_of(table: Table, sql: str) -> bool:
    """Return whether a table has every column that a condition names."""
    from governance.tables.where.condition import explained
    from governance.tables.where.syntax import Syntax

    with explained(table.name, "holdout.declined"):
        return all(table.find(name) for name in Syntax(sql).names)


def with_declines(rules: Sequence[Rule], table: Table, layout: Layout, spec: HoldoutSpec) -> list[Rule]:
    """Excuse the declined rows from the rules on the label, and add the rules on the propensity."""

    def excused(rule: Rule) -> Rule:
        is_label = any(need.kind == "label" for need in rule.column.needs.values())
        return replace(rule, broken=rule.broken & ~pl.col(DECLINED)) if is_label and spec.declined else rule

    return [*map(excused, rules), *_propensity_rules(table, layout, spec)]


def _propensity_rules(table: Table, layout: Layout, spec: HoldoutSpec) -> Iterator[Rule]:
    if (key := layout.key_of("propensity")) is None:
        return
    column, chance, section = layout.column_of(key), pl.col(key), table.section
    declined = pl.col(DECLINED) if spec.declined else pl.lit(False)
    meaning = (
        "Give each row's chance of not being declined: 1 for most, 0.05 where one in twenty is let through."
    )
    both = f"{meaning} Check {section}.declined too."
    yield Rule(column, key, "from 0 to 1", ~chance.is_between(0, 1) & chance.is_finite(), meaning)
    yield Rule(column, key, "above 0 on a row that was not declined", (chance == 0) & ~declined, both)
    tiny = chance.is_between(0, LEAST_PROPENSITY, closed="none")
    yield Rule(column, key, "0, or at least 1e-9", tiny, "Write 0 for a row that had no real chance.")
    if spec.declined:
        yield Rule(column, key, "below 1 on a declined row", (chance == 1) & declined, both)
    elif layout.key_of("label"):
        unlabelled = chance.is_between(0, 1, closed="none") & pl.col(EVENT).is_null() & ~pl.col(IMMATURE)
        remedy = f"If those rows were declined, say which they are in {section}.declined."
        yield Rule(column, key, "1 on a row that has no label", unlabelled, remedy)
