"""The rules that each row must meet."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from governance.columns import Need
from governance.formatting import listed
from governance.tables.disclosure import Expected, shown
from governance.tables.rules.layout import Column, Layout
from governance.tables.table import IMMATURE, Table, quoted
from governance.tables.values.categories import as_if_typed, label_text
from governance.tables.values.fields import Field
from governance.tables.values.numbers import MARK_NAMES

EVENT = "event"
"""The working column that is true for an event, and null if the label is missing."""

MOST_CATEGORIES = 100

_NEVER_MISSING = ("label", "score", "rank", "weight", "exposure", "id")
_IF_TEXT = {
    "holdout": " If the column is text, set holdout.columns.{}.type to text.",
    "data": " If the column is text, list it in data.categories.",
}
"""By section: a plan and a training config declare text in different ways."""


@dataclass(frozen=True)
class Rule:
    column: Column
    field: str
    text: str
    """What a good value is, to follow 'must be'. It goes into the record, so it quotes no cell."""
    broken: pl.Expr
    remedy: str
    expected: Expected = "number"
    """Which of the values that break it a refusal may show."""

    @property
    def key(self) -> str:
        return f"{self.column.stored}: {self.text}"


def unread(field: str) -> str:
    """Return the name of the working column that marks a field's unreadable values."""
    return f"{field} unread"


def rules_for(table: Table, layout: Layout, *, maturity: bool, unlabelled: bool) -> list[Rule]:
    rules: dict[str, Rule] = {}
    fields: dict[str, dict[str, Field]] = {}
    for key, field in layout.fields.items():
        fields.setdefault(field.column, {})[key] = field
    labelled = bool(layout.key_of("label"))
    for column in layout.columns:
        own = fields[column.stored]
        column_rules = [rule for key, field in own.items() for rule in _of_type(table, column, key, field)]
        column_rules += _of_presence(table, column, own, maturity=maturity, unlabelled=unlabelled)
        for alias, need in column.needs.items():
            column_rules += _of_role(column, column.keys[alias], need, labelled=labelled)
        column_rules += _of_plan(table, column, own[column.ruled])
        outcome = maturity and any(need.kind == "label" for need in column.needs.values())
        for rule in column_rules:
            if outcome:  # Whatever stands for an outcome that is not known yet, it breaks no rule.
                rule = replace(rule, broken=rule.broken & ~pl.col(IMMATURE))
            twin = rules.get(rule.key)
            broken = rule.broken if twin is None else twin.broken | rule.broken
            rules[rule.key] = replace(rule, broken=broken)
    return list(rules.values())


def _of_type(table: Table, column: Column, key: str, field: Field) -> Iterator[Rule]:
    section, bad = table.section, pl.col(unread(key))
    absent = f"If a word means that there is no value, list it in {section}.missing."
    if field.form == "number" or (field.form == "stored" and table.schema[field.column].is_numeric()):
        remedy = "Correct or remove the rows."
        if field.untyped:
            remedy = (
                f"Correct the values. {absent} If the decimal mark is not a "
                f"{MARK_NAMES[field.numerals.mark]}, or thousands are marked, set {section}.decimal."
            )
            if not column.rule.type and all(need.kind == "any" for need in column.needs.values()):
                remedy += _IF_TEXT.get(section, "").format(column.name)
        finite = field.form == "number" or table.schema[field.column].is_float()
        yield Rule(column, key, "a finite number", bad | pl.col(key).is_infinite() if finite else bad, remedy)
    elif field.form == "datetime":
        remedy = (
            f"Correct the values, or set {section}.date_format to day_first, month_first, epoch_seconds, "
            f"epoch_milliseconds or a pattern such as %d.%m.%Y. For bare years, set holdout.period to year. "
            f"{absent}"
        )
        yield Rule(column, key, "a date", bad, remedy, "date")
    elif field.form == "boolean":
        yield Rule(column, key, "true or false", bad, f"Write true/false, yes/no or 1/0. {absent}")


def is_missing(key: str) -> pl.Expr:
    return pl.col(key).is_null() & ~pl.col(unread(key))


def _of_presence(
    table: Table, column: Column, fields: Mapping[str, Field], *, maturity: bool, unlabelled: bool
) -> Iterator[Rule]:
    def required(need: Need) -> bool:
        if (need.kind == "amount" and column.rule.nullable) or (need.kind == "label" and unlabelled):
            return False
        return not need.nullable or need.kind in _NEVER_MISSING or (need.kind == "time" and maturity)

    keys = [column.keys[alias] for alias, need in column.needs.items() if required(need)]
    if column.rule.nullable is False:
        keys.append(column.ruled)
    for key in dict.fromkeys(keys):
        remedy = "Fill in or remove the rows."
        if fields[key].untyped and fields[key].form in ("category", "text") and fields[key].missing is None:
            remedy += f" If NA or its like is a real value, set {table.section}.missing to []."
        if table.section == "holdout":
            remedy += " holdout.max_bad_share lets a few be set aside."
            if any(need.kind == "label" and required(need) for need in column.needs.values()):
                remedy += " If their outcome is not known yet, set holdout.unlabelled to keep."
                if table.joined:
                    remedy = (
                        "holdout.labels has no label for them. If it lists only the events, set "
                        "holdout.labels.absent to 0, with holdout.maturity_days for rows too recent to be "
                        "listed. If their outcome is not known yet, set holdout.unlabelled to keep."
                    )
            if [need.kind for need in column.needs.values() if required(need)] == ["amount"]:
                remedy += f" If only non-events lack it, set holdout.columns.{column.name}.nullable to true."
        yield Rule(column, key, "present (not empty, null or NaN)", is_missing(key), remedy)


