"""The column that says when each event's label arrived."""

from contextlib import suppress
from datetime import timedelta

from governance.commands.init.draft import Draft
from governance.errors import InputError
from governance.plan import HoldoutSpec
from governance.tables import roles
from governance.tables.dating.as_of import as_of_table
from governance.tables.summary import Summary
from governance.tables.table import quoted

_RECENT = timedelta(31)
"""If the labels were taken this soon after the latest row, some are still to come."""


def write_arrivals(draft: Draft, dates: list[Summary]) -> list[Summary]:
    """Write the rows' time and their labels' arrival, if the dates show both. Return the other dates."""
    label = draft.needs.get("holdout.label")
    if label is None or len(dates) < 2:
        return dates
    counts = next(column.values for column in draft.columns if column.name == draft.table.find(label.column))
    likely = roles.arrivals(dates, rows_without_event=max(counts.values(), default=0))
    others = [column for column in dates if column not in likely]
    if not likely or not others:
        return dates
    time, arrived = draft.needs.get("holdout.time"), likely[0].name
    keys = {"label": label.column, "positive": draft.positive, "declined": draft.declined, "arrived": arrived}
    keys["time"] = time.column if time else others[0].name
    if (
        len(likely) == 1
        and (time or len(others) == 1)
        and _is_usable(draft, HoldoutSpec().model_copy(update=keys))
    ):
        if not time:
            draft.assign("holdout.time", others[0].name, "time", "it is the only column that dates every row")
        draft.assign("holdout.arrived", arrived, "time", "it seems to say when each event's label arrived")
        draft.offer("holdout.maturity_days", 90, "the age by which every label has come, if you know it")
    else:
        draft.offer("holdout.arrived", arrived, "the day on which each event's label arrived")
        draft.sentences.append(
            f"If labels are still coming, and {quoted(arrived)} dates them, set holdout.arrived."
        )
    return others


def _is_usable(draft: Draft, spec: HoldoutSpec) -> bool:
    """A cohort whose outcomes were taken long after its last row needs no curve, and may not show one."""
    with suppress(InputError):
        calendar = as_of_table(draft.table, spec).calendar
        if calendar and calendar.arrivals:
            return (
                bool(calendar.arrivals.curve) or calendar.window.as_of - calendar.window.last_day <= _RECENT
            )
    return False
