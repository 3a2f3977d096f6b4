"""The report's tables as an xlsx workbook. It holds values only: no formula, link or macro."""

import io
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime
from typing import Any

from governance.formatting import printable
from governance.record import CheckedSignoff, Record
from governance.report.formats.sheets import Figure, Row, sheets
from governance.report.sections.assessment import Review
from governance.report.wording import clipped, in_utc

# Excel's limits. Longer tables go on in further sheets.
MOST_ROWS = 1_048_575
_MOST_CHARACTERS, _MOST_TITLE = 32_000, 31
_WIDEST = 70
_NUMBERS = {
    "share": "0.00%",
    "share_gain": "0.00%",
    "rare_share": "0.0000%",
    "count": "#,##0",
    "money": "#,##0.00",
    "rows_per_second": "#,##0",
}


def draw_workbook(
    record: Record, sha256: str, signoffs: Sequence[CheckedSignoff], review: Review | None
) -> bytes:
    return draw_tables(
        "Model validation report", in_utc(record.created), sheets(record, sha256, signoffs, review)
    )


def draw_tables(title: str, created: datetime, tables: Mapping[str, Sequence[Row]]) -> bytes:
    """Return a workbook with a sheet for each table that has rows."""
    from xlsxwriter import Workbook

    buffer = io.BytesIO()
    with Workbook(buffer, {"in_memory": True, "remove_timezone": True}) as book:
        book.set_properties({"title": title, "created": created})
        writer = _Writer(book)
        for name, rows in _pages(tables):
            writer.sheet(name, rows)
    return buffer.getvalue()


def _pages(tables: Mapping[str, Sequence[Row]]) -> Iterator[tuple[str, Sequence[Row]]]:
    taken: set[str] = set()
    for title, rows in tables.items():
        stem = "".join(char if char.isalnum() or char == "-" else " " for char in title)[:_MOST_TITLE].strip()
        for start in range(0, len(rows), MOST_ROWS):
            name, number = stem, 1
            while name.casefold() in taken:
                number += 1
                name = f"{stem[: _MOST_TITLE - 4]} {number}"
            taken.add(name.casefold())
            yield name, rows[start : start + MOST_ROWS]


class _Writer:
    def __init__(self, book: Any) -> None:
        self._book = book
        self._styles: dict[str, Any] = {}
        self._head = book.add_format({"bold": True, "bottom": 1, "text_wrap": True, "quote_prefix": True})
        # The prefix keeps text from becoming a formula even after someone edits the cell.
        self._text = book.add_format({"valign": "top", "text_wrap": True, "quote_prefix": True})

    def sheet(self, title: str, rows: Sequence[Row]) -> None:
        sheet = self._book.add_worksheet(title)
        names = dict.fromkeys(name for row in rows for name in row)
        used = [name for name in names if any(_held(row.get(name)) for row in rows)]
        for column, name in enumerate(used):
            sheet.write_string(0, column, _as_text(name), self._head)
            widths = [self._cell(sheet, line, column, row.get(name)) for line, row in enumerate(rows, 1)]
            sheet.set_column(column, column, min(max(*widths, min(len(name), 18) + 2) + 2, _WIDEST))
        sheet.freeze_panes(1, 2 if title == "Segments" else 0)
        sheet.autofilter(0, 0, len(rows), max(len(used) - 1, 0))

    def _cell(self, sheet: Any, line: int, column: int, value: object) -> int:
        """Write one cell, and return the width that it needs."""
        if not _held(value):
            return 0
        if isinstance(value, Figure):
            small = value.unit == "number" and 0 < abs(value.value or 0) < 0.001
            sheet.write_number(
                line,
                column,
                value.value,
                self._style(_NUMBERS.get(value.unit, "0.00E+00" if small else "0.0000")),
            )
            return max(10, len(f"{value.value:,.2f}"))
        if isinstance(value, date):
            pattern = "yyyy-mm-dd hh:mm" if isinstance(value, datetime) else "yyyy-mm-dd"
            sheet.write_datetime(line, column, value, self._style(pattern))
            return len(pattern)
        if isinstance(value, int | float) and not isinstance(value, bool):
            sheet.write_number(line, column, value, self._style("General"))
            return 11
        text = _as_text(value)
        sheet.write_string(line, column, text, self._text)
        return len(text)

    def _style(self, pattern: str) -> Any:
        if pattern not in self._styles:
            self._styles[pattern] = self._book.add_format({"num_format": pattern, "valign": "top"})
        return self._styles[pattern]


def _held(value: object) -> bool:
    return (value.value if isinstance(value, Figure) else value) not in (None, "", [], ())


def _as_text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    words = "; ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    text = clipped(printable(words), _MOST_CHARACTERS)
    # XlsxWriter would copy text in these tags into the file as XML.
    return f"{text} " if text.startswith("<r>") and text.endswith("</r>") else text
