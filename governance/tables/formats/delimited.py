"""CSV and TSV: every row, or an error with its line."""

import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, repeat
from typing import NamedTuple

import polars as pl

from governance.errors import InputError
from governance.formatting import counted
from governance.plan import FileOptions
from governance.tables.formats.csv_dialect import SEPARATORS, detect_separator, dialect_of
from governance.tables.formats.header import above_row_names, find_header, named_columns
from governance.tables.formats.text import CHUNK_CHARS, MAX_LINE_CHARS, TextFile
from governance.tables.table import MAX_COLUMNS, Part, Raw, Table, numbered, quoted

SAMPLE_LINES = 200
SAMPLE_CHARS = 200_000
MAX_FIELDS = 20_000
"""Counting those with no name, which a spreadsheet may write up to its last column."""

_RULER = re.compile(r"[-+ ]*---[-+ ]*")
_ROW_COUNT = r"^\s*(?:\(\d+ rows?( affected)?\)|\d+ rows? selected\.|\x1a)\s*$"
"""What SQL clients print below the names, and below the rows. Old tools end a file with Ctrl-Z."""


class _SampleRow(NamedTuple):
    first_line: int
    last_line: int
    text: str
    cells: list[str]


class DelimitedTable(Table):
    place_word = "line"
    separator: str
    slow = True

    def __init__(self, file: TextFile, options: FileOptions, section: str) -> None:
        self.file = file
        lines, skipped = _sample(file, options.header_row)
        if hint := re.fullmatch(r'"?sep=(.)"?\s*', lines[0]):
            lines[0] = "\n"
        self.separator = options.separator or (hint[1] if hint else detect_separator(lines))
        if self.separator == '"':
            raise InputError(
                f"{file.name}, line {skipped + 1}: names a quote as the separator. Correct the line."
            )
        sample = "".join(lines)
        self.dialect = dialect_of(self.separator, sample)
        located = self.dialect.rows(self.dialect.unpadded(sample), skipped)
        rows = self._sample_rows(located)
        if not rows or (options.header_row and rows[0].first_line != options.header_row):
            raise _no_header(file, options.header_row)
        row_names = self._has_row_names(rows)
        if row_names:
            rows[0].cells.insert(0, "")
        known = options.header_row or row_names
        at = 0 if known else find_header([(row.first_line, row.cells) for row in rows], file.name, section)
        line, self.header_end, _, header = rows[at]
        if len(rows) > at + 1 and _RULER.fullmatch("".join(rows[at + 1].cells)):
            self.header_end = rows[at + 1].last_line
        self.positions, self.unreadable = named_columns(header, file.name)
        self.header_width = len(header)
        self.width = self._row_width([row.cells for row in rows[at + 1 :]])
        super().__init__(file.name, dict.fromkeys(self.positions, pl.String()), options, section)
        self._check_quotes(located.filter(pl.col("first_line") <= line))
        self.untyped = frozenset(self.columns)
        self.reading = {
            "format": "TSV" if self.separator == "\t" else "CSV",
            **file.reading,
            "separator": (SEPARATORS | {" ": "space"}).get(self.separator, self.separator),
            "header": f"line {line}",
        } | ({"first field": "row names"} if row_names else {})

    def batches(self, part: Part, columns: Sequence[str]) -> Iterator[Raw]:
        for raw in self._batches([self.positions[column] for column in columns]):
            yield replace(raw, cells=raw.cells.rename(dict(zip(raw.cells.columns, columns, strict=True))))

    def _batches(self, wanted: Sequence[int]) -> Iterator[Raw]:
        """Split the file's bytes for as long as each line is simply a row, and then decode the rest."""
        first = CHUNK_CHARS // 4  # Settling conventions seldom reads past the first batch.
        done, offset = self.header_end, 0
        for lines, end in self.file.plain_blocks(done, chain([first], repeat(CHUNK_CHARS))):
            cells = (
                self.dialect.parse_plain(lines, self.width, wanted)
                if self.width <= self.header_width
                else None
            )
            if cells is None or _is_blank_or_footer(cells):
                break
            yield Raw(cells, numbered(done, cells.height))
            done, offset = done + cells.height, end
        with self.file.open(offset) as text:
            done, size = (done, CHUNK_CHARS) if offset else (self.file.skip(text, done), first)
            unfinished = ""
            while chunk := self.file.chunk(text, size, done + unfinished.count("\n")):
                size = CHUNK_CHARS
                raw, done, unfinished = self._batch(unfinished + chunk, done, wanted)
                if len(unfinished) > MAX_LINE_CHARS:
                    break
                yield raw
            if unfinished:
                raise self._stray_quote(done + 1)

    def _sample_rows(self, located: pl.DataFrame) -> list[_SampleRow]:
        """Split the rows that are not blank, each into as many fields as it has."""
        located = located.filter(~self.dialect.is_blank(located["text"]))
        if located.is_empty():
            return []
        located = located.with_columns(width=pl.Series(self.dialect.widths("".join(located["text"]))))
        rows = []
        for (width,), alike in located.group_by("width", maintain_order=True):
            if width > MAX_FIELDS:
                raise InputError(
                    f"{self.file.name}, line {alike['first_line'][0]}: has {width:,} fields, over the "
                    f"limit of {MAX_COLUMNS:,} columns. Export only those that the plan and the model use."
                )
            cells, _ = self.dialect.parse("".join(alike["text"]), width, range(width))
            for row, values in zip(alike.to_dicts(), cells.rows(), strict=True):
                texts = [(value or "").lstrip(" ") for value in values]
                rows.append(_SampleRow(row["first_line"], row["last_line"], row["text"], texts))
        return sorted(row for row in rows if "".join(row.cells).strip())

    def _has_row_names(self, rows: list[_SampleRow]) -> bool:
        """Whether each row starts with a row name, as R writes it: in quotes, unlike its numbers."""
        last = rows[-1].text
        marked = last.startswith('"') and bool(re.search(r"\d", re.sub('"[^"]*"', "", last)))
        return above_row_names([row.cells for row in rows], quoted_names=marked, commas=self.separator == ",")

    def _row_width(self, rows: list[list[str]]) -> int:
        """Return the fields that every row must have: the header's, give or take a trailing separator."""
        named = max(self.positions.values()) + 1
        widths = Counter(len(cells) for cells in rows)
        usual = max(widths, key=lambda width: (widths[width], width == self.header_width), default=0)
        spare = (cells[self.header_width :] for cells in rows if len(cells) == usual)
        return usual if usual >= named and not "".join(chain(*spare)).strip() else self.header_width

    def _batch(self, text: str, done: int, wanted: Sequence[int]) -> tuple[Raw, int, str]:
        """Return the whole rows, the lines now done, and the text of a last row whose quote is still open."""
        # A quote that the last line leaves open swallows this extra row.
        end_mark = "0" + self.separator * (self.width - 1) + "\n"
        text = self.dialect.unpadded(text) + end_mark
        spare = range(self.header_width, self.width)
        parsed, odd_widths = self.dialect.parse(text, self.width, [*wanted, *spare])
        cells = parsed.select(map(str, wanted))
        filled = (pl.col(str(position)).str.contains(r"\S") for position in spare)
        overfull = parsed.select(pl.any_horizontal(False, *filled)).to_series().arg_true()
        lines = text.count("\n") - 1
        if cells.height == lines + 1 and overfull.is_empty() and not _is_blank_or_footer(cells.head(-1)):
            return Raw(cells.head(-1), numbered(done, lines)), done + lines, ""
        located = self.dialect.rows(text, done)
        unfinished, next_line, _ = located.row(-1)
        raw = self._placed(cells, located.head(-1), odd_widths, overfull)
        empty_lines = next_line - 1 - done - (located["last_line"] - located["first_line"] + 1).head(-1).sum()
        raw = replace(raw, empty_rows=raw.empty_rows + empty_lines)
        return raw, next_line - 1, unfinished.removesuffix(end_mark)

    def _placed(
        self, cells: pl.DataFrame, rows: pl.DataFrame, odd_widths: dict[int, int], overfull: pl.Series
    ) -> Raw:
        """Give each parsed row its line, leave out blank rows and footers, and refuse a ragged row."""
        index = pl.int_range(pl.len())
        rows = rows.with_columns(
            fields=index.replace_strict(odd_widths, default=self.width) if odd_widths else pl.lit(self.width),
            blank=self.dialect.is_blank(rows["text"]),
        )
        fits = pl.col("fields") == self.width
        is_data = ~pl.col("blank") & ~pl.col("text").str.contains(_ROW_COUNT)
        parsed = rows.filter(fits)
        ragged = pl.concat([rows.filter(~fits & is_data), parsed.filter(index.is_in(overfull.implode()))])
        if ragged.height:
            line, fields = ragged.sort("first_line").select("first_line", "fields").row(0)
            self._check_quotes(rows.filter(pl.col("first_line") <= line))
            raise self._ragged(line, fields)
        self._check_quotes(rows)
        keep = parsed.select(is_data).to_series()
        places = parsed["first_line"].filter(keep)
        return Raw(cells.head(parsed.height).filter(keep), places, int(rows["blank"].sum()))

    def _check_quotes(self, rows: pl.DataFrame) -> None:
        rows = rows.filter(pl.col("last_line") > pl.col("first_line"))
        if rows.height and (stray := rows.filter(self.dialect.swallows_rows(rows, self.width))).height:
            raise self._stray_quote(stray["first_line"][0])

    def _stray_quote(self, line: int) -> InputError:
        return InputError(
            f'{self.name}, line {line}: a quote (") opens here and swallows the lines after it. '
            'Remove it, or quote the whole field and double the quote inside (""). '
            "If they really are one value, take its line breaks out, or give the table as Parquet."
        )

    def _ragged(self, line: int, fields: int) -> InputError:
        actual = "a value after the last column" if fields == self.width else counted(fields, "field")
        return InputError(
            f"{self.name}, line {line}: has {actual}, but a row should have {counted(self.width, 'field')}. "
            f"Mend or remove the line, and quote any value that holds {quoted(self.separator)}. If the "
            f"layout was misread ({self.reading['separator']}, names on {self.reading['header']}), "
            f"set {self.section}.separator or {self.section}.header_row.",
            key=f"{self.section}.separator",
        )


