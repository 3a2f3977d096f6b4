"""Each group of the fairness attribute against the reference group."""

from governance.metrics.calibration import observed_expected
from governance.metrics.confusion import alert_rate, recall, review_reduction, specificity
from governance.metrics.registry import metric
from governance.metrics.subject import Subject
from governance.stats.grid import Grid
from governance.stats.intervals import Estimate, Undefined, difference, quotient
from governance.stats.sums import Count
from governance.stats.tally import Confusion


@metric("Alert-rate ratio", "number", "target", target=1, main=True)
def alert_rate_ratio(alerts: tuple[Count, Count], reference_group: Subject, confidence: float) -> Estimate:
    """The group's alert rate divided by the reference group's."""
    rates = alert_rate(alerts, confidence), alert_rate(reference_group.alerts, confidence)
    return quotient(*rates, "The reference group has no alerts.")


@metric("Approval ratio", "number", "target", target=1, main=True)
def approval_ratio(alerts: tuple[Count, Count], reference_group: Subject, confidence: float) -> Estimate:
    """The group's share of rows that are not alerts, divided by the reference group's.

    It is the adverse impact ratio.
    """
    if not alerts[0].total and not reference_group.alerts[0].total:
        raise Undefined("Neither group has an alert, so the threshold has not been put to the test.")
    rates = review_reduction(alerts, confidence), review_reduction(reference_group.alerts, confidence)
    return quotient(*rates, "Every row of the reference group is an alert.")


@metric("Recall gap", "share", "target", target=0, bounds=(-1, 1), main=True)
def recall_gap(confusion: Confusion, reference_group: Subject, confidence: float) -> Estimate:
    """The group's recall minus the reference group's."""
    if not reference_group.tally.event_rows:
        raise Undefined("The reference group has no events.")
    return difference(recall(confusion, confidence), recall(reference_group.tally.confusion, confidence))


@metric("False-alert-rate gap", "share", "target", target=0, bounds=(-1, 1), main=True)
def false_alert_rate_gap(confusion: Confusion, reference_group: Subject, confidence: float) -> Estimate:
    """The share of the group's non-events that are alerts, minus the reference group's."""
    if not reference_group.tally.other_rows:
        raise Undefined("The reference group has no non-events.")
    return difference(
        specificity(reference_group.tally.confusion, confidence), specificity(confusion, confidence)
    )


@metric("Observed / expected ratio", "number", "target", target=1, main=True)
def observed_expected_ratio(grid: Grid, reference_group: Subject, confidence: float) -> Estimate:
    """The group's observed / expected divided by the reference group's.

    Below 1, its risk is more overstated.
    """
    both = observed_expected(grid, confidence), observed_expected(reference_group.tally.grid, confidence)
    return quotient(*both, "The reference group has no events.", "mover_gamma")
