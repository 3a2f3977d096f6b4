"""Read the date of every row, and the day on which each event's label arrived."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from governance.columns import Need
from governance.errors import InputError
from governance.formatting import counted
from governance.plan import HoldoutSpec
from governance.stats.sums import Indexes
from governance.tables.dating.calendar import day_numbers
from governance.tables.labels.joining import JoinedTable
from governance.tables.reader import PLACE, Reader
from governance.tables.rules.audit import FIRST_ROWS
from governance.tables.table import DECLINED, ROW, Table, quoted

UNDATED = np.iinfo(np.int32).min
"""The day of a row whose date is missing or unreadable. The run's reader refuses it."""


@dataclass(frozen=True)
class History:
    days: list[NDArray[np.int32]]
    """Of the rows of each part."""
    events: pl.DataFrame
    """Each event's ROW, PLACE, `day` and `arrived`, if the plan dates the labels."""
    unlabelled_days: Indexes
    date_format: str | None
    """As all the rows settled it. Those of a short window may leave it open."""


def read_history(table: Table, spec: HoldoutSpec) -> History:
    assert spec.time
    needs = {"day": Need(spec.time, "time", asked_by="holdout.time")}
    if spec.dates_labels:
        assert spec.label
        needs["event"] = Need(spec.label, "label", asked_by="holdout.label")
    if spec.arrived:
        needs["arrived"] = Need(spec.arrived, "time", asked_by="holdout.arrived")
    keys = {"positive", "time_zone", "declined"} if spec.dates_labels else {"time_zone"}
    reader = Reader(table, needs, _with(spec, keys), keep_unlabelled=True)
    days, events, unlabelled = [], [], [np.zeros(0, np.intp)]
    for part in reader.parts:
        batches = [np.zeros(0, np.int32)]
        for rows in reader.unchecked(part):
            rows = rows.with_columns(day=day_numbers(rows["day"]).fill_null(UNDATED))
            batches.append(rows["day"].to_numpy())
            if spec.dates_labels:
                events.append(rows.filter("event", pl.col("day") != UNDATED))
                unknown = rows["event"].is_null() & ~rows.get_column(DECLINED, default=pl.Series([False]))
                unlabelled.append(rows["day"].filter(unknown).to_numpy())
        days.append(np.concatenate(batches))
    dated = _dated(table, spec, pl.concat(events)) if events else pl.DataFrame()
    return History(days, dated, np.concatenate(unlabelled), reader.date_format)


def _with(spec: HoldoutSpec, keys: set[str]) -> HoldoutSpec:
    return HoldoutSpec().model_copy(update={key: getattr(spec, key) for key in keys})


def _dated(table: Table, spec: HoldoutSpec, events: pl.DataFrame) -> pl.DataFrame:
    """Give each event the first day on which either table has its label."""
    own = day_numbers(events["arrived"]) if spec.arrived else pl.lit(None, pl.Int32)
    events = events.select(pl.col(ROW).cast(pl.Int64), PLACE, "day", arrived=own)
    if isinstance(table, JoinedTable) and spec.labels and spec.labels.arrived:
        listed = _listed(table, spec, spec.labels.arrived).join(events.select(ROW, "day"), on=ROW)
        _refuse_bad_dates(table.label_table, spec.labels.arrived, listed, spec)
        first = listed.group_by(ROW).agg(listed=pl.min("arrived"))
        events = events.join(first, on=ROW, how="left")
        events = events.with_columns(arrived=pl.min_horizontal("arrived", "listed")).drop("listed")
    if not spec.arrived and (undated := events.filter(pl.col("arrived").is_null())).height:
        raise InputError(
            f"its own column {quoted(spec.label)} has {counted(undated.height, 'event')} that holdout.labels "
            f"does not date ({_places(table, undated)}).",
            "List them there, or name the column that dates them in holdout.arrived.",
            place=table.name,
            key="holdout.arrived",
        )
    _refuse_bad_dates(table, spec.arrived or "", events, spec)
    return events.sort(ROW)


def _listed(table: JoinedTable, spec: HoldoutSpec, column: str) -> pl.DataFrame:
    """Return the ROW of each event in the table of labels, with its PLACE there and the day it arrived."""
    needs = {"arrived": Need(column, "time", asked_by="holdout.labels.arrived")}
    reader = Reader(table.label_table, needs, _with(spec, {"time_zone"}))
    dated = pl.concat(
        rows.select(pl.col(PLACE).cast(pl.Int64), arrived=day_numbers(rows["arrived"])).drop_nulls()
        for part in reader.parts
        for rows in reader.unchecked(part)
    )
    return table.listed_events.rename({"row": ROW, "place": PLACE}).join(dated, on=PLACE, how="left")


def _refuse_bad_dates(table: Table, column: str, events: pl.DataFrame, spec: HoldoutSpec) -> None:
    if (undated := events.filter(pl.col("arrived").is_null())).height:
        raise InputError(
            f"column {quoted(column)} must be a date on an event, but is missing or unreadable on "
            f"{counted(undated.height, 'event')} ({_places(table, undated)}).",
            f"Give the day on which each label arrived. If the dates are there, set "
            f"{table.section}.date_format.",
            place=table.name,
        )
    if (early := events.filter(pl.col("arrived") < pl.col("day"))).height:
        raise InputError(
            f"column {quoted(column)} says that {counted(early.height, 'label')} arrived before the row's "
            f"own "
            f"date in {quoted(spec.time)} ({_places(table, early)}).",
            "Correct the dates, and check that both columns are read in the same format and time zone.",
            place=table.name,
        )


def _places(table: Table, rows: pl.DataFrame) -> str:
    first = rows[PLACE].sort().head(FIRST_ROWS).to_list()
    return ("first " if rows.height > len(first) else "") + table.locate(first)
