"""Find a workbook's formulas that nothing has calculated.

A library that writes a formula stores no result with it (openpyxl), or stores 0 and asks for a calculation on
loading (XlsxWriter). Readers give those cells as empty or as 0.
"""

import io
import re
import zipfile
from pathlib import Path

UNCALCULATED = "#UNCALCULATED!"

_FORMULA = re.compile(rb"<(?:\w+:)?f[\s>/]")
_CELL = re.compile(
    rb"<(?P<ns>(?:\w+:)?)c(?P<keys>(?:\s[^>]*)?)(?<!/)>\s*<(?P=ns)f\b(?:[^>]*/>|[^>]*>[^<]*</(?P=ns)f>)\s*"
    rb"(?:<(?P=ns)v\b[^>]*/>|<(?P=ns)v\b[^>]*>(?P<value>[^<]*)</(?P=ns)v>)?\s*</(?P=ns)c>"
)
_PLACE = re.compile(rb"""\sr=["']([A-Za-z]+)\d+["']""")
_PENDING = re.compile(rb"""fullCalcOnLoad=["'](1|true)|calcOnSave=["'](0|false)""")


def with_marks(path: Path) -> bytes | None:
    """Return the workbook with the text UNCALCULATED in each such cell, or None if it has none."""
    with zipfile.ZipFile(path) as archive:
        pending = bool(_PENDING.search(archive.read("xl/workbook.xml")))
        sheets = (name for name in archive.namelist() if "/worksheets/" in name)
        marked = {name: xml for name in sheets if (xml := _marked(archive.read(name), pending=pending))}
        if not marked:
            return None
        with zipfile.ZipFile(data := io.BytesIO(), "w") as copy:
            for name in archive.namelist():
                copy.writestr(name, marked.get(name) or archive.read(name))
    return data.getvalue()


def _marked(sheet: bytes, *, pending: bool) -> bytes | None:
    if not _FORMULA.search(sheet):
        return None
    # One result other than 0 shows that the writer gave the column its results.
    given = {_column(cell) for cell in _CELL.finditer(sheet) if cell["value"] not in (None, b"", b"0")}

    def mark(cell: re.Match[bytes]) -> bytes:
        empty = not cell["value"] and not re.search(rb"""\st=["']str""", cell["keys"])
        if not empty and not (pending and _column(cell) not in given):
            return cell[0]
        place, ns = _PLACE.search(cell["keys"]), cell["ns"]
        inner = b"<%bis><%bt>%b</%bt></%bis>" % (ns, ns, UNCALCULATED.encode(), ns, ns)
        return b'<%bc%b t="inlineStr">%b</%bc>' % (ns, place[0] if place else b"", inner, ns)

    marked = _CELL.sub(mark, sheet)
    return None if marked == sheet else marked


def _column(cell: re.Match[bytes]) -> bytes | None:
    place = _PLACE.search(cell["keys"])
    return place[1] if place else None
