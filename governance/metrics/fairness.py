"""Each group of the fairness attribute against the reference group."""

from governance.metrics.calibration import observed_expected
from governance.metrics.confusion import alert_rate, recall, specificity
from governance.metrics.intervals import Estimate, Undefined, difference, quotient
from governance.metrics.registry import metric
from governance.metrics.tally import Tally


@metric("Alert-rate ratio", "number", "target", target=1, main=True)
def alert_rate_ratio(tally: Tally, reference_group: Tally, confidence: float) -> Estimate:
    """The group's alert rate divided by the reference group's."""
    rates = alert_rate(tally, confidence), alert_rate(reference_group, confidence)
    return quotient(*rates, "The reference group has no alerts.")


@metric("Recall gap", "share", "target", target=0, bounds=(-1, 1), main=True)
def recall_gap(tally: Tally, reference_group: Tally, confidence: float) -> Estimate:
    """The group's recall minus the reference group's."""
    if not reference_group.event_rows:
        raise Undefined("The reference group has no events.")
    return difference(recall(tally, confidence), recall(reference_group, confidence))


@metric("False-alert-rate gap", "share", "target", target=0, bounds=(-1, 1), main=True)
def false_alert_rate_gap(tally: Tally, reference_group: Tally, confidence: float) -> Estimate:
    """The share of the group's non-events that are alerts, minus the reference group's."""
    if not reference_group.other_rows:
        raise Undefined("The reference group has no non-events.")
    return difference(specificity(reference_group, confidence), specificity(tally, confidence))


@metric("Observed / expected ratio", "number", "target", target=1, main=True)
def observed_expected_ratio(tally: Tally, reference_group: Tally, confidence: float) -> Estimate:
    """The group's observed / expected divided by the reference group's.

    Below 1, its risk is more overstated.
    """
    both = observed_expected(tally, confidence), observed_expected(reference_group, confidence)
    return quotient(*both, "The reference group has no events.")
