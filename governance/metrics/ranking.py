"""How well the scores rank events above non-events, at any threshold."""

import math
from dataclasses import replace

import numpy as np

from governance.metrics.registry import metric
from governance.stats.influence import area_under_roc, average_precision, event_placements
from governance.stats.intervals import Estimate, beta_ends, difference, share_of, tail
from governance.stats.sums import dot
from governance.stats.tally import Tally
from governance.stats.unseen import ALERTS
from governance.stats.variance import of_ranks, of_rows


@metric("PR-AUC", "number", "higher", bounds=(0, 1), main=True, for_views=True)
def pr_auc(tally: Tally, confidence: float) -> Estimate:
    """Average precision: the area under the precision-recall steps, with tied scores as one step.

    Interval: `beta_ends` with the influence function's variance, for one more event ranked last or first.
    """
    tally.require_both_classes()
    ranks, events = tally.ranks, tally.event_count
    influence = average_precision(ranks)
    value, (variance, widened) = influence.value, of_ranks(tally, influence, confidence)
    heavy = tally.unseen.others[ALERTS] if tally.unseen.stands_for > 1 else 0
    # When non-events were sampled, the few that outrank events are easily missed altogether.
    unseen = max(tally.other_count.scale - events.scale, heavy, 0) * ranks.caught / events.total
    diluted = dot(ranks.events, ranks.caught / (ranks.caught + ranks.raised + unseen)) / events.total
    down = max(value / (events.steps + 1), value - diluted)
    # A cluster's rows rise to the top together only as far as they are seen to move together.
    independent = of_rows(tally, influence)
    together = min(events.cluster_rows, variance / independent if independent else math.inf)
    up = (1 - value) / (events.effective / together + 1)
    if heavy:  # a let-through event that is ranked first lifts the precision at every other
        first = tally.unseen.events[ALERTS]
        lifted = dot(ranks.events, (ranks.caught + first) / (ranks.caught + first + ranks.raised))
        up = max(up, (first + lifted) / (first + events.total) - value)
    ends = beta_ends(value, widened, down, up, confidence)
    return Estimate(value, *ends, "influence_beta", standard_error=math.sqrt(variance))


@metric("ROC-AUC", "number", "higher", bounds=(0, 1), main=True, for_views=True)
def roc_auc(tally: Tally, confidence: float) -> Estimate:
    """The chance that an event is ranked as riskier than a non-event, with ties as half.

    Interval: `beta_ends` with DeLong's variance. The worst event seen understates the worst there is, so the
    one more falls twice as far short, and at least as far as one that is ranked at random. A large
    cluster hardly ever falls further than that as a whole, so the excess counts for one of its rows.
    """
    tally.require_both_classes()
    influence = area_under_roc(tally.ranks)
    value, (variance, widened) = influence.value, of_ranks(tally, influence, confidence)
    size = min(tally.event_count.steps, tally.other_count.steps)
    placements = event_placements(tally.ranks)
    if tally.clustered:
        totals, weights = tally.clustering.totals, tally.event_weights
        placements = totals(weights * placements[tally.event_cells]) / totals(weights)
    unproven = 1 - tail(confidence) ** (1 / size)  # the share that so many faultless rows fail to rule out
    least = min(max(unproven, value - 0.5), value)
    excess = max(min(2 * (value - float(placements.min())), value) - least, 0)
    down = (least + excess / tally.event_count.cluster_rows) / (size + 1)
    up = max(float(placements.max()) - value, min(unproven, 1 - value)) / (size + 1)
    ends = beta_ends(value, widened, down, up, confidence)
    return Estimate(value, *ends, "delong_beta_floored", standard_error=math.sqrt(variance))


@metric("Gini", "number", "higher", bounds=(-1, 1), main=True)
def gini(tally: Tally, confidence: float) -> Estimate:
    """The accuracy ratio: 2 × ROC-AUC − 1."""
    area = roc_auc(tally, confidence)
    value, low, high = (None if end is None else 2 * end - 1 for end in (area.value, area.low, area.high))
    return replace(area, value=value, low=low, high=high, standard_error=2 * (area.standard_error or 0))


@metric("KS", "number", "higher", bounds=(0, 1))
def ks(tally: Tally, confidence: float) -> Estimate:
    """The largest gap between the events' and the non-events' cumulative shares (Kolmogorov–Smirnov).

    Interval: the two shares' exact intervals at the best cut, by MOVER. That cut was chosen, so the lower end
    has a fifth of the usual tail, or is the Dvoretzky–Kiefer–Wolfowitz bound (Massart 1990) if that is
    higher.
    """
    tally.require_both_classes()
    ranks, events, others = tally.ranks, tally.event_count, tally.other_count
    # The gap is largest just below or just above an event's score.
    caught = np.concatenate([ranks.caught, ranks.caught - ranks.events]) / events.total
    raised = np.concatenate([ranks.raised, ranks.raised - ranks.others[1::2]]) / others.total
    best = int(np.argmax(np.abs(caught - raised)))
    above, score = divmod(best, len(ranks.events))
    of_events = (np.arange(len(ranks.events)) >= score + above).astype(float)
    of_others = (np.arange(len(ranks.others)) > 2 * score + above).astype(float)
    sums = tally.by_rank(of_events, 0 * of_others), tally.by_rank(0 * of_events, of_others)

    def gap(level: float) -> tuple[float, float, float]:
        shares = (
            share_of(float(caught[best]), events, level, sums[0]),
            share_of(float(raised[best]), others, level, sums[1]),
        )
        lower, higher = sorted(shares, key=lambda share: share.ends[1])
        return difference(higher, lower).ends

    _, value, high = gap(confidence)
    reach = math.sqrt(-math.log(tail(confidence)) / 2 * (1 / events.steps + 1 / others.steps))
    return Estimate(value, max(value - reach, gap(1 - (1 - confidence) / 5)[0]), high, "ks_cut")
