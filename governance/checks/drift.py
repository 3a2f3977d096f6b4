"""Drift: columns that were not compared with the reference, and segments that have moved."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from governance.checks.registry import Sign, check
from governance.checks.stakes import Stakes
from governance.checks.wording import Phrase
from governance.policy.explaining import where
from governance.record import Record
from governance.record.review.cells import split_off_period

if TYPE_CHECKING:
    from governance.analyses.drift.analysis import Uncompared

_REMEDY = "List the columns to compare under reference.features."


@check(
    "block",
    "Drift and overlap were not checked on {columns:quoted}, which the two tables do not share.",
    _REMEDY,
)
def not_compared(uncompared: "Uncompared", stakes: Stakes) -> Iterator[Sign]:
    """Only one table has a column. It matters if the holdout has lost or renamed one."""
    if uncompared.unshared:
        at_stake = [
            finding.id
            for requirement, finding in stakes.blocking()
            if uncompared.lost and finding.status == "pass" and "drift" in requirement.definition.needs
            if requirement.definition.per_feature and not requirement.parameters.get("feature")
        ]
        yield Sign(at_stake, columns=uncompared.unshared)


@check("note", "Taken for ids or row numbers, and not checked for drift: {columns:quoted}.", _REMEDY)
def taken_for_ids(uncompared: "Uncompared") -> Iterator[Sign]:
    """Nobody named the features, and a shared column never repeats a value."""
    if uncompared.ids:
        yield Sign(columns=uncompared.ids)


@check("note", "The rows have clearly moved from the reference where {segments:list}.", "")
def segment_drift(record: Record) -> Iterator[Sign]:
    """The score or a feature has clearly moved in a segment or period. That makes no finding wrong. A review
    names only the latest period.
    """
    time = next((division for division in record.divisions if division.is_time), None)
    moves = record.reference.moved if record.reference else []
    if time and record.policy.purpose == "review":
        latest = max(filter(None, time.values), default=None)
        moves = [move for move in moves if split_off_period(move.segment, time.column)[1] in (None, latest)]
    segments = [
        Phrase(
            "{segment} ({columns:list})",
            segment=where(moved.segment.column, moved.segment.value),
            columns=["the score", *moved.features] if moved.score else moved.features,
        )
        for moved in moves
    ]
    if segments:
        yield Sign(segments=segments)
