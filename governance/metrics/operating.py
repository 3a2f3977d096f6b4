"""What the ranking could deliver at other operating points."""

from dataclasses import replace
from typing import Annotated

from pydantic import Field

from governance.metrics.registry import metric
from governance.stats.intervals import Estimate, rate, z_score
from governance.stats.operating import Constraint, least_precision, most_alerts, most_false_alerts
from governance.stats.special import ndtr
from governance.stats.tally import NO_ROWS, Tally

Fraction = Annotated[float, Field(gt=0, le=1)]
LESSER = 0.6


@metric("Recall at a precision", "share", "higher", jumps=True, at_a_cut=True)
def recall_at_precision(tally: Tally, confidence: float, *, precision: Fraction = 0.8) -> Estimate:
    """The best recall at any cut whose precision reaches the given one. It ignores the threshold."""
    return _best_recall(least_precision(tally, precision, confidence), confidence)


@metric("Recall at an alert budget", "share", "higher", jumps=True, at_a_cut=True)
def recall_at_budget(tally: Tally, confidence: float, *, alert_rate: Fraction = 0.01) -> Estimate:
    """The best recall at any cut that alerts on at most the given share of rows.

    It ignores the threshold.
    """
    recall = _best_recall(most_alerts(tally, alert_rate, confidence), confidence)
    # Even a perfect model catches no more events than the budget has alerts.
    least_event_rate = rate(tally.event_count, tally.other_count, confidence, NO_ROWS).ends[0]
    return (
        replace(recall, high=alert_rate / least_event_rate)
        if least_event_rate * recall.ends[2] > alert_rate
        else recall
    )


@metric("Recall at a false-alert rate", "share", "higher", jumps=True, at_a_cut=True)
def recall_at_fpr(tally: Tally, confidence: float, *, fpr: Fraction = 0.01) -> Estimate:
    """The best recall at any cut that alerts on at most the given share of non-events.

    It ignores the threshold.
    """
    return _best_recall(most_false_alerts(tally, fpr, confidence), confidence)


def _best_recall(cuts: Constraint, confidence: float) -> Estimate:
    """Bound recall exactly, over the cuts that the constraint's own margin leaves open.

    Chance rarely takes both to their extremes, so each end is the further of two cases: one of them at its
    full margin, and the other at `LESSER` of its own.
    """
    lesser = float(2 * ndtr(LESSER * z_score(confidence)) - 1)
    cases = (1, lesser), (LESSER, confidence)
    low = min(cuts.recall_ends(margins, level)[0] for margins, level in cases)
    high = max(cuts.recall_ends(-margins, level)[2] for margins, level in cases)
    note = "Its interval starts at 0, because no cut can be shown to meet the constraint."
    unproven = cuts.met.any() and not cuts.within(1).any()
    return Estimate(cuts.recall(cuts.met), low, high, "cut_joint", note=note if unproven else None)
