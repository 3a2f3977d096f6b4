"""Decide the one type in which the values of a comparison are compared."""

import re
from collections.abc import Sequence

from sqlglot import exp

from governance.tables.table import quoted
from governance.tables.where.columns import NamedColumn, ValueKind, has_day
from governance.tables.where.syntax import ConditionError

NUMBER = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*")

_ISO_DAY = re.compile(r"\s*\d{4}-\d\d?-\d\d?($|[ T]\d\d?:)")
_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.Neg, exp.Abs, exp.Round, exp.Floor, exp.Ceil)
_ON_TEXT = (
    *(exp.Like, exp.ILike, exp.RegexpLike, exp.RegexpILike, exp.StartsWith, exp.EndsWith, exp.StrPosition),
    *(exp.Lower, exp.Upper, exp.Initcap, exp.Trim, exp.Replace, exp.Reverse, exp.Length, exp.SplitPart),
    *(exp.Substring, exp.Left, exp.Right, exp.Concat, exp.ConcatWs, exp.DPipe, exp.StrToTime, exp.StrToDate),
)
_TO_TIME = (exp.Date, exp.CurrentDate, exp.CurrentTimestamp, exp.TimestampTrunc, exp.DateTrunc)


def compared_as(
    columns: Sequence[NamedColumn], texts: Sequence[str], others: Sequence[exp.Expr], *, ordered: bool
) -> ValueKind | None:
    """Return the kind for these columns, texts in quotes and other values, or None to leave it to Polars."""
    kinds = {column.stored_kind for column in columns} | set(map(result_kind, others))
    if "stored" in kinds:
        return None
    if "time" in kinds:
        if any(other.is_number for other in others):
            raise ConditionError("compares a date with a number. A date goes in single quotes")
        return "time"
    if any(result_kind(other) is None for other in others):
        return None
    if "text" in kinds:
        return "text"
    if any(isinstance(other, exp.Boolean) for other in others):
        return "boolean"
    if others:
        return "number"
    if texts and all(map(_ISO_DAY.match, texts)):
        return "time"
    if texts and all(text.lower() in ("true", "false") for text in texts):
        truths = any(column.stored_kind or (column.untyped and column.spells_booleans) for column in columns)
        return "boolean" if truths else "text"
    if (ordered or all(map(has_day, texts))) and any(column.spells_times for column in columns):
        return "time"
    if "number" in kinds:
        return "number"
    if "boolean" in kinds:
        return "number" if texts else "boolean"
    if not all(map(NUMBER.fullmatch, texts)):
        return "text"
    if ordered:
        return "number" if texts or any(column.apparent_kind == "number" for column in columns) else "text"
    return "number" if all(column.is_plainly_numeric for column in columns) else "text"


def used_as(node: exp.Expr, column: NamedColumn) -> ValueKind:
    """Return the kind for a column that is not itself compared, from what is done with it."""
    parent = node.parent
    while isinstance(parent, exp.Paren | exp.Coalesce):
        node, parent = parent, parent.parent
    if column.stored_kind == "stored":
        return "stored"
    if parent is None or isinstance(parent, exp.Connector | exp.Not):
        return "boolean"
    if isinstance(parent, exp.If) and node is parent.this:
        return "boolean"
    if isinstance(parent, exp.Is):
        return "presence"
    if isinstance(parent, _ON_TEXT) or parent.name.lower() == "strptime":
        counts = isinstance(parent, exp.Substring | exp.Left | exp.Right) and node is not parent.this
        return "number" if counts else "text"
    if isinstance(parent, exp.Cast):
        return result_kind(parent) or column.apparent_kind
    if isinstance(parent, exp.Date) and len(list(parent.iter_expressions())) > 1:
        return "text"  # It comes with its own pattern.
    if isinstance(parent, (exp.Extract, *_TO_TIME)):
        return "time"
    return column.apparent_kind


def check_days(texts: Sequence[str], columns: Sequence[NamedColumn]) -> None:
    """Refuse a month beside days, where it would stand for its first day only."""
    month = next((text for text in texts if not has_day(text)), None)
    if month is not None and not any(column.spells_months for column in columns):
        raise ConditionError(f"compares dates with {quoted(month)}, which is not a whole date")


def result_kind(node: exp.Expr) -> ValueKind | None:
    if isinstance(node, exp.Cast):
        if node.to.is_type(*exp.DataType.TEXT_TYPES):
            return "text"
        if node.to.is_type(*exp.DataType.NUMERIC_TYPES):
            return "number"
        return "time" if node.to.is_type("date", "datetime", "timestamp", "timestamptz") else None
    if isinstance(node, _TO_TIME):
        return "time"
    if isinstance(node, exp.Boolean):
        return "boolean"
    return "number" if node.is_number or isinstance(node, (*_ARITHMETIC, exp.Extract, exp.Length)) else None
