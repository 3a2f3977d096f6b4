"""CSV and TSV: every row, or an error with its line.

Arrow parses a run of lines when each is plainly one row. Any other run goes through Python's
parser, which is slower but knows the line of every row.
"""

import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from importlib import util
from itertools import chain, islice
from typing import Any, TextIO

import numpy as np
import polars as pl

from governance.errors import InputError
from governance.formatting import counted
from governance.plan import FileOptions
from governance.tables.sources.header import above_row_names, find_header, named_columns
from governance.tables.sources.text import CHUNK_CHARS, MAX_LINE_CHARS, TextFile
from governance.tables.table import Part, Raw, Table, numbered, quoted

SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar"}
SAMPLE_LINES = 200
SAMPLE_CHARS = 200_000

_RULER = re.compile(r"[-+ ]*---[-+ ]*")
_ROW_COUNT = re.compile(r"\(\d+ rows?( affected)?\)\s*|\d+ rows? selected\.\s*|\x1a")
"""What SQL clients print below the names, and below the rows. Old tools end a file with Ctrl-Z."""

# The field limit belongs to the parser's module, so load a copy of our own and leave the caller's alone.
_spec: Any = util.find_spec("_csv")
csv: Any = util.module_from_spec(_spec)
_spec.loader.exec_module(csv)
csv.field_size_limit(MAX_LINE_CHARS)


class DelimitedTable(Table):
    place_word = "line"
    separator: str
    slow = True
    libraries = ("clevercsv",)

    def __init__(self, file: TextFile, options: FileOptions, section: str) -> None:
        self.file = file
        lines, skipped = _sample(file, options.header_row)
        if hint := re.fullmatch(r'"?sep=(.)"?\s*', lines[0]):
            lines[0] = "\n"
        self.separator = options.separator or (hint[1] if hint else _sniff(lines))
        if self.separator == '"':
            raise InputError(
                f"{file.name}, line {skipped + 1}: names a quote as the separator. Correct the line."
            )
        rows = self._sample_rows(lines, skipped)
        if not rows or (options.header_row and rows[0][0] != options.header_row):
            raise _no_header(file, options.header_row)
        row_names = self._has_row_names(rows, lines[rows[-1][0] - 1 - skipped])
        if row_names:
            rows[0][2].insert(0, "")
        known = options.header_row or row_names
        at = 0 if known else find_header([(r[0], r[2]) for r in rows], file.name, section)
        line, self.header_end, header = rows[at]
        if len(rows) > at + 1 and _RULER.fullmatch("".join(rows[at + 1][2])):
            self.header_end = rows[at + 1][1]
        self.positions, self.unreadable = named_columns(header, file.name)
        self.header_width = len(header)
        self.width = self._row_width([cells for _, _, cells in rows[at + 1 :]])
        super().__init__(file.name, dict.fromkeys(self.positions, pl.String()), options, section)
        for first, last, _ in rows[: at + 1]:
            if last > first:
                self._check_quotes(lines[first - 1 - skipped : last - skipped], first)
        self.untyped = frozenset(self.columns)
        self.reading = {
            "format": "TSV" if self.separator == "\t" else "CSV",
            **file.reading,
            "separator": (SEPARATORS | {" ": "space"}).get(self.separator, self.separator),
            "header": f"line {line}",
        } | ({"first field": "row names"} if row_names else {})

    def batches(self, part: Part, columns: Sequence[str]) -> Iterator[Raw]:
        with self.file.open() as text:
            done = sum(1 for _ in islice(text, self.header_end))
            size = CHUNK_CHARS // 4  # Settling conventions seldom reads past the first batch.
            while chunk := self.file.chunk(text, size):
                size = CHUNK_CHARS
                if raw := self._plain(chunk, done, columns):
                    done += raw.cells.height
                else:
                    raw, done = self._careful(chunk, text, done, columns)
                yield raw

    def _parser(self, lines: Iterable[str], *, strict: bool = False) -> Any:
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=strict)

    def _sample_rows(self, lines: list[str], skipped: int) -> list[tuple[int, int, list[str]]]:
        """Return the first line, last line and cells of each row that is not empty."""
        parser, rows, done = self._parser(lines), [], skipped
        for cells in parser:
            if "".join(cells).strip():
                rows.append((done + 1, skipped + parser.line_num, cells))
            done = skipped + parser.line_num
        return rows

    def _has_row_names(self, rows: list[tuple[int, int, list[str]]], last_line: str) -> bool:
        """R quotes its row names, and no number."""
        marked = last_line.startswith('"') and bool(re.search(r"\d", re.sub('"[^"]*"', "", last_line)))
        return above_row_names([row[2] for row in rows], quoted_names=marked, commas=self.separator == ",")

    def _row_width(self, rows: list[list[str]]) -> int:
        """Return the fields that every row must have: the header's, give or take a trailing separator."""
        named = max(self.positions.values()) + 1
        widths = Counter(len(cells) for cells in rows)
        usual = max(widths, key=lambda width: (widths[width], width == self.header_width), default=0)
        spare = (cells[self.header_width :] for cells in rows if len(cells) == usual)
        return usual if usual >= named and not "".join(chain(*spare)).strip() else self.header_width

    def _plain(self, chunk: str, done: int, columns: Sequence[str]) -> Raw | None:
        """Return the rows if each line is one of the right width, with no doubt about its quotes."""
        import pyarrow as pa
        from pyarrow import csv as arrow

        if not self.separator.isascii():  # Arrow splits at a single byte.
            return None
        if '"' in chunk and (f'{self.separator} "' in chunk or '\n "' in chunk or chunk.startswith(' "')):
            return None
        wanted = [str(self.positions[column]) for column in columns]
        spare = [str(index) for index in range(self.header_width, self.width)]
        # A quote that the last line leaves open swallows this extra row, which shows in the count.
        data = (chunk + "0" + self.separator * (self.width - 1) + "\n").encode()
        try:
            parsed = arrow.read_csv(
                pa.BufferReader(data),
                arrow.ReadOptions(
                    column_names=list(map(str, range(self.width))),
                    block_size=len(data) + 1,
                    use_threads=False,
                ),
                arrow.ParseOptions(delimiter=self.separator, newlines_in_values=True),
                arrow.ConvertOptions(
                    include_columns=wanted + spare,
                    column_types=dict.fromkeys(wanted + spare, pa.string()),
                    strings_can_be_null=True,
                    null_values=[""],
                    check_utf8=False,
                ),
            )
        except pa.ArrowInvalid:
            return None
        if parsed.num_rows != np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")):
            return None
        cells = pl.DataFrame(parsed).head(-1)
        if any(cells[name].count() for name in spare) or _has_blank_row(cells):
            return None
        return Raw(
            cells[wanted].rename(dict(zip(wanted, columns, strict=True))), numbered(done, cells.height)
        )

    def _careful(self, chunk: str, rest: TextIO, done: int, columns: Sequence[str]) -> tuple[Raw, int]:
        """Return the chunk's rows, reading on to the end of the last, and the lines now done."""
        lines = io.StringIO(chunk).readlines()
        wanted = [self.positions[column] for column in columns]
        rows, places, empty, used, own = [], [], 0, 0, len(lines)

        def source() -> Iterator[str]:
            yield from lines[:own]
            while line := self.file.line(rest):
                lines.append(line)
                yield line
            lines.append("\n")
            yield "\n"

        parser = self._parser(source())
        while used < own:
            place = done + used + 1
            try:
                cells = next(parser)
            except csv.Error as error:
                raise self._stray_quote(place) from error
            if parser.line_num > used + 1:
                self._check_quotes(lines[used : parser.line_num], place)
            used = parser.line_num
            if not "".join(cells).strip():
                empty += 1
                continue
            if len(cells) == 1 and _ROW_COUNT.fullmatch(cells[0]):
                continue
            if len(cells) != self.width or "".join(cells[self.header_width :]).strip():
                raise self._ragged(place, len(cells))
            rows.append([cells[index] or None for index in wanted])
            places.append(place)
        frame = pl.DataFrame(rows, schema=dict.fromkeys(columns, pl.String), orient="row")
        return Raw(frame, pl.Series(places, dtype=pl.Int64), empty), done + used

    def _check_quotes(self, lines: list[str], place: int) -> None:
        """Refuse a row of several lines that is badly quoted, or of which two could each be a row."""
        try:
            list(self._parser(lines, strict=True))
        except csv.Error as error:
            raise self._stray_quote(place) from error
        if sum(line.count(self.separator) >= self.width - 1 for line in lines if line.strip()) > 1:
            raise self._stray_quote(place)

    def _stray_quote(self, line: int) -> InputError:
        return InputError(
            f'{self.name}, line {line}: a quote (") opens here and swallows the lines after it. '
            'Remove it, or quote the whole field and double the quote inside (""). '
            "If they really are one value, take its line breaks out, or give the table as Parquet."
        )

    def _ragged(self, line: int, fields: int) -> InputError:
        found = "a value after the last column" if fields == self.width else counted(fields, "field")
        return InputError(
            f"{self.name}, line {line}: has {found}, but a row should have {counted(self.width, 'field')}. "
            f"Mend or remove the line, and quote any value that holds {quoted(self.separator)}. If the "
            f"layout was misread ({self.reading['separator']}, names on {self.reading['header']}), "
            f"set {self.section}.separator or {self.section}.header_row.",
            key=f"{self.section}.separator",
        )


