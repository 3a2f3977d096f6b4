"""Counts and rates at the threshold."""

from dataclasses import replace

from governance.metrics.intervals import Estimate, Undefined, exact, rate
from governance.metrics.registry import metric
from governance.metrics.sums import Count
from governance.metrics.tally import NO_EVENTS, NO_NON_EVENTS, NO_ROWS, Tally
from governance.record import TableFacts


@metric("Rows", "count", "neither", main=True)
def rows(tally: Tally) -> Estimate:
    """The rows that were measured, whatever their weights."""
    return exact(tally.rows)


@metric("Events", "count", "neither", main=True)
def events(tally: Tally) -> Estimate:
    """The rows of the positive class, whatever their weights."""
    return exact(tally.event_rows)


def _part(hits: Count, misses: Count, confidence: float) -> Estimate:
    """A count out of its class, whose size is taken as given."""
    whole = hits.total + misses.total
    if whole == 0:
        return exact(0)
    share = rate(hits, misses, confidence, NO_ROWS)
    low, _, high = share.ends
    return Estimate(hits.total, low * whole, high * whole, share.method)


@metric("Caught events", "count", "higher", main=True)
def true_positives(tally: Tally, confidence: float) -> Estimate:
    """Events that are alerts. With weights, an estimate for the population."""
    return _part(tally.confusion.true_positives, tally.confusion.false_negatives, confidence)


@metric("False alerts", "count", "lower", main=True)
def false_positives(tally: Tally, confidence: float) -> Estimate:
    """Non-events that are alerts. With weights, an estimate for the population."""
    return _part(tally.confusion.false_positives, tally.confusion.true_negatives, confidence)


@metric("Missed events", "count", "lower", main=True)
def false_negatives(tally: Tally, confidence: float) -> Estimate:
    """Events that are not alerts. With weights, an estimate for the population."""
    return _part(tally.confusion.false_negatives, tally.confusion.true_positives, confidence)


@metric("Quiet non-events", "count", "higher", main=True)
def true_negatives(tally: Tally, confidence: float) -> Estimate:
    """Non-events that are not alerts. With weights, an estimate for the population."""
    return _part(tally.confusion.true_negatives, tally.confusion.false_positives, confidence)


@metric("Precision", "share", "higher", main=True)
def precision(tally: Tally, confidence: float) -> Estimate:
    """The share of alerts that are events."""
    counts = tally.confusion
    if not tally.other_rows:
        raise Undefined("There are no non-events, so no alert could have been false.")
    return rate(counts.true_positives, counts.false_positives, confidence, "There are no alerts.")


@metric("Recall", "share", "higher", main=True)
def recall(tally: Tally, confidence: float) -> Estimate:
    """The share of events that are alerts."""
    return rate(tally.confusion.true_positives, tally.confusion.false_negatives, confidence, NO_EVENTS)


@metric("Specificity", "share", "higher", main=True)
def specificity(tally: Tally, confidence: float) -> Estimate:
    """The share of non-events that are not alerts."""
    return rate(tally.confusion.true_negatives, tally.confusion.false_positives, confidence, NO_NON_EVENTS)


@metric("F1", "number", "higher", bounds=(0, 1))
def f1(tally: Tally, confidence: float) -> Estimate:
    """The harmonic mean of precision and recall."""
    tally.require_both_classes()
    counts = tally.confusion
    errors = counts.false_positives + counts.false_negatives
    # F1 = 2J / (1 + J), and J = TP / (TP + FP + FN) is a binomial share.
    jaccard = rate(counts.true_positives, errors, confidence, NO_EVENTS)
    low, value, high = (2 * end / (1 + end) for end in jaccard.ends)
    return replace(jaccard, value=value, low=low, high=high, trials=None)


@metric("Alert rate", "share", "lower", main=True)
def alert_rate(tally: Tally, confidence: float) -> Estimate:
    """The share of rows that are alerts."""
    return rate(tally.confusion.alerts, tally.confusion.quiet, confidence, NO_ROWS)


@metric("Review reduction", "share", "higher")
def review_reduction(tally: Tally, confidence: float) -> Estimate:
    """The share of rows that nobody has to review: 1 minus the alert rate."""
    return rate(tally.confusion.quiet, tally.confusion.alerts, confidence, NO_ROWS)


@metric("Rows set aside", "count", "lower")
def set_aside_rows(table: TableFacts) -> Estimate:
    """Rows that broke a schema rule and were left out under the plan's allowance."""
    return exact(table.set_aside_rows)


@metric("Events set aside", "count", "lower")
def set_aside_events(table: TableFacts) -> Estimate:
    """Events among the rows set aside."""
    return exact(table.set_aside_events)


@metric("Unlabelled rows set aside", "count", "lower")
def set_aside_unlabelled(table: TableFacts) -> Estimate:
    """Rows set aside whose label is missing or unreadable, any of which could be an event."""
    return exact(table.set_aside_unlabelled)
