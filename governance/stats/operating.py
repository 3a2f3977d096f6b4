"""The lowest cut on the scores that meets a constraint, and the cuts that chance leaves open."""

from dataclasses import dataclass

import numpy as np

from governance.stats.intervals import z_score
from governance.stats.sums import Flags, Floats
from governance.stats.tally import Tally, from_top


@dataclass(frozen=True)
class Constraint:
    """Each array has one entry for each of the events' distinct scores, taken as the cut."""

    tally: Tally
    met: Flags
    slack: Floats
    """How far inside the constraint the cut is."""
    margin: Floats
    """How much of that may be chance."""

    @property
    def proven(self) -> Flags:
        return self.slack >= self.margin

    @property
    def possible(self) -> Flags:
        return self.slack >= -self.margin

    def recall(self, allowed: Flags) -> float:
        caught = self.tally.ranks.caught
        return float(caught[np.argmax(allowed)] / caught[0]) if allowed.any() else 0.0

    @property
    def caught(self) -> Flags:
        """Which events are at or above the lowest cut that meets it."""
        cut = self.tally.cuts.event_scores[np.argmax(self.met)] if self.met.any() else np.inf
        return np.asarray(self.tally.events.scores >= cut)


def least_precision(tally: Tally, precision: float, confidence: float) -> Constraint:
    """The margin is a score test's of "precision is the target": it stays positive with no false alert."""
    tally.require_both_classes()
    ranks, (event_squares, other_squares) = tally.ranks, _squares(tally)
    slack = (1 - precision) * ranks.caught - precision * ranks.raised
    noise = precision * (1 - precision) * (ranks.caught + ranks.raised)
    typical = np.divide(
        other_squares, ranks.raised, out=np.full(len(slack), tally.other_count.step), where=ranks.raised > 0
    )
    noise *= (1 - precision) * event_squares / ranks.caught + precision * typical
    margin = z_score(confidence) * np.sqrt(noise) + tally.event_count.scale * (1 - precision)
    return Constraint(tally, ranks.precision >= precision, slack, margin)


def most_alerts(tally: Tally, share: float, confidence: float) -> Constraint:
    tally.require_both_classes()
    alerts = tally.ranks.caught + tally.ranks.raised
    margin = z_score(confidence) * np.sqrt(sum(_squares(tally)) * (1 - share))
    return Constraint(tally, alerts / tally.weight <= share, share * tally.weight - alerts, margin)


def most_false_alerts(tally: Tally, share: float, confidence: float) -> Constraint:
    """The margin is a score test's, with half a row for continuity."""
    tally.require_both_classes()
    raised, others = tally.ranks.raised, tally.other_count
    typical = np.divide(_squares(tally)[1], raised, out=np.full(len(raised), others.step), where=raised > 0)
    noise = share * (1 - share) * others.total * ((1 - share) * typical + share * others.scale)
    margin = z_score(confidence) * np.sqrt(noise) + typical / 2 * (share < 1)
    slack = share * others.total * (1 + 1e-12) - raised
    return Constraint(tally, slack >= 0, slack, margin)


def _squares(tally: Tally) -> tuple[Floats, Floats]:
    """Σw² of the events and of the non-events at or above each event score."""
    ranks = tally.ranks
    if not tally.weighted:
        return ranks.caught, ranks.raised
    return from_top(ranks.event_squares), from_top(ranks.other_squares[1::2] + ranks.other_squares[2::2])
