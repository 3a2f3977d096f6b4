"""Logistic recalibration, fitted on the tally's grid."""

from dataclasses import dataclass

import numpy as np

from governance.stats.grid import LOGIT, LOGIT_SQUARED, ROWS, SQUARES, WEIGHT, Grid
from governance.stats.intervals import Undefined
from governance.stats.special import expit
from governance.stats.sums import ByCluster, Floats, Indexes, dot
from governance.stats.tally import Tally

_UNSTABLE = "The regression does not settle, because the scores all but separate the classes."


@dataclass(frozen=True)
class Coefficient:
    value: float
    own: float
    """The variance if the fitted model is right."""
    robust: float
    """The sandwich variance (White 1982), which is the larger when scores are too extreme."""
    by_cluster: ByCluster | None
    pull: float
    """How far one more event would move it, if it had the median non-event's score."""


def recalibrate(tally: Tally, *, slope: bool) -> Coefficient:
    """Fit the slope, or the intercept with the slope held at 1 (Cox 1958)."""
    grid = tally.grid
    tally.require_both_classes()
    if not grid.null_variance.any():
        raise Undefined("Every score is 0 or 1, which has no finite log-odds.")
    if slope:
        _require_overlap(tally)
    cells, x, weights, labels = _points(grid)
    centre = dot(weights, x) / tally.weight
    design = np.column_stack([np.ones(len(x)), x - centre] if slope else [np.ones(len(x))])
    offset = np.zeros(len(x)) if slope else x
    start = np.zeros(design.shape[1])
    start[0] = np.log(tally.event_count.total / tally.other_count.total) - (0 if slope else centre)
    coefficients = _newton(design, offset, weights / tally.weight, labels, start)
    fitted = expit(design @ coefficients + offset)
    information = weights * fitted * (1 - fitted)
    try:
        inverse = np.linalg.inv((design.T * information) @ design)
    except np.linalg.LinAlgError as error:
        raise Undefined(_UNSTABLE) from error
    lever = design @ inverse[-1]
    squares = np.where(labels, grid.events.cells[SQUARES, cells], grid.others.cells[SQUARES, cells]) / 2

    def by_cell(label: int) -> Floats:
        """The influence of a unit of weight."""
        in_class = labels == label
        return np.bincount(cells[in_class], (lever * (labels - fitted))[in_class], len(grid.edges) + 1) / 2

    median = np.searchsorted(np.cumsum(grid.others.cells[WEIGHT]), grid.other_count.total / 2)
    typical = (cells == median) & (labels == 0)
    return Coefficient(
        float(coefficients[-1]),
        dot(information * grid.design_factor(cells, fitted), lever**2),
        dot(squares * (labels - fitted) ** 2, lever**2),
        grid.by_cluster(by_cell(1), by_cell(0)) if tally.clustered else None,
        float(np.mean((lever * (1 - fitted))[typical])) * grid.event_count.step,
    )


def _require_overlap(tally: Tally) -> None:
    others = tally.ranks.others
    none_above, none_below = not others[2:].any(), not others[:-2].any()
    if none_above and none_below:
        raise Undefined("All the scores are equal.")
    if none_above or none_below:
        raise Undefined("The scores separate the classes, so the slope has no finite value.")


def _points(grid: Grid) -> tuple[Indexes, Floats, Floats, Floats]:
    """Represent each class in each cell by two points that have its mean and variance of log-odds."""
    both = np.concatenate([grid.events.cells, grid.others.cells], axis=1)
    size = grid.cells.shape[1]
    filled = np.flatnonzero(both[ROWS])
    weights = both[WEIGHT, filled]
    mean = both[LOGIT, filled] / weights
    spread = np.sqrt(np.maximum(both[LOGIT_SQUARED, filled] / weights - mean**2, 0))
    x = np.concatenate([mean - spread, mean + spread])
    return np.tile(filled % size, 2), x, np.tile(weights / 2, 2), np.tile((filled < size).astype(float), 2)


def _newton(design: Floats, offset: Floats, weights: Floats, labels: Floats, start: Floats) -> Floats:
    def loss(coefficients: Floats) -> float:
        return dot(weights, np.logaddexp(0, (design @ coefficients + offset) * (1 - 2 * labels)))

    coefficients, reached = start, loss(start)
    for _ in range(200):
        fitted = expit(design @ coefficients + offset)
        try:
            step = np.linalg.solve(
                (design.T * (weights * fitted * (1 - fitted))) @ design,
                design.T @ (weights * (labels - fitted)),
            )
        except np.linalg.LinAlgError:
            break
        if np.abs(step).max() < 1e-9 * (1 + np.abs(coefficients).max()):
            return np.asarray(coefficients + step)
        step *= min(1, 10 * (1 + np.abs(coefficients).max()) / np.abs(step).max())
        ceiling = reached * (1 + 1e-12)
        while (reached := loss(coefficients + step)) > ceiling:
            step /= 2
        coefficients = coefficients + step
    raise Undefined(_UNSTABLE)
