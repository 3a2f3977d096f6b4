"""Ask before a word such as NA, which may be North America, is pooled with a text column's missing values."""

from collections.abc import Iterator, Mapping

import polars as pl

from governance.columns import Need
from governance.errors import Problem
from governance.formatting import counted
from governance.tables.rules.audit import Seen
from governance.tables.rules.layout import Column, Layout, knows_empty_text
from governance.tables.table import Table, quoted

DOUBTFUL = ("NA", "N/A", "n/a", "NULL", "null")
"""People use these as categories too. Only programs write the other spellings, such as NaN."""
CODES = "codes"
"""Stands among a column's spellings for NA in a batch whose other values are codes such as EU and APAC."""
IN_NUMBERS = "in numbers"
"""Stands for NA in a column of numbers or dates, which shows that the file's writer spells a gap so."""
_NEVER_ASK = ("holdout.cluster", "holdout.id", "the search for")

Spellings = Mapping[tuple[str, str], Seen]
"""The rows with each spelling of a missing value, by stored column and spelling."""


def watched(table: Table, layout: Layout) -> dict[str, str]:
    """Return the key of each text column's field where it matters whether a word is a value."""
    if table.options.missing is not None:
        return {}
    return {
        column.stored: key
        for column in layout.columns
        for alias, need in column.needs.items()
        if column.stored in table.untyped
        and layout.fields[key := column.keys[alias]].form in ("category", "text")
        and _is_undecided(column, need)
    }


def _is_undecided(column: Column, need: Need) -> bool:
    """Whether it is unclear if a word such as NA is a value of this column.

    A list of all the values settles it. It does not matter for a column that is only searched or compared.
    """
    listed = need.known or need.allowed or column.rule.allowed
    incidental = need.any_units or need.asked_by.startswith(_NEVER_ASK)
    return need.kind in ("category", "any") and need.nullable and not listed and not incidental


def spellings(
    layout: Layout, keys: Mapping[str, str], stored: pl.DataFrame, typed: pl.DataFrame
) -> Iterator[tuple[str, str, pl.Series]]:
    """Yield each column's spellings of a missing value, with their rows. `keys` comes from `watched`."""
    for column in layout.columns if keys else ():
        name, key = column.stored, keys.get(column.stored, column.ruled)
        if not typed[key].has_nulls() or stored[name].dtype != pl.String:
            continue
        gaps, text = typed[key].is_null(), stored[name].rename("value")
        if name not in keys:
            if layout.fields[key].form in ("number", "datetime") and (rows := text.eq_missing("NA")).any():
                yield name, IN_NUMBERS, rows
            continue
        text = text.str.strip_chars().fill_null("")
        for word in text.filter(gaps).unique():
            rows = gaps & (text == word)
            yield name, word, rows
            if word == "NA" and not gaps.all() and text.filter(~gaps).str.contains("^[A-Z]{2,5}$").all():
                yield name, CODES, rows


def problems(table: Table, layout: Layout, seen: Spellings) -> Iterator[Problem]:
    writes_na = any(word == IN_NUMBERS for _, word in seen)
    for column in layout.columns:
        own = {word: rows for (name, word), rows in seen.items() if name == column.stored}
        used = [word for word in own if word not in (CODES, IN_NUMBERS)]
        word = next((word for word in DOUBTFUL if word in used), None)
        if word and len(used) > 1:
            other = min(other for other in used if other != word)
            yield _question(
                table, column, word, own[word], f"beside {quoted(other) if other else 'empty fields'}"
            )
        elif CODES in own and not writes_na:
            yield _question(table, column, "NA", own["NA"], "among other codes")


def _question(table: Table, column: Column, word: str, seen: Seen, sign: str) -> Problem:
    key = f"{table.section}.missing"
    remedy = f"If it is a value, set {key} to []. If not, set it to ['{word}'] and any other such words."
    if table.section != "data":
        allowed = f"holdout.columns.{column.name}.allowed"
        remedy += f" To make it a value in this column alone, list the column's values in {allowed}."
    return Problem(
        f"column {quoted(column.name)} has {quoted(word)} in {counted(seen.rows, 'row')} (first "
        f"{table.locate(seen.places[:1])}) {sign}, so it could be a value of its own or a missing one.",
        remedy,
        key=key,
    )


def empty_text_problems(table: Table, layout: Layout, nulls: Mapping[str, Seen]) -> Iterator[Problem]:
    for column in layout.columns:
        seen, key = nulls.get(column.stored), f"holdout.columns.{column.name}.nullable"
        if seen and seen.rows and column.rule.nullable is None and knows_empty_text(table, column):
            yield Problem(
                f"column {quoted(column.name)} has no value in {counted(seen.rows, 'row')} (first "
                f"{table.locate(seen.places[:1])}), and the model knows empty text as a category. This "
                "format does not tell the two apart.",
                f"Set {key} to false if every empty field is that category, or to true if they are missing. "
                "If there are both, give the table as Parquet.",
                key=key,
            )
