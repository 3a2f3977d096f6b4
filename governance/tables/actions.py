"""Recognise, by its name and values, a column that logs which rows were declined or their propensities."""

import re
from collections.abc import Iterable

_ACTION = {"action", "decision", "status", "verdict", "disposition", "result", "response", "outcome"}
_DECLINE = {
    "decline",
    "declined",
    "reject",
    "rejected",
    "block",
    "blocked",
    "deny",
    "denied",
    "refuse",
    "refused",
}
_APPROVED = {"approved", "accepted", "booked"}
_OF_A_FLAG = {"is", "was", "flag", "ind", "auto"}
_OF_ANOTHER_ROW = {"prior", "previous", "prev", "past", "last", "ever"}
_CHANCE = {"p", "prob", "probability", "chance"}
_LET_THROUGH = {"approve", "approval", "allow", "accept", "through", "exploration", "logging"}


def may_log_actions(column: str) -> bool:
    words = _words(column)
    return bool(words & _ACTION or _flag_values(column)) and not words & _OF_ANOTHER_ROW


def may_log_propensities(column: str) -> bool:
    words = _words(column)
    return bool(words & {"propensity", "pscore"} or (words & _CHANCE and words & _LET_THROUGH)) or words == {
        "chance"
    }


def means_declined(column: str, value: str) -> bool:
    if flags := _flag_values(column):
        return value.casefold() in flags
    return len(value) <= 30 and bool(_words(value) & _DECLINE) and not _words(value) & {"not", "no", "would"}


def condition_for(column: str, values: Iterable[str]) -> str:
    """Return the SQL that picks the rows with these values.

    >>> condition_for("Final action", ["declined", "blocked"])
    '"Final action" IN (\\'blocked\\', \\'declined\\')'
    """
    name = column if re.fullmatch(r"[A-Za-z_]\w*", column) else '"{}"'.format(column.replace('"', '""'))
    literals = sorted(
        value if value in ("0", "1", "true", "false") else "'{}'".format(value.replace("'", "''"))
        for value in values
    )
    return f"{name} = {literals[0]}" if len(literals) == 1 else f"{name} IN ({', '.join(literals)})"


def _flag_values(column: str) -> set[str]:
    """Return the values that mean a decline, if the column is named as a flag of declines or of approvals."""
    words = _words(column) - _OF_A_FLAG
    if len(words) == 1 and words <= _DECLINE | _APPROVED:
        return {"1", "true", "yes", "y"} if words <= _DECLINE else {"0", "false", "no", "n"}
    return set()


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower()))
