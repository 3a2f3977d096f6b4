"""One variable's bins, which must take each value at most once and leave no gap."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise

import numpy as np
import polars as pl

from governance.columns import Range
from governance.errors import InputError
from governance.models.points_table import notation
from governance.models.points_table.notation import Notation, NotationError
from governance.stats.sums import Floats, Indexes
from governance.tables.table import quoted


@dataclass(frozen=True)
class Line:
    """One row of the table."""

    place: str
    label: str
    points: float

    def refusal(self, why: str, remedy: str) -> InputError:
        return InputError(f"the bin {quoted(self.label)} {why}", remedy, place=self.place)


@dataclass(frozen=True)
class Variable:
    """Each bin is known by its place in `labels` and `points`."""

    name: str
    labels: tuple[str, ...]
    points: Floats
    ranges: tuple[tuple[Range, int], ...]
    """In rising order. A variable without any is a category."""
    special: dict[float, int]
    """Single numbers, which are looked up before the ranges."""
    categories: dict[str, int]
    missing: int | None
    otherwise: int | None

    @property
    def rising(self) -> list[int]:
        """The bins along the number line, without special codes. A category has none."""
        starts = [(span.low, not span.holds_low, position) for span, position in self.ranges]
        for value, position in self.special.items():
            is_between = self.ranges[0][0].low <= value <= self.ranges[-1][0].high
            if is_between and not any(span.holds(value) for span, _ in self.ranges):
                starts.append((value, False, position))
        return list(dict.fromkeys(position for *_, position in sorted(starts)))

    def index(self, values: pl.Series) -> Indexes:
        """Return each value's bin, or -1 for a missing value or a category that has none.

        The reader refuses a number that is in no bin. One that a probe made up goes to the bin below it.
        """
        missing = -1 if self.missing is None else self.missing
        if not self.ranges:
            default = missing if self.otherwise is None else self.otherwise
            bins = values.replace_strict(self.categories, default=default, return_dtype=pl.Int64)
            index = bins.to_numpy(writable=True)
        else:
            index = self._index_of_numbers(values if values.dtype.is_float() else values.cast(pl.Float64))
        if values.has_nulls():
            index[values.is_null().to_numpy()] = missing
        return np.asarray(index)

    def _index_of_numbers(self, values: pl.Series) -> Indexes:
        # A Python float is compared in the column's own precision, so a 32-bit 0.7 is on the edge 0.7.
        numbers = values.to_numpy()
        passed = np.zeros(len(numbers), np.uint16)
        for span, _ in self.ranges[1:]:
            passed += numbers >= span.low if span.holds_low else numbers > span.low
        index = np.array([position for _, position in self.ranges]).take(passed)
        if self.otherwise is not None:
            inside = pl.any_horizontal(pl.first().is_between(*span) for span, _ in self.ranges)
            index[~values.to_frame().select(inside.fill_null(False)).to_series().to_numpy()] = self.otherwise
        for value, position in self.special.items():
            index[numbers == value] = position
        return np.asarray(index)


def read_variable(written: Notation, lines: Sequence[Line]) -> Variable:
    parts = [(position, part.strip()) for position, line in enumerate(lines) for part in _parts(line)]
    missing = _only(lines, [position for position, part in parts if part.casefold() in notation.MISSING])
    otherwise = _only(lines, [position for position, part in parts if part.casefold() in notation.OTHERWISE])
    parts = [entry for entry in parts if entry[1].casefold() not in notation.MISSING | notation.OTHERWISE]
    is_optbinning = missing is not None and any(
        notation.is_bracketed(part) or notation.listed(part) for _, part in parts
    )
    parts = [
        (position, part)
        for position, part in parts
        if not (is_optbinning and part.casefold() == notation.SPECIAL)
    ]
    ranges, special = _numbers(written, lines, parts)
    return Variable(
        written.variable,
        tuple(line.label if ranges else notation.without_array_type(line.label) for line in lines),
        np.array([line.points for line in lines]),
        ranges,
        special,
        {} if ranges else _categories(lines, parts),
        missing,
        otherwise,
    )


def _parts(line: Line) -> list[str]:
    return line.label.split(notation.JOIN)


def _only(lines: Sequence[Line], positions: Sequence[int]) -> int | None:
    if len(positions) > 1:
        raise _overlap(lines[positions[0]], lines[positions[1]])
    return positions[0] if positions else None


def _overlap(first: Line, second: Line) -> InputError:
    return second.refusal(
        f"overlaps {quoted(first.label)}, so a value could get either's points.",
        "Give each value one bin. [25,35) holds 25 and not 35, and 25-35 holds both.",
    )


def _numbers(
    written: Notation, lines: Sequence[Line], parts: Sequence[tuple[int, str]]
) -> tuple[tuple[tuple[Range, int], ...], dict[float, int]]:
    """Return the ranges and the single numbers, or neither if the variable is a category."""
    ranges: list[tuple[Range, int]] = []
    singles: list[tuple[float, int]] = []
    words: list[tuple[int, str]] = []
    for position, part in parts:
        try:
            number = written.number(part)
            span = written.range(part) if number is None else None
        except NotationError as error:
            raise lines[position].refusal("is unclear:", str(error)) from None
        if number is not None:
            singles.append((number, position))
        elif span:
            ranges.append((span, position))
        elif "%" in part and written.range(part.replace("%", "")):
            raise lines[position].refusal("is in per cent.", "Write it in the column's units: 0.3 or 30.")
        else:
            words.append((position, part))
    ranges.sort(key=lambda entry: (entry[0].low, not entry[0].holds_low))
    # [1, 2] may be a list of two codes, and 18-25 the name of a band, as it is if scorecardpy joined two.
    typed = [
        position for _, position in ranges if not any(map(notation.is_bracketed, _parts(lines[position])))
    ]
    if len(set(typed)) < len(typed):
        return (), {}
    is_open = any(span.closed != "both" for span, _ in ranges) or (ranges and _is_endless(ranges))
    are_lists = all(notation.listed(part) for _, part in parts)
    if words and (is_open or (len(ranges) > len(words) + 1 and not are_lists)):
        raise lines[words[0][0]].refusal(
            "is not a range or a number, as this variable's other bins are.",
            "Write it as [25,35), as a number, or as missing. If the column holds these very words, put "
            "each in brackets and quotes, as in ['18-25'].",
        )
    in_steps = all(_adjoin(low, high) for (low, _), (high, _) in pairwise(ranges))
    if words or not ranges or (are_lists and not in_steps and not _is_endless(ranges)):
        return (), {}
    _check_numbers(lines, ranges, singles)
    return tuple(ranges), dict(singles)


def _is_endless(ranges: Sequence[tuple[Range, int]]) -> bool:
    return math.isinf(ranges[0][0].low) or math.isinf(ranges[-1][0].high)


def _check_numbers(
    lines: Sequence[Line], ranges: Sequence[tuple[Range, int]], singles: Sequence[tuple[float, int]]
) -> None:
    for span, position in ranges:
        if span.low > span.high or (span.low == span.high and span.closed != "both"):
            raise lines[position].refusal("holds no value.", "Write its lower end first.")
    tiles = list(ranges)
    for value, position in singles:
        _only(lines, [other for twin, other in singles if twin == value])
        holder = next(((span, other) for span, other in ranges if span.holds(value)), None)
        if holder is None:
            if ranges[0][0].low <= value <= ranges[-1][0].high:  # a code such as -999 leaves no gap
                tiles.append((Range(value, value, "both"), position))
        elif not notation.is_bracketed(_parts(lines[holder[1]])[0]) and value in holder[0][:2]:
            raise _overlap(lines[holder[1]], lines[position])
    tiles.sort(key=lambda entry: (entry[0].low, not entry[0].holds_low))
    has_rest = any(line.label.casefold() in notation.OTHERWISE for line in lines)
    for (lower, first), (upper, second) in pairwise(tiles):
        if lower.high > upper.low or (lower.high == upper.low and lower.holds_high and upper.holds_low):
            raise _overlap(lines[first], lines[second])
        if not (has_rest or _adjoin(lower, upper)):
            gap = f"at {upper.low:.15g}"
            gap = gap if lower.high == upper.low else f"from {lower.high:.15g} to {upper.low:.15g}"
            raise lines[second].refusal(
                f"leaves a gap {gap}, after {quoted(lines[first].label)}.",
                "Start each bin where the one before it ends.",
            )


def _adjoin(lower: Range, upper: Range) -> bool:
    """Whether they meet, or do so in values as coarse as their ends: 18-25 and 26-35."""
    if lower.high == upper.low:
        return lower.holds_high or upper.holds_low
    if not (lower.holds_high and upper.holds_low):
        return False
    end, start = (Decimal(f"{value:.15g}") for value in (lower.high, upper.low))
    exponent = min(int(end.as_tuple().exponent), int(start.as_tuple().exponent), 0)
    return start - end == Decimal(10) ** exponent


def _categories(lines: Sequence[Line], parts: Sequence[tuple[int, str]]) -> dict[str, int]:
    categories: dict[str, int] = {}
    for position, category in _named(lines, parts):
        for spelling in notation.spellings(category):
            if categories.setdefault(spelling, position) != position:
                first = quoted(lines[categories[spelling]].label)
                raise lines[position].refusal(
                    f"overlaps {first}: both hold {quoted(category)}.", "Give each category one bin."
                )
    return categories


def _named(lines: Sequence[Line], parts: Sequence[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Yield each bin's categories. A typed 'own, rent' may be one category or two, so it stands for all."""
    is_typed = not any(notation.JOIN in line.label for line in lines)
    pieces = [{piece.strip() for piece in part.replace(";", ",").split(",")} - {""} for _, part in parts]
    # A piece that several longer names share, as in 'car, new' and 'car, used', shows them to be names.
    longer = [piece for names in pieces if len(names) > 1 for piece in names]
    are_lists = is_typed and len(set(longer)) == len(longer)
    for (position, part), names in zip(parts, pieces, strict=True):
        for category in notation.listed(part) or [part, *(sorted(names) if are_lists else ())]:
            yield position, category
