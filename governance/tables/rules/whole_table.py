"""Check the rules that need the whole table, and describe the problems."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from governance.errors import InputError, Problem
from governance.formatting import counted, figure
from governance.plan import HoldoutSpec
from governance.record.tables import ColumnFacts
from governance.tables.disclosure import Expected, shown, shown_label
from governance.tables.rules.audit import MOST_LABELS, Audit, Seen
from governance.tables.rules.layout import Column, Layout
from governance.tables.rules.row_rules import Rule
from governance.tables.table import Table, quoted
from governance.tables.values.categories import PAIRS, event_labels
from governance.tables.values.numbers import MARK_NAMES

MOST_PROBLEMS = 100


def refusal(table: Table, problems: Sequence[Problem]) -> InputError:
    lines = [f"has {len(problems):,} problems.", *(f"- {problem}" for problem in problems[:MOST_PROBLEMS])]
    if len(problems) > MOST_PROBLEMS:
        lines.append(f"- and {len(problems) - MOST_PROBLEMS:,} more.")
    placed = [replace(problem, place=table.name) for problem in problems]
    return InputError("\n".join(lines) if placed[1:] else problems[0], place=table.name, problems=placed)


def breach(table: Table, column: Column, text: str, seen: Seen, remedy: str, expected: Expected) -> Problem:
    values = [value for _, value in seen.first if value]
    examples = f": {shown(values, column.name, expected)}" if values else ""
    return Problem(
        f"column {quoted(column.name)} must be {text}, but {counted(seen.rows, 'row')} "
        f"{'is' if seen.rows == 1 else 'are'} not "
        f"({'first ' if seen.rows > len(seen.first) else ''}{table.locate(seen.places)}{examples}).",
        remedy,
    )


def row_problems(table: Table, rules: Sequence[Rule], audit: Audit, spec: HoldoutSpec) -> Iterator[Problem]:
    """Yield the broken rules, unless the plan lets that many rows be set aside."""
    bad, checked = audit.counts["set_aside_rows"], audit.rows - audit.counts["immature_rows"]
    if not bad or bad / checked <= spec.max_bad_share:
        return
    for rule in rules:
        if rule.key in audit.faults:
            yield breach(table, rule.column, rule.text, audit.faults[rule.key], rule.remedy, rule.expected)
    if spec.max_bad_share:
        share = figure(bad / checked, "share", limits=[spec.max_bad_share])
        yield Problem(
            f"{bad:,} of {counted(checked, 'row')} ({share}) break a rule, but {table.section}.max_bad_share "
            f"lets only {spec.max_bad_share * 100:.10g}% be set aside.",
            "Correct the rows.",
        )


def null_problems(table: Table, layout: Layout, audit: Audit) -> Iterator[Problem]:
    checked = audit.rows - audit.counts["immature_rows"]
    for column in layout.columns:
        limit, seen = column.rule.max_null_share, audit.nulls.get(column.stored)
        if limit is not None and seen and seen.rows and seen.rows / checked > limit:
            yield Problem(
                f"column {quoted(column.name)} may be missing in at most {limit * 100:.10g}% of rows, but is "
                f"in {counted(seen.rows, 'row')} ({figure(seen.rows / checked, 'share', limits=[limit])}; "
                f"first {table.locate(seen.places)}).",
                f"Fill them in, or change {table.section}.columns.{column.name}.max_null_share.",
            )


def label_problems(
    table: Table, column: Column, labels: Mapping[str, Seen], positive: str | None
) -> Iterator[Problem]:
    name, key = f"column {quoted(column.name)}", f"{table.section}.positive"
    shown_labels = ", ".join(
        f"{shown_label(value, column.name, seen.rows)} in {counted(seen.rows, 'row')} "
        f"(first {table.locate(seen.places[:3])})"
        for value, seen in labels.items()
    )
    events = [value for value in labels if value in event_labels(positive)]
    if len(labels) >= MOST_LABELS:
        places = table.locate([seen.places[0] for seen in labels.values()])
        firsts = shown(labels, column.name, "number")
        yield Problem(
            f"{name} must hold two labels, but holds many ({places}: {firsts}, …).",
            "Check that it is the outcome.",
        )
    elif len(labels) > 2:
        yield Problem(
            f"{name} must hold two labels, but holds {len(labels)}: {shown_labels}.", "Correct the odd rows."
        )
    elif len(events) > 1:
        yield Problem(f"{name} spells an event in two ways: {shown_labels}.", "Use one.")
    elif positive is None and not any(set(labels) <= set(pair) for pair in PAIRS.items()):
        text = f"{name} does not show which label is the event: it holds {shown_labels}."
        yield Problem(text, f"Name it in {key}.", key=key)
    elif len(labels) == 2 and not events:
        text = f"{name} never holds {quoted(positive)}, which {key} names. It holds {shown_labels}."
        yield Problem(text, "Name one.", key=key)


def event_label(labels: Mapping[str, Seen], positive: str | None) -> str:
    return positive or next(event for event, other in PAIRS.items() if set(labels) <= {event, other})


def column_facts(table: Table, layout: Layout, rules: Sequence[Rule], audit: Audit) -> list[ColumnFacts]:
    texts: dict[str, list[str]] = {column.stored: [] for column in layout.columns}
    for rule in rules:
        texts[rule.column.stored].append(rule.text)
    return [
        ColumnFacts(
            name=column.name,
            type=column.rule.type or _type_name(table, layout, column),
            used_by=list(dict.fromkeys(need.asked_by for need in column.needs.values())),
            rules=texts[column.stored] + list(_whole_rules(column)),
            nulls=audit.nulls.get(column.stored, Seen()).rows,
        )
        for column in layout.columns
    ]


def reading(table: Table, layout: Layout) -> dict[str, str]:
    fields = layout.fields.values()
    marks = {MARK_NAMES[f.numerals.mark] for f in fields if f.untyped and f.form == "number"}
    texts = (f for f in fields if f.form == "datetime" and not table.schema[f.column].is_temporal())
    dates = {field.date_format or "unambiguous" for field in texts}
    conventions = {"decimal mark": " and ".join(sorted(marks)), "dates": " and ".join(sorted(dates))}
    if table.options.percent:
        conventions["12%"] = "0.12" if table.options.percent == "fraction" else "12"
    if table.options.missing is not None:
        conventions["missing values"] = ", ".join(["empty", *table.options.missing])
    elif table.untyped:
        conventions["missing values"] = "empty, NA and its like"
    return table.reading | {key: value for key, value in conventions.items() if value}


def _type_name(table: Table, layout: Layout, column: Column) -> str:
    form, dtype = layout.fields[column.ruled].form, table.schema[column.stored]
    if form == "stored":
        return "number" if dtype.is_numeric() else "datetime" if dtype.is_temporal() else "text"
    return "text" if form == "category" else form


def _whole_rules(column: Column) -> Iterator[str]:
    kinds = {need.kind for need in column.needs.values()}
    if "label" in kinds:
        yield "one of two labels"
    if "id" in kinds or column.rule.unique:
        yield "unique"
    if column.rule.max_null_share is not None:
        yield f"missing in at most {column.rule.max_null_share * 100:.10g}% of rows"
