"""The final scores of a batch: a model's or a column's, after any correction."""

from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any, Literal

import numpy as np
import polars as pl

from governance.columns import Need
from governance.models import Model, Scores, ViewName, load_model
from governance.models.calibration import correct_downsampling
from governance.plan import ModelSpec

UNCORRECTED: ViewName = ("stage", "Before the correction")

_LOADING = Lock()
_ONE_AT_A_TIME = Lock()


@dataclass(frozen=True)
class Origin:
    """How a worker finds the model. The hash keeps it from reusing one that has since been replaced."""

    base: Path
    positive: str | None
    sha256: str


@dataclass
class Scorer:
    role: Literal["model", "challenger"]
    spec: ModelSpec
    threshold: float
    loaded: Model | None = field(default=None, repr=False)
    origin: Origin | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"loaded": None}

    @property
    def model(self) -> Model | None:
        """The model, or None if the scores are read from a column."""
        if self.loaded is None and self.origin:
            with _LOADING:
                self.loaded = _load_on_worker(
                    self.spec.model_dump_json(exclude_unset=True), self.origin, self.role
                )
        return self.loaded

    def alias(self, column: str) -> str:
        return f"{self.role}:{column}"

    @property
    def needs(self) -> dict[str, Need]:
        if self.model:
            return {self.alias(need.column): need for need in self.model.features}
        column = self.spec.score or ""
        return {self.alias(column): Need(column, "score", nullable=False, asked_by=f"{self.role}.score")}

    def features(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Take the model's own columns from a batch."""
        return pl.DataFrame({need.column: rows[alias] for alias, need in self.needs.items()})

    def predict(self, features: pl.DataFrame) -> Scores:
        return self._corrected(self._raw(features, views=False)[0])

    def predict_with_views(self, features: pl.DataFrame) -> tuple[Scores, dict[ViewName, Scores]]:
        scores, views = self._raw(features, views=True)
        if self.spec.negative_sampling_rate is not None:
            views = views | {UNCORRECTED: scores}
        return self._corrected(scores), views

    def _raw(self, features: pl.DataFrame, *, views: bool) -> tuple[Scores, dict[ViewName, Scores]]:
        model = self.model
        if model is None:
            return features.to_series().to_numpy(), {}
        with nullcontext() if model.thread_safe else _ONE_AT_A_TIME:
            return model.predict_with_views(features) if views else (model.predict(features), {})

    def _corrected(self, scores: Scores) -> Scores:
        scores = correct_downsampling(scores, self.spec.negative_sampling_rate or 1)
        # Stored in 32 bits, a score of 0.7 falls just short of the threshold 0.7. It is still an alert.
        narrowed = float(np.float32(self.threshold))
        return (
            np.where(scores == narrowed, self.threshold, scores) if 0 < narrowed < self.threshold else scores
        )


@lru_cache(maxsize=4)
def _load_on_worker(spec: str, origin: Origin, role: str) -> Model:
    model = load_model(ModelSpec.model_validate_json(spec), origin.base, origin.positive, section=role)
    model.set_threads(1)
    return model
