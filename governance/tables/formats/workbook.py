"""One sheet of an xlsx workbook. It is held in memory, so its size is limited."""

import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, TYPE_CHECKING

import polars as pl

from governance.errors import InputError, Problem, suggest
from governance.plan import FileOptions
from governance.tables.formats.formulas import UNCALCULATED, with_marks
from governance.tables.formats.header import find_header, named_columns
from governance.tables.table import Part, Raw, Table, batch_rows, first_line, folded, numbered, quoted

if TYPE_CHECKING:
    from fastexcel import ExcelReader

MAX_BYTES = 200_000_000
MAX_UNPACKED_BYTES = 1_000_000_000
MAX_CELLS = 30_000_000
"""From A1 to the last row and column that hold a value: the reader allocates all of them."""

_SAMPLE_ROWS = 200
_OTHER_FORMATS = {
    "xl/workbook.bin": "a binary workbook (xlsb)",
    "content.xml": "an OpenDocument file (ods)",
    "Index/Document.iwa": "an Apple Numbers file",
}
_CALCULATE = "Open the workbook, recalculate it and save it, or write values in place of the formulas."
_FILLED_CELL = r"""<(?:\w+:)?c\s(?:[^>]*\s)?r=["'][A-Za-z]+\d+["'](?:[^>]*[^/>])?>"""


class WorkbookTable(Table):
    has_real_numbers = True
    libraries = ("fastexcel",)

    def __init__(self, path: Path, options: FileOptions, section: str) -> None:
        import fastexcel

        try:
            _check_size(path)
            book = fastexcel.read_excel(with_marks(path) or path.read_bytes())
            sheet = _choose_sheet(book, path, options.sheet, section)
            grid = _grid(book, sheet)
        except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, OSError, RuntimeError) as error:
            raise _unreadable(path, error) from error
        filled = grid.select(pl.any_horizontal(False, pl.all().str.strip_chars() != "")).to_series()
        places = numbered(0, grid.height).filter(filled.fill_null(False))
        header = _header_row(grid, places, f"{path}, sheet {quoted(sheet)}", options, section)
        if UNCALCULATED in grid.row(header - 1):
            raise InputError(
                f"the names in row {header} are formulas that were never calculated.", _CALCULATE, place=path
            )
        positions, repeated = named_columns([cell or "" for cell in grid.row(header - 1)], str(path))
        self.places = places.filter(places > header)
        self.empty_rows = grid.height - header - len(self.places)
        rows = self.places - 1
        self.cells = pl.DataFrame({name: grid.to_series(at).gather(rows) for name, at in positions.items()})
        if options.decimal == ",":
            raise InputError(
                f"{path}: a workbook's numbers have no decimal mark to set. Remove {section}.decimal, "
                "and convert any numbers that are stored as text."
            )
        super().__init__(str(path), self.cells.schema, options, section)
        self.rows = self.cells.height
        self.unreadable = repeated | dict(self._uncalculated())
        self.untyped = frozenset(self.columns)
        self.reading = {"format": "xlsx", "sheet": sheet, "header": f"row {header}"}

    def batches(self, part: Part, columns: Sequence[str]) -> Iterator[Raw]:
        size = batch_rows(len(columns))
        for start in range(0, self.cells.height, size):
            cells = self.cells[list(columns)].slice(start, size)
            yield Raw(cells, self.places.slice(start, size), 0 if start else self.empty_rows)

    def _uncalculated(self) -> Iterator[tuple[str, Problem]]:
        for name, cells in self.cells.to_dict().items():
            if len(places := self.places.filter(cells.rename("cell") == UNCALCULATED)):
                text = f"has formulas that were never calculated (first in row {places[0]})."
                yield name, Problem(f"column {quoted(name)} {text}", _CALCULATE)


def _unreadable(path: Path, error: Exception) -> InputError:
    if value := re.search(r"Unsupported cell error value '(#[\w/!?]+)'", str(error)):
        sheet = re.search(r"while loading sheet (.+)", str(error))
        cell = f"a cell of sheet {quoted(sheet[1])}" if sheet else "a cell"
        return InputError(
            f"{path}: {cell} shows the error {value[1]}, which the workbook reader does not support. "
            "Correct or clear that cell, or save the table as CSV."
        )
    return InputError(
        f"{path}: cannot be read as an xlsx workbook ({first_line(error)}). "
        "Save it again as xlsx or CSV; if it is a zip archive, unpack it."
    )


