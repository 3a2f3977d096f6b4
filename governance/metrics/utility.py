"""What the alerts are worth in money."""

from dataclasses import replace
from functools import reduce
from itertools import pairwise
from operator import add

import numpy as np

from governance.metrics.registry import ANY_SIGN, metric
from governance.record import Costs
from governance.stats.intervals import Estimate, Undefined, difference, quotient, rate, total
from governance.stats.sums import Count, Flags, Floats
from governance.stats.tails import unseen_amount
from governance.stats.tally import NO_EVENTS, Tally
from governance.stats.unseen import ALERTS


def event_values(tally: Tally, amounts: Floats, costs: Costs) -> Floats:
    """Return what an alert on each event is worth, weight included."""
    return tally.event_weights * (costs.recovery_rate * amounts - costs.true_alert)


def bands_of(tally: Tally, costs: Costs) -> list[tuple[str | None, Costs]]:
    """Return the bands that the tally's alerts fall in, from its own threshold up, each with its costs."""
    names = list(tally.events.alerts) if costs.bands else [tally.threshold]
    return [(name, costs.of_band(name)) for name in names[names.index(tally.threshold) :]]


def values_in_bands(tally: Tally, amounts: Floats, costs: Costs) -> Floats:
    """Return the same as `event_values`, with each alert at the costs of its own band."""
    (_, lowest), *stricter = bands_of(tally, costs)
    values = event_values(tally, amounts, lowest)
    for name, own in stricter:
        values = np.where(tally.events.alerts[name], event_values(tally, amounts, own), values)
    return values


def false_alert_cost(tally: Tally, costs: Costs) -> Count:
    bands = bands_of(tally, costs)
    reaching = [tally.others.distribution.split(name)[0] for name, _ in bands]
    inside = [count.without(above) for count, above in pairwise(reaching)] + reaching[-1:]
    priced = (
        tally.some_others(count, ALERTS).times(own.false_alert)
        for count, (_, own) in zip(inside, bands, strict=True)
    )
    return reduce(add, priced)


def summed(tally: Tally, values: Floats, chosen: Flags) -> Count:
    """Sum the positive values of the chosen events.

    One more could exceed the largest of all, and by more the fewer there are: that largest one
    may, with a chance of 1 in 40, lie as low as this share of the way up their distribution.
    Where the amounts have a heavy tail, the fitted tail reaches further still.
    """
    positive = np.maximum(values, 0)
    totals = tally.clustering.totals(positive)
    largest = max(float(totals.max()), float(totals.sum()) / tally.event_count.steps)
    own = positive * tally.event_propensities  # a let-through's weight is no part of the amounts' tail
    tail = unseen_amount(own, sharing=1 - len(totals) / len(own))
    step = max(largest / (1 / 40) ** (1 / len(totals)), tail)
    if tally.unseen.stands_for > 1:
        step = max(step, tally.unseen.stands_for * Count.of(own, step=0).scale)
    return tally.clustering.count(positive, chosen, step)


def recovered(tally: Tally, values: Floats) -> Count:
    """Sum the caught events' values.

    A cluster is seldom caught whole, so one more lies halfway between that and the share that is usual.
    """
    count, positive = summed(tally, values, tally.alerted), np.maximum(values, 0)
    whole, caught = tally.clustering.totals(positive), tally.clustering.totals(positive * tally.alerted)
    share = count.total / float(whole[caught > 0].sum()) if tally.clustered and count.total else 1
    return replace(count, step=count.step * (1 + share) / 2)


def balance(gains: Count, losses: Count, confidence: float, method: str = "gamma_difference") -> Estimate:
    return difference(total(gains, confidence), total(losses, confidence), method)


def _amounts(tally: Tally, amounts: Floats) -> tuple[Count, Count]:
    """Return the caught and the missed amount."""
    if not tally.event_rows:
        raise Undefined(NO_EVENTS)
    values = tally.event_weights * amounts
    return summed(tally, values, tally.alerted), summed(tally, values, ~tally.alerted)


@metric("Net utility", "money", "higher", bounds=ANY_SIGN, main=True, needs_threshold=True)
def net_utility(tally: Tally, amounts: Floats, costs: Costs, confidence: float) -> Estimate:
    """The gain over having no model: the amount recovered from caught events, less the cost of all alerts."""
    tally.require_both_classes()
    values = values_in_bands(tally, amounts, costs)
    losses = summed(tally, -values, tally.alerted) + false_alert_cost(tally, costs)
    return balance(recovered(tally, values), losses, confidence)


@metric("Caught amount", "money", "higher", needs_threshold=True, with_more_alerts="rises")
def caught_amount(tally: Tally, amounts: Floats, confidence: float) -> Estimate:
    """The total amount of the events that are alerts."""
    return total(_amounts(tally, amounts)[0], confidence)


@metric("Missed amount", "money", "lower", needs_threshold=True, with_more_alerts="falls")
def missed_amount(tally: Tally, amounts: Floats, confidence: float) -> Estimate:
    """The total amount of the events that are not alerts."""
    return total(_amounts(tally, amounts)[1], confidence)


@metric("Amount-weighted recall", "share", "higher", needs_threshold=True, with_more_alerts="rises")
def amount_recall(tally: Tally, amounts: Floats, confidence: float) -> Estimate:
    """The share of the events' total amount that is caught."""
    return rate(*_amounts(tally, amounts), confidence, "The events' amounts are all 0.")


@metric(
    "Break-even cost of a false alert",
    "money",
    "higher",
    bounds=ANY_SIGN,
    needs_threshold=True,
    is_total=False,
)
def break_even_cost(tally: Tally, amounts: Floats, costs: Costs, confidence: float) -> Estimate:
    """The cost of a false alert at which net utility would be 0."""
    tally.require_both_classes()
    false_alerts = tally.confusion.false_positives
    if not false_alerts.total:
        raise Undefined("There are no false alerts, so no cost of one would cancel the gain.")
    values = values_in_bands(tally, amounts, costs)
    gain = balance(recovered(tally, values), summed(tally, -values, tally.alerted), confidence)
    if gain.ends[0] < 0:
        return Estimate(
            gain.ends[1] / false_alerts.total,
            reason="The alerts may lose money even if false ones were free, so there is no interval.",
        )
    return quotient(gain, total(false_alerts, confidence), "There are no false alerts.")
