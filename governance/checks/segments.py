"""Segments: values that are spelled in two ways, or that no row has."""

from collections import defaultdict
from collections.abc import Iterator

from governance.checks.registry import Sign, check
from governance.checks.stakes import Stakes
from governance.record import Record
from governance.tables.table import folded


@check(
    "block",
    "{column} has segments that differ only in case or spaces: {values:list}.",
    "If they are one segment, spell them alike. They were not merged, because a model may tell them apart.",
)
def look_alike_segments(record: Record, stakes: Stakes) -> Iterator[Sign]:
    """Two segments differ only in case or spaces. It blocks if a requirement or the reference group names
    one.
    """
    for division in (division for division in record.divisions if division.kind == "values"):
        spellings = defaultdict(list)
        for value in filter(None, division.values):
            spellings[folded(value)].append(value)
        if not (alike := [value for values in spellings.values() if len(values) > 1 for value in values]):
            continue
        at_stake = []
        for requirement, finding in stakes.blocking():
            choice, compares = requirement.segment, requirement.definition.scope == "groups"
            here = choice is None or choice.column == division.column
            if here and (
                (choice and choice.value in alike) or (compares and division.reference_group in alike)
            ):
                at_stake.append(finding.id)
        yield Sign(at_stake, column=division.column, values=[*map(repr, alike)])


@check("note", "No row has {column} in: {values:list}. Nothing is known about them.", "")
def empty_segments(record: Record) -> Iterator[Sign]:
    """A band or a period has no rows."""
    for division in record.divisions:
        if division.empty and division.kind != "grades":
            yield Sign(column=division.column, values=division.empty)
