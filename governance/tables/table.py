"""What every file format offers: named columns, and rows in batches."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol, TypeVar

import numpy as np
import polars as pl

from governance.errors import InputError, Problem
from governance.formatting import printable
from governance.plan import FileOptions
from governance.record.inputs import Joined
from governance.tables.dating.calendar import Calendar

ROW = "__row__"
"""The column that numbers a table's rows from 1. Titles and empty rows do not count."""
IMMATURE = "__immature__"
"""The column that marks the rows whose outcome is not known yet, where a reader keeps them."""
DECLINED = "__declined__"
"""The column that marks the rows which were declined, where a plan says which those are."""

MAX_COLUMNS = 10_000
BATCH_ROWS = 250_000
"""The most rows that a caller gets at once."""
CHECK_ROWS = 1_000_000
CHECK_CELLS = 4_000_000
"""The most that are typed and checked at once. Each check has a fixed cost, so narrow batches are long."""
WIDE_ROWS, WIDE_CELLS = 10_000, 32_000_000
"""Each column has a fixed cost too, so a very wide batch may hold more cells, to get this many rows."""

_INDEX_NAME = re.compile(r"__index_level_\d+__|__null_dask_index__|Unnamed: 0(\.\d+)*|[Rr]ow[._]?names?|")
_UNNAMED_FIRST = ("...1", "_c0")
"""What readr and Spark call a first column that had no name."""

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


class Workers(Protocol):
    """A cluster, as a table sees it."""

    @property
    def threads(self) -> int: ...

    def map(self, function: Callable[[Item], Outcome], items: Sequence[Item]) -> Iterator[Outcome]:
        """Call a function on the workers, and yield its results in order."""


@dataclass(frozen=True)
class Part:
    """A run of rows that can be read without the others."""

    start: int = 0
    """How many rows of the table come before it."""
    rows: int | None = None


@dataclass(frozen=True)
class Raw:
    """A batch as the file stores it."""

    cells: pl.DataFrame
    places: pl.Series | None = None
    """Each row's line, or its row in a sheet, where that is not simply its number."""
    empty_rows: int = 0


class Table(ABC):
    rows: int | None = None
    """The number of rows, if it is known without reading them."""
    place_word = "row"
    untyped: frozenset[str] = frozenset()
    """The columns that arrive as text because the file gives them no type."""
    separator: str | None = None
    has_real_numbers = False
    """Whether some of that text may be numbers that the file stored as such, which arrive with a point."""
    libraries: tuple[str, ...] = ()
    """The distributions that read it, beside Polars and Arrow."""
    slow = False
    """Whether it is so slow to parse that a reader should keep its rows for the next pass."""
    unreadable: Mapping[str, Problem] = {}
    """Columns that do no harm until something asks for them."""
    workers: Workers | None = None
    """The cluster that reads it, if this machine does not."""
    joined: Joined | None = None
    """How a table of labels met it, if one did."""
    calendar: Calendar | None = None
    """Its window and its labels' delays, if it is seen as of one day."""

    def __init__(
        self, name: str, schema: Mapping[str, pl.DataType], options: FileOptions, section: str
    ) -> None:
        self.name = name
        self.schema = dict(schema)
        self.columns = tuple(schema)
        self.options = options
        self.section = section
        self.reading: dict[str, str] = {}
        self.index_columns = frozenset(
            [*filter(_INDEX_NAME.fullmatch, schema), *(set(self.columns[:1]) & set(_UNNAMED_FIRST))]
        )
        """The columns that the file shows to be a stored index or row names."""

    def find(self, name: str) -> str | None:
        """Return the file's spelling of a column: exact, else ignoring letter case and stray spaces."""
        wanted = name if name in self.schema else folded(name)
        matches = (
            [name] if name in self.schema else [column for column in self.columns if folded(column) == wanted]
        )
        if len(matches) > 1:
            raise InputError(
                f"{quoted(name)} could be the column {' or '.join(map(quoted, matches))}.",
                "Spell it exactly as the file does, or rename one of them.",
                place=self.name,
            )
        if matches and (problem := self.unreadable.get(matches[0])):
            raise InputError(problem.text, problem.remedy, place=self.name)
        return matches[0] if matches else None

    def parts(self) -> Sequence[Part]:
        return (Part(),)

    def each_part(self, function: Callable[[Part], Outcome]) -> Iterator[Outcome]:
        """Yield a function's result for each part, in order. It runs where the rows are read."""
        return self.workers.map(function, self.parts()) if self.workers else map(function, self.parts())

    @abstractmethod
    def batches(self, part: Part, columns: Sequence[str]) -> Iterator[Raw]:
        """Yield every row of the part, or raise InputError."""

    def locate(self, places: Sequence[int]) -> str:
        """Return 'line 4' or 'rows 3, 9'."""
        return f"{self.place_word}{'s' if len(places) > 1 else ''} {', '.join(map(str, places))}"


@lru_cache(maxsize=4 * MAX_COLUMNS)
def folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).replace("\u200b", "").split()).casefold()


def quoted(value: object) -> str:
    """Return a name or a value as a message should show it."""
    text = str(value)
    return f"'{printable(text[:60])}{'…' if len(text) > 60 else ''}'".replace("\n", "\\n").replace(
        "\t", "\\t"
    )


def check_names(table: str, names: Sequence[str]) -> None:
    if len(names) > MAX_COLUMNS:
        raise InputError(
            f"{table}: has {len(names):,} columns, over the limit of {MAX_COLUMNS:,}. "
            "Export only the columns that the plan and the model use."
        )
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(
            f"{table}: the header repeats the column {', '.join(map(quoted, repeated[:10]))}. "
            "Give each column its own name."
        )


def batch_rows(columns: int) -> int:
    columns = max(columns, 1)
    return max(min(CHECK_ROWS, CHECK_CELLS // columns), min(WIDE_ROWS, WIDE_CELLS // columns), 1)


def numbered(start: int, rows: int) -> pl.Series:
    """Return the numbers of the `rows` rows that follow the first `start`."""
    return pl.Series(np.arange(start + 1, start + 1 + rows, dtype=np.int64))


def in_batches(cells: pl.DataFrame) -> Iterator[Raw]:
    return map(Raw, cells.iter_slices(batch_rows(cells.width)))


def first_line(error: BaseException) -> str:
    """Return the gist of a library's error."""
    return printable((str(error).strip() or type(error).__name__).splitlines()[0][:200])
