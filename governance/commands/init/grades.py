"""Recognise a rating system, and find or write its master scale."""

import re
from contextlib import suppress
from pathlib import Path

import polars as pl

from governance.columns import Need
from governance.commands.init.draft import Draft
from governance.commands.init.yaml_text import relative
from governance.errors import InputError
from governance.tables import Reader, roles
from governance.tables.summary import Summary

MASTER_SCALE = "master_scale.csv"
_NAME = re.compile(r"(?i)(master|rating)[-_ ]?scale.*\.(csv|tsv|xlsx|parquet)")


def write_grades(draft: Draft, folder: Path | None) -> bool:
    """Return whether the grades are the model. Beside a score, they are only if their PDs are known."""
    likely, scores = roles.grades(draft.columns), roles.scores(draft.columns)
    if len(likely) != 1:
        return False
    grade = likely[0]
    files = [file for file in folder.glob("*") if _NAME.fullmatch(file.name)] if folder else []
    listed = None if files or (draft.out / MASTER_SCALE).exists() else _scale_in_rows(draft, grade)
    if scores and len(files) != 1 and not listed:
        draft.offer(
            "model.grade", grade.name, "with the next line and policy: rating-review, to back-test each grade"
        )
        draft.offer("model.master_scale", MASTER_SCALE, "a table of grade and pd, safest first")
        return False
    draft.assign("model.grade", grade.name, "category", "its name and values suggest rating grades")
    if len(files) == 1:
        draft.guess("model.master_scale", relative(files[0], draft.out), "its name suggests the master scale")
    elif listed:
        why = "written from the rows' own grades and PDs: check it against the approved one"
        draft.guess("model.master_scale", MASTER_SCALE, why)
        draft.files[MASTER_SCALE] = listed
    else:
        draft.ask(f"save the master scale as {MASTER_SCALE}, with the columns grade and pd, safest first.")
        draft.put("model.master_scale", MASTER_SCALE)
    if len(before := roles.grades_before_override(draft.unassigned())) == 1:
        draft.guess("model.grade_before_override", before[0].name, "its name suggests the model's own grades")
    draft.offer("model.asset_correlation", 0.05, "how far a year's obligors share one economy")
    draft.has |= {"probability", "concentration", "cohorts", "grades_tested"}
    return True


def _scale_in_rows(draft: Draft, grade: Summary) -> str | None:
    """Return the master scale as CSV, if one column gives all the rows of each grade the same PD."""
    named = [
        column for column in roles.probabilities(draft.columns) if len(column.values) <= len(grade.values)
    ]
    if len(named) != 1:
        return None
    needs = {"grade": Need(grade.name, "category", nullable=False), "pd": Need(named[0].name, "score")}
    with suppress(InputError):
        reader = Reader(draft.table, needs)
        batches = (
            rows.select(list(needs)).unique() for part in reader.parts for rows, _ in reader.check(part)
        )
        pairs = pl.concat(batches).unique().sort("pd", "grade")
        # A spreadsheet would run a name that starts like a formula.
        if (
            pairs.height
            and pairs["grade"].is_unique().all()
            and not pairs["grade"].str.contains("^[-=+@]").any()
        ):
            return pairs.write_csv()
    return None
