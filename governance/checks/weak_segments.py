"""What the search for weak segments found. It never changes the decision."""

from collections.abc import Iterator

from governance.checks.registry import Sign, check
from governance.checks.wording import Phrase
from governance.record import Record


@check(
    "note",
    "The model does much worse where {where}{elsewhere}. Figures for the whole holdout hide that.",
    "To hold the model to such a segment, add it to holdout.segments and limit it in the policy.",
)
def weak_segments(record: Record) -> Iterator[Sign]:
    """`diagnose` found a segment where the model does much worse."""
    if record.weak_segments:
        worst, *others = record.weak_segments
        elsewhere = Phrase(", and in {others:#other place}", others=len(others)) if others else ""
        yield Sign(where=worst.where, elsewhere=elsewhere)


@check("note", "{reason}", "Give it more labelled rows or other columns, or remove 'diagnose' from the plan.")
def not_diagnosed(record: Record) -> Iterator[Sign]:
    """The plan has `diagnose`, but the holdout has too few events or no column to search."""
    if record.diagnosis and record.diagnosis.reason:
        yield Sign(reason=Phrase(record.diagnosis.reason))
