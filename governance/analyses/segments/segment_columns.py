"""Divide rows by a column's values, bands or periods."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
import polars as pl

from governance.columns import Need
from governance.engine.scorer import Scorer
from governance.errors import InputError, suggest
from governance.formatting import LONGEST_VALUE, shortened
from governance.personal import WITHHELD, are_contact_or_card
from governance.plan import Plan
from governance.policy import Policy
from governance.record import Division, TableFacts
from governance.record.review import cells

MAX_VALUES = 500
MAX_PERIODS = 2_000
MAX_CELLS = 20_000

_PERIODS = {
    "day": ("1d", "%Y-%m-%d"),
    "week": ("1w", "%G-W%V"),
    "month": ("1mo", "%Y-%m"),
    "quarter": ("1q", "%Y-Q%q"),
    "year": ("1y", "%Y"),
}


@dataclass(frozen=True)
class SegmentColumn:
    column: str
    kind: Literal["values", "bands", "grades", "cells", "day", "week", "month", "quarter", "year"]
    cuts: tuple[float, ...] = ()
    reference_group: str | None = None
    grades: tuple[str, ...] = ()
    scorers_mark: str | None = None
    """For grades, which the scorer works out."""
    parts: tuple["SegmentColumn", ...] = ()
    """For cells: the columns that are crossed."""

    @classmethod
    def crossing(cls, parts: Sequence["SegmentColumn"]) -> "SegmentColumn":
        if len(parts) == 1:
            return parts[0]
        return cls(cells.joined(part.column for part in parts), "cells", parts=tuple(parts))

    @property
    def is_time(self) -> bool:
        return self.kind in _PERIODS

    @property
    def is_read(self) -> bool:
        """Whether it is a column of the table, and not worked out from the scores or from other columns."""
        return not (self.scorers_mark or self.parts)

    @property
    def alias(self) -> str:
        return f"by:{self.column}"

    @property
    def mark(self) -> str:
        """The column of scored rows that holds `names`."""
        return self.scorers_mark or f"segment:{self.column}"

    @property
    def need(self) -> Need:
        if self.kind in _PERIODS:
            return Need(self.column, "time", asked_by="holdout.time")
        asker = "fairness.attribute" if self.reference_group else "holdout.segments"
        return Need(self.column, "number" if self.cuts else "category", asked_by=asker)

    def names(self, rows: pl.DataFrame) -> pl.Series:
        """Return the name of each row's segment."""
        if self.parts:
            return self._cell_names(rows)
        values = rows[self.scorers_mark or self.alias]
        if self.scorers_mark:
            return values
        if self.kind in _PERIODS:
            return self._period_names(values)
        if not self.cuts:
            return _fit_to_show(values)
        numbers = values.to_numpy()
        # Cuts take the column's own precision, so that a 32-bit 0.7 is not below the cut 0.7.
        bands = pl.Series(np.searchsorted(np.array(self.cuts, dtype=numbers.dtype), numbers, side="right"))
        named = pl.Series(self.alias, self._band_names).gather(bands)
        return named.set(values.is_null(), None)

    def _period_names(self, times: pl.Series) -> pl.Series:
        """Name each day once, because calendar arithmetic on every row is slow."""
        length, pattern = _PERIODS[self.kind]
        days = times.cast(pl.Date).to_physical()
        if not days.count():
            return pl.Series(times.name, dtype=pl.String).clear(len(times))
        first, last = days.to_frame("day").select(first=pl.min("day"), last=pl.max("day")).row(0)
        if last - first < len(days):
            distinct, places = pl.Series(np.arange(first, last + 1, dtype=np.int32)), days - first
        else:
            distinct, places = days.unique().drop_nulls().sort(), days.rank("dense") - 1
        names = distinct.cast(pl.Date).dt.truncate(length).dt.strftime(pattern)
        return names.alias(times.name).gather(places)

    def _cell_names(self, rows: pl.DataFrame) -> pl.Series:
        def escaped(names: pl.Series) -> pl.Series:
            spelled = {name: cells.joined([name]) for name in names.unique().drop_nulls()}
            changed = {name: text for name, text in spelled.items() if text != name}
            return (names.replace(changed) if changed else names).fill_null(cells.MISSING)

        names = (escaped(part.names(rows).cast(pl.String)) for part in self.parts)
        return pl.select(pl.concat_str(*names, separator=cells.SEPARATOR)).to_series()

    def distinct(self, rows: pl.DataFrame, table: str) -> set[str | None]:
        names = self.names(rows).unique()
        self.check_size(len(names), table)
        return set(names)

    def check_size(self, values: int, table: str) -> None:
        if self.parts and values > MAX_CELLS:
            raise InputError(
                f"{table}: the policy crosses the columns '{self.column}', which gives more than the limit "
                f"of "
                f"{MAX_CELLS:,} cells. Set holdout.window_days or a longer holdout.period, or use fewer "
                f"segments."
            )
        if self.kind in _PERIODS and values > MAX_PERIODS:
            raise InputError(
                f"{table}: '{self.column}' spans more than the limit of {MAX_PERIODS:,} periods. "
                "Set holdout.period to a longer one."
            )
        if not (self.is_time or self.parts) and values > MAX_VALUES:
            raise InputError(
                f"{table}: the segment column '{self.column}' has more than the limit of "
                f"{MAX_VALUES} values. "
                f"If it holds numbers, give it bands: {{column: {self.column}, bands: [30, 45, 60]}}."
            )

    def division(self, seen: Collection[str | None], facts: TableFacts, table: str) -> Division:
        self.check_size(len(seen), table)
        names = [name for name in seen if name is not None]
        if self.reference_group is not None and self.reference_group not in names:
            hint = suggest(self.reference_group, sorted(names))
            if not self.cuts and re.search(r"\b(under|over) ?\d*$", self.reference_group):
                hint = (
                    f"To compare bands, list {{column: {self.column}, bands: [...]}} under holdout.segments."
                )
            raise InputError(
                f"{table}: no row has '{self.reference_group}' (fairness.reference_group) in "
                f"'{self.column}'. {hint}"
            )
        order = self._band_names if self.cuts else self.grades
        ordered: list[str | None] = [*sorted(names, key=order.index if order else _natural)]
        assert self.kind != "cells"
        return Division(
            column=self.column,
            kind=self.kind,
            values=[*ordered, None] if None in seen else ordered,
            empty=[name for name in self._possible(facts) if name not in seen],
            reference_group=self.reference_group,
        )

    def _possible(self, facts: TableFacts) -> list[str]:
        if self.kind not in _PERIODS or not (facts.first_time and facts.last_time):
            return self._band_names if self.cuts else list(self.grades)
        days = pl.date_range(
            facts.first_time.date(), (facts.latest_time or facts.last_time).date(), eager=True
        )
        return (
            self.names(pl.DataFrame({self.alias: days}))
            .unique(maintain_order=True)
            .head(MAX_PERIODS)
            .to_list()
        )

    @property
    def _band_names(self) -> list[str]:
        cuts = [f"{cut:.15g}" for cut in self.cuts]
        return [
            f"under {cuts[0]}",
            *(f"{low} to under {high}" for low, high in pairwise(cuts)),
            f"{cuts[-1]} and over",
        ]