def _is_blank_or_footer(cells: pl.DataFrame) -> bool:
    """Whether a row is blank in all of these columns or, with a single column, is an SQL client's footer."""
    first = cells.to_series()
    if cells.width == 1 and first.tail(3).str.contains(_ROW_COUNT).any():
        return True
    cells = cells.filter(((first < "!") | (first > "~")).fill_null(True))  # it may start with a space
    for column in cells.columns:
        cells = cells.filter(cells[column].str.strip_chars().fill_null("") == "")
        if cells.is_empty():
            return False
    return True


def _sample(file: TextFile, header_row: int | None) -> tuple[list[str], int]:
    """Return some lines from the header's row or the top, and how many came before them."""
    with file.open() as text:
        skipped = file.skip(text, (header_row or 1) - 1)
        start = file.chunk(text, SAMPLE_CHARS, skipped)
        for _ in range(10 - start.count("\n")):
            start += file.chunk(text, 0, skipped + start.count("\n"))
    if not start.strip():
        raise _no_header(file, header_row)
    return io.StringIO(start.removeprefix("\ufeff")).readlines()[:SAMPLE_LINES], skipped


def _no_header(file: TextFile, header_row: int | None) -> InputError:
    if header_row:
        return InputError(
            f"{file.name}: line {header_row} has no column names. Check {file.section}.header_row."
        )
    return InputError(f"{file.name}: is empty. Export it again, with a row of column names.")