def _check_size(path: Path) -> None:
    remedy = "Save the sheet as CSV or Parquet."
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: is over the limit of {MAX_BYTES:,} bytes for a workbook. {remedy}")
    with zipfile.ZipFile(path) as archive:
        for member_name, form in _OTHER_FORMATS.items():
            if member_name in archive.namelist():
                raise InputError(f"{path}: is {form}, which is not read. Save it as xlsx or CSV.")
        if "xl/workbook.xml" not in archive.namelist():
            raise zipfile.BadZipFile("it holds no workbook under the usual name, xl/workbook.xml")
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(
                f"{path}: unpacks to over the limit of {MAX_UNPACKED_BYTES:,} bytes for a workbook. {remedy}"
            )
        for member in archive.infolist():
            with archive.open(member) as data:
                if _extent(data) > MAX_CELLS:
                    raise InputError(
                        f"{path}: has a sheet that spans over the limit of {MAX_CELLS:,} cells. "
                        "Delete any stray cells far from the table, or save the sheet as CSV."
                    )


def _extent(data: IO[bytes]) -> int:
    """Return the cells that a sheet spans. Reading to the end also shows that its stated size is true."""
    rows, columns, tail = 0, 0, b""
    while (block := data.read(8_000_000)) and rows * columns <= MAX_CELLS:
        tags = pl.Series([(tail + block).decode("latin-1")]).str.extract_all(_FILLED_CELL)[0]
        cells = tags.str.extract_groups(r"""\sr=["']([A-Za-z]+)(\d+)""").struct.unnest()
        for letters in cells["1"].unique():
            columns = max(
                columns, sum(26**at * (ord(c) - 64) for at, c in enumerate(letters.upper()[::-1][:9]))
            )
        rows = max([rows, *cells["2"].str.head(12).cast(pl.Int64).top_k(1)])
        tail = block[-500:]
    return rows * columns


def _choose_sheet(book: "ExcelReader", path: Path, wanted: str | None, section: str) -> str:
    names = book.sheet_names
    if wanted:
        if match := next((name for name in names if folded(name) == folded(wanted)), None):
            return match
        raise InputError(f"{path}: has no sheet {quoted(wanted)} ({section}.sheet). {suggest(wanted, names)}")
    if len(names) > 1:
        widths = {name: book.load_sheet(name, header_row=None, dtypes="string").width for name in names}
        # A sheet of one column is a note, unless there is nothing else.
        names = [name for name in names if widths[name] > 1] or [name for name in names if widths[name]]
    if not names:
        raise InputError(f"{path}: is empty. Export it again.")
    if len(names) > 1:
        raise InputError(
            f"has several sheets ({', '.join(map(quoted, names))}).",
            f"Name the one to read in {section}.sheet.",
            place=path,
            key=f"{section}.sheet",
        )
    return names[0]


def _grid(book: "ExcelReader", sheet: str) -> pl.DataFrame:
    """Return every cell from row 1 as text. The library rounds numbers to 9 places, so respell those."""
    shown, errors = book.load_sheet(
        sheet, header_row=None, skip_rows=0, dtypes="string"
    ).to_arrow_with_errors()
    exact = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="float").to_polars()
    columns = []
    for text, numbers in zip(pl.DataFrame(shown), exact, strict=True):
        rounded = (text.cast(pl.Float64, strict=False) != numbers).fill_null(False)
        columns.append(numbers.cast(pl.String).zip_with(rounded, text))
    for error in errors.errors if errors else ():
        row, column = error.offset_position
        cause = re.sub(r".*Error\((\w+)\).*", r"\1", error.detail)
        columns[column][row] = {"NA": "#N/A", "Div0": "#DIV/0!"}.get(cause, f"#{cause.upper()}!")
    return pl.DataFrame(columns)


def _header_row(grid: pl.DataFrame, filled: pl.Series, where: str, options: FileOptions, section: str) -> int:
    if filled.is_empty():
        raise InputError(f"{where}: is empty. Export it again, with a row of column names.")
    if options.header_row is None:
        rows = [(at, [cell or "" for cell in grid.row(at - 1)]) for at in filled.head(_SAMPLE_ROWS)]
        return int(rows[find_header(rows, where, section)][0])
    if options.header_row > grid.height or options.header_row not in filled:
        raise InputError(
            f"{where}: row {options.header_row} has no column names. Check {section}.header_row."
        )
    return options.header_row