def _fit_to_show(values: pl.Series) -> pl.Series:
    """Pool the values that are a customer's details, as after a shifted field, and shorten the long ones."""
    distinct = values.unique().drop_nulls()
    names = {value: shortened(value) for value in distinct.filter(distinct.str.len_chars() > LONGEST_VALUE)}
    names |= dict.fromkeys(distinct.filter(are_contact_or_card(distinct)), WITHHELD)
    return values.replace(names) if names else values


def _natural(name: str) -> tuple[float, str, str]:
    """Order numbers by size, and then text, with 'region 2' before 'region 10'."""
    if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", name):
        return float(name), "", name
    return np.inf, re.sub("[0-9]+", lambda digits: digits[0].zfill(20), name.casefold()), name


def segment_columns(plan: Plan, scorer: Scorer, policy: Policy | None = None) -> tuple[SegmentColumn, ...]:
    """Return the plan's columns, and then any that the policy crosses."""
    cuts = {segment.column: segment.bands or () for segment in plan.holdout.segments}
    groups = {fairness.attribute: shortened(fairness.reference_group) for fairness in plan.fairness}
    graded = (plan.model.grade or "grade") if scorer.grades else None
    columns = [
        SegmentColumn(
            column, "bands" if cuts.get(column) else "values", cuts.get(column, ()), groups.get(column)
        )
        for column in cuts | groups
        if column != graded
    ]
    if graded:
        order = tuple(grade.name for grade in scorer.grades)
        columns.insert(0, SegmentColumn(graded, "grades", (), groups.get(graded), order, scorer.grade))
    if plan.holdout.time:
        columns.append(SegmentColumn(plan.holdout.time, plan.holdout.period))
    by_name = {column.column: column for column in columns}
    splits = dict.fromkeys(split for rule in (policy.requirements if policy else ()) for split in rule.splits)
    crossings = (
        SegmentColumn.crossing([by_name[name] for name in split])
        for split in splits
        if len(split) > 1 and by_name.keys() >= {*split}
    )
    return (*columns, *crossings)


def marks(columns: Sequence[SegmentColumn], rows: pl.DataFrame, scorer: Scorer) -> list[pl.Series]:
    """Name the segments of rows that are not yet scored. The scorer marks the grades itself."""
    if any(part.scorers_mark for column in columns for part in column.parts):
        rows = rows.with_columns(scorer.score(rows))
    return [column.names(rows).alias(column.mark) for column in columns if not column.scorers_mark]
