"""Read a rating system's master scale."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from decimal import Decimal
from itertools import pairwise
from pathlib import Path
from typing import Literal

import polars as pl

from governance.columns import Need
from governance.errors import InputError
from governance.plan import FileOptions, ModelSpec
from governance.record.scoring import Grade
from governance.tables import Reader, Table, open_table
from governance.tables.table import folded, quoted
from governance.tables.values.fields import is_text

MAX_GRADES = 500

_DECIMAL_MARKS: tuple[Literal[".", ","], ...] = (".", ",")
_PER_CENT = r"(in)?(%|pct|percent)"
_TOTALS = ("total", "grandtotal", "sum", "all", "overall", "portfolio")
_HEADINGS = {
    "grade": r"(rating|risk)?grade|(risk)?rating(class)?",
    "pd": rf"(pd|probabilityofdefault)({_PER_CENT})?",
    "min_points": r"min(imum)?(points|score)|(points|score)min",
}
"""What else people call each column, in lower case and with only letters and % left."""


def read_master_scale(path: Path, spec: ModelSpec, role: str) -> tuple[Grade, ...]:
    asker = f"{role}.master_scale"
    grades = _read(path, asker, None if spec.grade else f"{asker} without {role}.grade")
    if all(grade.is_default for grade in grades):
        remedy = "If the PDs are per cent, write them with a % sign."
        raise InputError("has only the default grade, whose PD is 1.", remedy, place=str(path))
    if not spec.grade:
        grades = _reached_by_points(grades, spec)
    _check_order(grades, path, spec, role)
    return grades


def read_score_bands(path: Path, spec: ModelSpec, role: str) -> tuple[Grade, ...]:
    """Return the grades that the scores give, where a column of grades may have overridden them.

    There are none unless min_points are bands of these very scores: in their units, and running their way.
    The band of the lowest scores is left open, because no row is refused for a score that only informs.
    """
    with _plain_table():
        table = open_table(path, FileOptions(), section=f"{role}.master_scale")
    if _column(table, "min_points") not in table.columns:
        return ()
    grades = _read(path, f"{role}.master_scale", f"{role}.master_scale")
    bands = [grade for grade in grades if not grade.is_default]
    lowest, *higher = bands[::-1] if spec.scale and spec.scale.safer else bands
    floors = [grade.min_points for grade in higher if grade.min_points is not None]
    rising = len(floors) == len(higher) and all(low < high for low, high in pairwise(floors))
    if not floors or not rising or (spec.scale is None and floors[-1] > 1):
        return ()
    return (lowest.model_copy(update={"min_points": None}), *higher)


def _reached_by_points(grades: tuple[Grade, ...], spec: ModelSpec) -> tuple[Grade, ...]:
    """Drop a default grade that has no min_points, unless it is the one that takes the lowest scores."""
    safer = spec.scale is None or spec.scale.safer
    if safer and all(grade.min_points is not None for grade in grades[:-1]):
        return grades
    return tuple(grade for grade in grades if not grade.is_default or grade.min_points is not None)


@contextmanager
def _plain_table() -> Iterator[None]:
    """Replace the reader's advice, which names reading keys that a master scale does not accept."""
    try:
        yield
    except InputError as error:
        problems = [replace(problem, remedy="", key=None) for problem in error.problems]
        remedy = "A master scale is a file of one plain table, headed grade, pd and optionally min_points."
        raise InputError("\n".join([*map(str, problems), remedy]), problems=problems) from error


def _read(path: Path, asker: str, points_asker: str | None) -> tuple[Grade, ...]:
    with _plain_table():
        table = open_table(path, FileOptions(percent="fraction"), section=asker)
        column = _column(table, "pd")
        written = _written_pds(table, column)
        marks = [mark for mark in _DECIMAL_MARKS if mark in written]
        if len(marks) == 1 and not table.has_real_numbers:  # No PD is in the thousands.
            table = open_table(path, FileOptions(percent="fraction", decimal=marks[0]), section=asker)
    in_per_cent = bool(re.search(f"{_PER_CENT}$", _bare(column)))
    needs = {
        "name": Need(_column(table, "grade"), "category", nullable=False, asked_by=asker),
        "pd": Need(column, "rank", nullable=False, asked_by=asker),
    }
    if points_asker:
        needs["min_points"] = Need(_column(table, "min_points"), "number", asked_by=points_asker)
    with _plain_table():
        rows, _ = Reader(table, needs).read_all()
    if rows.height > MAX_GRADES:
        raise InputError(f"{path}: has over the limit of {MAX_GRADES} grades. Is it the master scale?")
    pds = [Decimal(text) for text in rows["pd"].cast(pl.String)]
    if in_per_cent and "%" not in written:
        if max(pds) <= 1:
            raise InputError(
                f"the heading {quoted(column)} says per cent, but with none above 1 they may be fractions.",
                "Head the column 'pd', and write 0.5% as 0.005 or with its sign.",
                place=str(path),
            )
        pds = [pd / 100 for pd in pds]
    for row, (name, pd) in enumerate(zip(rows["name"], pds, strict=True), 1):
        if not 0 <= pd <= 1:
            raise InputError(
                f"its PD, {pd.normalize():f}, is not from 0 to 1.",
                "If the PDs are per cent, write them with a % sign, or head the column 'PD (%)'.",
                place=f"{path}, row {row}, grade {quoted(name)}",
            )
    rows = rows.select(list(needs)).with_columns(pd=pl.Series([float(pd) for pd in pds]))
    return tuple(Grade(**row) for row in rows.iter_rows(named=True))


def _bare(heading: str) -> str:
    return re.sub(r"[^\w%]|_", "", folded(heading))


def _column(table: Table, name: str) -> str:
    """Return the one heading that stands for the column. Failing that, the reader says what is missing."""
    like = [heading for heading in table.columns if re.fullmatch(_HEADINGS[name], _bare(heading))]
    return table.find(name) or (like[0] if len(like) == 1 else name)


def _written_pds(table: Table, column: str) -> str:
    """Return the text of the first PDs, which shows their decimal mark and any per cent sign."""
    if column not in table.columns or not is_text(table.schema[column]):
        return ""
    batches = (raw for part in table.parts() for raw in table.batches(part, [column]))
    return " ".join(text for raw in batches for text in raw.cells[column].head(MAX_GRADES).drop_nulls())


def _check_order(grades: tuple[Grade, ...], path: Path, spec: ModelSpec, role: str) -> None:
    safer = spec.scale is None or spec.scale.safer
    for row, (before, grade) in enumerate(pairwise(grades), 2):
        place = f"{path}, row {row}, grade {quoted(grade.name)}"
        if any(grade.name == earlier.name for earlier in grades[: row - 1]):
            raise InputError("is repeated.", "List each grade once.", place=place)
        if _bare(grade.name) in _TOTALS:
            raise InputError("is a total, not a grade.", "Remove the row.", place=place)
        if grade.pd < before.pd:
            why = f"its PD, {grade.pd:g}, is below that of {quoted(before.name)}, {before.pd:g}."
            raise InputError(why, "Put the grades in order, safest first.", place=place)
        higher, lower = (before.min_points, grade.min_points)[:: 1 if safer else -1]
        if not spec.grade and (higher is None or (lower is not None and lower >= higher)):
            why = f"its min_points is not {'below' if safer else 'above'} that of {quoted(before.name)}."
            remedy = f"If a higher score is riskier, set {role}.scale.higher_is." if safer else ""
            raise InputError(f"{why} Only the lowest may be empty.", remedy, place=place)
