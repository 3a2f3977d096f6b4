"""Draft what a weekly review of a scoring log needs: its periods, its window and its segments."""

from collections.abc import Sequence

from governance.columns import LABEL_PAIRS
from governance.commands.init.draft import Draft
from governance.tables import actions, roles
from governance.tables.summary import Summary

WINDOW_DAYS = 182
MOST_SEGMENTS = 3


def is_scoring_log(draft: Draft, two_valued: Sequence[Summary]) -> bool:
    """Whether dated rows have no outcome, although some columns have two values, as a channel or an action
    does.
    """
    others = (
        column
        for column in two_valued
        if not (actions.may_log_actions(column.name) or actions.may_log_propensities(column.name))
    )
    may_be_outcome = any(column.type != "text" or LABEL_PAIRS.keys() & column.values for column in others)
    return bool(roles.dates(draft.columns)) and not may_be_outcome


def write_monitoring(draft: Draft) -> bool:
    """Return whether it named the segments."""
    if (time := draft.needs.get("holdout.time")) and _is_dated_often(draft, time.column):
        draft.guess("holdout.period", "week", "a model in use is usually reviewed each week")
        draft.guess(
            "holdout.window_days", WINDOW_DAYS, "a run reads these last days; keep it above the labels' delay"
        )
    taken = {draft.table.find(need.column) for key, need in draft.needs.items() if "." in key}
    segments = [
        column.name
        for column in roles.segments(draft.columns)
        if column.name not in taken and not actions.may_log_actions(column.name)
    ]
    if segments:
        draft.guess(
            "holdout.segments", segments[:MOST_SEGMENTS], "a feed can break in one of these groups alone"
        )
    return bool(segments)


def _is_dated_often(draft: Draft, column: str) -> bool:
    """Whether the rows are dated by the day, and are not monthly or quarterly snapshots."""
    dates = next(summary.values for summary in draft.columns if summary.name == draft.table.find(column))
    return not dates or len({date[:7] for date in dates}) < len(dates)
