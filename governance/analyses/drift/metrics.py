"""How far the holdout has moved from the reference, by effect size."""

from dataclasses import dataclass, field, replace
from functools import partial

from governance.analyses.drift.histogram import Shift, psi
from governance.metrics.registry import metric
from governance.stats.distribution import NO_THRESHOLD
from governance.stats.intervals import Estimate, Undefined, difference, quotient

MISSING, UNSEEN, ALERTS = -1, -2, 1


@dataclass(frozen=True)
class Drift:
    score: Shift
    alerts: Shift | None
    """Bin 1 holds the alerts. None if there is no threshold."""
    features: dict[str, Shift]
    further_alerts: dict[str, Shift] = field(default_factory=dict)
    """As `alerts`, for each named threshold."""

    def at_threshold(self, name: str) -> "Drift":
        return replace(self, alerts=self.further_alerts.get(name))


_drift = partial(metric, scope="any", main=True, grows_with_events=False)


@_drift("Score PSI", "number", "lower")
def score_psi(drift: Drift, confidence: float) -> Estimate:
    """The score's population stability index, over the reference's deciles and finer bins at the top."""
    return psi(drift.score, confidence)


@_drift("Alert-rate shift", "number", "target", target=1, needs_threshold=True)
def alert_rate_shift(drift: Drift, confidence: float) -> Estimate:
    """The holdout's alert rate divided by the reference's.

    It sees a change in the tail that PSI barely does.
    """
    if drift.alerts is None:
        raise Undefined(NO_THRESHOLD)
    rates = drift.alerts.holdout.share(ALERTS, confidence), drift.alerts.reference.share(ALERTS, confidence)
    return quotient(*rates, "The reference has no alerts.")


@_drift("Feature PSI", "number", "lower", per_feature=True)
def feature_psi(drift: Drift, confidence: float) -> dict[str, Estimate]:
    """The population stability index of a feature, with missing values as a bin. By default, the largest."""
    return {name: psi(shift, confidence) for name, shift in drift.features.items()}


@_drift("Change in missing values", "share", "lower", per_feature=True)
def missing_share_change(drift: Drift, confidence: float) -> dict[str, Estimate]:
    """How far a feature's share of missing values has moved, up or down. By default, the largest."""

    def size(shift: Shift) -> Estimate:
        shares = shift.holdout.share(MISSING, confidence), shift.reference.share(MISSING, confidence)
        low, value, high = difference(*shares).ends
        return Estimate(abs(value), max(low, -high, 0), max(high, -low), "mover")

    return {name: size(shift) for name, shift in drift.features.items()}


@_drift("New categories", "share", "lower", per_feature=True)
def new_category_share(drift: Drift, confidence: float) -> dict[str, Estimate]:
    """The share of rows whose category the reference does not have.

    By default, the largest of any feature.
    """
    shifts = drift.features.items()
    return {name: shift.holdout.share(UNSEEN, confidence) for name, shift in shifts if shift.categorical}
