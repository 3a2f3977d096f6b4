"""Read a rating system's master scale."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from decimal import Decimal
from itertools import pairwise
from pathlib import Path

import polars as pl

from governance.columns import Need
from governance.errors import InputError
from governance.plan import FileOptions, ModelSpec
from governance.record.scoring import Grade
from governance.tables import Reader, Table, open_table
from governance.tables.table import folded, quoted

MAX_GRADES = 500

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
    _check_order(grades, path, spec, role)
    return grades


@contextmanager
def _plain_table() -> Iterator[None]:
    """Replace the reader's remedies, which are reading keys that a master scale does not take."""
    try:
        yield
    except InputError as error:
        problems = [replace(one, remedy="", key=None) for one in error.problems]
        remedy = "A master scale is a file of one plain table, headed grade, pd and optionally min_points."
        raise InputError("\n".join([*map(str, problems), remedy]), problems=problems) from error


def _read(path: Path, asker: str, points_asker: str | None) -> tuple[Grade, ...]:
    with _plain_table():
        table = open_table(path, FileOptions(percent="fraction"), section=asker)
    column = _column(table, "pd")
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
    if in_per_cent and not _has_signs(table, column):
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


def _has_signs(table: Table, column: str) -> bool:
    cells = (raw.cells[column] for part in table.parts() for raw in table.batches(part, [column]))
    return any(some.cast(pl.String).str.contains("%").any() for some in cells)


def _check_order(grades: tuple[Grade, ...], path: Path, spec: ModelSpec, role: str) -> None:
    safer = spec.scale is None or spec.scale.safer
    for row, (before, grade) in enumerate(pairwise(grades), 2):
        place = f"{path}, row {row}, grade {quoted(grade.name)}"
        if any(grade.name == one.name for one in grades[: row - 1]):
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
