"""Split CSV text with Arrow, find the lines that each row lies on, and detect the separator."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import polars as pl

SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar"}

_STAND_IN = "\x1f"
"""Arrow splits at a single byte, so this takes the place of a separator that is not ASCII."""


@dataclass(frozen=True)
class Dialect:
    separator: str
    aligned: bool = False
    """Whether a run of spaces is one separator."""

    @property
    def _escaped(self) -> str:
        return rf"\U{ord(self.separator):08x}"

    def unpadded(self, text: str) -> str:
        """Remove the spaces before an opening quote, which would make Arrow take the quote for text."""
        quoted = '"(?:[^"]|"")*"?'
        if self.aligned:
            pattern = rf"(?m)(^| ) *({quoted})?"
        elif '"' in text and self.separator != " " and self._pads_a_quote(text):
            pattern = rf"(?m)(^|{self._escaped}) *({quoted})"
        else:
            return text
        return str(pl.Series([text]).str.replace_all(pattern, "${1}${2}")[0])

    def _pads_a_quote(self, text: str) -> bool:
        return bool(pl.Series([text]).str.contains(rf'(?m)(?:^|{self._escaped}) +"')[0])

    def parse(self, text: str, width: int, positions: Sequence[int]) -> tuple[pl.DataFrame, dict[int, int]]:
        """Return these fields of the rows that have `width` fields, and each other row's width by its index.

        An empty line is not a row. The columns are named by position, and an empty field is null.
        """
        if not self.separator.isascii():
            cells, others = Dialect(_STAND_IN).parse(
                text.replace(self.separator, _STAND_IN), width, positions
            )
            return cells.select(pl.all().str.replace_all(_STAND_IN, self.separator, literal=True)), others
        widths: dict[int, int] = {}

        def note_width(row: Any) -> str:
            widths[row.number - 1] = row.actual_columns
            return "skip"

        if text.startswith("\ufeff"):  # Arrow would drop it from the first row, and from no other.
            text = "\n" + text
        cells = self._split(
            text.encode(), width, positions, newlines_in_values=True, invalid_row_handler=note_width
        )
        return cells, widths

    def parse_plain(self, lines: memoryview, width: int, positions: Sequence[int]) -> pl.DataFrame | None:
        """Return a row for each line of UTF-8 with no quotes, or None if one has not `width` fields.

        An empty line gives a row of nulls.
        """
        import pyarrow as pa

        if self.aligned or not self.separator.isascii():
            return None
        try:
            return self._split(lines, width, positions, ignore_empty_lines=False)
        except pa.ArrowInvalid:
            return None

    def _split(
        self, data: bytes | memoryview, width: int, positions: Sequence[int], **options: object
    ) -> pl.DataFrame:
        import pyarrow as pa
        from pyarrow import csv

        names = list(map(str, positions))
        parsed = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(
                column_names=list(map(str, range(width))), block_size=len(data) + 1, use_threads=False
            ),
            csv.ParseOptions(delimiter=self.separator, **options),
            csv.ConvertOptions(
                include_columns=names,
                column_types=dict.fromkeys(names, pa.string()),
                strings_can_be_null=True,
                null_values=[""],
                check_utf8=False,
            ),
        )
        return pl.DataFrame(parsed)

    def widths(self, text: str) -> list[int]:
        """Return the number of fields in each row."""
        single, others = self.parse(text, 1, [0])
        return [others.get(index, 1) for index in range(single.height + len(others))]

    def rows(self, text: str, lines_before: int) -> pl.DataFrame:
        """Return the `text`, `first_line` and `last_line` of each row that `parse` sees."""
        field = rf'(?:"(?:[^"]|"")*"?)?[^{self._escaped}\n]*'
        texts = pl.Series([text]).str.extract_all(rf"{field}(?:{self._escaped}{field})*\n?")[0]
        lines = texts.str.count_matches("\n", literal=True).cast(pl.Int64)
        last = lines.cum_sum() + lines_before
        rows = pl.DataFrame({"text": texts, "first_line": last - lines + 1, "last_line": last})
        return rows.filter(~texts.is_in(["", "\n"]))

    def is_blank(self, rows: pl.Series) -> pl.Series:
        space = rf"[\s--{self._escaped}]*"
        field = rf'{space}(?:"{space}"{space})?'
        return rows.str.contains(rf"^{field}(?:{self._escaped}{field})*$")

    def swallows_rows(self, rows: pl.DataFrame, width: int) -> pl.Series:
        """Mark each row of several lines that is badly quoted, or has two lines that could each be a row."""
        field = rf'(?:"(?:[^"]|"")*"|[^"{self._escaped}\n][^{self._escaped}\n]*)?'
        well_quoted = rows["text"].str.contains(rf"^{field}(?:{self._escaped}{field})*\n$")
        line = pl.element()
        full = (line.str.count_matches(self.separator, literal=True) >= width - 1) & line.str.contains(r"\S")
        full_lines = rows["text"].str.split("\n").list.eval(full).list.sum()
        return (rows["last_line"] > rows["first_line"]) & (~well_quoted | (full_lines > 1))


def detect_separator(lines: Sequence[str]) -> str:
    """Return the separator that gives the longest run of rows of one width."""
    filled = [line for line in lines if line.strip()]
    text = "".join(filled)
    present = [mark for mark in SEPARATORS if mark in text]
    common = [mark for mark in present if 2 * sum(mark in line for line in filled) > len(filled)]
    if len(common) == 1:
        return common[0]
    if not common and re.fullmatch(r'"[^"]*"( "[^"]*")+\s*', filled[0] if filled else ""):
        return " "  # R's write.table
    # A comma loses a tie, because it is also a decimal mark.
    return max(
        common or present, key=lambda mark: (_longest_run(Dialect(mark), text), mark != ","), default=","
    )


def _longest_run(dialect: Dialect, text: str) -> int:
    """Count a header with the rows below it even if it lacks one field, such as a trailing separator's."""
    longest, above = 0, 0
    for width, rows in groupby(dialect.widths(dialect.unpadded(text))):
        if width > 1:
            longest = max(longest, len(list(rows)) + int(above > 1 and abs(above - width) == 1))
        above = width
    return longest


def dialect_of(separator: str, sample: str) -> Dialect:
    """Two spaces in a row enclose an empty field, unless the rows agree better when they do not."""
    plain, aligned = Dialect(separator), Dialect(separator, aligned=True)
    if separator != " " or not sample.strip():
        return plain
    return max(
        plain, aligned, key=lambda dialect: max(Counter(dialect.widths(dialect.unpadded(sample))).values())
    )
