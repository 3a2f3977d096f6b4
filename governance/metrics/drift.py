"""How far the holdout has moved from the reference, by effect size."""

import math

import numpy as np

from governance.metrics.intervals import Estimate, difference, quotient, rate, z_score
from governance.metrics.registry import metric
from governance.metrics.subject import Drift, Histogram, Shift
from governance.metrics.sums import Floats, dot
from governance.metrics.tally import NO_ROWS

MISSING, UNSEEN, ALERTS = -1, -2, 1


def _psi(shift: Shift, confidence: float) -> Estimate:
    used = (shift.reference.weights > 0) | (shift.holdout.weights > 0)

    def shares(histogram: Histogram) -> Floats:
        weights, whole = histogram.weights[used], histogram.whole
        return np.asarray(np.where(weights > 0, weights, whole.step / 2) / whole.total)

    holdout, reference = shares(shift.holdout), shares(shift.reference)
    value = dot(holdout - reference, np.log(holdout / reference))
    # PSI / scale is close to a non-central chi-square, whose root has a standard deviation of about 1.
    scale = 1 / shift.holdout.whole.effective + 1 / shift.reference.whole.effective
    reach = z_score(confidence) * math.sqrt(scale)
    inflation = (int(used.sum()) - 1) * scale
    low = max(math.sqrt(value) - reach, 0) ** 2 - inflation
    return Estimate(value, low, (math.sqrt(value) + reach) ** 2, "psi_root")


def _share(histogram: Histogram, index: int, confidence: float) -> Estimate:
    return rate(*histogram.split(index), confidence, NO_ROWS)


@metric("Score PSI", "number", "lower")
def score_psi(drift: Drift, confidence: float) -> Estimate:
    """The score's population stability index, over the reference's deciles and finer bins at the top."""
    return _psi(drift.score, confidence)


@metric("Alert-rate shift", "number", "target", target=1)
def alert_rate_shift(drift: Drift, confidence: float) -> Estimate:
    """The holdout's alert rate divided by the reference's.

    It sees a change in the tail that PSI barely does.
    """
    rates = (
        _share(drift.alerts.holdout, ALERTS, confidence),
        _share(drift.alerts.reference, ALERTS, confidence),
    )
    return quotient(*rates, "The reference has no alerts.")


@metric("Feature PSI", "number", "lower", per_feature=True)
def feature_psi(drift: Drift, confidence: float) -> dict[str, Estimate]:
    """The population stability index of a feature, with missing values as a bin. By default, the largest."""
    return {name: _psi(shift, confidence) for name, shift in drift.features.items()}


@metric("Change in missing values", "share", "lower", per_feature=True)
def missing_share_change(drift: Drift, confidence: float) -> dict[str, Estimate]:
    """How far a feature's share of missing values has moved, up or down. By default, the largest."""

    def size(shift: Shift) -> Estimate:
        shares = _share(shift.holdout, MISSING, confidence), _share(shift.reference, MISSING, confidence)
        low, value, high = difference(*shares).ends
        return Estimate(abs(value), max(low, -high, 0), max(high, -low), "mover")

    return {name: size(shift) for name, shift in drift.features.items()}


@metric("New categories", "share", "lower", per_feature=True)
def new_category_share(drift: Drift, confidence: float) -> dict[str, Estimate]:
    """The share of rows whose category the reference does not have.

    By default, the largest of any feature.
    """
    shifts = drift.features.items()
    return {name: _share(shift.holdout, UNSEEN, confidence) for name, shift in shifts if shift.categorical}
