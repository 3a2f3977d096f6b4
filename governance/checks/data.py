"""The rows: those that were left out, repeated, weighted or related."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from governance.checks.registry import Sign, check
from governance.checks.stakes import Stakes, uses_outcomes
from governance.checks.wording import Phrase
from governance.metrics.subject import Subject
from governance.policy import Measured
from governance.record import Record

if TYPE_CHECKING:
    from governance.analyses.data.plausibility import RepeatedRows
    from governance.analyses.data.unnamed_columns import FoundCluster, UnusedWeight

NEGLIGIBLE_SHARE = 0.001
LEAST_KNOWN_EVENTS = 10
"""With fewer events in named clusters, nothing shows how large the unnamed ones are."""


@check(
    "block",
    "The rows set aside include {events:#event}, which could hide missed events.",
    "Repair the rows.",
    id="set-aside-events",
    accepted_by="set_aside_events",
)
def set_aside_events(record: Record) -> Iterator[Sign]:
    """An event broke a schema rule and was set aside."""
    if events := record.holdout.set_aside_events:
        yield Sign(events=events)


@check(
    "block",
    "The rows set aside include {rows:#unlabelled row}, which could hide missed events.",
    "Repair the rows.",
    id="set-aside-unlabelled",
    accepted_by="set_aside_unlabelled",
)
def set_aside_unlabelled(record: Record) -> Iterator[Sign]:
    """A row whose label is missing or unreadable was set aside."""
    if rows := record.holdout.set_aside_unlabelled:
        yield Sign(rows=rows)


@check(
    "block",
    "With the rows that were set aside counted, the policy would not be met.",
    "Repair the rows.",
    id="set-aside-alerts",
    accepted_by="set_aside_rows",
    explains=["idle_threshold"],
)
def set_aside_alerts(with_set_aside: Measured, stakes: Stakes) -> Iterator[Sign]:
    """A blocking requirement would not pass if the rows set aside were counted."""
    if undone := stakes.undone_by(with_set_aside):
        yield Sign(undone)


@check(
    "note",
    "Set aside for breaking a schema rule: {rows:,} of {read:,} rows, with {events:#event} and "
    "{unlabelled:#unlabelled row}. No figure includes them.{worst_case}",
    "",
)
def set_aside(record: Record) -> Iterator[Sign]:
    """Rows broke a schema rule and were set aside under the plan's max_bad_share."""
    table = record.holdout
    if table.set_aside_rows:
        yield Sign(
            rows=table.set_aside_rows,
            read=table.rows_read,
            events=table.set_aside_events,
            unlabelled=table.set_aside_unlabelled,
            worst_case=_if_all_were_false_alerts(record),
        )


def _if_all_were_false_alerts(record: Record) -> Phrase:
    """Say what precision would be if the set-aside non-events were false alerts, as odd rows often are."""
    caught, raised = (record.measurement(name) for name in ("true_positives", "false_positives"))
    others = record.holdout.set_aside_rows - record.holdout.set_aside_events
    if record.weighted or not others or not (caught and caught.value and raised):
        return Phrase("")
    return Phrase(
        " If the non-events among them were all false alerts, precision would be {worst:share}.",
        worst=caught.value / (caught.value + (raised.value or 0) + others),
    )


@check(
    "block",
    "A schema rule is broken by {rows:#immature row}. No figure includes them.",
    "Repair the rows: they are the latest that the model scored.",
)
def immature_breaches(record: Record, stakes: Stakes) -> Iterator[Sign]:
    """Rows too young for a label break a schema rule, and so are missing from drift and alert volume."""
    table = record.holdout
    if broken := table.immature_breaches:
        matters = broken > NEGLIGIBLE_SHARE * table.rows_read
        yield Sign(
            stakes.on(lambda metric: matters and not uses_outcomes(metric) and not metric.timed), rows=broken
        )


@check(
    "block",
    "Rows seem to be repeated{how}: {events:#event} have only {scores:#different score}. The intervals count "
    "each copy as new evidence, and so are too narrow.",
    "Remove any duplicates that a join or a paste made, or name holdout.cluster.",
    explains=["labels_only_above_threshold"],
)
def repeated_rows(repeats: "RepeatedRows", stakes: Stakes) -> Iterator[Sign]:
    """The events tie with each other as copies of one row would."""
    at_stake = stakes.undone_by_less_evidence(repeats.design_effect)
    if not repeats.times:  # uneven copies move the estimates too
        at_stake = stakes.on_outcomes()
    how = Phrase(" {times} times over" if repeats.times else "", times=repeats.times)
    yield Sign(at_stake, how=how, events=repeats.events, scores=repeats.distinct_scores)


@check(
    "refuse",
    "The column '{column}' looks like sampling weights, and the plan does not use it. If the rows are a "
    "sample, precision, calibration and money are wrong without them.",
    "Say whether it is.",
    plan_lines=["holdout.weight: {column}  # or null, if the rows are not a weighted sample"],
)
def unused_weights(unused_weight: "UnusedWeight") -> Iterator[Sign]:
    """A column is named and valued like sampling weights, and the plan has no weight key."""
    yield Sign(column=unused_weight.column)


@check(
    "refuse",
    "The reference's column '{column}' looks like sampling weights, and the plan does not use it. If its "
    "rows are "
    "a sample, drift and estimates are wrong without them.",
    "Say whether it is.",
    plan_lines=["reference.weight: {column}  # or null, if its rows are not a weighted sample"],
)
def unused_reference_weights(unused_reference_weight: "UnusedWeight") -> Iterator[Sign]:
    """A column that only the reference has is named and valued like sampling weights, and no key names it."""
    yield Sign(column=unused_reference_weight.column)


@check(
    "note", "Rows have sampling weights: rates, counts of alerts and amounts stand for the population.", ""
)
def weights(record: Record) -> Iterator[Sign]:
    """The plan names sampling weights."""
    if record.weighted:
        yield Sign()


@check(
    "note",
    "Several rows share each value of '{column}', so it was taken as the cluster: the intervals allow for "
    "those rows being correlated.",
    "Set holdout.cluster to another column, or to null if the rows are independent.",
)
def cluster_found(found_cluster: "FoundCluster") -> Iterator[Sign]:
    """The plan has no cluster key, and a column such as card_id repeats. The run uses it."""
    yield Sign(column=found_cluster.column)


@check(
    "block",
    "'{column}' is missing on {rows:#row}, with {events:#event}. Each was taken as a cluster of its own, so "
    "the intervals are too narrow if they are related.",
    "Fill the column in, or set holdout.cluster to null if the rows are independent.",
)
def cluster_missing(
    record: Record, subject: Subject, events_without_cluster: int, stakes: Stakes
) -> Iterator[Sign]:
    """Rows have no cluster. They are taken to be as correlated as the events that have one, to see if it
    matters.
    """
    if not (record.clusters and record.clusters.missing_rows):
        return
    missing, events = events_without_cluster, subject.tally.event_rows
    known = events - missing
    squares = subject.tally.event_count.cluster_rows * events
    size = (squares - missing) / known if known >= LEAST_KNOWN_EVENTS else missing
    effect = 1 + missing * (min(size, missing) - 1) / squares if missing else 1
    at_stake = set(stakes.undone_by_less_evidence(max(effect, 1))) & set(stakes.on_outcomes())
    yield Sign(
        sorted(at_stake), column=record.clusters.column, rows=record.clusters.missing_rows, events=missing
    )
