"""Forecast a metric before the labels arrive, from the event rate at each score in a labelled reference.

Scores are counted in narrow cells. A smooth curve, fitted on the reference, gives each cell's chance of an
event, and a metric's forecast is its value on the events and non-events that those chances predict.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from governance.stats.intervals import Estimate, Undefined, tail
from governance.stats.special import expit, logit, ndtri, stdtrit
from governance.stats.sums import Flags, Floats, Indexes, dot, ratio

STIFFNESSES = 10.0 ** np.arange(-3, 2.1, 0.5)
KNOTS = 12
DOUBTED_ERRORS = 1.75
"""Weighting counts for half when it moves a forecast by this many of its own standard errors."""


@dataclass(frozen=True)
class Outcomes:
    """The reference: its totals by cell, and a sample of its rows."""

    totals: Floats
    """The weight of the non-events, and then of the events, in each cell."""
    cells: Indexes
    labels: Flags
    weights: Floats
    clusters: Indexes | None

    def tilted(self, factors: Floats) -> "Outcomes":
        """Multiply each sampled row's weight by a factor, and each total by its rows' mean factor."""
        index, weights = self.labels * self.totals.shape[1] + self.cells, self.weights * factors
        before, after = (
            np.bincount(index, layer, self.totals.size).astype(float) for layer in (self.weights, weights)
        )
        means = np.where(before > 0, ratio(after, before), 1).reshape(self.totals.shape)
        return Outcomes(self.totals * means, self.cells, self.labels, weights, self.clusters)

    @cached_property
    def unit(self) -> float:
        """The weight that is as informative as one event (Kish 1965)."""
        weights = self.weights[self.labels]
        return dot(weights, weights) / float(weights.sum())


@dataclass(frozen=True)
class Curve:
    """Each cell's chance of an event: a penalised logistic spline (after Eilers and Marx 1996).

    It is a function of the score's rank in the reference, so the score's own scale does not matter.
    """

    outcomes: Outcomes
    basis: Floats
    penalty: Floats
    heights: Floats
    """The log-odds at each knot."""

    @classmethod
    def of(cls, outcomes: Outcomes) -> "Curve":
        """Fit the spline, with the penalty that has the largest marginal likelihood."""
        rows, events = outcomes.totals.sum(axis=0), outcomes.totals[1]
        rank = ndtri(np.clip((np.cumsum(rows) - rows / 2) / rows.sum(), 1e-12, 1 - 1e-12))
        rank = np.clip(rank, rank[rows > 0].min(), rank[rows > 0].max())
        among_events = rank[np.searchsorted(np.cumsum(events) / events.sum(), np.arange(1, KNOTS) / KNOTS)]
        spots = np.concatenate([among_events, np.linspace(rank.min(), rank.max(), KNOTS)])
        knots = np.unique(np.round(spots / 0.05)) * 0.05
        basis = np.stack([np.interp(rank, knots, unit_vector) for unit_vector in np.eye(len(knots))], axis=1)
        slopes = np.diff(np.eye(len(knots)), axis=0) / np.diff(knots)[:, None]
        bends = np.diff(slopes, axis=0) / np.sqrt((knots[2:] - knots[:-2]) / 2)[:, None]
        # This keeps the curve finite where the scores separate the classes.
        anchor = 1e-4 * np.eye(len(knots))
        heights, fits = np.full(len(knots), logit(events.sum() / rows.sum())), []
        for stiffness in STIFFNESSES[::-1]:
            fits.append(cls(outcomes, basis, stiffness * bends.T @ bends + anchor, heights).refit(outcomes))
            heights = fits[-1].heights
        return max(fits, key=lambda fit: fit._evidence())

    def refit(self, outcomes: Outcomes) -> "Curve":
        """Fit to other outcomes by Newton's method, starting from this curve and keeping its penalty."""
        curve = Curve(outcomes, self.basis, self.penalty, self.heights)
        for _ in range(100):
            others, events = outcomes.totals / outcomes.unit
            slope = self.basis.T @ (events - (events + others) * curve.chances) - self.penalty @ curve.heights
            step, before = np.linalg.solve(curve._information, slope), curve
            if slope @ step < 1e-10:
                break
            for halving in range(30):
                curve = Curve(outcomes, self.basis, self.penalty, before.heights + step / 2**halving)
                if curve._fit >= before._fit:
                    break
        return curve

    @cached_property
    def chances(self) -> Floats:
        return np.asarray(expit(self.basis @ self.heights))

    def influence(self, gradient: Floats) -> tuple[Floats, float]:
        """Return how far each sampled row moves a statistic, and the variance that smoothing hides.

        `gradient` is the statistic's derivative by each cell's chance.
        """
        rows, chances = self.outcomes, self.chances
        direction = np.linalg.solve(self._information, self.basis.T @ (gradient * chances * (1 - chances)))
        moves = (self.basis @ direction)[rows.cells] * (rows.labels - chances[rows.cells])
        return moves * rows.weights / rows.unit, float(direction @ self.penalty @ direction)

    @cached_property
    def _information(self) -> Floats:
        spread = self.outcomes.totals.sum(axis=0) / self.outcomes.unit * self.chances * (1 - self.chances)
        return np.asarray(np.einsum("ci,cj->ij", self.basis * spread[:, None], self.basis) + self.penalty)

    @cached_property
    def _fit(self) -> float:
        odds, (others, events) = self.basis @ self.heights, self.outcomes.totals / self.outcomes.unit
        likelihood = dot(events, odds) - dot(events + others, np.logaddexp(0, odds))
        return likelihood - float(self.heights @ self.penalty @ self.heights) / 2

    def _evidence(self) -> float:
        return (
            self._fit
            + float(np.linalg.slogdet(self.penalty)[1] - np.linalg.slogdet(self._information)[1]) / 2
        )


