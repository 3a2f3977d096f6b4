"""The columns that log which rows were declined, and each row's chance of being let through."""

from governance.columns import Need
from governance.commands.init.draft import Draft
from governance.plan import HoldoutSpec
from governance.tables import actions
from governance.tables.summary import FEW_VALUES
from governance.tables.table import quoted


def write_declines(draft: Draft) -> None:
    spare = draft.unassigned()
    conditions = [
        actions.condition_for(column.name, declined)
        for column in spare
        if actions.may_log_actions(column.name) and 1 < len(column.values) <= FEW_VALUES
        if (declined := [value for value in column.values if actions.means_declined(column.name, value)])
    ]
    chances = [
        column.name
        for column in spare
        if actions.may_log_propensities(column.name) and column.numeric and 0 <= column.low < column.high == 1
    ]
    if len(conditions) == 1:
        why = "its values suggest declines, which have no outcome. If they do have one, set it to null"
        draft.guess("holdout.declined", conditions[0], why)
        draft.declined = conditions[0]
    elif conditions:
        draft.ask(
            "set holdout.declined to the rows that were declined, or to null if every outcome is known."
        )
        draft.offer("holdout.declined", conditions[0], "the rows whose outcome cannot be known")
    if len(chances) == 1 and draft.declined and _agrees(draft, chances[0]):
        why = "its name and values suggest each row's chance of not being declined"
        draft.assign("holdout.propensity", chances[0], "propensity", why)
    elif chances:
        draft.ask(
            f"if {quoted(chances[0])} is each row's chance of not being declined, set holdout.propensity to "
            f"it, and "
            "holdout.declined to any declined rows that the table holds. If not, set holdout.propensity to "
            "null."
        )
        draft.offer("holdout.propensity", chances[0], "each row's chance of not being declined")


def _agrees(draft: Draft, column: str) -> bool:
    need = Need(column, "propensity", nullable=False)
    return not draft.refusal({"propensity": need}, HoldoutSpec(declined=draft.declined))
