"""Choose the threshold from out-of-fold scores."""

import numpy as np

from governance.models.base import Scores
from governance.record import Costs
from governance.stats.tally import from_top
from governance.training.fitted import LabelArray

F1_RULE = "the best out-of-fold F1"
UTILITY_RULE = (
    "the best out-of-fold net utility: the median choice of 201 resamples, "
    "with the largest tenth of the events' amounts spread over all events"
)
_RESAMPLES = 201
_CAP = 0.9


def best_f1(scores: Scores, labels: LabelArray, weights: Scores | None = None) -> float:
    cuts = _candidates(scores, labels)
    cell = np.searchsorted(cuts, scores, side="right")
    weights = np.ones(len(labels)) if weights is None else weights
    caught, alerts = (
        from_top(np.bincount(cell, part).astype(float))[1:] for part in (weights * labels, weights)
    )
    return _halfway_to_next_score(cuts[np.argmax(2 * caught / (alerts + caught[0]))], scores)


def best_utility(
    scores: Scores,
    labels: LabelArray,
    amounts: Scores,
    costs: Costs,
    seed: int,
    weights: Scores | None = None,
) -> float:
    """Choose the threshold that maximises net utility, robustly to large amounts and chance."""
    cuts = _candidates(scores, labels)
    cell = np.searchsorted(cuts, scores, side="right") - 1
    gains = costs.recovery_rate * _capped_amounts(amounts[labels]) - costs.true_alert
    event_cells = cell[labels]
    raised = ~labels & (cell >= 0)
    non_events, false_alert = (
        np.bincount(cell[raised], minlength=len(cuts)),
        np.full(len(cuts), costs.false_alert),
    )
    if weights is not None:
        gains = gains * weights[labels]
        false_alert *= np.bincount(cell[raised], weights[raised], len(cuts)) / np.maximum(non_events, 1)
    random = np.random.default_rng(seed)
    choices = []
    for _ in range(_RESAMPLES):
        gained = np.bincount(event_cells, gains * random.poisson(size=len(gains)), len(cuts))
        from_the_top = np.cumsum((gained - false_alert * random.poisson(non_events))[::-1])
        choices.append(cuts[::-1][np.argmax(from_the_top)])
    return _halfway_to_next_score(float(np.median(choices)), scores)


def _candidates(scores: Scores, labels: LabelArray) -> Scores:
    """Return the events' scores as candidate thresholds. A threshold between two only adds false alerts."""
    return np.unique(scores[labels])


def _capped_amounts(amounts: Scores) -> Scores:
    """Cap the largest amounts and share out the excess, which keeps the total."""
    capped = np.minimum(amounts, np.quantile(amounts, _CAP))
    return np.asarray(capped + (amounts - capped).mean())


def _halfway_to_next_score(cut: float, scores: Scores) -> float:
    """Move half-way to the next lower score: the alerts are the same, and no row sits on the threshold."""
    lower = scores[scores < cut]
    return float((cut + lower.max()) / 2 if len(lower) else cut)
