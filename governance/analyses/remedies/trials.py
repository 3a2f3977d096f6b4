"""Try each remedy: fit it on one half of the rows, measure it on the other, and then swap the halves."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import xgboost
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score

from governance.record.review.changes import Regain, Remedy
from governance.stats.special import expit, logit
from governance.stats.sums import Flags, Floats, dot

LEAST_EVENTS = 10
"""In each half."""
_TREES = {"objective": "binary:logistic", "max_depth": 2, "eta": 0.1, "lambda": 10, "nthread": 1}
_ROUNDS, _REFINEMENTS = 60, 4
_EDGE = 1e-9


@dataclass(frozen=True)
class Trial:
    labels: Flags
    risks: Floats
    weights: Floats
    first_half: Flags
    features: pl.DataFrame
    is_probability: bool
    threshold: float | None

    @property
    def has_enough(self) -> bool:
        counts = np.bincount(2 * self.labels + self.first_half, minlength=4)
        return bool(counts.min() >= LEAST_EVENTS)

    def regains(self) -> list[Regain]:
        recalibrated, retrained = np.zeros((2, len(self.labels)))
        for fitted in (self.first_half, ~self.first_half):
            log_odds = self._calibration(fitted).decision_function(self._inputs)
            recalibrated[~fitted] = expit(log_odds[~fitted])
            if self.features.width:
                retrained[~fitted] = self._retrained(fitted, log_odds)
        regains = []

        def compare(remedy: Remedy, metric: str, measure: Callable[[Floats], float], scores: Floats) -> None:
            regains.append(
                Regain(remedy=remedy, metric=metric, without=measure(self.risks), with_remedy=measure(scores))
            )

        if self.is_probability:
            compare("recalibrate", "observed_expected", self._observed_expected, recalibrated)
            compare("recalibrate", "log_loss", self._log_loss, recalibrated)
        if self.is_probability and (cut := self.threshold) is not None:
            compare(
                "move_threshold",
                "recall",
                lambda scores: self._share(scores >= cut, self.labels),
                recalibrated,
            )
            compare(
                "move_threshold", "alert_rate", lambda scores: self._share(scores >= cut, True), recalibrated
            )
        if self.features.width:
            compare("retrain", "roc_auc", self._roc_auc, retrained)
            if self.is_probability:
                compare("retrain", "log_loss", self._log_loss, retrained)
        return regains

    def completed(self, share_due: float) -> "Trial":
        """Weight the rows as they will be once every label has come.

        Each event stands for those yet to come too, and each other row for its chance of staying a non-event.
        That chance depends on the calibration, so the two are refined in turn.
        """
        chances = self.risks if self.is_probability else np.zeros(len(self.risks))
        for _ in range(_REFINEMENTS):
            shares = np.where(
                self.labels, 1 / share_due, (1 - chances) / np.maximum(1 - share_due * chances, _EDGE)
            )
            trial = replace(self, weights=self.weights * np.maximum(shares, _EDGE))
            chances = trial._calibration(np.ones_like(self.labels)).predict_proba(self._inputs)[:, 1]
        return trial

    def moved_threshold(self) -> float | None:
        """Return the risk whose true chance of an event is now the threshold, from all the rows."""
        if not self.is_probability or self.threshold is None or not 0 < self.threshold < 1:
            return None
        line = self._calibration(np.ones_like(self.labels))
        slope, intercept = line.coef_.item(), line.intercept_.item()
        return float(expit((logit(self.threshold) - intercept) / slope)) if slope > 0 else None

    @property
    def _inputs(self) -> Floats:
        """The scores as log-odds or, if they only rank, as ranks."""
        if self.is_probability:
            return np.asarray(logit(self.risks.clip(_EDGE, 1 - _EDGE)))[:, None]
        ranks = np.searchsorted(np.sort(self.risks), self.risks)
        return np.asarray(ranks[:, None] * (10 / len(ranks)), float)

    def _calibration(self, fitted: Flags) -> LogisticRegression:
        return LogisticRegression(C=1e4).fit(self._inputs[fitted], self.labels[fitted], self.weights[fitted])

    def _retrained(self, fitted: Flags, log_odds: Floats) -> Floats:
        """Correct the recalibrated scores with small trees on the features, and score the other half."""
        numbers = (
            column if column.dtype.is_numeric() else column.cast(pl.String).rank("dense")
            for column in self.features
        )
        values = np.column_stack([column.cast(pl.Float32).to_numpy() for column in numbers])
        values[~np.isfinite(values)] = np.nan
        train, test = (
            xgboost.DMatrix(
                values[half], self.labels[half], weight=self.weights[half], base_margin=log_odds[half]
            )
            for half in (fitted, ~fitted)
        )
        return np.asarray(xgboost.train(_TREES, train, _ROUNDS).predict(test), float)

    def _observed_expected(self, scores: Floats) -> float:
        return float(self.weights[self.labels].sum()) / max(dot(self.weights, scores), _EDGE)

    def _log_loss(self, scores: Floats) -> float:
        return float(log_loss(self.labels, scores, sample_weight=self.weights))

    def _roc_auc(self, scores: Floats) -> float:
        """Average the halves' own, because each was scored by a different fit."""
        halves = (self.first_half, ~self.first_half)
        return float(
            np.mean(
                [
                    roc_auc_score(self.labels[own], scores[own], sample_weight=self.weights[own])
                    for own in halves
                ]
            )
        )

    def _share(self, chosen: Flags, among: Flags | bool) -> float:
        return float(np.average(chosen, weights=self.weights * among))
