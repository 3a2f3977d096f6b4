"""Read a rating system's master scale."""

from itertools import pairwise
from pathlib import Path

from governance.columns import Need
from governance.errors import InputError
from governance.plan import FileOptions, ModelSpec
from governance.record.scoring import Grade
from governance.tables import Reader, open_table

MAX_GRADES = 500


def read_master_scale(path: Path, spec: ModelSpec, role: str) -> tuple[Grade, ...]:
    asker = f"{role}.master_scale"
    table = open_table(path, FileOptions(), section=asker)
    needs = {
        "name": Need("grade", "category", nullable=False, asked_by=asker),
        "pd": Need("pd", "score", nullable=False, asked_by=asker),
    }
    if not spec.grade:
        needs["min_points"] = Need("min_points", "number", asked_by=f"{asker} without {role}.grade")
    rows, _ = Reader(table, needs).read_all()
    if rows.height > MAX_GRADES:
        raise InputError(f"{path}: has over the limit of {MAX_GRADES} grades. Is it the master scale?")
    grades = tuple(Grade(**row) for row in rows.select(list(needs)).iter_rows(named=True))
    safer = spec.scale is None or spec.scale.safer
    for row, (before, grade) in enumerate(pairwise(grades), 2):
        place = f"{path}, row {row}, grade '{grade.name}'"
        if any(grade.name == one.name for one in grades[: row - 1]):
            raise InputError("is repeated.", "List each grade once.", place=place)
        if grade.pd < before.pd:
            why = f"its PD, {grade.pd:g}, is below that of '{before.name}', {before.pd:g}."
            raise InputError(why, "Put the grades in order, safest first.", place=place)
        higher, lower = (before.min_points, grade.min_points)[:: 1 if safer else -1]
        if not spec.grade and (higher is None or (lower is not None and lower >= higher)):
            why = f"its min_points is not {'below' if safer else 'above'} that of '{before.name}'."
            remedy = f"If a higher score is riskier, set {role}.scale.higher_is." if safer else ""
            raise InputError(f"{why} Only the lowest may be empty.", remedy, place=place)
    return grades
