"""The challenger against the model, on the same rows. Gains are the challenger's minus the model's."""

import math
from dataclasses import replace

from scipy.special import ndtr

from governance.metrics.registry import ANY_SIGN, metric
from governance.metrics.utility import balance, event_values, summed
from governance.record import Costs
from governance.stats.intervals import Estimate, Undefined, normal, statistic, total, z_score
from governance.stats.paired import Pair
from governance.stats.sums import Count, Floats

LEAST_EVENTS = 20
"""With fewer, a normal interval for a paired difference claims more than it can."""


def _paired(pair: Pair, gain: float, variance: float, confidence: float, method: str) -> Estimate:
    if min(pair.first.event_count.effective, pair.first.other_count.effective) < LEAST_EVENTS - 1e-9:
        return Estimate(gain, reason=f"A paired interval needs at least {LEAST_EVENTS} rows of each class.")
    return normal(gain, variance, confidence, method)


@metric("ROC-AUC gain", "number", "higher", bounds=(-1, 1))
def roc_auc_gain(challenger: Pair, confidence: float) -> Estimate:
    """The challenger's ROC-AUC minus the model's."""
    gain, variance = challenger.roc_auc_gain
    # DeLong's variance knows nothing of a kind of event, not yet seen, that only one model ranks at random.
    unproven = 1 - (1 - confidence) ** (1 / challenger.first.event_count.steps)
    found = _paired(
        challenger,
        gain,
        max(variance, (unproven / 2 / z_score(confidence)) ** 2),
        confidence,
        "delong_paired",
    )
    return replace(found, standard_error=math.sqrt(variance))


@metric("PR-AUC gain", "number", "higher", bounds=(-1, 1))
def pr_auc_gain(challenger: Pair, confidence: float) -> Estimate:
    """The challenger's PR-AUC minus the model's."""
    gain, variance = challenger.pr_auc_gain
    one_more_event = 1 / (challenger.first.event_count.steps + 1)
    return _paired(challenger, gain, variance + 2 * one_more_event**2, confidence, "influence_paired")


@metric("Net utility gain", "money", "higher", bounds=ANY_SIGN, needs_threshold=True)
def net_utility_gain(challenger: Pair, amounts: Floats, costs: Costs, confidence: float) -> Estimate:
    """The challenger's net utility minus the model's, each at its own threshold."""
    challenger.first.require_both_classes()
    values = event_values(challenger.first, amounts, costs)
    before, after = challenger.first.alerted, challenger.second.alerted
    gained, lost = after & ~before, before & ~after
    gains = (
        summed(challenger.first, values, gained)
        + summed(challenger.first, -values, lost)
        + challenger.false_alerts_removed.times(costs.false_alert)
    )
    losses = (
        summed(challenger.first, values, lost)
        + summed(challenger.first, -values, gained)
        + challenger.false_alerts_added.times(costs.false_alert)
    )
    return balance(gains, losses, confidence)


def _delong(pair: Pair) -> float:
    gain, variance = pair.roc_auc_gain
    if variance < 1e-30:
        raise Undefined(
            "The two models' rankings differ in the same way on every row, so the test does not apply."
        )
    return gain / math.sqrt(variance)


@metric("DeLong z", "number", "higher", bounds=ANY_SIGN)
def delong_z(challenger: Pair) -> Estimate:
    """The ROC-AUC gain in standard errors, by DeLong's paired test."""
    return statistic(_delong(challenger))


@metric("DeLong p-value", "number", "neither", bounds=(0, 1))
def delong_p(challenger: Pair) -> Estimate:
    """The two-sided p-value of DeLong's paired test. A small one is evidence that the ROC-AUCs differ."""
    return statistic(2 * float(ndtr(-abs(_delong(challenger)))))


def changed_events(pair: Pair) -> tuple[Count, Count]:
    """Return the events that only the second model catches, and those that only the first does."""
    before, after = pair.first.alerted, pair.second.alerted
    weights, step = pair.first.event_weights, pair.first.event_count.step
    return Count.of(weights[after & ~before], step), Count.of(weights[before & ~after], step)


@metric("Events gained", "count", "higher", needs_threshold=True, within="events")
def events_gained(challenger: Pair, confidence: float) -> Estimate:
    """Events that the challenger catches and the model misses."""
    return total(changed_events(challenger)[0], confidence)


@metric("Events lost", "count", "lower", needs_threshold=True, within="events")
def events_lost(challenger: Pair, confidence: float) -> Estimate:
    """Events that the model catches and the challenger misses."""
    return total(changed_events(challenger)[1], confidence)


@metric("False alerts added", "count", "lower", needs_threshold=True, within="non_events")
def false_alerts_added(challenger: Pair, confidence: float) -> Estimate:
    """False alerts that only the challenger raises."""
    return total(challenger.false_alerts_added, confidence)


@metric("False alerts removed", "count", "higher", needs_threshold=True, within="non_events")
def false_alerts_removed(challenger: Pair, confidence: float) -> Estimate:
    """False alerts that only the model raises."""
    return total(challenger.false_alerts_removed, confidence)
