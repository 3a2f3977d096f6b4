"""Match what the plan and the model ask for to a table's columns."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import polars as pl

from governance.columns import Kind, Need
from governance.errors import InputError, Problem, suggest
from governance.formatting import printable
from governance.plan import ColumnRule, HoldoutSpec
from governance.tables.disclosure import shown
from governance.tables.table import Table, quoted
from governance.tables.values import times
from governance.tables.values.conventions import settle
from governance.tables.values.fields import Field, Form, is_text
from governance.tables.values.inference import Guess, infer
from governance.tables.values.numbers import Numerals

_FORMS: dict[Kind, Form] = {
    "number": "number",
    "score": "number",
    "rank": "number",
    "weight": "number",
    "propensity": "number",
    "exposure": "number",
    "amount": "number",
    "category": "category",
    "label": "label",
    "time": "datetime",
    "id": "category",
}
_DECLARED: dict[str | None, Form] = {
    "float": "number",
    "integer": "number",
    "text": "text",
    "boolean": "boolean",
    "datetime": "datetime",
}
_WANTED = {"number": "numbers", "datetime": "dates", "boolean": "true and false"}


@dataclass
class Column:
    """A column of the file, with everything that is asked of it."""

    name: str
    """As the plan or the model spells it."""
    stored: str
    needs: dict[str, Need] = field(default_factory=dict)
    rule: ColumnRule = field(default_factory=lambda: ColumnRule())
    keys: dict[str, str] = field(default_factory=dict)
    """The key of each alias's field."""
    ruled: str = ""
    """The key of the field that the plan's rule applies to."""
    spelled: str = ""
    """The key of the field that the rule's pattern applies to."""


@dataclass
class Layout:
    columns: list[Column] = field(default_factory=list)
    fields: dict[str, Field] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    """Columns that cannot be read at all. The others are still checked."""

    def key_of(self, kind: Kind) -> str | None:
        keys = (c.keys[alias] for c in self.columns for alias, need in c.needs.items() if need.kind == kind)
        return next(keys, None)

    def column_of(self, key: str) -> Column:
        return next(column for column in self.columns if column.stored == self.fields[key].column)


def lay_out(table: Table, needs: Mapping[str, Need], spec: HoldoutSpec) -> Layout:
    columns, problems = _match(table, needs, spec)
    fields: dict[str, Field] = {}
    faults: dict[str, Problem] = {}
    for index, column in enumerate(columns):
        own = _fields(table, column, index, spec)
        column_faults = [
            *(_wrong_type(table, own_field) for own_field in own.values()),
            _lost_spaces(table, column),
        ]
        if fault := next(filter(None, column_faults), None):
            faults[column.stored] = fault
        else:
            fields |= own
    fields, doubts = settle(table, fields)
    fields, codes = infer(table, fields, _guesses(table, [c for c in columns if c.stored not in faults]))
    faults |= {fields[key].column: doubt for key, doubt in (codes | doubts).items()}
    own_faults = ((column, faults[column.stored]) for column in columns if column.stored in faults)
    problems += [
        replace(fault, text=f"column {quoted(column.name)} {fault.text}") for column, fault in own_faults
    ]
    return Layout(
        [column for column in columns if column.stored not in faults],
        {key: field for key, field in fields.items() if field.column not in faults},
        problems,
    )


def _match(table: Table, needs: Mapping[str, Need], spec: HoldoutSpec) -> tuple[list[Column], list[Problem]]:
    needs = dict(needs)
    if spec.maturity_days and spec.time and all(need.kind != "time" for need in needs.values()):
        needs[""] = Need(spec.time, "time", asked_by=f"{table.section}.time")
    columns: dict[str, Column] = {}
    absent: dict[str, list[str]] = {}
    problems: list[Problem] = []

    def find(name: str, asked_by: str) -> Column | None:
        try:
            stored = table.find(name)
        except InputError as error:
            problems.extend(replace(problem, place="") for problem in error.problems)
            return None
        if stored is None:
            absent.setdefault(name, []).append(asked_by)
            return None
        return columns.setdefault(stored, Column(name, stored))

    for alias, need in needs.items():
        if column := find(need.column, need.asked_by):
            rivals = (n.column for n in column.needs.values() if n.asked_by == need.asked_by)
            if rival := next((name for name in rivals if name != need.column), None):
                both = f"{need.asked_by} needs both {quoted(rival)} and {quoted(need.column)}"
                problems.append(
                    Problem(f"{both}, but the file has only {quoted(column.stored)}.", "Add the other.")
                )
            column.needs[alias] = need
    for name, rule in spec.columns.items():
        if column := find(name, f"{table.section}.columns"):
            if column.rule.model_fields_set:
                text = f"{table.section}.columns has two entries for {quoted(column.stored)}."
                problems.append(Problem(text, "Keep one.", key=f"{table.section}.columns"))
            column.rule = rule

    for name, askers in absent.items():
        who = f"{' and '.join(dict.fromkeys(askers))} {'need' if len(set(askers)) > 1 else 'needs'}"
        problems.append(Problem(f"column {quoted(name)} is missing, and {who} it.", _remedy(name, table)))
    if absent and not columns and table.separator:
        text = f"was read as {table.reading['separator']}-separated, with names on {table.reading['header']}."
        key = f"{table.section}.separator"
        problems.append(Problem(text, f"If that is wrong, set {key} or {table.section}.header_row.", key=key))
    return list(columns.values()), list(dict.fromkeys(problems))


