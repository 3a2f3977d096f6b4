"""scikit-learn's searches and threshold wrappers, which give the probabilities of what they hold."""

from dataclasses import dataclass
from typing import Any

from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import Pipeline

from governance.models.calibration import probability


@dataclass(frozen=True)
class Cut:
    """Where a wrapper's `predict` cuts."""

    threshold: float
    label: object
    """The class that it predicts at or above the threshold. None is the second."""
    is_probability: bool


def unwrapped(estimator: Any) -> Any:
    """Return what does the scoring. A wrapper around a model that was already fitted knows no columns."""
    while type(estimator).__module__.startswith("sklearn.") and (inner := _held(estimator)) is not None:
        estimator = inner
    return estimator


def cut_of(estimator: Any) -> Cut | None:
    """Return the cut of the outermost threshold wrapper that the final prediction goes through."""
    while not isinstance(estimator, FixedThresholdClassifier | TunedThresholdClassifierCV):
        if (estimator := _last(estimator)) is None:
            return None
    if isinstance(estimator, TunedThresholdClassifierCV):
        threshold, label = estimator.best_threshold_, estimator._curve_scorer._get_pos_label()
    else:
        threshold, label = estimator.threshold, estimator.pos_label
    if threshold == "auto":
        return None
    if estimator.response_method != "decision_function" and hasattr(estimator, "predict_proba"):
        return Cut(float(threshold), label, is_probability=True)
    while (inner := _last(estimator)) is not None:
        estimator = inner
    if isinstance(estimator, LogisticRegression):
        return Cut(float(probability(threshold)), label, is_probability=True)
    return Cut(float(threshold), label, is_probability=False)


def _last(estimator: Any) -> Any:
    return estimator.steps[-1][1] if isinstance(estimator, Pipeline) else _held(estimator)


def _held(wrapper: Any) -> Any:
    if isinstance(wrapper, FrozenEstimator):
        return wrapper.estimator
    if isinstance(wrapper, FixedThresholdClassifier | TunedThresholdClassifierCV):
        return getattr(wrapper, "estimator_", wrapper.estimator)
    return getattr(wrapper, "best_estimator_", None)
