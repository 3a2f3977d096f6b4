"""Bound a metric over every outcome that the declined rows could have had (after Manski 1989).

Only rows that had no chance of being let through need this. No outcome is ever imputed.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

from governance.analyses.challenger import metrics as gains
from governance.analyses.segments.fairness_metrics import false_alert_rate_gap, recall_gap
from governance.formatting import counted
from governance.metrics import confusion, utility
from governance.metrics.registry import Metric
from governance.metrics.subject import Subject
from governance.record import Costs
from governance.stats.declined import DeclinedSums
from governance.stats.intervals import Estimate, Undefined, difference, rate, total
from governance.stats.sums import Count
from governance.stats.tally import NO_EVENTS, Confusion, Tally

NOTHING = Count(0, 0, 0)


@dataclass(frozen=True)
class _Unknown:
    """Some rows whose outcome is unknown."""

    weight: Count = NOTHING
    money: Count = NOTHING

    @classmethod
    def of(cls, sums: DeclinedSums) -> "_Unknown":
        return cls(sums.unknown, sums.unknown_amount)

    @property
    def amount(self) -> Count:
        if math.isnan(self.money.total):
            raise Undefined(
                "Some declined rows have no amount, so nothing bounds the money that was at stake."
            )
        return self.money

    def shared_with(self, other: "_Unknown") -> "_Unknown":
        """Return the most that the rows which are in both could hold."""
        weight = min(self.weight, other.weight, key=lambda count: count.total)
        money = min(self.money, other.money, key=lambda count: (math.isnan(count.total), count.total))
        return _Unknown(weight, money)


def _sides(tally: Tally) -> tuple[_Unknown, _Unknown]:
    """Return the alerts, and the rest."""
    if tally.declined is None:
        return _Unknown(), _Unknown()
    alerts, quiet = tally.declined.split(tally.threshold)
    return _Unknown.of(alerts), _Unknown.of(quiet)


def _changes(subject: Subject) -> tuple[_Unknown, _Unknown]:
    """Return the alerts that only the second model raises, and those that only the first does."""
    pair = subject["challenger"]
    (first_alerts, first_quiet), (second_alerts, second_quiet) = _sides(pair.first), _sides(pair.second)
    return second_alerts.shared_with(first_quiet), first_alerts.shared_with(second_quiet)


@dataclass(frozen=True, kw_only=True)
class _Supposed(Tally):
    """A tally whose confusion counts include the declined rows, under one supposition."""

    counts: Confusion

    @property
    def confusion(self) -> Confusion:
        return self.counts


def _corners(subject: Subject) -> list[Subject]:
    """Suppose that all or none of the unknown alerts were events, and likewise the rest."""
    tally = subject.tally
    known, (alerts, quiet) = tally.confusion, _sides(tally)
    counts = (
        Confusion(known.true_positives + caught, known.false_positives + raised,
                  known.false_negatives + missed, known.true_negatives + passed)
        for caught, raised in ((alerts.weight, NOTHING), (NOTHING, alerts.weight))
        for missed, passed in ((quiet.weight, NOTHING), (NOTHING, quiet.weight))
    )  # fmt: skip
    supposed = partial(_Supposed, tally.events, tally.cuts, tally.others, tally.threshold)
    return [subject.with_(tally=supposed(counts=corner)) for corner in counts]


def _of_counts(metric: Metric, subject: Subject) -> list[Estimate]:
    """A rate moves one way with each count, so its extremes are at the corners."""
    return [metric.of(corner) for corner in _corners(subject)]


def _of_gap(metric: Metric, subject: Subject) -> list[Estimate]:
    pairs = product(_corners(subject), _corners(subject["reference_group"]))
    return [metric.of(own.with_(reference_group=theirs)) for own, theirs in pairs]


def _moved(metric: Metric, subject: Subject, down: Count = NOTHING, up: Count = NOTHING) -> list[Estimate]:
    """Return a sum with the most that could be taken from it, and with the most that could be added."""
    known, confidence = metric.of(subject), subject.confidence
    if not down.total and not up.total:
        return [known]
    return [difference(known, total(down, confidence)), difference(known, total(up, confidence).negated())]


def _most_at_stake(costs: Costs) -> tuple[float, float]:
    """Return the most that an alert costs in any band, and the largest share that one recovers."""
    bands = [costs.of_band(name) for name in (None, *costs.bands)]
    return max(max(own.false_alert, own.true_alert) for own in bands), max(own.recovery_rate for own in bands)


def _net_utility(metric: Metric, subject: Subject) -> list[Estimate]:
    (cost, share), alerts = _most_at_stake(subject["costs"]), _sides(subject.tally)[0]
    lost, recovered = alerts.weight.times(cost), alerts.amount.times(share)
    return _moved(metric, subject, lost, recovered)


def _net_utility_gain(metric: Metric, subject: Subject) -> list[Estimate]:
    costs, (added, removed) = subject["costs"], _changes(subject)
    cost, share = _most_at_stake(costs)
    if costs.bands:  # a row that both models alert on may still change its band
        pair = subject["challenger"]
        added, removed = _sides(pair.second)[0], _sides(pair.first)[0]
    down = added.weight.times(cost) + removed.amount.times(share)
    return _moved(metric, subject, down, removed.weight.times(cost) + added.amount.times(share))


def _amount_recall(metric: Metric, subject: Subject) -> list[Estimate]:
    tally, (alerts, quiet) = subject.tally, _sides(subject.tally)
    if not tally.event_rows:
        raise Undefined(NO_EVENTS)
    values = tally.event_weights * subject["amounts"]
    caught, missed = (utility.summed(tally, values, chosen) for chosen in (tally.alerted, ~tally.alerted))
    extremes = (caught, missed + quiet.amount), (caught + alerts.amount, missed)
    return [rate(*amounts, subject.confidence, "The events' amounts are all 0.") for amounts in extremes]


def _roc_auc_gain(metric: Metric, subject: Subject) -> list[Estimate]:
    """Each pair of an event and a non-event that includes an unknown row could go to either model."""
    tally, known = subject.tally, metric.of(subject)
    assert tally.declined
    events, others, unknown = (
        tally.event_count.total,
        tally.other_count.total,
        tally.declined.whole.unknown.total,
    )
    more_events = min(max((others + unknown - events) / 2, 0), unknown)
    share = events * others / ((events + more_events) * (others + unknown - more_events))
    extremes = ([share * end + side * (1 - share) for end in known.ends] for side in (-1, 1))
    return [Estimate(value, low, high) for low, value, high in extremes]


_Extremes = Callable[[Metric, Subject], list[Estimate]]
_EXTREMES: Sequence[tuple[Sequence[Metric], _Extremes]] = (
    ((confusion.precision, confusion.f1), _of_counts),
    ((recall_gap, false_alert_rate_gap), _of_gap),
    ((utility.net_utility,), _net_utility),
    ((utility.amount_recall,), _amount_recall),
    ((utility.caught_amount,), lambda metric, rows: _moved(metric, rows, up=_sides(rows.tally)[0].amount)),
    ((utility.missed_amount,), lambda metric, rows: _moved(metric, rows, up=_sides(rows.tally)[1].amount)),
    ((gains.net_utility_gain,), _net_utility_gain),
    ((gains.roc_auc_gain,), _roc_auc_gain),
    (
        (gains.events_gained, gains.false_alerts_added),
        lambda metric, rows: _moved(metric, rows, up=_changes(rows)[0].weight),
    ),
    (
        (gains.events_lost, gains.false_alerts_removed),
        lambda metric, rows: _moved(metric, rows, up=_changes(rows)[1].weight),
    ),
)


def bounded(metric: Metric, subject: Subject) -> Estimate:
    """Return the bounds in place of a value, unless every outcome gives the same value."""
    rows = subject.tally.unknown_rows
    if metric.scope == "groups":
        rows += subject["reference_group"].tally.unknown_rows
    why = (
        f"It depends on the outcomes of {counted(rows, 'declined row')} that had no chance of being let "
        f"through."
    )
    extremes = next((method for metrics, method in _EXTREMES if metric in metrics), None)
    if extremes is None and metric.inputs != ["confusion", "confidence"]:
        raise Undefined(why)
    estimates = (extremes or _of_counts)(metric, subject)
    lows, values, highs = zip(*(estimate.ends for estimate in estimates), strict=True)
    if min(values) == max(values):
        return replace(estimates[0], low=min(lows), high=max(highs))
    low, high = max(min(lows), metric.bounds[0]), min(max(highs), metric.bounds[1])
    return Estimate(None, low, high, "outcome_bounds", reason=why, bounds=(min(values), max(values)))
