"""Tell why a listed event matched no row.

A list may cover a longer period than the holdout, or rows that were left out of it, and that is harmless. Two
signs show that the holdout has lost events: ids in another form than its own, and ids that fill its gaps.
"""

import math
from collections import Counter
from collections.abc import Iterator
from string import ascii_letters

import polars as pl

from governance.tables.labels.ids import loose_form, spelled_ids
from governance.tables.table import Table

SAMPLE_ROWS = 5_000
"""Of each batch, to learn the forms of the holdout's ids."""


class Unmatched:
    """Classifies unmatched events by comparing their ids with the holdout's, before any `where`."""

    def __init__(self, events: pl.DataFrame, holdout: Table, column: str) -> None:
        self._holdout, self._column = holdout, column
        self._forms = Counter[str]()
        self._patterns: set[str] = set()
        self._longest = self._rows = 0
        self._serial_ends: list[int] = []
        for ids in self._ids() if events.height else ():
            left_out = ids.filter(ids.is_in(events["id"].implode()))
            events = events.filter(~events["id"].is_in(left_out.implode()))
            self._learn(ids)
        self._events = events
        self._listed = loose_form(events["id"])

    def in_another_form(self) -> pl.DataFrame:
        """Return the events whose row may be in the holdout under another spelling, as 42 is for L-42."""
        if self._events.is_empty():
            return self._events
        listed = self._listed
        # A counter may gain two digits after the holdout's last row.
        foreign = ~_form(listed).is_in(list(self._forms)) | (listed.str.len_chars() > self._longest + 2)
        if len(self._patterns) == 1:  # Every row is LN-something, so L-42 is suspect if there is an LN-42.
            renamed = ~foreign & ~_pattern(listed).is_in(list(self._patterns))
            for ids in self._ids() if renamed.any() else ():
                foreign |= renamed & _digits(listed).is_in(_digits(ids).implode())
        # Random ids take rare forms by chance. The forms seen once bound how often (Good and Turing).
        once = sum(rows == 1 for rows in self._forms.values())
        by_chance = len(listed) * (once + 3 * math.sqrt(once) + 1) / (self._forms.total() + 1)
        if foreign.sum() <= min(by_chance + 3 * math.sqrt(by_chance), len(listed) / 2):
            return self._events.clear()
        return self._events.filter(foreign)

    def in_gaps(self) -> pl.DataFrame:
        """Return the events that are missing from a run of serial numbers, if they are most of what is.

        A sample of the rows has gaps too, but nearly all of those are non-events.
        """
        if len(self._patterns) != 1 or not self._serial_ends:
            return self._events.clear()
        first, last = min(self._serial_ends), max(self._serial_ends)
        alike = _pattern(self._listed).is_in(list(self._patterns))
        inside = self._events.filter(alike & _serial(self._listed).is_between(first, last))
        gaps = last - first + 1 - self._rows
        return inside if 2 * inside.height > gaps else inside.clear()

    def _learn(self, ids: pl.Series) -> None:
        sample = loose_form(ids.sample(min(SAMPLE_ROWS, len(ids)), seed=0))
        self._forms.update(_form(sample))
        self._patterns.update(_pattern(sample).unique().head(2))
        self._longest = max([self._longest, *ids.str.len_chars().top_k(1)])
        self._rows += len(ids)
        if len(self._patterns) == 1:
            serials = _serial(ids).drop_nulls()
            self._serial_ends += [*serials.bottom_k(1), *serials.top_k(1)]

    def _ids(self) -> Iterator[pl.Series]:
        for part in self._holdout.parts():
            for raw in self._holdout.batches(part, [self._column]):
                yield spelled_ids(self._holdout, raw.cells[self._column]).drop_nulls()


def _form(ids: pl.Series) -> pl.Series:
    """Return an id's punctuation, whether it has letters and, for a hash, its length."""
    text = pl.col("id")
    mixed = text.str.replace_all("-", "", literal=True).str.contains(r"\d\p{L}+\d+\p{L}")
    is_hash = mixed & (text.str.len_chars() >= 16)
    punctuation = text.str.replace_all(r"[\p{L}\p{N}]", "")
    form = pl.when(is_hash).then(text.str.len_chars().cast(pl.String)).otherwise(punctuation)
    return ids.to_frame("id").select(pl.format("{} {}", form, text.str.contains(r"\p{L}"))).to_series()


def _pattern(ids: pl.Series) -> pl.Series:
    return ids.str.replace_all(r"\d+", "9")


def _digits(ids: pl.Series) -> pl.Series:
    return ids.str.replace_all(r"\D", "").str.strip_chars_start("0")


def _serial(ids: pl.Series) -> pl.Series:
    return ids.str.strip_chars(ascii_letters + "-_/# ").cast(pl.Int64, strict=False)
