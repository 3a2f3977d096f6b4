"""Find the lowest threshold that meets a constraint, and the thresholds within its sampling error."""

from dataclasses import dataclass, replace

import numpy as np

from governance.stats.intervals import share_of, z_score
from governance.stats.sums import Flags, Floats, dot, ratio
from governance.stats.tally import Tally, from_top


@dataclass(frozen=True)
class Constraint:
    """An operating constraint, evaluated with each of the events' distinct scores as the threshold."""

    tally: Tally
    met: Flags
    slack: Floats
    """How far inside the constraint the cut is."""
    margin: Floats
    """How much of that may be chance."""
    tied: Floats | float = 0.0
    """The slack that the rows with this very score use up, where there are several."""

    def within(self, margins: float) -> Flags:
        """Which cuts are inside by this many margins: 1 is proven to meet it, and −1 possibly does."""
        return self.slack >= margins * self.margin

    def recall(self, allowed: Flags) -> float:
        caught = self.tally.ranks.caught
        return float(caught[np.argmax(allowed)] / caught[0]) if allowed.any() else 0.0

    def caught(self, allowed: Flags) -> Flags:
        """Which events are at or above the lowest allowed cut."""
        cut = self.tally.cuts.event_scores[np.argmax(allowed)] if allowed.any() else np.inf
        return np.asarray(self.tally.events.scores >= cut)

    def chances(self, margins: float = 0) -> Floats:
        """Each event's chance of an alert, if rows tied at the cut are drawn at random to use up the slack.

        Their mean is the recall on the straight line between two neighbouring cuts, as on a ROC curve.
        """
        spare = self.slack - margins * self.margin
        whole = np.maximum.accumulate(self.within(margins) if margins else self.met)
        drawn = ratio(np.maximum(spare + self.tied, 0), np.broadcast_to(self.tied, spare.shape))
        return np.asarray(np.where(whole, 1.0, np.minimum(drawn, 1))[self.tally.event_cells])

    def recall_ends(self, margins: float, confidence: float) -> tuple[float, float, float]:
        tally, allowed = self.tally, self.within(margins)
        sums = tally.count_events(self.caught(allowed)).by_cluster if tally.clustered else None
        return share_of(self.recall(allowed), tally.event_count, confidence, sums).ends


def _constraint(
    tally: Tally, met: Flags, slack: Floats, margin: Floats, per_row: tuple[float, float], confidence: float
) -> Constraint:
    """Build a constraint, allowing for clusters.

    `per_row` is what an event and a non-event above the cut add to the slack.
    """
    if tally.clustered:
        cut = int(np.argmax(met)) if met.any() else int(np.argmax(slack))
        events = np.where(np.arange(len(met)) >= cut, per_row[0], 0.0)
        others = np.where(np.arange(2 * len(met) + 1) > 2 * cut, per_row[1], 0.0)
        # Each cluster brings rows below the cut too, which a budget grows with.
        level = (dot(events, tally.ranks.events) + dot(others, tally.ranks.others)) / tally.weight
        events, others = events - level * bool(per_row[0]), others - level
        independent = dot(tally.ranks.event_squares, events**2) + dot(tally.ranks.other_squares, others**2)
        basis = tally.event_count if per_row[0] else tally.other_count
        margin = margin * np.sqrt(basis.design_effect(independent, tally.by_rank(events, others), confidence))
    return Constraint(tally, met, slack, margin)


def least_precision(tally: Tally, precision: float, confidence: float) -> Constraint:
    """Return the constraint of a minimum precision.

    The margin is that of a score test of "precision is the target", so it stays positive with no false alert.
    """
    tally.require_both_classes()
    ranks, (event_squares, other_squares) = tally.ranks, _squares(tally)
    slack = (1 - precision) * ranks.caught - precision * ranks.raised
    noise = precision * (1 - precision) * (ranks.caught + ranks.raised)
    typical = np.divide(
        other_squares, ranks.raised, out=np.full(len(slack), tally.other_count.scale), where=ranks.raised > 0
    )
    noise *= (1 - precision) * event_squares / ranks.caught + precision * typical
    margin = z_score(confidence) * np.sqrt(noise) + tally.event_count.scale * (1 - precision)
    return _constraint(
        tally, ranks.precision >= precision, slack, margin, (1 - precision, -precision), confidence
    )


