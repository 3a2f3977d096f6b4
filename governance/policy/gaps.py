"""Find the bands and periods that have no rows although a requirement covers each of them."""

from collections.abc import Sequence
from datetime import date
from itertools import pairwise

from governance.record import Division

_SNAPSHOT_STEPS = {"month": (3, 6, 12), "quarter": (2, 4)}
"""Portfolios are commonly listed each quarter, half-year or year, so two such dates make a schedule."""
_DAYS_TO_SHOW_A_WORKING_WEEK = 14


def gaps(division: Division, due: Sequence[str | None]) -> list[str]:
    """Return the bands or periods that should have rows and have none.

    `due` holds those that can be judged.

    A master scale may have grades that nobody is in. Nor is a period a gap if it is off the data's own
    schedule, or later than the last whose labels are due.
    """
    if not division.is_time:
        return [] if division.kind == "grades" else division.empty
    # The names of periods sort in the order of time.
    filled = sorted(filter(None, division.values))
    periods = sorted((*filled, *division.empty))
    if not division.empty or _on_a_schedule(division.kind, filled, periods):
        return []
    last_due = max(filter(None, due), default="")
    empty = [period for period in division.empty if period < last_due]
    if division.kind == "day" and len(periods) >= _DAYS_TO_SHOW_A_WORKING_WEEK:
        working_days = set(map(_weekday, filled))
        return [day for day in empty if _weekday(day) in working_days]
    return empty


def _on_a_schedule(kind: str, filled: Sequence[str], periods: Sequence[str]) -> bool:
    """Whether the periods with rows are evenly spaced, as snapshots are."""
    positions = {period: position for position, period in enumerate(periods)}
    steps = {positions[later] - positions[earlier] for earlier, later in pairwise(filled)}
    return len(steps) == 1 and (len(filled) > 3 or steps.pop() in _SNAPSHOT_STEPS.get(kind, ()))


def _weekday(day: str) -> int:
    return date.fromisoformat(day).weekday()
