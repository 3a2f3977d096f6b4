"""Date arithmetic, in which a bare number is days. Polars would take it for microseconds, or refuse it."""

from collections.abc import Callable

from sqlglot import exp

from governance.tables.where.syntax import EQUALITIES, ORDERINGS, ConditionError, Syntax, values_of


def spell_out_days(syntax: Syntax, is_time: Callable[[exp.Expr], bool]) -> None:
    """Rewrite the 30 of `opened + 30` and of `closed - opened > 30` as an interval."""
    for node in reversed(list(syntax.tree.find_all(exp.Add, exp.Sub))):  # The innermost come first.
        if not any(map(is_time, values_of(node.this))):
            continue
        if isinstance(node, exp.Add) or not any(map(is_time, values_of(node.expression))):
            _as_interval(syntax, node.expression)
            continue
        span: exp.Expr = node
        while isinstance(span.parent, exp.Paren):
            span = span.parent
        if isinstance(span.parent, (*ORDERINGS, *EQUALITIES)):
            for other in [other for other in span.parent.iter_expressions() if other is not span]:
                _as_interval(syntax, other)
        elif not isinstance(span.parent, exp.Extract | exp.Is):
            raise _not_days()


def _as_interval(syntax: Syntax, node: exp.Expr) -> None:
    if isinstance(node, exp.Literal) and node.name.isdigit() and not node.is_string:
        syntax.replace(node, f"INTERVAL '{node.name} days'")
        node.replace(exp.Interval())
    elif not isinstance(node, exp.Interval):
        raise _not_days()


def _not_days() -> ConditionError:
    return ConditionError(
        "has a sum with dates whose unit is not clear. Add an INTERVAL '30 days', "
        "or count the days with DATEDIFF('day', opened, closed)"
    )
