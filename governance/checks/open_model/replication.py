"""The logged scores: whether the model in production is the one that was validated."""

from collections.abc import Iterator

from governance.checks.registry import Sign, check
from governance.checks.wording import Phrase
from governance.record import Record
from governance.record.open_model.replication import Replication

CLEAR_SHARE = 0.001
MANY_UNLOGGED = 0.05

_DIFFER = (
    "The score in '{column}' differs from the model's in {mismatches:count} of {rows:#row} "
    "({share:share}), by up to {gap:.3g}.{flips}{place}"
)
_REMEDY = (
    "Find what production does differently: `governance errors` lists the rows. If the gaps are only "
    "rounding, set model.tolerance."
)


def _is_clear(replication: Replication) -> bool:
    return bool(replication.flips) or replication.mismatches >= CLEAR_SHARE * replication.rows


def _sign(replication: Replication) -> Sign:
    flips, place = Phrase(""), Phrase("")
    if replication.flips:
        flips = Phrase(" That changes {flips:#decision}.", flips=replication.flips)
    if replication.places:
        text = " Of the scores that differ, {share_of_mismatches:share} are where {column} is {where}."
        place = Phrase(text, **dict(replication.places[0]))
    return Sign(
        column=replication.column,
        mismatches=replication.mismatches,
        rows=replication.rows,
        share=replication.mismatches / replication.rows,
        gap=replication.largest_gap,
        flips=flips,
        place=place,
    )


@check("block", _DIFFER, _REMEDY, accepted_by="score_mismatch_share")
def logged_scores_differ(record: Record) -> Iterator[Sign]:
    """Beyond rounding, one logged score in a thousand is not the model's, or one flips a decision."""
    if (replication := record.replication) and replication.mismatches and _is_clear(replication):
        yield _sign(replication)


@check("condition", _DIFFER, _REMEDY, accepted_by="score_mismatch_share")
def few_logged_scores_differ(record: Record) -> Iterator[Sign]:
    """Fewer than one logged score in a thousand differs from the model's, and none flips a decision."""
    if (replication := record.replication) and replication.mismatches and not _is_clear(replication):
        yield _sign(replication)


@check(
    "condition",
    "'{column}' is empty in {rows:#row} ({share:share}), so production's scores were not compared there.",
    "Find why they were not logged, or leave them out with holdout.where.",
    pages=False,
)
def scores_not_logged(record: Record) -> Iterator[Sign]:
    """Some rows have no logged score. Up to one in twenty is a note."""
    if (replication := record.replication) and (rows := replication.unlogged_rows):
        share = rows / (rows + replication.rows)
        yield Sign(None if share > MANY_UNLOGGED else (), column=replication.column, rows=rows, share=share)


@check(
    "note",
    "As they were rounded in '{column}', {rows:#score} would lie on the other side of a threshold.",
    "If production decides on the rounded score, those decisions differ from the ones that were validated: "
    "round the model's scores in the same way.",
)
def rounded_across_threshold(record: Record) -> Iterator[Sign]:
    """The log's rounding moves a score across a threshold. The log cannot show which score decided."""
    if (replication := record.replication) and replication.rounded_across:
        yield Sign(column=replication.column, rows=replication.rounded_across)
