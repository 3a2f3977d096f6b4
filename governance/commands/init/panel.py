"""Recognise a rating system's panel: the same obligors in one period after another."""

from contextlib import suppress
from dataclasses import replace

import polars as pl

from governance.columns import Need
from governance.commands.init.draft import Draft
from governance.errors import InputError
from governance.plan import HoldoutSpec
from governance.tables import Reader, roles
from governance.tables.values.times import PERIOD_LENGTHS

_NEARLY_ALL = 0.98
"""A few obligors that come twice in a period are a fault for validation to name, not a shorter period."""


def write_panel(draft: Draft) -> None:
    """Write the time and the period and, if obligors come once in each, the id."""
    spare = draft.unassigned()
    years = roles.years(spare)
    times = years or roles.dates(spare)
    if len(times) != 1:
        return
    time = times[0]
    ids = [column.name for column in (*roles.obligors(spare), *roles.ids(spare), *roles.other_ids(spare))]
    period = _period_of_panel(draft, ids[0], time.name) if ids else None
    # The values of a column of dates begin with the year.
    yearly = 1 < len(time.values) == len({value[:4] for value in time.values})
    if years and period != "year":
        period = None
    if not (period or years or yearly):
        return
    draft.period = period or "year"
    draft.assign(
        "holdout.time", time.name, "time", "it holds years" if years else "it is the only column of dates"
    )
    draft.guess("holdout.period", draft.period, "the rows are cohorts of one such period each")
    if period:
        draft.assign("holdout.id", ids[0], "id", f"the rows are a panel, with each obligor once a {period}")
        draft.needs["holdout.id"] = replace(draft.needs["holdout.id"], per_period=True)


def _period_of_panel(draft: Draft, obligor: str, time: str) -> str | None:
    """Return the longest period in which an obligor comes once, or None if these rows are no panel."""
    needs = {"obligor": Need(obligor, "category"), "time": Need(time, "time")}
    with suppress(InputError):
        reader = Reader(draft.table, needs, HoldoutSpec(time=time, period="year"))
        batches = (rows for part in reader.parts for rows, _ in reader.check(part))
        rows = pl.concat(batch.select(pl.col("obligor").hash(), "time") for batch in batches)
        obligors = rows["obligor"].n_unique()
        for period in ("year", "quarter", "month"):
            pairs = rows.with_columns(pl.col("time").dt.truncate(PERIOD_LENGTHS[period])).n_unique()
            if pairs > obligors and pairs >= _NEARLY_ALL * rows.height:
                return period
    return None
