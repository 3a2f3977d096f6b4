"""What the alerts are worth in money."""

from dataclasses import replace

import numpy as np

from governance.metrics.registry import ANY_SIGN, metric
from governance.record import Costs
from governance.stats.intervals import Estimate, Undefined, difference, quotient, rate, total
from governance.stats.sums import Count, Flags, Floats
from governance.stats.tails import unseen_amount
from governance.stats.tally import NO_EVENTS, Tally


def event_values(tally: Tally, amounts: Floats, costs: Costs) -> Floats:
    """Return what an alert on each event is worth, weight included."""
    return tally.event_weights * (costs.recovery_rate * amounts - costs.true_alert)


def summed(tally: Tally, values: Floats, chosen: Flags) -> Count:
    """Sum the positive values of the chosen events.

    One more could exceed the largest of all, and by more the fewer there are: that largest one
    may, with a chance of 1 in 40, lie as low as this share of the way up their distribution.
    Where the amounts have a heavy tail, the fitted tail reaches further still.
    """
    positive = np.maximum(values, 0)
    totals = tally.clustering.totals(positive)
    largest = max(float(totals.max()), float(totals.sum()) / tally.event_count.steps)
    step = max(largest / (1 / 40) ** (1 / len(totals)), unseen_amount(positive, clustered=tally.clustered))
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
    values = event_values(tally, amounts, costs)
    losses = summed(tally, -values, tally.alerted) + tally.confusion.false_positives.times(costs.false_alert)
    return balance(recovered(tally, values), losses, confidence)


@metric("Caught amount", "money", "higher", needs_threshold=True)
def caught_amount(tally: Tally, amounts: Floats, confidence: float) -> Estimate:
    """The total amount of the events that are alerts."""
    return total(_amounts(tally, amounts)[0], confidence)


@metric("Missed amount", "money", "lower", needs_threshold=True)
def missed_amount(tally: Tally, amounts: Floats, confidence: float) -> Estimate:
    """The total amount of the events that are not alerts."""
    return total(_amounts(tally, amounts)[1], confidence)


@metric("Amount-weighted recall", "share", "higher", needs_threshold=True)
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
    values = event_values(tally, amounts, costs)
    gain = balance(recovered(tally, values), summed(tally, -values, tally.alerted), confidence)
    if gain.ends[0] < 0:
        return Estimate(
            gain.ends[1] / false_alerts.total,
            reason="The alerts may lose money even if false ones were free, so there is no interval.",
        )
    return quotient(gain, total(false_alerts, confidence), "There are no false alerts.")
