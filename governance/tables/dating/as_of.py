"""Leave out the rows and labels that a run on an earlier day would not have had."""

import numpy as np
import polars as pl

from governance.errors import InputError
from governance.plan import HoldoutSpec
from governance.record.tables import Window
from governance.stats.delay import DelayCurve
from governance.stats.sums import Indexes
from governance.tables.dating.calendar import Arrivals, Calendar, day_number, day_of
from governance.tables.dating.history import UNDATED, History, read_history
from governance.tables.table import ROW, Table
from governance.tables.views import TableView
from governance.tables.where.filtering import MaskedTable

COMPLETE = 0.99
"""The share of events that must have arrived by the age at which rows count as mature."""
LEAST_OLD_EVENTS = 15
"""The table shows the delay up to the age that this many events have reached."""
MOST_OF_REACH = 0.8
"""If labels are still coming beyond this share of that age, more may come after it."""
MOST_UNLABELLED = 0.01
STRAY_GAP_DAYS = 31


def as_of_table(table: Table, spec: HoldoutSpec) -> Table:
    """Return the rows of the plan's window, with their calendar."""
    history = read_history(table, spec)
    days = np.concatenate([np.zeros(0, np.int32), *history.days])
    dated = days[days != UNDATED]
    if not len(dated):
        return table  # The reader says what is wrong with it.
    last = as_of = day_number(spec.as_of) if spec.as_of else _last_usual_day(dated)
    if not spec.as_of and history.events.height:
        as_of = max(last, _last_usual_day(history.events["arrived"].to_numpy()))
    first = max(last - spec.window_days + 1, day_number(day_of(0).min)) if spec.window_days else None
    earlier, later = (days < (first if first is not None else UNDATED)) & (days != UNDATED), days > last
    kept = ~(earlier | later)
    window = Window(
        as_of=day_of(as_of),
        first_day=None if first is None else day_of(first),
        last_day=day_of(last),
        earlier_rows=int(earlier.sum()),
        later_rows=int(later.sum()),
    )
    if not kept.any():
        wanted = (
            f"from {window.first_day} to {window.last_day}" if window.first_day else f"by {window.last_day}"
        )
        raise InputError(
            f"has no row dated {wanted}: its rows are from {day_of(dated.min())} to {day_of(dated.max())}.",
            "Check holdout.as_of, or --as-of, and holdout.window_days.",
            place=table.name,
            key="holdout.as_of",
        )
    masks = np.split(kept, np.cumsum([len(part) for part in history.days])[:-1])
    view = TableView(table) if kept.all() else MaskedTable(table, masks)
    if history.date_format and not kept.all():
        view.options = view.options.model_copy(update={"date_format": history.date_format})
    view.calendar = Calendar(window, spec.maturity_days, None)
    if spec.dates_labels:
        events = history.events.filter(pl.col("day") <= last)
        arrived = events.filter(pl.col("arrived") <= as_of)
        ages = as_of - arrived["day"].to_numpy().astype(np.intp)
        delays = (arrived["arrived"] - arrived["day"]).to_numpy().astype(np.intp)
        curve, maturity, reason = delay_curve(ages, delays, spec.maturity_days)
        maturity = maturity or as_of - int(dated.min()) + 1
        if curve and (reason := _unlabelled_reason(history, dated, as_of - maturity)):
            curve = None
        places = arrived[ROW].to_numpy() - 1
        rows = (places + 1 - np.searchsorted(np.flatnonzero(~kept), places)) * kept[places]
        arrivals = Arrivals(ages, delays, rows, events.height - arrived.height, curve, reason)
        view.calendar = Calendar(window, maturity, arrivals)
    return view


def _last_usual_day(days: Indexes) -> int:
    """Return the latest day, but for a stray few that a long gap parts from the rest."""
    first = int(days.min())
    counts = np.bincount(days - first)
    filled = np.flatnonzero(counts)
    later = len(days) - np.cumsum(counts[filled])
    bulk = int(np.argmax(later <= max(1, len(days) // 200)))
    gaps = np.diff(filled)
    stray = np.flatnonzero(gaps[bulk:] > max(3 * gaps[:bulk].max(initial=0), STRAY_GAP_DAYS))
    return first + int(filled[bulk + stray[0]] if len(stray) else filled[-1])


def delay_curve(
    ages: Indexes, delays: Indexes, stated: int | None
) -> tuple[DelayCurve | None, int | None, str | None]:
    """Return the curve, the age at which rows are mature if that is known, and why there is no curve."""
    if len(ages) < LEAST_OLD_EVENTS:
        few = f"The delay cannot be estimated from {len(ages)} events: it takes {LEAST_OLD_EVENTS} or more."
        return None, stated if stated and delays.max(initial=0) <= stated else None, few
    reach = int(np.sort(ages)[-LEAST_OLD_EVENTS])
    curve = DelayCurve.of(ages, delays, int(delays[delays <= reach].max(initial=0)))
    seen = curve.age_at(COMPLETE)
    short = f"The table is too short to show the whole delay: only {LEAST_OLD_EVENTS} of its events are "
    short += f"{reach} days old or more, and "
    if stated and seen <= stated:
        if reach < stated:
            return None, stated, f"{short}labels take up to {stated} days. Add older rows."
        return curve, stated, None
    if seen > MOST_OF_REACH * reach:
        return None, None, f"{short}labels are still arriving after {seen} days. Add older rows."
    return curve, max(seen, 1), None


def _unlabelled_reason(history: History, days: Indexes, last_mature_day: int) -> str | None:
    """A young row with no label counts as no event so far. That is wrong if many never get a label."""
    unlabelled = np.count_nonzero(history.unlabelled_days <= last_mature_day)
    if unlabelled <= MOST_UNLABELLED * np.count_nonzero(days <= last_mature_day):
        return None
    return (
        f"{unlabelled:,} mature rows have no label, so a young row without one may never get it. "
        "If no label means no event, set holdout.labels.absent."
    )
