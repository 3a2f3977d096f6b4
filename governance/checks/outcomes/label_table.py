"""The table of labels: whether it matched the holdout's rows."""

from collections.abc import Iterator

from governance.checks.registry import Sign, check
from governance.checks.stakes import Stakes
from governance.record import Record
from governance.record.inputs import Joined

NEGLIGIBLE_SHARE = 0.01
"""Of the listed events that belong to the holdout."""


@check(
    "block",
    "The table of labels lists {lost:#event} whose id matches no row and is written unlike the holdout's: "
    "{where}. If those rows are in the holdout, they do not count among its {found:#event}.",
    "Write the ids alike in both tables or, if those rows are not in the holdout, set holdout.labels.match "
    "to "
    "exact.",
    explains=["downsampling", "labels_still_coming", "labels_only_above_threshold"],
)
def listed_ids_in_another_form(record: Record, stakes: Stakes) -> Iterator[Sign]:
    """Listed events match no row, and their ids have a prefix, punctuation or length that no row's has."""
    if (joined := record.holdout.joined) and joined.events_in_another_form:
        yield _sign(joined, joined.events_in_another_form, stakes)


@check(
    "block",
    "The holdout's ids are serial numbers, and most of those that it lacks are listed as events: "
    "{lost:count} "
    "of them, such as {where}. It seems to have lost rows because of their outcome, and has {found:#event} "
    "left.",
    "Export the holdout with those rows or, if they do not belong in it, set holdout.labels.match to exact.",
    explains=["downsampling"],
)
def listed_events_have_no_row(record: Record, stakes: Stakes) -> Iterator[Sign]:
    """Listed events match no row, and fill more than half of the gaps in the holdout's serial numbers."""
    if (joined := record.holdout.joined) and joined.events_in_gaps:
        yield _sign(joined, joined.events_in_gaps, stakes)


def _sign(joined: Joined, lost: int, stakes: Stakes) -> Sign:
    matched = joined.matched_events or 0
    at_stake = stakes.on_outcomes() if lost > NEGLIGIBLE_SHARE * (lost + matched) else []
    return Sign(at_stake, lost=lost, found=matched, where=joined.first_suspects)
