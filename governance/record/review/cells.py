"""Name the cells of crossed columns, such as a market in a week.

A cell is a segment like any other. Its column joins the crossed columns' names, and its value their values:

>>> cell = crossed([Segment(column="market", value="BR"), Segment(column="paid_at", value="2026-W07")])
>>> cell.column, cell.value
('market × paid_at', 'BR × 2026-W07')
>>> [part.value for part in parts(cell)]
['BR', '2026-W07']
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from governance.record.results import Segment

SEPARATOR = " × "
MISSING = "∅"
"""Stands for a missing value in a cell's name."""
ESCAPED = r"[\\×∅]"
"""These get a backslash where a user's own text has them."""


def joined(names: Iterable[str | None]) -> str:
    return SEPARATOR.join(MISSING if name is None else re.sub(ESCAPED, r"\\\g<0>", name) for name in names)


def separated(name: str) -> list[str | None]:
    return [None if part == MISSING else re.sub(r"\\(.)", r"\1", part) for part in name.split(SEPARATOR)]


def column_name(columns: Sequence[str]) -> str:
    """Return the name under which one column, or several crossed, divide the rows."""
    return columns[0] if len(columns) == 1 else joined(columns)


def crossed(segments: Sequence[Segment]) -> Segment:
    """Return the rows that are in all of these segments."""
    if len(segments) == 1:
        return segments[0]
    return Segment(
        column=joined(part.column for part in segments), value=joined(part.value for part in segments)
    )


@lru_cache(maxsize=65_536)
def parts(segment: Segment) -> Sequence[Segment]:
    """Return the segments that a cell is in. Any other segment is its own only part."""
    if SEPARATOR not in segment.column:
        return [segment]
    columns, values = separated(segment.column), separated(segment.value or "")
    if len(columns) != len(values):
        return [segment]
    return [Segment(column=column or "", value=value) for column, value in zip(columns, values, strict=True)]


def is_cell(segment: Segment | None) -> bool:
    return segment is not None and len(parts(segment)) > 1


def split_off_period(segment: Segment | None, time: str | None) -> tuple[Segment | None, str | None]:
    """Return the segment without its period, and the period. Either may be None."""
    own = parts(segment) if segment else []
    others = [part for part in own if part.column != time]
    return crossed(others) if others else None, next(
        (part.value for part in own if part.column == time), None
    )
