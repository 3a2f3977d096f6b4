"""Fit the meta-model and Platt scaling on out-of-fold margins."""

import math

import numpy as np
from numpy.typing import NDArray

from governance.models.base import Scores
from governance.models.bundle.stack import Margins, MetaModel, Stack
from governance.models.calibration import probability
from governance.training.fitted import LabelArray
from governance.training.folds import Indices

Vector = NDArray[np.float64]

_PULL = 100.0
"""The penalty that draws the members' weights towards equal shares. Plenty of events outweigh it."""
_LEAST_SLOPE = 1e-3


def fit_stack(
    members: Margins, labels: LabelArray, fold: Indices, rate: float, weights: Vector | None = None
) -> tuple[Stack, Scores]:
    """Return the stack, and each row's final log-odds from members and a meta-model that never saw it."""
    ensemble = np.empty(len(labels))
    weights = np.ones(len(labels)) if weights is None else weights
    for number in np.unique(fold):
        held = fold == number
        meta_model = _fit_meta_model(_rows(members, ~held), labels[~held], weights[~held], rate)
        ensemble[held] = meta_model.margins(_rows(members, held))
    slope, intercept = fit_platt(ensemble + math.log(rate), labels, weights)
    stack = Stack(
        meta_model=_fit_meta_model(members, labels, weights, rate),
        negative_sampling_rate=rate,
        platt_slope=slope,
        platt_intercept=intercept,
    )
    return stack, stack.calibrated(ensemble)


def fit_platt(margins: Scores, labels: LabelArray, weights: Vector | None = None) -> tuple[float, float]:
    """Return the slope and intercept. Platt's softened targets keep them finite if the classes separate."""
    weights = np.ones(len(labels)) if weights is None else weights
    events, others = weights[labels].sum(), weights[~labels].sum()
    targets = np.where(labels, (events + 1) / (events + 2), 1 / (others + 2))
    slopes, intercept = _logistic(margins[:, None], targets, weights, least=_LEAST_SLOPE, pull=0)
    return float(slopes[0]), intercept


def _fit_meta_model(members: Margins, labels: LabelArray, weights: Vector, rate: float) -> MetaModel:
    """Fit the meta-model.

    Non-events are weighted by `rate`, to match the members' prevalence with every row.

    No weight is negative, so a row never looks safer because a member found it riskier.
    """
    margins = np.column_stack(list(members.values()))
    # A focal loss compresses margins, so shares are compared once every member parts the classes equally far.
    gap = margins[labels].mean(axis=0) - margins[~labels].mean(axis=0)
    reach = np.maximum(gap, margins.std(axis=0)).clip(min=0.01)
    scale = reach.max() / reach
    weights = weights * np.where(labels, 1, rate)
    slopes, intercept = _logistic(margins * scale, labels.astype(np.float64), weights, least=0, pull=_PULL)
    return MetaModel(weights=dict(zip(members, (slopes * scale).tolist(), strict=True)), intercept=intercept)


def _logistic(
    inputs: Vector, targets: Vector, weights: Vector, *, least: float, pull: float
) -> tuple[Vector, float]:
    """Fit a logistic regression with bounded slopes, which scikit-learn does not offer."""
    from scipy.optimize import minimize

    count = inputs.shape[1]
    centre = np.average(inputs, axis=0, weights=weights * targets)
    inputs = inputs - centre

    def loss(point: Vector) -> tuple[float, Vector]:
        margins = inputs @ point[:-1] + point[-1]
        errors = weights * (probability(margins) - targets)
        apart = point[:-1] - point[:-1].mean()
        value = weights @ (np.logaddexp(0, margins) - targets * margins) + pull * (apart @ apart) / 2
        return float(value), np.append(errors @ inputs + pull * apart, errors.sum())

    start = np.append(np.full(count, 1 / count), 0)
    bounds = [(least, None)] * count + [(None, None)]
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-12}).x
    return best[:-1], float(best[-1] - centre @ best[:-1])


def _rows(members: Margins, chosen: LabelArray) -> Margins:
    return {name: margins[chosen] for name, margins in members.items()}
