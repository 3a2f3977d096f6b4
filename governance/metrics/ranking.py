"""How well the scores rank events above non-events, at any threshold."""

import math
from dataclasses import replace

import numpy as np

from governance.metrics.registry import metric
from governance.stats.influence import area_under_roc, average_precision, event_placements
from governance.stats.intervals import Estimate, beta_ends, difference, share_of, tail
from governance.stats.sums import dot
from governance.stats.tally import Tally
from governance.stats.variance import of_ranks


@metric("PR-AUC", "number", "higher", bounds=(0, 1), main=True, for_views=True)
def pr_auc(tally: Tally, confidence: float) -> Estimate:
    """Average precision: the area under the precision-recall steps, with tied scores as one step."""
    tally.require_both_classes()
    ranks, events = tally.ranks, tally.event_count
    influence = average_precision(ranks)
    value, variance = influence.value, of_ranks(tally, influence)
    # When non-events were sampled, the few that outrank events are easily missed altogether.
    unseen = max(tally.other_count.step - events.scale, 0) * ranks.caught / events.total
    diluted = dot(ranks.events, ranks.caught / (ranks.caught + ranks.raised + unseen)) / events.total
    down = max(value / (events.steps + 1), value - diluted)
    ends = beta_ends(value, variance, down, (1 - value) / (events.effective + 1), confidence)
    return Estimate(value, *ends, "influence_beta", standard_error=math.sqrt(variance))


@metric("ROC-AUC", "number", "higher", bounds=(0, 1), main=True, for_views=True)
def roc_auc(tally: Tally, confidence: float) -> Estimate:
    """The chance that an event scores above a non-event, with ties as half."""
    tally.require_both_classes()
    influence = area_under_roc(tally.ranks)
    value, variance = influence.value, of_ranks(tally, influence)
    size = min(tally.event_count.steps, tally.other_count.steps)
    placements = event_placements(tally.ranks)
    # The worst event seen understates the worst there is, so the extra one falls twice as far short, and
    # at least by the share that `size` rows without a single fault fail to rule out.
    unproven = 1 - tail(confidence) ** (1 / size)
    down = min(max(2 * (value - float(placements[0])), unproven), value) / (size + 1)
    up = max(float(placements[-1]) - value, min(unproven, 1 - value)) / (size + 1)
    ends = beta_ends(value, variance, down, up, confidence)
    return Estimate(value, *ends, "delong_beta", standard_error=math.sqrt(variance))


@metric("Gini", "number", "higher", bounds=(-1, 1), main=True)
def gini(tally: Tally, confidence: float) -> Estimate:
    """The accuracy ratio: 2 × ROC-AUC − 1."""
    area = roc_auc(tally, confidence)
    value, low, high = (None if end is None else 2 * end - 1 for end in (area.value, area.low, area.high))
    return replace(area, value=value, low=low, high=high, standard_error=2 * (area.standard_error or 0))


@metric("KS", "number", "higher", bounds=(0, 1))
def ks(tally: Tally, confidence: float) -> Estimate:
    """The largest gap between the events' and the non-events' cumulative shares (Kolmogorov–Smirnov)."""
    tally.require_both_classes()
    ranks, events, others = tally.ranks, tally.event_count, tally.other_count
    # The gap is largest just below or just above an event's score.
    caught = np.concatenate([ranks.caught, ranks.caught - ranks.events]) / events.total
    raised = np.concatenate([ranks.raised, ranks.raised - ranks.others[1::2]]) / others.total
    best = int(np.argmax(np.abs(caught - raised)))
    shares = [
        share_of(float(caught[best]), events, confidence),
        share_of(float(raised[best]), others, confidence),
    ]
    lower, higher = sorted(shares, key=lambda share: share.ends[1])
    _, value, high = difference(higher, lower).ends
    reach = math.sqrt(-math.log(tail(confidence)) / 2 * (1 / events.steps + 1 / others.steps))
    return Estimate(value, value - reach, high, "ks_bound")
