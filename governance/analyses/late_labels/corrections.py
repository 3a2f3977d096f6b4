"""Estimate what a metric will be once every label has come, from the labels so far.

Each starts from the metric on the labels as they stand, where a row with no event so far is a non-event.
If the delay does not depend on the score, the events so far are a known share of all that will come.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from governance.metrics.registry import Metric
from governance.metrics.subject import Subject
from governance.stats.delay import AgeSums, DelayCurve
from governance.stats.intervals import Estimate, Undefined, difference, quotient, total, z_score
from governance.stats.sums import Floats
from governance.stats.tally import Tally

LEAST_DUE = 0.25
"""A period's labels count as due once this share of its events should have arrived."""
NONE_DUE = "These rows are too recent for any label to have arrived."


@dataclass(frozen=True)
class LabelsSoFar:
    """Some rows, young and mature, with the labels that have arrived."""

    tally: Tally
    ages: AgeSums
    curve: DelayCurve
    design_effect: float
    """How much clusters multiply the curve's variance, if each one's labels arrive together."""

    @property
    def share_due(self) -> float:
        """The share of the rows' events that should have arrived."""
        return self.curve.due(self.ages.rows)[0]

    @property
    def is_due(self) -> bool:
        return self.share_due >= LEAST_DUE

    def at_threshold(self, name: str) -> "LabelsSoFar":
        return replace(self, tally=self.tally.at_threshold(name))

    def corrects(self, metric: Metric) -> bool:
        return metric.name in CORRECTIONS

    def standing(self, subject: Subject) -> Subject:
        """Return the subject with the labels as they stand."""
        return subject.with_(tally=self.tally, unlabelled=None, labels=None, so_far=None)

    def estimate(self, metric: Metric, subject: Subject, parameters: dict[str, Any]) -> Estimate:
        if not self.share_due:
            raise Undefined(NONE_DUE)
        standing = metric.estimate(self.standing(subject), **parameters)
        return CORRECTIONS[metric.name](standing, self, subject.confidence)

    def due(self, by_age: Floats, confidence: float) -> Estimate:
        """Estimate the share that is due, among rows of these weights by age."""
        share, variance = self.curve.due(by_age)
        if not share:
            raise Undefined(NONE_DUE)
        reach = math.exp(z_score(confidence) * math.sqrt(variance * self.design_effect))
        return Estimate(share, share / reach, min(share * reach, 1))

    @property
    def pending_share(self) -> float:
        """The share of the apparent non-events that are events whose labels have yet to come."""
        pending = self.tally.event_count.total * (1 / self.share_due - 1)
        if pending > self.tally.other_count.total / 2:
            raise Undefined("Most of the rows with no event so far may yet have one.")
        return pending / self.tally.other_count.total


def _mapped(estimate: Estimate, change: Callable[[float], float]) -> Estimate:
    """Apply a rising function to the value and to both ends."""
    value, low, high = (
        end if end is None else change(end) for end in (estimate.value, estimate.low, estimate.high)
    )
    bounds = estimate.bounds and (change(estimate.bounds[0]), change(estimate.bounds[1]))
    return replace(estimate, value=value, low=low, high=high, bounds=bounds, standard_error=None, trials=None)


def _widened(estimate: Estimate, down: float, up: float) -> Estimate:
    """Add the curve's error to an estimate that has only bounds, or no interval."""
    if estimate.low is None or estimate.high is None:
        return estimate
    return replace(estimate, low=estimate.low - down, high=estimate.high + up)


def _grossed_up(standing: Estimate, due: Estimate) -> Estimate:
    if standing.value is None or standing.low is None:
        (low, share, high), ratio = due.ends, _mapped(standing, lambda end: end / due.ends[1])
        return _widened(ratio, (ratio.low or 0) * (1 - share / high), (ratio.high or 0) * (share / low - 1))
    ratio = quotient(standing, due, NONE_DUE, "chain_ladder")
    return replace(ratio, reason=standing.reason, note=standing.note)


def _unchanged(standing: Estimate, labels: LabelsSoFar, confidence: float) -> Estimate:
    """For a share of the events, of which those that have arrived are a fair sample."""
    return standing


def _observed_expected(standing: Estimate, labels: LabelsSoFar, confidence: float) -> Estimate:
    return _grossed_up(standing, labels.due(labels.ages.scores, confidence))


def _precision(standing: Estimate, labels: LabelsSoFar, confidence: float) -> Estimate:
    alerts = labels.ages.alerts[labels.tally.threshold]
    if not alerts.any():  # Every alert was declined.
        return standing
    return _mapped(_grossed_up(standing, labels.due(alerts, confidence)), lambda end: min(end, 1))


def _specificity(standing: Estimate, labels: LabelsSoFar, confidence: float) -> Estimate:
    """The events that have yet to come are taken out of the false alerts, and out of the non-events."""
    tally, alerts = labels.tally, labels.ages.alerts[labels.tally.threshold]
    pending = Estimate(0.0, 0.0, 0.0)
    if alerts.any():
        low, due, high = labels.due(alerts, confidence).ends
        caught = total(tally.confusion.true_positives.times(1 / tally.other_count.total), confidence)
        odds = [share / max(1 - share, 1e-12) for share in (low, due, high)]
        pending = quotient(caught, Estimate(odds[1], odds[0], odds[2]), NONE_DUE)
    if standing.value is None or standing.low is None:
        _, likely, most = pending.ends
        gained = _widened(_mapped(standing, lambda end: end + likely), likely, most - likely)
    else:
        gained = difference(standing, pending.negated(), "chain_ladder")
    return _mapped(gained, lambda end: min(1 - (1 - end) / (1 - labels.pending_share), 1))


def _roc_auc(standing: Estimate, labels: LabelsSoFar, confidence: float) -> Estimate:
    """An event outranks half of the events that still count as non-events."""
    return _mapped(standing, lambda end: min(max(0.5 + (end - 0.5) / (1 - labels.pending_share), 0), 1))


def _gini(standing: Estimate, labels: LabelsSoFar, confidence: float) -> Estimate:
    return _mapped(standing, lambda end: min(max(end / (1 - labels.pending_share), -1), 1))


CORRECTIONS: dict[str, Callable[[Estimate, LabelsSoFar, float], Estimate]] = {
    "observed_expected": _observed_expected,
    "precision": _precision,
    "recall": _unchanged,
    "recall_at_budget": _unchanged,
    "amount_recall": _unchanged,
    "specificity": _specificity,
    "roc_auc": _roc_auc,
    "gini": _gini,
}
"""By metric. Every other metric that needs labels uses the mature rows alone."""
