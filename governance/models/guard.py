"""Check every score that a model gives before it is measured."""

from threading import RLock

import numpy as np
import polars as pl

from governance.models.base import Model, Scores, ViewName
from governance.models.calibration import probability
from governance.models.contributions import Contributions
from governance.models.doubts import Doubt
from governance.models.request import Request

_SAMPLE_ROWS = 256
_FIRST_BATCH = RLock()
"""Shared by all models, so that a model holds no lock and can be sent to a worker."""


class Guarded(Model):
    """A model whose every score lies on its scale, and is the same whenever its row is scored."""

    def __init__(self, model: Model, request: Request) -> None:
        self._model = model
        self._request = request
        self._steady = False
        self.kind = model.kind
        self.features = model.features
        self.libraries = model.libraries
        self.assumptions = model.assumptions
        self.threshold = model.threshold
        self.own_threshold = model.own_threshold
        self.hashed_categories = model.hashed_categories
        self.one_row_path = model.one_row_path
        self.training = model.training
        self.training_rows = model.training_rows
        self.contribution_units = model.contribution_units
        self.variables = model.variables
        self.thread_safe = model.thread_safe

    def predict(self, rows: pl.DataFrame) -> Scores:
        if rows.is_empty():
            return np.empty(0)
        scores = self._score(rows)
        self._confirm_steady(rows, scores)
        return scores

    def predict_with_views(self, rows: pl.DataFrame) -> tuple[Scores, dict[ViewName, Scores]]:
        if rows.is_empty():
            return np.empty(0), {}
        with self._request.blaming(*_FAILED):
            scores, views = self._model.predict_with_views(rows)
        for values in (scores, *views.values()):
            self._check(values, rows.height)
        self._confirm_steady(rows, scores)
        return scores, views

    def log_odds(self, rows: pl.DataFrame) -> Scores:
        if rows.is_empty():
            return np.empty(0)
        with self._request.blaming(*_FAILED):
            log_odds = self._model.log_odds(rows)
        self._check(probability(log_odds), rows.height)
        return log_odds

    def contributions(self, rows: pl.DataFrame) -> Contributions:
        with self._request.blaming(*_FAILED):
            return self._model.contributions(rows)

    def signs(self, features: pl.DataFrame) -> list[Doubt]:
        with self._request.blaming(*_FAILED):
            return self._model.signs(features) if features.height else []

    def recognises(self, column: str, values: pl.Series) -> pl.Series:
        return self._model.recognises(column, values)

    def set_threads(self, threads: int) -> None:
        self._model.set_threads(threads)

    def _score(self, rows: pl.DataFrame) -> Scores:
        with self._request.blaming(*_FAILED):
            scores = self._model.predict(rows)
        self._check(scores, rows.height)
        return scores

    def _check(self, scores: Scores, rows: int) -> None:
        request = self._request
        if scores.shape != (rows,):
            raise request.refusal(f"gave scores of shape {scores.shape} for {rows:,} rows. Export it again.")
        low, high = scores.min(), scores.max()
        if np.isnan(low):
            raise request.refusal(
                f"gave no score (NaN) for {np.isnan(scores).sum():,} of {rows:,} rows. If it cannot "
                "take missing values, make it fill them in, or forbid them with 'nullable: false'."
            )
        if not request.spec.is_probability:
            if np.isinf(low) or np.isinf(high):
                raise request.refusal("gave an infinite score. Make it give a finite one for every row.")
        elif low < 0 or high > 1:
            raise request.refusal(
                f"gave scores from {low:.9g} to {high:.9g}, but a probability lies from 0 to 1. "
                f"If they are log-odds, set {request.key('output')} to 'margin'. "
                f"For points or a rank, set {request.key('scale')}."
            )

    def _confirm_steady(self, rows: pl.DataFrame, scores: Scores) -> None:
        if self._steady:
            return
        with _FIRST_BATCH:
            if not self._steady:
                self._score_again(rows.head(min(_SAMPLE_ROWS, max(rows.height // 2, 2))), scores)
                self._steady = rows.height > 1

    def _score_again(self, sample: pl.DataFrame, scores: Scores) -> None:
        first, second = self._score(sample), self._score(sample)
        # Threads may add in any order.
        if not np.allclose(first, second, rtol=1e-6, atol=1e-12):
            raise self._request.refusal(
                "gave different scores for the same rows, so no result could be reproduced. "
                "Turn off whatever is random: for a PyTorch network, call .eval()."
            )
        if not alike(self, first, scores[: sample.height]):
            raise self._request.refusal(
                "gave a row different scores in different batches, so no result could be reproduced. "
                "Make it score each row on its own and keep their order: for a PyTorch network, call .eval()."
            )


def alike(model: Model, apart: Scores, together: Scores) -> bool:
    """Whether rows got the same scores in batches of two sizes, which 32-bit kernels round differently."""
    relative, absolute = (1e-9, 1e-15) if model.one_row_path else (1e-3, 1e-5)
    return np.allclose(apart, together, rtol=relative, atol=absolute * np.abs(together).max(initial=1))


_FAILED = (
    "failed while scoring",
    "Check that it can score the holdout's columns, with their types and gaps.",
)
