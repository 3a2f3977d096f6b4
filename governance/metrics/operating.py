"""What the ranking could deliver at other operating points."""

from dataclasses import replace
from typing import Annotated

from pydantic import Field

from governance.metrics.registry import metric
from governance.stats.intervals import Estimate, rate, share_of
from governance.stats.operating import Constraint, least_precision, most_alerts, most_false_alerts
from governance.stats.sums import Flags
from governance.stats.tally import NO_ROWS, Tally

Fraction = Annotated[float, Field(gt=0, le=1)]


@metric("Recall at a precision", "share", "higher", jumps=True)
def recall_at_precision(tally: Tally, confidence: float, *, precision: Fraction = 0.8) -> Estimate:
    """The best recall at any cut whose precision reaches the given one. It ignores the threshold."""
    return _best_recall(least_precision(tally, precision, confidence), confidence)


@metric("Recall at an alert budget", "share", "higher", jumps=True)
def recall_at_budget(tally: Tally, confidence: float, *, alert_rate: Fraction = 0.01) -> Estimate:
    """The best recall at any cut that alerts on at most the given share of rows.

    It ignores the threshold.
    """
    found = _best_recall(most_alerts(tally, alert_rate, confidence), confidence)
    # Even a perfect model catches no more events than the budget has alerts.
    least_event_rate = rate(tally.event_count, tally.other_count, confidence, NO_ROWS).ends[0]
    return (
        replace(found, high=alert_rate / least_event_rate)
        if least_event_rate * found.ends[2] > alert_rate
        else found
    )


@metric("Recall at a false-alert rate", "share", "higher", jumps=True)
def recall_at_fpr(tally: Tally, confidence: float, *, fpr: Fraction = 0.01) -> Estimate:
    """The best recall at any cut that alerts on at most the given share of non-events.

    It ignores the threshold.
    """
    return _best_recall(most_false_alerts(tally, fpr, confidence), confidence)


def _best_recall(cuts: Constraint, confidence: float) -> Estimate:
    """Exact ends: the lower at the best cut proven to meet it, the upper at the best that may."""

    def recall(allowed: Flags) -> tuple[float, float, float]:
        return share_of(cuts.recall(allowed), cuts.tally.event_count, confidence).ends

    unproven = cuts.met.any() and not cuts.proven.any()
    note = (
        "Its interval starts at 0, because no cut can be shown to meet the constraint." if unproven else None
    )
    return Estimate(
        cuts.recall(cuts.met), recall(cuts.proven)[0], recall(cuts.possible)[2], "cut_bound", note=note
    )