def _fields(table: Table, column: Column, index: int, spec: HoldoutSpec) -> dict[str, Field]:
    """Return a field for each form that the column is wanted in, and give the column their keys."""
    rule, needs = column.rule, column.needs.values()
    named = list(rule.allowed or ())
    if spec.positive and any(need.kind == "label" for need in needs):
        named.append(spec.positive)
    known = [*(value.strip() for value in named), *_categories(column)]
    percent = table.options.percent
    free = all(need.any_units for need in needs) and (rule.min, rule.max, rule.allowed) == (None, None, None)
    if any(need.kind in ("score", "propensity") for need in needs) or (free and not percent):
        percent = "fraction"
    base = Field(
        column.stored,
        "stored",
        column.stored in table.untyped,
        table.options.missing,
        tuple(known),
        Numerals(table.options.decimal or ".", percent=percent),
        table.options.date_format,
        years=spec.period == "year" and any(need.kind == "time" for need in needs),
        truths=any(need.kind == "number" for need in needs),
        empty_is_value=rule.nullable is False and knows_empty_text(table, column),
    )
    fields: dict[str, Field] = {}

    def key(form: Form, *, inferred: bool = False) -> str:
        name = f"{'inferred' if inferred else form} {index}"
        fields[name] = replace(base, form=form)
        return name

    for alias, need in column.needs.items():
        form = _form(need, rule, table.schema[column.stored])
        if need.kind == "time" and spec.time_zone:  # A model that reads the same column still gets UTC.
            column.keys[alias] = f"local {index}"
            fields[f"local {index}"] = replace(base, form=form, zone=spec.time_zone)
        else:
            column.keys[alias] = key(form, inferred=_is_inferred(table, column, need))
    if rule.type or rule.min is not None or rule.max is not None:
        column.ruled = key(_DECLARED.get(rule.type, "number"))
    else:
        column.ruled = next(iter(column.keys.values()), None) or key("category")
    dtype = table.schema[column.stored]
    if rule.allowed and (dtype.is_nested() or dtype in (pl.Binary, pl.Duration, pl.Time)):
        column.ruled = key("category")  # No list could name such values, so this is refused as a wrong type.
    if rule.pattern:
        column.spelled = key("text")
    return fields


def _is_inferred(table: Table, column: Column, need: Need) -> bool:
    return need.kind == "any" and column.stored in table.untyped and column.rule.type in (None, "integer")


def _guesses(table: Table, columns: list[Column]) -> dict[str, Guess]:
    guesses = {}
    for column in columns:
        rule = column.rule
        if needs := {alias: n for alias, n in column.needs.items() if _is_inferred(table, column, n)}:
            guesses[column.keys[next(iter(needs))]] = Guess(
                column.name,
                declared=any(given is not None for given in (rule.type, rule.min, rule.max)),
                integer=rule.type == "integer",
                integer_gaps=all(need.integer_gaps for need in needs.values()),
            )
    return guesses


def _categories(column: Column) -> list[str]:
    return [value for need in column.needs.values() for value in need.known or need.allowed or ()]


def knows_empty_text(table: Table, column: Column) -> bool:
    """Whether the model has empty text as a category, which this format cannot tell from a missing value."""
    return column.stored in table.untyped and any(not value.strip() for value in _categories(column))


def _lost_spaces(table: Table, column: Column) -> Problem | None:
    """A text file's values lose the spaces around them, so two categories must differ by more."""
    seen: dict[str, str] = {}
    for value in _categories(column) if column.stored in table.untyped else ():
        if value.strip() and (twin := seen.setdefault(value.strip(), value)) != value:
            twins = shown([twin, value], column.name, "category")
            return Problem(
                f"has two categories in the model ({twins}), which differ only by spaces that this format "
                "does not keep.",
                "Give the table as Parquet.",
            )
    return None


def _form(need: Need, rule: ColumnRule, dtype: pl.DataType) -> Form:
    if need.kind != "any":
        return "text" if _FORMS[need.kind] == "category" and rule.type == "text" else _FORMS[need.kind]
    if rule.type == "integer" and dtype.is_integer():
        return "stored"
    bounded = rule.min is not None or rule.max is not None
    return _DECLARED.get(rule.type, "number" if bounded and is_text(dtype) else "stored")


def _wrong_type(table: Table, field: Field) -> Problem | None:
    dtype = table.schema[field.column]
    if field.untyped or dtype == pl.Null or (field.form == "stored" and dtype != pl.Object):
        return None
    dated = dtype in (pl.Date, pl.Datetime)
    if field.form == "datetime" and dtype.is_numeric():
        if field.years or field.date_format in times.EPOCHS or "%" in (field.date_format or ""):
            return None
        key = f"{table.section}.date_format"
        remedy = f"Set {key} to epoch_seconds, epoch_milliseconds or a pattern such as %Y%m%d."
        remedy += " If they are years, set holdout.period to year."
        return Problem("holds numbers, but must hold dates.", remedy, key=key)
    plain = dtype.is_numeric() or dtype == pl.Boolean
    numeric = plain if field.truths else dtype.is_numeric()
    fits = {"number": numeric, "datetime": dated or is_text(dtype), "boolean": plain or is_text(dtype)}
    if fits.get(field.form, plain or dated or is_text(dtype)):
        return None
    wanted = _WANTED.get(field.form, "text or numbers")
    stored = "text" if is_text(dtype) else dtype.base_type()
    text = f"has the wrong type: it is stored as {stored}, but must hold {wanted}."
    return Problem(text, "Export it with that type.")


def _remedy(name: str, table: Table) -> str:
    source = table.find(name.rpartition("_")[0]) if "_" in name else None
    if source:
        return (
            f"If it is a one-hot column made from {quoted(source)}, encode the table as in "
            "training, or give the model as a function that does. "
            f"{printable(suggest(name, (other for other in table.columns if other != source)))}"
        )
    return printable(suggest(name, table.columns))
