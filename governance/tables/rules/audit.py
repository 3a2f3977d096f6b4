"""The counts and examples from checking rows. Audits add in any order and give the same sum."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

FIRST_ROWS = 5
MOST_LABELS = 8

Key = TypeVar("Key")


@dataclass(frozen=True)
class Seen:
    """How many rows have something in common, and the place and value of the first few."""

    rows: int = 0
    first: tuple[tuple[int, str | None], ...] = ()

    def __add__(self, other: "Seen") -> "Seen":
        first = sorted(self.first + other.first, key=lambda row: row[0])
        return Seen(self.rows + other.rows, tuple(first[:FIRST_ROWS]))

    @property
    def places(self) -> list[int]:
        return [place for place, _ in self.first]


@dataclass(frozen=True)
class Audit:
    rows: int = 0
    """The rows read."""
    counts: Counter[str] = field(default_factory=Counter)
    """Rows that were not used, under the names that TableFacts gives them."""
    faults: Mapping[str, Seen] = field(default_factory=dict)
    """By the key of the rule that was broken."""
    nulls: Mapping[str, Seen] = field(default_factory=dict)
    labels: Mapping[str, Seen] = field(default_factory=dict)
    """The earliest distinct labels. Once there are MOST_LABELS, their counts may be short."""
    hashes: tuple[tuple[str, NDArray[np.uint64]], ...] = ()
    """Of the values that must not repeat, by field."""
    span: tuple[datetime, ...] = ()
    """The first and last time among the rows used."""
    latest: datetime | None = None
    """The last time among all the rows read."""
    aside: pl.DataFrame | None = None
    """One batch's rows that were set aside, with unreadable values as null. A sum does not keep them."""
    spellings: Mapping[tuple[str, str], Seen] = field(default_factory=dict)
    """The rows with each spelling of a missing value, by stored column and spelling."""

    def __add__(self, other: "Audit") -> "Audit":
        labels = sorted(_merged(self.labels, other.labels).items(), key=lambda label: label[1].places)
        span = self.span + other.span
        return Audit(
            self.rows + other.rows,
            self.counts + other.counts,
            _merged(self.faults, other.faults),
            _merged(self.nulls, other.nulls),
            dict(labels[:MOST_LABELS]),
            self.hashes + other.hashes,
            (min(span), max(span)) if span else (),
            max(filter(None, (self.latest, other.latest)), default=None),
            spellings=_merged(self.spellings, other.spellings),
        )


def _merged(left: Mapping[Key, Seen], right: Mapping[Key, Seen]) -> dict[Key, Seen]:
    return {**left, **{key: left[key] + seen if key in left else seen for key, seen in right.items()}}
