"""Find the row of column names below any title."""

import re
from collections import Counter
from collections.abc import Sequence

from governance.errors import InputError
from governance.holdout.table import check_names

_NUMBER = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")


def find_header(rows: Sequence[tuple[int, Sequence[str]]], table: str, section: str) -> int:
    """Return the index of the first row that fills the table's width, as a title does not.

    `rows` holds the first rows that are not empty, each with its line or row number.
    """
    filled = [{index for index, cell in enumerate(cells) if cell.strip()} for _, cells in rows]
    counts = Counter(map(len, filled))
    usual = max(counts, key=lambda count: (counts[count], count))
    # A frame's index is often saved as a first column with no name.
    full = (
        at
        for at, cells in enumerate(filled)
        if len(cells) >= usual or (len(cells) == usual - 1 > 1 and 0 not in cells)
    )
    found = next(full)
    if len(rows) > found + 1 and _is_wider_header(rows[found + 1][1], rows[found][1]):
        found += 1
    place, cells = rows[found]
    numbers = [bool(_NUMBER.fullmatch(cell.strip())) for cell in cells if cell.strip()]
    if all(numbers) or (any(numbers) and found):
        raise InputError(
            f"{table}: the first full row (number {place}) holds numbers, not column names. "
            f"Add a row of names, or give its number in {section}.header_row."
        )
    return found


def _is_wider_header(cells: Sequence[str], above: Sequence[str]) -> bool:
    """Whether a row of words follows a title that is as wide as the rows, because those are sparse."""
    words = [cell for cell in cells if cell.strip()]
    wider = len(words) > sum(bool(cell.strip()) for cell in above)
    return wider and not any(_NUMBER.fullmatch(word.strip()) for word in words)


def named_columns(cells: Sequence[str], table: str) -> dict[str, int]:
    """Return each column's position by its name. A column with no name is not read."""
    names = [(cell.strip(), index) for index, cell in enumerate(cells) if cell.strip()]
    check_names(table, [name for name, _ in names])
    return dict(names)