def _has_blank_row(cells: pl.DataFrame) -> bool:
    first = cells.to_series()
    cells = cells.filter(((first < "!") | (first > "~")).fill_null(True))  # it may start with a space
    for column in cells.columns:
        cells = cells.filter(cells[column].str.strip_chars().fill_null("") == "")
        if cells.is_empty():
            return False
    return True


def _sample(file: TextFile, header_row: int | None) -> tuple[list[str], int]:
    """Return some lines from the header's row or the top, and how many came before them."""
    with file.open() as text:
        skipped = sum(1 for _ in islice(text, (header_row or 1) - 1))
        start = file.chunk(text, SAMPLE_CHARS) + "".join(file.line(text) for _ in range(10))
    if not start.strip():
        raise _no_header(file, header_row)
    return io.StringIO(start.removeprefix("\ufeff")).readlines()[:SAMPLE_LINES], skipped


def _no_header(file: TextFile, header_row: int | None) -> InputError:
    if header_row:
        return InputError(
            f"{file.name}: line {header_row} has no column names. Check {file.section}.header_row."
        )
    return InputError(f"{file.name}: is empty. Export it again, with a row of column names.")


def _sniff(lines: list[str]) -> str:
    """Return the separator. The sniffer is slow to load, so it is not asked if only one is in most lines."""
    filled = [line for line in lines if line.strip()]
    common = [mark for mark in SEPARATORS if 2 * sum(mark in line for line in filled) > len(filled)]
    if len(common) == 1:
        return common[0]
    if not common and re.fullmatch(r'"[^"]*"( "[^"]*")+\s*', filled[0] if filled else ""):
        return " "  # R's write.table
    import clevercsv

    sample = "".join(line[:2_000].rstrip("\n") + "\n" for line in filled[:50])
    dialect = clevercsv.Detector().detect(sample, delimiters=common or list(SEPARATORS), method="consistency")
    return str((dialect and dialect.delimiter) or next(iter(common), ","))
