"""Give a text file's columns the types that a typed file would have, for a reader that takes any type.

One row can change a column's type, so the whole file is read first, and no two batches disagree.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import polars as pl

from governance.errors import Problem
from governance.tables.disclosure import shape
from governance.tables.table import Table
from governance.tables.values.conventions import slices
from governance.tables.values.fields import Field


@dataclass
class Guess:
    """The types that one column may still have, after the rows seen so far."""

    name: str
    declared: bool
    """Whether the plan says that it holds numbers, so that 007 is 7."""
    integer: bool
    """Whether the plan says that they are whole, so that 7.0 is 7."""
    integer_gaps: bool
    narrow: bool = True
    """Whether every number has been whole, or every word true or false."""
    code: str | None = None
    """A value with a leading zero."""

    def see(self, field: Field, stored: pl.Series) -> None:
        text = field.text(stored)
        if field.form != "number":
            self.narrow = self.narrow and text.str.to_lowercase().is_in(["true", "false"]).all()
            return
        if not self.declared and self.code is None:
            self.code = next(iter(text.filter(text.str.contains(r"^0\d[\d.,]*$"))), None)
        if self.narrow:
            numbers, unread = field.convert(stored)
            source = numbers if self.integer else text
            if source.dtype == pl.String and source.cast(pl.Int64, strict=False).count() < numbers.count():
                source = text.str.replace_all(rf"[^\d\-eE{field.numerals.mark}]", "")  # 30 140 is whole too.
            whole = (source.cast(pl.Int64, strict=False) == numbers).fill_null(False) | numbers.is_null()
            self.narrow = whole.all() and (self.integer_gaps or (unread is None and not numbers.has_nulls()))


def infer(
    table: Table, fields: Mapping[str, Field], guesses: Mapping[str, Guess]
) -> tuple[dict[str, Field], dict[str, Problem]]:
    """Return the settled fields with their types narrowed, and the doubt about each that has one."""
    for cells in slices(table, {fields[key].column for key in guesses}):
        for key, guess in guesses.items():
            guess.see(fields[key], cells[fields[key].column])
    narrowed = {key: _narrowed(fields[key], guess) for key, guess in guesses.items()}
    return {**fields, **narrowed}, {key: _doubt(table, guess) for key, guess in guesses.items() if guess.code}


def _narrowed(field: Field, guess: Guess) -> Field:
    if field.form == "number":
        return replace(field, whole=guess.narrow)
    return replace(field, form="boolean" if guess.narrow else "text")


def _doubt(table: Table, guess: Guess) -> Problem:
    why = f"a value shaped like {shape(guess.code)} has a leading zero, so it could be a code or a number"
    if table.section == "data":
        return Problem(f"is ambiguous: {why}.", "List it in data.categories or data.numbers.")
    key = f"holdout.columns.{guess.name}.type"
    return Problem(f"is ambiguous: {why}.", f"Set {key} to text, integer or float.", key=key)