def most_alerts(tally: Tally, share: float, confidence: float) -> Constraint:
    tally.require_both_classes()
    alerts = tally.ranks.caught + tally.ranks.raised
    margin = z_score(confidence) * np.sqrt(sum(_squares(tally)) * (1 - share))
    slack = share * tally.weight - alerts
    constraint = _constraint(tally, alerts / tally.weight <= share, slack, margin, (-1, -1), confidence)
    others = tally.ranks.others[1::2]
    several = (others > 0) | (np.bincount(tally.event_cells) > 1)
    return replace(constraint, tied=(tally.ranks.events + others) * several)


def shared_budget(first: Constraint, second: Constraint) -> tuple[Constraint, Constraint]:
    """Narrow two models' margins of `most_alerts`, for a difference between them on the same rows.

    A heavy event that both models catch raises both cuts. So it moves the difference only as far as the event
    rates at the two cuts differ, and an event that one model catches is counted among the changed events.
    Those rates are estimates, so at least a quarter of the events' variance is kept.
    """

    def event_rate_at_cut(cuts: Constraint) -> float:
        between = dot(cuts.tally.event_weights, cuts.chances(-1) - cuts.chances(1))
        margin = float(cuts.margin[np.argmax(cuts.met)])
        return between / (2 * margin) if margin else 0.0

    one, other = event_rate_at_cut(first), event_rate_at_cut(second)
    kept = max((one - other) ** 2 / (one**2 + other**2), 0.25) if one or other else 1

    def narrowed(cuts: Constraint) -> Constraint:
        events, others = _squares(cuts.tally)
        return replace(cuts, margin=cuts.margin * np.sqrt((kept * events + others) / (events + others)))

    return narrowed(first), narrowed(second)


def most_false_alerts(tally: Tally, share: float, confidence: float) -> Constraint:
    """Return the constraint of a maximum false alert rate.

    The margin is a score test's, with continuity correction.
    """
    tally.require_both_classes()
    raised, others = tally.ranks.raised, tally.other_count
    typical = np.divide(_squares(tally)[1], raised, out=np.full(len(raised), others.scale), where=raised > 0)
    noise = share * (1 - share) * others.total * ((1 - share) * typical + share * others.scale)
    margin = z_score(confidence) * np.sqrt(noise) + typical / 2 * (share < 1)
    slack = share * others.total * (1 + 1e-12) - raised
    constraint = _constraint(tally, slack >= 0, slack, margin, (0, -1), confidence)
    return replace(constraint, tied=tally.ranks.others[1::2])


def _squares(tally: Tally) -> tuple[Floats, Floats]:
    """Σw² of the events and of the non-events at or above each event score."""
    ranks = tally.ranks
    if not tally.weighted:
        return ranks.caught, ranks.raised
    return from_top(ranks.event_squares), from_top(ranks.other_squares[1::2] + ranks.other_squares[2::2])


def chances_of_alert(risks: Floats, weights: Floats, places: float) -> Floats:
    """Return each row's chance of being among the riskiest `places`. Tied rows share what is left.

    >>> chances_of_alert(np.array([0.5, 0.9, 0.5, 0.1]), np.ones(4), 2).tolist()
    [0.5, 1.0, 0.5, 0.0]
    """
    levels = np.unique(-risks, return_inverse=True)[1]
    tied = np.bincount(levels, weights).astype(float)
    left = places - (np.cumsum(tied) - tied)
    return np.asarray(np.clip(ratio(left, tied), 0, 1)[levels])