@dataclass(frozen=True)
class Scored:
    """The rows to forecast, by cell."""

    weights: Floats
    squares: Floats
    alerts: Floats
    alert_squares: Floats
    tied: Flags
    """The cells that hold one score only."""


@dataclass(frozen=True)
class Value:
    """A statistic, with how it moves when a unit of weight turns from a non-event into an event."""

    value: float
    of_alerts: Floats
    of_rest: Floats


Statistic = Callable[[Scored, Floats], Value]


def roc_auc(rows: Scored, chances: Floats) -> Value:
    events, others = rows.weights * chances, rows.weights * (1 - chances)
    beaten = (np.cumsum(others) - others / 2) / others.sum()
    beaten_by = 1 - (np.cumsum(events) - events / 2) / events.sum()
    value = dot(events, beaten) / float(events.sum())
    moves = (beaten - value) / events.sum() - (beaten_by - value) / others.sum()
    return Value(value, moves, moves)


def pr_auc(rows: Scored, chances: Floats) -> Value:
    """Return the expected PR-AUC.

    An event's precision counts itself and half of its cell, or all of it if they tie.
    """
    events, own, part = rows.weights * chances, ratio(rows.squares, rows.weights), np.where(rows.tied, 1, 0.5)
    raised = rows.weights.sum() - np.cumsum(rows.weights) + part * (rows.weights - own) + own
    caught = events.sum() - np.cumsum(events) + part * (events - own * chances) + own
    precisions, gains = np.minimum(ratio(caught, raised), 1), ratio(events, raised)
    value = dot(events, precisions) / float(events.sum())
    moves = (precisions - value + np.cumsum(gains) - (1 - part) * gains) / events.sum()
    return Value(value, moves, moves)


def precision(rows: Scored, chances: Floats) -> Value:
    if not (alerts := float(rows.alerts.sum())):
        raise Undefined("There are no alerts.")
    return Value(
        dot(rows.alerts, chances) / alerts, np.full(len(chances), 1 / alerts), np.zeros(len(chances))
    )


def recall(rows: Scored, chances: Floats) -> Value:
    events = dot(rows.weights, chances)
    value, per_cell = dot(rows.alerts, chances) / events, np.full(len(chances), 1 / events)
    return Value(value, (1 - value) * per_cell, -value * per_cell)


def forecast(
    statistic: Statistic, rows: Scored, plain: Curve, weighted: Curve | None, confidence: float
) -> Estimate:
    """Forecast the value that the labels will give, allowing for chance in them and in the reference's.

    `weighted` is the curve of a reference that was weighted to resemble the rows. It is right under more
    kinds of shift, and noisier. So it gives the interval, and it gives the value as far as it differs from
    the plain curve by more than its noise.
    """
    curve, clusters = weighted or plain, plain.outcomes.clusters

    def grouped(moves: Floats) -> Floats:
        return moves if clusters is None else np.bincount(clusters, moves).astype(float)

    def influence(result: Value, curve: Curve) -> tuple[Floats, float]:
        return curve.influence(result.of_alerts * rows.alerts + result.of_rest * (rows.weights - rows.alerts))

    expected = statistic(rows, curve.chances)
    moves, hidden = influence(expected, curve)
    squares, value = grouped(moves) ** 2, expected.value
    alone, together = dot(moves, moves), float(squares.sum())
    if weighted:
        simple = statistic(rows, plain.chances)
        apart = grouped(moves - influence(simple, plain)[0])
        gap, noise = (value - simple.value) ** 2, DOUBTED_ERRORS**2 * dot(apart, apart)
        value = simple.value + (value - simple.value) * (gap**3 / (gap**3 + noise**3) if gap**3 else 0)
    cell_variances = expected.of_alerts**2 * rows.alert_squares + expected.of_rest**2 * (
        rows.squares - rows.alert_squares
    )
    # The rows' clusters are taken to be as correlated as the reference's.
    of_labels = dot(cell_variances, curve.chances * (1 - curve.chances)) * (
        max(together / alone, 1) if alone else 1
    )
    error = math.sqrt(max(alone, together) + hidden + of_labels)
    freedom = max(together**2 / dot(squares, squares), 2) if dot(squares, squares) else math.inf
    low, high = _ends(expected.value, -float(stdtrit(freedom, tail(confidence))) * error)
    return Estimate(value, min(low, value), max(high, value), "forecast")


def _ends(value: float, reach: float) -> tuple[float, float]:
    """Return value ± reach on the arcsine scale.

    The interval is skewed away from 0 and 1 but can still reach them.
    """
    if not 0 < value < 1:
        return value, value
    angle, turn = math.asin(math.sqrt(value)), reach / (2 * math.sqrt(value * (1 - value)))
    return math.sin(max(angle - turn, 0)) ** 2, math.sin(min(angle + turn, math.pi / 2)) ** 2
