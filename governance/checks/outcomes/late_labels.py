"""Labels that arrive late: which rows were judged, and whether the delay curve can be trusted."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from governance.checks.registry import Sign, check
from governance.checks.stakes import Stakes
from governance.checks.wording import Phrase
from governance.plan import Plan
from governance.policy.explaining import where
from governance.record import Record
from governance.stats.delay import DelayContrast

if TYPE_CHECKING:
    from governance.analyses.late_labels.corrections import LabelsSoFar
    from governance.analyses.late_labels.delays import Delays, SilentSegment

NEARLY_ALL_DUE = 0.95
"""With this share of the events due, no error in the curve could move a figure by much."""


def _at_stake(so_far: "LabelsSoFar", stakes: Stakes) -> list[str]:
    """Return the findings that use young rows. Those on a segment or period may use nothing else."""
    return [
        finding.id
        for requirement, finding in stakes.blocking()
        if so_far.corrects(requirement.definition)
        if so_far.share_due < NEARLY_ALL_DUE or any(result.measurement.segment for result in finding.checks)
    ]


def _sooner_or_later(contrast: DelayContrast) -> Phrase:
    return Phrase("later" if contrast.z > 0 else "sooner")


@check(
    "block",
    "No label has arrived in the last {days:#day}, in which about {expected:#event} should have. The "
    "labels were probably taken earlier, so the young rows look safer than they are.",
    "Export the labels again, or set holdout.as_of to the day on which they were taken.",
    otherwise="condition",
    voids=True,
    explains=["delay_changed", "segment_labels_stopped"],
)
def labels_stopped(delays: "Delays", so_far: "LabelsSoFar", stakes: Stakes) -> Iterator[Sign]:
    """No label has arrived for longer than is usual, though the delay curve expects many."""
    if silence := delays.silence(so_far):
        yield Sign(_at_stake(so_far, stakes), days=silence[0], expected=silence[1])


@check(
    "block",
    "Where {place}, no label has arrived in the last {days:#day}, in which about {expected:#event} should "
    "have. Those rows look safer than they are.",
    "Check the feed of labels for that segment.",
    otherwise="condition",
    pages=False,
)
def segment_labels_stopped(
    silent_segments: "list[SilentSegment]", so_far: "LabelsSoFar", stakes: Stakes
) -> Iterator[Sign]:
    """One segment's labels have stopped arriving, though the delay curve expects many."""
    for segment, days, expected in silent_segments:
        place = where(segment.column, segment.value)
        yield Sign(_at_stake(so_far, stakes), place=place, days=days, expected=expected)


@check(
    "block",
    "The labels of rows from the last {days:#day} arrive clearly {when} than those of older rows. So the "
    "delay "
    "curve misjudges how many of the young rows' events are due.",
    "Leave out the rows from before the change with holdout.where, or judge only the mature rows by removing "
    "the key 'arrived'.",
    voids=True,
    pages=False,
)
def delay_changed(delays: "Delays", so_far: "LabelsSoFar", stakes: Stakes) -> Iterator[Sign]:
    """Recent rows' labels clearly take more or less time than older rows' did, by a log-rank test."""
    if change := delays.change():
        yield Sign(_at_stake(so_far, stakes), days=change[0], when=_sooner_or_later(change[1]))


@check(
    "block",
    "The labels of events with high scores arrive clearly {when} than the others'. So the events that have "
    "arrived are no fair sample of the young rows' events.",
    "Judge only the mature rows: remove the key 'arrived', and keep holdout.maturity_days.",
    voids=True,
    pages=False,
)
def delay_depends_on_score(delays: "Delays", so_far: "LabelsSoFar", stakes: Stakes) -> Iterator[Sign]:
    """The labels of high-scored events clearly take more or less time than the rest, by a log-rank test."""
    if contrast := delays.by_score():
        yield Sign(_at_stake(so_far, stakes), when=_sooner_or_later(contrast))


@check("note", "There is no delay curve, so the young rows are in no figure that needs labels. {reason}", "")
def delay_unknown(record: Record) -> Iterator[Sign]:
    """The plan dates the labels, but the table cannot show how long they take."""
    if record.late_labels and record.late_labels.reason and record.holdout.immature_rows:
        yield Sign(reason=Phrase(record.late_labels.reason))


@check(
    "note",
    "Labels were seen to take up to {seen:#day}, and not the {stated:,} that the plan states. So rows "
    "counted "
    "as mature only from that age.",
    "Correct holdout.maturity_days.",
)
def labels_later_than_stated(record: Record, plan: Plan) -> Iterator[Sign]:
    """Over 1% of the events arrive later than the plan's maturity_days."""
    late, stated = record.late_labels, plan.holdout.maturity_days
    if late and late.curve and stated and late.maturity_days > stated:
        yield Sign(seen=late.maturity_days, stated=stated)


@check(
    "note",
    "About {due:share} of the events should have arrived by {as_of}. Observed / expected and the main rates "
    "allow for the rest, through the delay curve. The other figures that need labels leave out the "
    "{rows:#row} dated after {day}.",
    "",
    explains=["immature", "no_labels"],
)
def young_rows_used(record: Record) -> Iterator[Sign]:
    """Some figures use rows whose labels have not all come."""
    late, table = record.late_labels, record.holdout
    if late and late.share_due is not None and table.window:
        days = {"as_of": table.window.as_of, "day": table.mature_until}
        yield Sign(due=late.share_due, rows=table.immature_rows, **days)


@check("note", "The run is as of {as_of}. It leaves out {rows:#row} dated after {day}{labels}.", "")
def later_rows_ignored(record: Record) -> Iterator[Sign]:
    """Some rows are dated after as_of, or some labels arrived after it."""
    window, events = record.holdout.window, record.late_labels.ignored_events if record.late_labels else 0
    if window and (window.later_rows or events):
        labels = Phrase(
            ", and the labels of {events:#event} that arrived later" if events else "", events=events
        )
        yield Sign(as_of=window.as_of, rows=window.later_rows, day=window.last_day, labels=labels)