def _of_role(column: Column, key: str, need: Need, *, labelled: bool) -> Iterator[Rule]:
    value = pl.col(key)
    if need.kind == "score":
        remedy = "Export probabilities, not percentages, points or log-odds."
        yield Rule(column, key, "from 0 to 1", ~value.is_between(0, 1) & value.is_finite(), remedy)
    elif need.kind == "weight":
        yield Rule(column, key, "above 0", value <= 0, "Correct the weights, or remove the rows.")
        outside = (value > 0) & value.is_finite() & ~value.is_between(1e-12, 1e12)
        yield Rule(column, key, "from 1e-12 to 1e12", outside, "Multiply all the weights by one number.")
    elif need.kind == "exposure":
        remedy = "Give each row its exposure, as 0 or more."
        yield Rule(column, key, "at least 0", value < 0, remedy)
        yield Rule(column, key, "at most 1e18", (value > 1e18) & value.is_finite(), remedy)
    elif need.kind == "amount" and labelled:
        remedy = "Give each event the money at stake, as 0 or more."
        if need.nullable or column.rule.nullable:
            yield Rule(column, key, "present on an event", is_missing(key) & pl.col(EVENT), remedy)
        yield Rule(column, key, "at least 0 on an event", (value < 0) & pl.col(EVENT), remedy)
        huge = (value > 1e18) & value.is_finite() & pl.col(EVENT)
        yield Rule(column, key, "at most 1e18 on an event", huge, remedy)
    elif need.ranges:
        outside = ~pl.any_horizontal(value.is_between(*span) for span in need.ranges) & value.is_finite()
        remedy = f"Correct the values, or {need.or_else}."
        yield Rule(column, key, f"in one of the bins of {need.asked_by}", outside, remedy)
    elif need.kind == "category" and need.allowed is not None:
        expected = _expected_among(need.allowed)
        known = shown(need.allowed, column.name, expected)
        remedy = f"It knows {known}. Correct the values, or {need.or_else}."
        text = f"a category that {need.asked_by} knows"
        unknown = ~value.is_in(pl.Series(need.allowed, dtype=pl.String).implode())
        yield Rule(column, key, text, unknown, remedy, expected)


def _expected_among(allowed: Sequence[str]) -> Expected:
    """Return how messages treat the column's values: as ids if there are many, which may be personal."""
    return "category" if len(allowed) <= MOST_CATEGORIES else "id"


def _of_plan(table: Table, column: Column, field: Field) -> Iterator[Rule]:
    rule, key, value = column.rule, column.ruled, pl.col(column.ruled)
    remedy = f"Correct the values, or change {table.section}.columns.{column.name}."
    if rule.type == "integer":
        yield Rule(column, key, "a whole number", value != value.floor(), remedy)
    if rule.min is not None:
        yield Rule(column, key, f"at least {rule.min:.15g}", value < rule.min, remedy)
    if rule.max is not None:
        yield Rule(column, key, f"at most {rule.max:.15g}", value > rule.max, remedy)
    if rule.allowed:
        outside = value.map_batches(partial(_outside, field, rule.allowed), pl.Boolean, is_elementwise=True)
        yield Rule(
            column,
            key,
            f"one of {_quoted_list(rule.allowed)}",
            outside,
            remedy,
            _expected_among(rule.allowed),
        )
    if rule.pattern:
        matches = pl.col(column.spelled).str.contains(f"^(?:{rule.pattern})$")
        yield Rule(column, column.spelled, f"a match for {rule.pattern}", ~matches, remedy, "id")


def _outside(field: Field, allowed: Sequence[str], values: pl.Series) -> pl.Series:
    """Mark the values outside the plan's list.

    Here 1.0 is 1, and a float32 0.1 is 0.1.
    """
    given = pl.Series(allowed)
    if values.dtype == pl.String and field.form == "label":
        values, given = label_text(values), label_text(given)
    elif values.dtype == pl.String:
        if field.untyped:
            values, given = values.str.strip_chars(), given.str.strip_chars()
        given = pl.concat([given, as_if_typed(given)])
    elif values.dtype.is_numeric():
        values = values if values.dtype.is_float() else values.cast(pl.Float64)
        given = given.cast(pl.Float64, strict=False).cast(values.dtype)
    elif values.dtype == pl.Boolean:
        given = Field("", "boolean", True).convert(given)[0]
    else:
        values, given = (Field("", "datetime", True).convert(side)[0] for side in (values, given))
    return ~values.is_in(given.drop_nulls().implode())


def _quoted_list(values: Sequence[str]) -> str:
    return listed(map(quoted, values), most=12, last_separator=", ")
