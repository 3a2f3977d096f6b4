"""What the ranking could deliver at other operating points."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field

from governance.metrics.ranking import share_of
from governance.metrics.registry import metric
from governance.stats.intervals import Estimate, rate, z_score
from governance.stats.sums import Flags, Floats
from governance.stats.tally import NO_ROWS, Tally, from_top

Fraction = Annotated[float, Field(gt=0, le=1)]


@metric("Recall at a precision", "share", "higher", jumps=True)
def recall_at_precision(tally: Tally, confidence: float, *, precision: Fraction = 0.8) -> Estimate:
    """The best recall at any cut whose precision reaches the given one. It ignores the threshold."""
    tally.require_both_classes()
    ranks, events, others = tally.ranks, tally.event_count, tally.other_count
    slack = (1 - precision) * ranks.caught - precision * ranks.raised
    event_squares, other_squares = _squares(tally)
    # A score test of "precision equals the target", whose variance stays positive with no false alert.
    noise = precision * (1 - precision) * (ranks.caught + ranks.raised)
    typical = np.divide(
        other_squares, ranks.raised, out=np.full(len(slack), others.step), where=ranks.raised > 0
    )
    noise *= (1 - precision) * event_squares / ranks.caught + precision * typical
    margin = z_score(confidence) * np.sqrt(noise) + events.scale * (1 - precision)
    return _best_recall(tally, confidence, ranks.precision >= precision, slack, margin)


@metric("Recall at an alert budget", "share", "higher", jumps=True)
def recall_at_budget(tally: Tally, confidence: float, *, alert_rate: Fraction = 0.01) -> Estimate:
    """The best recall at any cut that alerts on at most the given share of rows.

    It ignores the threshold.
    """
    tally.require_both_classes()
    alerts = tally.ranks.caught + tally.ranks.raised
    margin = z_score(confidence) * np.sqrt(sum(_squares(tally)) * (1 - alert_rate))
    slack = alert_rate * tally.weight - alerts
    found = _best_recall(tally, confidence, alerts / tally.weight <= alert_rate, slack, margin)
    # Even a perfect model catches no more events than the budget has alerts.
    least_event_rate = rate(tally.event_count, tally.other_count, confidence, NO_ROWS).ends[0]
    return (
        replace(found, high=alert_rate / least_event_rate)
        if least_event_rate * found.ends[2] > alert_rate
        else found
    )


def _squares(tally: Tally) -> tuple[Floats, Floats]:
    """Σw² of the events and of the non-events at or above each event score."""
    ranks = tally.ranks
    if not tally.weighted:
        return ranks.caught, ranks.raised
    return from_top(ranks.event_squares), from_top(ranks.other_squares[1::2] + ranks.other_squares[2::2])


def _best_recall(tally: Tally, confidence: float, met: Flags, slack: Floats, margin: Floats) -> Estimate:
    def recall(allowed: Flags) -> tuple[float, float, float]:
        caught = float(tally.ranks.caught[np.argmax(allowed)]) if allowed.any() else 0.0
        return share_of(caught / float(tally.ranks.caught[0]), tally.event_count, confidence).ends

    proven = slack >= margin
    note = "Its interval starts at 0, because no cut can be shown to meet the constraint."
    ends = recall(proven)[0], recall(slack >= -margin)[2]
    return Estimate(recall(met)[1], *ends, "cut_bound", note=note if met.any() and not proven.any() else None)
