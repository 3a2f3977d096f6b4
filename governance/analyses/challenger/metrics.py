"""Two models on the same rows: a challenger against the model, or the model against a baseline.

The input `challenger` is the pair in either case, with the incumbent first. Gains are second minus first.
"""

import math
from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np

from governance.metrics.operating import Fraction
from governance.metrics.registry import ANY_SIGN, metric
from governance.metrics.utility import balance, bands_of, false_alert_cost, values_in_bands
from governance.record import Costs
from governance.stats.influence import area_under_roc, average_precision, event_placements
from governance.stats.intervals import Estimate, Undefined, difference, normal, statistic, total
from governance.stats.operating import Constraint, most_alerts, most_false_alerts, shared_budget
from governance.stats.paired import Pair
from governance.stats.special import ndtr
from governance.stats.sums import Count, Flags, Floats, dot
from governance.stats.tally import Tally
from governance.stats.unseen import ALERTS, QUIET

LARGE_AMOUNT = 1.25
"""How many times Σv² / Σv an unseen let-through event is worth, as the few seen understate the spread."""
LEAST_EVENTS = 20
"""With fewer, a normal interval for a paired difference claims more than it can."""


def _paired(pair: Pair, gain: float, variance: float, confidence: float, method: str) -> Estimate:
    if min(pair.first.event_count.effective, pair.first.other_count.effective) < LEAST_EVENTS - 1e-9:
        return Estimate(gain, reason=f"A paired interval needs at least {LEAST_EVENTS} rows of each class.")
    return normal(gain, variance, confidence, method)


@metric("ROC-AUC gain", "number", "higher", bounds=(-1, 1), main=True)
def roc_auc_gain(challenger: Pair, confidence: float) -> Estimate:
    """A challenger's ROC-AUC minus the model's, or the model's minus a baseline's.

    Interval: normal, with DeLong's paired variance. That knows nothing of a rare kind of event that only one
    model ranks at random. So each end reaches at least as far as the gamma interval of what the events lose
    that way, with one more such event.
    """
    gain, events = challenger.roc_auc_gain, challenger.first.event_count
    estimate = _paired(challenger, gain.value, gain.variance(confidence), confidence, "delong_gamma")
    ranks = challenger.first.ranks, challenger.second.ranks
    first, second = (area_under_roc(side).value for side in ranks)
    estimate = replace(estimate, standard_error=math.sqrt(gain.variance()), compared=(first, second))
    if estimate.low is None or estimate.high is None:
        return estimate
    gaps = challenger.event_gaps(*map(event_placements, ranks)) / events.total

    def reach(losses: Floats, area: float, loser: Tally) -> float:
        step = at_random = max(abs(area - 0.5), 0.1) / events.steps
        if (
            loser.declined and loser.unseen.logged
        ):  # the declined rows' scores show how low a heavy event could be
            shortfall = loser.declined.shortfall(loser.ranks.others) / events.steps
            step = max(at_random / max(loser.unseen.stands_for, 1), min(shortfall, at_random))
        lost = challenger.first.clustering.count(losses, losses > 0, step)
        return total(lost, confidence).ends[2] - lost.total

    low, high = (
        gain.value - reach(-gaps, first, challenger.second),
        gain.value + reach(gaps, second, challenger.first),
    )
    return replace(estimate, low=min(estimate.low, low), high=max(estimate.high, high))


@metric("PR-AUC gain", "number", "higher", bounds=(-1, 1), main=True)
def pr_auc_gain(challenger: Pair, confidence: float) -> Estimate:
    """A challenger's PR-AUC minus the model's, or the model's minus a baseline's.

    Interval: normal, from the paired influence, with room for one more event that each model alone ranks
    first.
    """
    gain = challenger.pr_auc_gain
    one_more_event = 1 / (challenger.first.event_count.steps + 1)
    variance = gain.variance(confidence) + 2 * one_more_event**2
    first, second = (average_precision(side.ranks).value for side in (challenger.first, challenger.second))
    estimate = _paired(challenger, gain.value, variance, confidence, "influence_paired")
    return replace(estimate, compared=(first, second))


def _recall_gain(first: Constraint, second: Constraint, confidence: float) -> Estimate:
    """Estimate the gain in recall.

    It uses MOVER over the events that only one model catches, and the recall that each cut could gain or
    lose.

    Ties at a cut are broken at random. Otherwise a coarse score, whose next band just overshoots the rate,
    would be compared at a far lower rate, and a worse model would seem to beat it.
    """
    tally, change = first.tally, second.chances() - first.chances()
    shares, step = tally.event_weights / tally.event_count.total, tally.event_count.step
    gained, lost = (
        total(tally.clustering.count(shares * only, only > 0, step / tally.event_count.total), confidence)
        for only in (change, -change)
    )

    def drift(cuts: Constraint) -> Estimate:
        low, value, high = (dot(shares, cuts.chances(margins)) for margins in (1, 0, -1))
        return Estimate(0, low - value, high - value)

    gain = difference(difference(gained, lost), difference(drift(first), drift(second)), "cut_paired")
    return replace(gain, compared=(dot(shares, first.chances()), dot(shares, second.chances())))


@metric("Recall gain at a false-alert rate", "share_gain", "higher", bounds=(-1, 1), jumps=True, main=True)
def recall_gain_at_fpr(challenger: Pair, confidence: float, *, fpr: Fraction = 0.01) -> Estimate:
    """A challenger's recall minus the model's, or the model's minus a baseline's.

    Each alerts on the given share of non-events, with ties at the cut broken at random.
    """
    first, second = (
        most_false_alerts(side, fpr, confidence) for side in (challenger.first, challenger.second)
    )
    return _recall_gain(first, second, confidence)


