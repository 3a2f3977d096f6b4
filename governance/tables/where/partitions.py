"""Find the partitions that can hold a row which meets a condition, so that the others are not read."""

from collections.abc import Iterator

import polars as pl
from sqlglot import exp

from governance.tables.formats.frames import FrameTable
from governance.tables.table import Raw, Table
from governance.tables.where.condition import SqlCondition, explained
from governance.tables.where.syntax import ORDERINGS, Syntax, name_of

_PLAIN = (
    *(*ORDERINGS, exp.EQ, exp.NEQ, exp.In, exp.And, exp.Or, exp.Not, exp.Paren),
    *(exp.Column, exp.Identifier, exp.Literal, exp.Cast, exp.DataType),
)
"""What SQLGlot writes out again as it was given."""


def possible_partitions(sql: str, table: Table, partitions: pl.DataFrame, zone: str | None) -> pl.DataFrame:
    """Apply those of the condition's terms that name only partition columns."""
    key = f"{table.section}.where"
    with explained(table.name, key):
        syntax = Syntax(sql)
    terms = [
        f"({term.sql(comments=False)})"
        for term in _terms(syntax.tree)
        if all(isinstance(node, _PLAIN) for node in term.walk())
        and {table.find(name_of(node)) for node in term.find_all(exp.Column)} <= set(partitions.columns)
    ]
    if not terms:
        return partitions
    values = FrameTable(partitions, table.options, table.section)
    values.name = table.name
    return partitions.filter(SqlCondition(" AND ".join(terms), values, key, zone).met(Raw(partitions)))


def _terms(node: exp.Expr) -> Iterator[exp.Expr]:
    """Yield the parts of a condition that must all hold."""
    if isinstance(node, exp.And | exp.Paren):
        for part in node.iter_expressions():
            yield from _terms(part)
    else:
        yield node
