"""Counts and rates at the threshold."""

from dataclasses import replace

from governance.metrics.registry import metric
from governance.record import TableFacts
from governance.stats.distribution import Distribution
from governance.stats.intervals import Estimate, Undefined, exact, rate, total
from governance.stats.sums import Count
from governance.stats.tally import NO_EVENTS, NO_NON_EVENTS, NO_ROWS, Confusion, Tally


@metric("Rows", "count", "neither", main=True)
def rows(distribution: Distribution) -> Estimate:
    """The rows that were measured, whatever their weights."""
    return exact(distribution.rows - distribution.immature_rows)


@metric("Events", "count", "neither", main=True)
def events(tally: Tally) -> Estimate:
    """The rows of the positive class, whatever their weights."""
    return exact(tally.event_rows)


def _part(hits: Count, misses: Count, confidence: float) -> Estimate:
    """Estimate a count among the non-events, whose total is taken as fixed."""
    whole = hits.total + misses.total
    if whole == 0:
        return exact(0)
    share = rate(hits, misses, confidence, NO_ROWS)
    low, _, high = share.ends
    return Estimate(hits.total, low * whole, high * whole, share.method)


@metric("Caught events", "count", "higher", main=True, within="events", with_more_alerts="rises")
def true_positives(confusion: Confusion, confidence: float) -> Estimate:
    """Events that are alerts. With weights, an estimate for the population."""
    return total(confusion.true_positives, confidence)


@metric("False alerts", "count", "lower", main=True, within="non_events", with_more_alerts="rises")
def false_positives(confusion: Confusion, confidence: float) -> Estimate:
    """Non-events that are alerts. With weights, an estimate for the population."""
    return _part(confusion.false_positives, confusion.true_negatives, confidence)


@metric("Missed events", "count", "lower", main=True, within="events", with_more_alerts="falls")
def false_negatives(confusion: Confusion, confidence: float) -> Estimate:
    """Events that are not alerts. With weights, an estimate for the population."""
    return total(confusion.false_negatives, confidence)


@metric("Quiet non-events", "count", "higher", main=True, within="non_events", with_more_alerts="falls")
def true_negatives(confusion: Confusion, confidence: float) -> Estimate:
    """Non-events that are not alerts. With weights, an estimate for the population."""
    return _part(confusion.true_negatives, confusion.false_positives, confidence)


@metric("Precision", "share", "higher", main=True, needs_threshold=True)
def precision(tally: Tally, confidence: float) -> Estimate:
    """The share of alerts that are events."""
    counts = tally.confusion
    if not tally.other_rows:
        raise Undefined("There are no non-events, so no alert could have been false.")
    return rate(counts.true_positives, counts.false_positives, confidence, "There are no alerts.")


@metric("Recall", "share", "higher", main=True, with_more_alerts="rises")
def recall(confusion: Confusion, confidence: float) -> Estimate:
    """The share of events that are alerts."""
    return rate(confusion.true_positives, confusion.false_negatives, confidence, NO_EVENTS)


@metric("Specificity", "share", "higher", main=True, with_more_alerts="falls")
def specificity(confusion: Confusion, confidence: float) -> Estimate:
    """The share of non-events that are not alerts."""
    return rate(confusion.true_negatives, confusion.false_positives, confidence, NO_NON_EVENTS)


@metric("False-alert rate", "rare_share", "lower", main=True, with_more_alerts="rises")
def false_alert_rate(confusion: Confusion, confidence: float) -> Estimate:
    """The share of non-events that are alerts: 1 minus specificity."""
    return rate(confusion.false_positives, confusion.true_negatives, confidence, NO_NON_EVENTS)


@metric("F1", "number", "higher", bounds=(0, 1), needs_threshold=True)
def f1(tally: Tally, confidence: float) -> Estimate:
    """The harmonic mean of precision and recall."""
    tally.require_both_classes()
    counts = tally.confusion
    errors = counts.false_positives + counts.false_negatives
    # F1 = 2J / (1 + J), and J = TP / (TP + FP + FN) is a binomial share.
    jaccard = rate(counts.true_positives, errors, confidence, NO_EVENTS)
    low, value, high = (2 * end / (1 + end) for end in jaccard.ends)
    return replace(jaccard, value=value, low=low, high=high, trials=None)


@metric("Alert rate", "share", "lower", main=True, with_more_alerts="rises")
def alert_rate(alerts: tuple[Count, Count], confidence: float) -> Estimate:
    """The share of rows that are alerts."""
    return rate(*alerts, confidence, NO_ROWS)


@metric("Review reduction", "share", "higher", with_more_alerts="falls")
def review_reduction(alerts: tuple[Count, Count], confidence: float) -> Estimate:
    """The share of rows that nobody has to review: 1 minus the alert rate."""
    return rate(alerts[1], alerts[0], confidence, NO_ROWS)


@metric("Rows set aside", "count", "lower")
def set_aside_rows(table: TableFacts) -> Estimate:
    """Rows that broke a schema rule and were left out under the plan's allowance."""
    return exact(table.set_aside_rows)


@metric("Events set aside", "count", "lower", needs_labels=True)
def set_aside_events(table: TableFacts) -> Estimate:
    """Events among the rows set aside."""
    return exact(table.set_aside_events)


@metric("Unlabelled rows set aside", "count", "lower")
def set_aside_unlabelled(table: TableFacts) -> Estimate:
    """Rows set aside whose label is missing or unreadable, any of which could be an event."""
    return exact(table.set_aside_unlabelled)