@metric("Recall gain at an alert budget", "share_gain", "higher", bounds=(-1, 1), jumps=True, main=True)
def recall_gain_at_budget(challenger: Pair, confidence: float, *, alert_rate: Fraction = 0.01) -> Estimate:
    """A challenger's recall minus the model's, or the model's minus a baseline's.

    Each alerts on the given share of rows, with ties at the cut broken at random.
    """
    first, second = (
        most_alerts(side, alert_rate, confidence) for side in (challenger.first, challenger.second)
    )
    if challenger.first.unseen.stands_for > 1 and not challenger.first.clustered:
        first, second = shared_budget(first, second)
    return _recall_gain(first, second, confidence)


@metric("Net utility gain", "money", "higher", bounds=ANY_SIGN, needs_threshold=True, main=True)
def net_utility_gain(challenger: Pair, amounts: Floats, costs: Costs, confidence: float) -> Estimate:
    """A challenger's net utility minus the model's, or the model's minus a baseline's.

    Each has its own threshold.

    Interval: as for net utility, but the one more event has the size Σv² / Σv of the events' values.
    """
    challenger.first.require_both_classes()
    old, new = (values_in_bands(side, amounts, costs) for side in (challenger.first, challenger.second))
    before, after = challenger.first.alerted, challenger.second.alerted
    gained, lost = after & ~before, before & ~after
    clustering, unseen = challenger.first.clustering, challenger.first.unseen

    def summed(signed: Floats, chosen: Flags) -> Count:
        positive = np.maximum(signed, 0)
        all_events = Count.of(clustering.totals(positive), step=0)
        step = max(all_events.scale, all_events.total / challenger.first.event_count.steps)
        if unseen.stands_for > 1:  # one more may be heavy, if rows on its side of the threshold were declined
            own = Count.of(positive * challenger.first.event_propensities, step=0).scale
            side = unseen.events[QUIET if chosen is gained else ALERTS] / max(unseen.events)
            step = max(step, LARGE_AMOUNT * own * side * unseen.stands_for)
        return clustering.count(positive, chosen, step)

    saved, spent = _false_alert_costs(challenger, costs)
    gains = summed(new, gained) + summed(-old, lost) + summed((new - old) * (before & after), after) + saved
    losses = summed(old, lost) + summed(-new, gained) + summed((old - new) * (before & after), after) + spent
    first, second = (
        float(values[side.alerted].sum()) - false_alert_cost(side, costs).total
        for values, side in ((old, challenger.first), (new, challenger.second))
    )
    return replace(balance(gains, losses, confidence, "gamma_paired"), compared=(first, second))


def _false_alert_costs(pair: Pair, costs: Costs) -> tuple[Count, Count]:
    """Return what the second model saves on false alerts, and what it spends beyond the first.

    A false alert pays, at each threshold that it reaches, what that band costs more than the one below.
    """

    def surcharges(tally: Tally) -> dict[str | None, float]:
        names, prices = zip(*((name, own.false_alert) for name, own in bands_of(tally, costs)), strict=True)
        return dict(zip(names, np.diff(prices, prepend=0).tolist(), strict=True))

    old, new, terms = surcharges(pair.first), surcharges(pair.second), []
    for name in old | new:
        if old.get(name) == new.get(name):
            there = pair.at_threshold(name)
            terms += [(there.false_alerts_removed, old[name]), (there.false_alerts_added, -old[name])]
            continue
        for tally, surcharge, sign in ((pair.first, old, 1), (pair.second, new, -1)):
            if name in surcharge:
                terms.append((tally.at_threshold(name).confusion.false_positives, sign * surcharge[name]))

    def overlapping(sign: int) -> Count:
        """One row may be in several of the terms, so their standard errors add."""
        counts = [count.times(max(sign * price, 0)) for count, price in terms]
        return replace(reduce(add, counts), squares=sum(math.sqrt(count.squares) for count in counts) ** 2)

    return overlapping(1), overlapping(-1)


def _delong(pair: Pair) -> float:
    if pair.first.clustered and pair.first.event_clusters < 2:
        raise Undefined("The test needs events in at least two clusters.")
    gain, variance = pair.roc_auc_gain.value, pair.roc_auc_gain.variance(0.95)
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
    return pair.first.count_events(after & ~before), pair.first.count_events(before & ~after)


@metric("Events gained", "count", "higher", needs_threshold=True, within="events", main=True)
def events_gained(challenger: Pair, confidence: float) -> Estimate:
    """Events that a challenger catches and the model misses, or likewise the model and a baseline."""
    return total(changed_events(challenger)[0], confidence)


@metric("Events lost", "count", "lower", needs_threshold=True, within="events", main=True)
def events_lost(challenger: Pair, confidence: float) -> Estimate:
    """Events that the model catches and a challenger misses, or likewise a baseline and the model."""
    return total(changed_events(challenger)[1], confidence)


@metric("False alerts added", "count", "lower", needs_threshold=True, within="non_events", main=True)
def false_alerts_added(challenger: Pair, confidence: float) -> Estimate:
    """False alerts of a challenger that the model lacks, or of the model that a baseline lacks."""
    return total(challenger.false_alerts_added, confidence)


@metric("False alerts removed", "count", "higher", needs_threshold=True, within="non_events", main=True)
def false_alerts_removed(challenger: Pair, confidence: float) -> Estimate:
    """False alerts of the model that a challenger lacks, or of a baseline that the model lacks."""
    return total(challenger.false_alerts_removed, confidence)
