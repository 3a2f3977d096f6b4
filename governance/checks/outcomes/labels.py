"""The labels: whether they are real outcomes, and whether they have all come."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from typing import TYPE_CHECKING

from governance.analyses.labels.cliffs import find_cliff
from governance.analyses.labels.metrics import label_agreement
from governance.checks.registry import Sign, check
from governance.checks.stakes import Stakes
from governance.checks.wording import Phrase
from governance.metrics.subject import Subject
from governance.plan import Plan
from governance.record import Record
from governance.stats.intervals import rate
from governance.stats.tally import NO_ROWS

if TYPE_CHECKING:
    from governance.analyses.labels.timeline import FallInEvents, Timeline

LEAST_OF_A_CLASS, LEAST_PAIRS = 20, 2_500
"""With fewer rows of a class, or pairs of an event and a non-event, a good model can separate them by luck.
"""
MOST_AGREEMENT = 0.98
CLEAR_MAJORITY = 0.55
RARE_GOOD_YEAR = 0.001
NEGLIGIBLE_MISSING, LARGE_MISSING = 0.02, 0.1
"""Shares of all events. Between the two, only the metrics that depend on the event rate are in doubt."""
_BLIND_TO_EVENT_RATE = {
    "roc_auc",
    "gini",
    "ks",
    "recall",
    "specificity",
    "false_alert_rate",
    "amount_recall",
    "roc_auc_gain",
}
_NAMES_THE_EVENT = re.compile(r"(?<!no[nt].)(?<!no[nt])(?<!no.)(fraud|default|chargeback|bad)", re.IGNORECASE)


@check(
    "block",
    "The label and the score are too alike to be true: at one threshold, {agreement:share} of the rows that "
    "are events or alerts are both. Either the labels are the model's own alerts, or the scores copy the "
    "label.",
    "Use real outcomes, and scores made before they were known.",
    id="labels-copy-scores",
    accepted_by="label_agreement",
    explains=["labels_only_above_threshold"],
)
def labels_copy_scores(subject: Subject) -> Iterator[Sign]:
    """At some threshold, 98% of the rows that are events or alerts are both, with 20 or more rows of each
    class.
    """
    tally = subject.tally
    enough = (
        min(tally.event_rows, tally.other_rows) >= LEAST_OF_A_CLASS
        and tally.event_rows * tally.other_rows >= LEAST_PAIRS
    )
    if enough and (agreement := label_agreement(tally).value or 0) >= MOST_AGREEMENT:
        yield Sign(agreement=agreement)


@check(
    "refuse",
    "{share:share} of the rows have the label '{label}', which was taken for the event. An event is "
    "usually the "
    "rarer outcome, so that label may mark the good ones.",
    "Say which label is the event.",
    plan_lines=["holdout.positive: {label}  # or the other label, with scores that are the chance of it"],
)
def event_is_majority(record: Record, plan: Plan, subject: Subject) -> Iterator[Sign]:
    """The plan has no positive key, most rows are events, and the label's name does not say what it marks."""
    tally, holdout = subject.tally, plan.holdout
    if (
        holdout.positive
        or holdout.labels
        or not tally.other_rows
        or _NAMES_THE_EVENT.search(holdout.label or "")
    ):
        return
    low, share, _ = rate(tally.event_count, tally.other_count, 0.999, NO_ROWS).ends
    if low > CLEAR_MAJORITY:
        yield Sign(share=share, label=record.holdout.event_label)


@check(
    "block",
    "Events vanish below the top {alert_rate:share} of the {whose}'s scores: just under that line there are "
    "{found:count}, where about {expected:count} are to be expected. It seems that only the rows above it "
    "were "
    "investigated, and the rest labelled as non-events.",
    "Use outcomes that are known for every row, or investigate a random sample of the rest and weight it.",
    explains=["downsampling"],
)
def labels_only_above_threshold(record: Record, subject: Subject, stakes: Stakes) -> Iterator[Sign]:
    """Events stop abruptly below some score of either model, where the rows above it promise many more."""
    tallies = {"model": subject.tally_so_far}
    if record.challenger and (pair := subject.get("challenger")):
        baseline = record.challenger.baseline
        tallies["baseline" if baseline else "challenger"] = pair.first if baseline else pair.second
    for whose, tally in tallies.items():
        if cliff := find_cliff(tally):
            unaffected = {"precision"} if whose == "model" else set()
            yield Sign(stakes.on_outcomes(but=unaffected), whose=whose, **vars(cliff))
            return


