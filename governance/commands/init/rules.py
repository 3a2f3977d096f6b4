"""Draft the plan's rules for the holdout's columns."""

from governance.columns import Kind
from governance.commands.init.draft import Draft
from governance.commands.init.yaml_text import inline
from governance.tables import Table
from governance.tables.summary import Summary

MOST_UNUSED = 200
"""How many unused columns the plan lists in comments."""


def write_rules(draft: Draft) -> dict[str, dict[str, object]]:
    """Write a rule for each column in use. Ranges and lists of values would refuse next month's file."""
    rules: dict[str, dict[str, object]] = {}
    unused = []
    kinds: dict[str | None, set[Kind]] = {}
    for need in draft.needs.values():
        kinds.setdefault(draft.table.find(need.column), set()).add(need.kind)
    for column in draft.columns:
        if column.name not in kinds:
            unused.append((column.name, _rule(draft.table, column, set())))
        elif rule := _rule(draft.table, column, kinds[column.name]):
            rules[column.name] = rule
    draft.lines += [
        "  # GUESS: the types that this file has. Add what you know of the data: min, max, allowed,",
        "  # pattern, nullable, max_null_share, unique. A column with a rule must be in the file.",
        "  columns:" if rules else "  # columns:",
        *(f"    {inline(name)}: {inline(rule)}" for name, rule in rules.items()),
        *(f"    # {inline(name)}: {inline(rule)}" for name, rule in unused[:MOST_UNUSED]),
    ]
    return rules


def _rule(table: Table, column: Summary, kinds: set[Kind]) -> dict[str, object]:
    if kinds & {"label", "id"}:
        return {} if column.nulls else {"nullable": False}
    if "time" in kinds and column.numeric:  # whole years
        return {}
    if "score" in kinds:
        return {"type": "float", "min": 0, "max": 1, "nullable": False}
    # A declared type decides what an untyped column reaches a model as, so it must not change that.
    respelled = column.name in table.untyped and kinds & {"any", "category"}
    dated = column.type == "datetime" and "any" in kinds and not table.schema[column.name].is_temporal()
    if column.type is None or respelled or dated:
        return {}
    rule: dict[str, object] = {"type": "float" if column.numeric and "any" not in kinds else column.type}
    return rule | ({"nullable": True} if "amount" in kinds and column.nulls else {})
