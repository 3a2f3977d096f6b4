"""What a message may show of a cell. Messages reach logs, and a cell may hold a customer's details.

A line and a column are enough to find a cell. Its value is shown only where it helps and cannot identify
anyone. Otherwise its shape stands in for it.
"""

import re
from collections.abc import Iterable
from typing import Literal

from governance.tables.table import quoted
from governance.tables.values.categories import MISSING, MISSING_UNLESS_TEXT, PAIRS

Expected = Literal["number", "date", "category", "id"]
"""What the column should hold. Nothing is shown of an id, or of any other free text."""

MOST_DIGITS = 6
"""Account, card and phone numbers have more."""
SHAPE_CHARS = 40

_PLACEHOLDERS = {word.casefold() for word in (*MISSING, *MISSING_UNLESS_TEXT, *PAIRS, *PAIRS.values())}
_PLACEHOLDERS |= {"unknown", "missing", "pending", "error", "total", "nil", "tbd", "n.a.", "maybe", "never"}
_PLACEHOLDERS |= {
    "inf",
    "-inf",
    "+inf",
    "infinity",
    "-infinity",
    "high",
    "medium",
    "low",
    "today",
    "yesterday",
}
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]")
_SHORT_NUMBER = re.compile(r"(?:[A-Z]{3} ?)?[\W\d_]*(?:[A-Za-z]{1,3}[\W\d]*)?")
"""With at most a currency, a unit or an exponent in letters."""
_SMALL_DECIMAL = re.compile(r"-?\d[.,]\d+(?:[eE][-+]?\d+)?")
_DATE = re.compile(
    r"(?:\d{4}|\d\d?)([-/. ])(?:\d\d?|[A-Za-z]{3})\1\d{1,4}"
    r"(?:[ T]\d\d?:[\d:.]+(?: ?[A-Z]{1,4}|[-+][\d:]+)?)?"
)
_WORD = re.compile(r"(?:[^\W\d]|[-./+]){1,20}\d{0,3}")
_LABEL = re.compile(r"(?:[^\W\d]|[-/ ()]|\d{1,3}(?!\d)){1,40}+")
_DETAIL = re.compile(
    r"\w@[\w-]+\.[^\W\d]|^(?:[A-Z]{2}(?:\d\d[A-Z]{4})?)?\d(?:[- ]?\d){11}|(?i:^[\da-f]{8}(?:-[\da-f]{4}){3}-)"
)
_PERSONAL = re.compile(
    r"name|mail|phone|mobile|address|street|post_?code|zip|birth|passport|iban|holder|login|password"
    r"|(?<![a-z])(?:dob|ssn|pan|pin|cvv|user|customer|client|borrower|applicant|owner|payee|payer)(?:_?id)?$"
)


def shape(value: object) -> str:
    """Return a value with each digit as 9 and each letter as A or a.

    >>> shape("GB29-jane")
    "'AA99-aaaa'"
    """
    text = str(value)
    masked = (
        "9" if char.isnumeric() else "A" if char.isupper() else "a" if _is_letter(char) else char
        for char in text[:SHAPE_CHARS]
    )
    return quoted("".join(masked) + ("…" if len(text) > SHAPE_CHARS else ""))


def shown(values: Iterable[str], column: str, expected: Expected, most: int = 12) -> str:
    """List the values that are safe to show, and then the shapes of the others."""
    distinct = list(dict.fromkeys(values))
    safe = [value for value in distinct[:most] if is_safe(value, column, expected)]
    shapes = dict.fromkeys(shape(value) for value in distinct[:most] if value not in safe)
    parts = [*map(quoted, safe), *([f"shaped like {' or '.join(shapes)}"] if shapes else [])]
    return ", ".join(parts) + (f" and {len(distinct) - most:,} more" if len(distinct) > most else "")


def shown_value(value: str, column: str, expected: Expected) -> str:
    return quoted(value) if is_safe(value, column, expected) else f"a value shaped like {shape(value)}"


def shown_label(label: str, column: str, rows: int = 1) -> str:
    """A label may be several words, such as 'charged off'. One that a single row has could be a name."""
    common = rows > 1 and _LABEL.fullmatch(label) and not _is_personal(column)
    return quoted(label) if common else shown_value(label, column, "category")


def is_safe(value: str, column: str, expected: Expected) -> bool:
    text = value.strip()
    if text.casefold() in (*_PLACEHOLDERS, column.strip().casefold()) or _SPREADSHEET_ERROR.fullmatch(text):
        return True
    if not any(char.isalnum() for char in text):
        return True
    if expected == "id" or _is_personal(column):
        return False
    if len(text) > 60:
        return False
    digits = sum(char.isnumeric() for char in text)
    if (0 < digits <= MOST_DIGITS and _SHORT_NUMBER.fullmatch(text)) or _SMALL_DECIMAL.fullmatch(text):
        return True
    if expected == "date":
        return bool(_DATE.fullmatch(text))
    return expected == "category" and bool(_WORD.fullmatch(text)) and not re.search(r"\w\w\.\w\w", text)


def is_detail(text: str) -> bool:
    """Whether text is plainly an email address, a UUID, or a number as long as a card's or an account's."""
    return bool(_DETAIL.search(text[:300]))


def _is_personal(column: str) -> bool:
    return bool(_PERSONAL.search(column.casefold()))


def _is_letter(char: str) -> bool:
    return char.isalpha() or not (char.isascii() or char.isspace())