@check(
    "block",
    "The labelled rows were chosen by their score: a risky row is {ratio:number} times as likely to have a "
    "label as a safe one. Figures on them do not hold for all rows.",
    "Label a random sample of the rest, and give its weight in holdout.weight.",
)
def labels_depend_on_score(timeline: "Timeline", stakes: Stakes) -> Iterator[Sign]:
    """On the same days, rows with high scores have a label clearly more or less often than the rest."""
    if (ratio := timeline.labelling_ratio()) is not None:
        yield Sign(stakes.on_outcomes(but={"precision"}), ratio=min(ratio, 1000))


@check(
    "block",
    "From {start} on there are {found:#event}, where the earlier rows lead one to expect {expected:count}. "
    "Their labels have probably not all come, and count as non-events.",
    "Export the labels again, or set holdout.maturity_days and holdout.as_of. To use the young rows too, "
    "name "
    "the day on which each label arrived in holdout.arrived or holdout.labels.arrived.",
    explains=["downsampling", "latest_period_misses", "periods_unjudged"],
)
def labels_still_coming(timeline: "Timeline", subject: Subject, stakes: Stakes) -> Iterator[Sign]:
    """The latest rows have clearly under half the events that earlier rows with the same scores had.

    On a rating system, the fall must also be more than a good economy can explain.
    """
    if (fall := timeline.fall_in_events()) and not _is_a_good_year(fall, subject.get("cohorts")):
        missing = (fall.expected - fall.found) / (
            subject.tally.event_count.total + fall.expected - fall.found
        )
        unaffected = _BLIND_TO_EVENT_RATE if missing < LARGE_MISSING else set()
        at_stake = stakes.on_outcomes(but=unaffected)
        yield Sign(at_stake if missing > NEGLIGIBLE_MISSING else [], **vars(fall))


def _is_a_good_year(fall: "FallInEvents", cohorts: object) -> bool:
    """Rows of one year share their economy, so only a fall from earlier years can be put down to it."""
    from governance.analyses.ratings.cohorts import Cohorts

    if not isinstance(cohorts, Cohorts) or len(cohorts.years) < 2:
        return False
    earlier_years = sum(year < fall.start.year for year in cohorts.years)
    return earlier_years > 0 and cohorts.fall_p(fall.found, fall.expected, earlier_years) >= RARE_GOOD_YEAR


@check(
    "refuse",
    "The plan has no as_of, so the age of every row would be counted from the latest, {latest}. That date "
    "stands apart from the rest, which end on {usual}, and may be mistyped.",
    "Say when the labels were taken.",
    plan_lines=["holdout.as_of: {usual}  # the day on which the labels were taken"],
    explains=["labels_still_coming"],
)
def latest_date_stands_apart(plan: Plan, timeline: "Timeline") -> Iterator[Sign]:
    """The plan has maturity_days and no as_of, and the latest date is in the future or far from all the
    others.
    """
    if plan.holdout.maturity_days and not plan.holdout.as_of and timeline.latest:
        usual = timeline.last_usual_day()
        if usual or timeline.latest > date.today() + timedelta(days=1):
            yield Sign(latest=timeline.latest, usual=min(usual or timeline.latest, date.today()))


@check(
    "note",
    "Left out of the figures that need labels, because their outcome is not known yet: {rows:#row} dated "
    "after "
    "{day}, with {events:#event} so far.",
    "",
)
def immature(record: Record) -> Iterator[Sign]:
    """Rows are younger than the plan's maturity_days."""
    table = record.holdout
    if table.immature_rows:
        yield Sign(rows=table.immature_rows, day=table.mature_until, events=table.immature_events)


@check("note", "No row has a label, so nothing here measures whether the model is right.", "")
def no_labels(subject: Subject) -> Iterator[Sign]:
    """No row has a label. A requirement that needs labels is then inconclusive."""
    if not subject.tally.rows:
        yield Sign()


@check(
    "note",
    "Only {labelled:,} of {rows:,} rows ({share:share}) have a label. The figures that need labels leave out "
    "the unlabelled rows, and mislead if the labelled ones were chosen by their outcome.{alerts}",
    "",
)
def unlabelled(record: Record, subject: Subject) -> Iterator[Sign]:
    """Some rows have no label. Nothing in the rows can show whether that depends on their outcome."""
    table, labelled = record.holdout, subject.tally.rows
    if not labelled or table.unlabelled_rows == table.declined_rows:
        return
    alerts = Phrase("")
    if None in subject.distribution.sides:
        own, whole = (
            rows.sides[None][0].total / rows.weight
            for rows in (subject.tally.distribution, subject.distribution)
        )
        alerts = Phrase(
            " Alerts are {own:share} of them, and {whole:share} of all rows.", own=own, whole=whole
        )
    yield Sign(labelled=labelled, rows=table.rows_used, share=labelled / table.rows_used, alerts=alerts)
