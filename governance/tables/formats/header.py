"""Find the row of column names below any title."""

import re
from collections import Counter
from collections.abc import Sequence

from governance.errors import InputError, Problem
from governance.tables.disclosure import is_detail, shape
from governance.tables.table import check_names, folded, quoted
from governance.tables.values.categories import MISSING

_NUMBER = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")
_FRACTION = re.compile(r"-?\d+[.,]\d+")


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
    header_row = next(full)
    header_row += _titles([[cell.strip() for cell in cells] for _, cells in rows[header_row:]])
    # Where the names are repeated, the rows between are data, however little they look it.
    names = [{folded(cell) for cell in cells} - {""} for _, cells in rows[: header_row + 1]]
    header_row = names.index(names[header_row])
    place, cells = rows[header_row]
    numbers = [bool(_NUMBER.fullmatch(cell.strip())) for cell in cells if cell.strip()]
    if (
        all(numbers)
        or (any(numbers) and header_row)
        or _holds_data(cells, rows[header_row + 1 : header_row + 2])
    ):
        held = "numbers" if any(numbers) else "values"
        raise InputError(
            f"{table}: the first full row (number {place}) holds {held}, not column names. "
            f"Add a row of names, or give its number in {section}.header_row.",
            key=f"{section}.header_row",
        )
    return header_row


def _holds_data(cells: Sequence[str], below: Sequence[tuple[int, Sequence[str]]]) -> bool:
    """Whether a candidate header is really a row of data.

    Messages list the column names, so a customer's row must not be taken for them.
    """
    if any(is_detail(cell.strip()) for cell in cells):
        return True
    pairs = [pair for _, row in below for pair in zip(cells, row, strict=False)]
    alike = bool(pairs) and all(shape(cell) == shape(under) for cell, under in pairs)
    if alike and any(re.search(r"\d{3}", cell) for cell in cells):
        return True
    numeric = [cell.strip() for cell, under in pairs if _NUMBER.fullmatch(under.strip())]
    return (
        len(numeric) > 1 and all(map(_NUMBER.fullmatch, numeric)) and any(map(_FRACTION.fullmatch, numeric))
    )


def above_row_names(rows: Sequence[Sequence[str]], *, quoted_names: bool, commas: bool) -> bool:
    """Whether the first row is a header as R writes it, with no field above the row names.

    A separator at the end of each row, or a decimal comma, would also make the rows one field longer.
    """
    header, *body = rows
    names = [cells[0] for cells in body]
    if not body or any(len(cells) != len(header) + 1 for cells in body) or len(set(names)) < len(names):
        return False
    if any(map(_NUMBER.fullmatch, header)) or not any(map(_NUMBER.fullmatch, body[0][1:])):
        return False
    numbered = all(name.isdigit() for name in names)
    if not any(cells[-1].strip() for cells in body):
        return quoted_names and numbered
    points = any("." in cell and _NUMBER.fullmatch(cell) for cells in body for cell in cells)
    return quoted_names or (numbered and (points or not commas))


def _titles(rows: Sequence[Sequence[str]]) -> int:
    """Count the titles that are as wide as the table: they stand above the words that head its numbers."""
    numeric = (at for at, cells in enumerate(rows) if at and any(map(_NUMBER.fullmatch, cells)))
    first = next(numeric, 1)
    if first == 1:
        return 0
    names = dict(enumerate(rows[first - 1]))
    heads = [names.get(at, "") for at, cell in enumerate(rows[first]) if at and _NUMBER.fullmatch(cell)]
    if not heads and re.search(r"\d", names.get(0, "")):
        return 0  # The first column holds ids, such as L-41 above 42.
    wordy = all(head[:1].isalpha() and head not in MISSING for head in heads or [names.get(0, "")])
    recurs = any(cell and cell == names.get(at) for cells in rows[first:] for at, cell in enumerate(cells))
    return first - 1 if wordy and not recurs else 0


def named_columns(cells: Sequence[str], table: str) -> tuple[dict[str, int], dict[str, Problem]]:
    """Return each column's position by its name, and the repeated names. One with no name is not read."""
    names = [(cell.strip(), index) for index, cell in enumerate(cells) if cell.strip()]
    counts = Counter(name for name, _ in names)
    check_names(table, list(counts))
    return dict(names), {
        name: Problem(f"the header repeats the column {quoted(name)}.", "Give each column its own name.")
        for name, count in counts.items()
        if count > 1
    }
