"""Infer a text column's decimal mark and date order before the first batch, so that all batches agree.

The first rows usually settle it. A column that is still in doubt is followed to the end of the file.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

import polars as pl

from governance.errors import Problem
from governance.tables.disclosure import shown_value
from governance.tables.table import Table
from governance.tables.values import times
from governance.tables.values.fields import Field
from governance.tables.values.numbers import DecimalMarkClues, Numerals, clues

SAMPLE_ROWS = 20_000


def settle(table: Table, fields: Mapping[str, Field]) -> tuple[dict[str, Field], dict[str, Problem]]:
    """Return the fields with their forms, marks and date orders, and the doubt about each that has one."""
    settled = {key: field for key, field in fields.items() if _is_open(table, field)}
    numbers: dict[str, DecimalMarkClues] = {}
    orders: dict[str, tuple[list[str], str]] = {}
    pending = dict(settled)
    for cells in slices(table, {field.column for field in pending.values()}):
        for key, field in list(pending.items()):
            text = field.text(cells[field.column]).drop_nulls()
            if text.is_empty() or (field.form == "stored" and text.str.contains(r"^\.[a-zA-Z_]?$").all()):
                continue
            if field.form == "stored":
                field = settled[key] = pending[key] = _number_or_category(field, cells[field.column])
            if field.form == "number":
                numbers[key] = _more_clues(numbers.get(key), text)
                done = bool(table.options.decimal or numbers[key].mark)
            elif field.form == "datetime":
                orders[key] = _fewer_orders(orders.get(key), text)
                done = len(orders[key][0]) < 2
            else:
                done = True
            if done:
                del pending[key]
        if all(_can_wait(table, numbers.get(key), numbers.values()) for key in pending):
            break
    doubts: dict[str, Problem | None] = {}
    for key, field in settled.items():
        if field.form == "datetime":
            settled[key], doubts[key] = _with_order(table, field, *orders.get(key, ([], "")))
        elif field.form != "category":
            settled[key], doubts[key] = _with_mark(
                table, field, numbers.get(key, DecimalMarkClues()), numbers.values()
            )
    return {**fields, **settled}, {key: doubt for key, doubt in doubts.items() if doubt}


def _is_open(table: Table, field: Field) -> bool:
    if field.form == "datetime":
        return field.date_format is None and not table.schema[field.column].is_temporal()
    return field.untyped and field.form in ("number", "stored")


def _can_wait(table: Table, own: DecimalMarkClues | None, others: Collection[DecimalMarkClues]) -> bool:
    """Whether a column that has shown no mark would read a later 1.234 as it would an early one."""
    commas = table.separator == ";" or any(other.mark == "," for other in others)
    return own is not None and not own.doubtful and not commas


def slices(table: Table, columns: Collection[str]) -> Iterator[pl.DataFrame]:
    for part in table.parts() if columns else ():
        for raw in table.batches(part, sorted(columns)):
            yield from raw.cells.iter_slices(SAMPLE_ROWS)


def _number_or_category(field: Field, stored: pl.Series) -> Field:
    """A column is numeric if most of it is, or if its words are a few among many numbers."""
    numeric = replace(field, form="number")
    text = numeric.text(stored).drop_nulls()
    currency = clues(text).currency
    read = [Numerals(mark, True, currency, "fraction").parse(text).is_not_null() for mark in (".", ",")]
    numbers, words = text.filter(read[0] | read[1]), text.filter(~(read[0] | read[1]))
    if len(numbers) > len(words) or (words.n_unique() <= 3 and numbers.n_unique() >= 20):
        return numeric
    return replace(field, form="category")


def _more_clues(known: DecimalMarkClues | None, text: pl.Series) -> DecimalMarkClues:
    new = clues(text)
    if known is None:
        return new
    return replace(new, doubtful=known.doubtful or new.doubtful, currency=known.currency or new.currency)


def _with_mark(
    table: Table, field: Field, own: DecimalMarkClues, others: Collection[DecimalMarkClues]
) -> tuple[Field, Problem | None]:
    stated = table.options.decimal
    marks = {other.mark for other in others if other.mark}
    usual = stated or own.mark or ("," if marks == {","} else ".")
    # Beside the text 2,5, the real number 1.234 must not be read as a thousand and more.
    grouped = (bool(stated) or own.unanimous) and not (usual == "," and table.has_real_numbers)
    numerals = replace(field.numerals, mark=usual, grouped=grouped, currency=own.currency)
    settled = replace(field, form="number", numerals=numerals)
    if own.percentage and not numerals.percent:
        why = f"{shown_value(own.percentage, field.column, 'number')} could be a fraction or a number"
        return settled, _doubt(table, why, "percent", "fraction if 12% is 0.12, or to number if it is 12")
    if stated or own.mark or not own.doubtful:
        return settled, None
    backed = marks == {usual} or (not marks and table.separator != ";")
    if backed and usual in own.doubtful:
        return settled, None
    example = shown_value(own.doubtful, field.column, "number")
    why = f"in {example} the mark could separate decimals or thousands"
    return settled, _doubt(table, why, "decimal", '"." or ",", whichever marks the decimals')


def _fewer_orders(known: tuple[list[str], str] | None, text: pl.Series) -> tuple[list[str], str]:
    """Return the orders of day and month that remain possible, and a value that they disagree on."""
    orders, example = known or ([], "")
    best = times.best_orders(text)
    orders = [order for order in orders if order in best] or best or orders
    if len(orders) > 1 and not example:
        differs = times.from_text(text, orders[0]) != times.from_text(text, orders[1])
        example = next(iter(text.filter(differs.fill_null(False))), "")
    return orders, example


def _with_order(table: Table, field: Field, orders: list[str], example: str) -> tuple[Field, Problem | None]:
    settled = replace(field, date_format=orders[0] if orders else None)
    if len(orders) < 2 or not example:
        return settled, None
    example = shown_value(example, field.column, "date")
    why = f"{example} does not show which number is the day and which the month"
    return settled, _doubt(table, why, "date_format", "day_first, month_first or a pattern such as %y/%m/%d")


def _doubt(table: Table, why: str, key: str, choices: str) -> Problem:
    return Problem(
        f"is ambiguous: {why}.", f"Set {table.section}.{key} to {choices}.", key=f"{table.section}.{key}"
    )
