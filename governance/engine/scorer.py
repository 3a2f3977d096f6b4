"""The final scores of a batch: a model's or a column's, after any correction."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any, Literal

import numpy as np
import polars as pl

from governance.columns import Need
from governance.engine.aliases import AMOUNT, WEIGHT, floats
from governance.models import Model, Scores, ViewName, load_model
from governance.models.calibration import correct_downsampling
from governance.plan import ModelSpec
from governance.record import ModelFacts
from governance.record.models import ModelFile
from governance.stats.rows import Rows
from governance.stats.sums import Flags

VIEW = "view:"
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
    files: Sequence[ModelFile] = ()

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

    def score(self, rows: pl.DataFrame, *, views: bool = False) -> list[pl.Series]:
        """Return a batch's scores and alerts, and with `views` those of any members and earlier stages."""
        raw, others = self._raw(self.features(rows), views=views)
        if views and self.spec.negative_sampling_rate is not None:
            others = others | {UNCORRECTED: raw}
        columns = [pl.Series(f"{VIEW}{kind}:{name}", scores) for (kind, name), scores in others.items()]
        scores = self._corrected(raw)
        return [pl.Series(self.risk, scores), pl.Series(self._alert, scores >= self.threshold), *columns]

    @property
    def risk(self) -> str:
        """The column of `score` that holds the final scores."""
        return f"risk of {self.role}"

    @property
    def _alert(self) -> str:
        return f"alert of {self.role}"

    def alerted(self, scored: pl.DataFrame) -> pl.Series:
        return scored[self._alert]

    def rows(self, scored: pl.DataFrame) -> Rows:
        """Take this model's side of some scored rows, as a tally wants it."""
        alerts: dict[str | None, Flags] = {None: self.alerted(scored).to_numpy()}
        return Rows(scored[self.risk].to_numpy(), alerts, floats(scored, WEIGHT), floats(scored, AMOUNT))

    def tallied_columns(self, scored: pl.DataFrame) -> list[str]:
        """Return the columns that `rows` reads."""
        return [name for name in (self.risk, self._alert, WEIGHT, AMOUNT) if name in scored]

    def facts(self) -> ModelFacts:
        spec, model = self.spec, self.model
        settings = {"version", "negative_sampling_rate", "output", "event_class", "rounds", "missing_value"}
        return ModelFacts(
            name=spec.name or spec.score or (Path(spec.path).absolute().name if spec.path else self.role),
            kind=model.kind if model else "scores",
            threshold=self.threshold,
            threshold_source="bundle" if spec.threshold is None else "plan",
            score_column=spec.score,
            features=[need.column for need in model.features] if model else list(spec.features or ()),
            files=list(self.files),
            training=model.training if model else None,
            **spec.model_dump(include={*settings, "unseen_categories"}),
        )

    def can_score(self, bad: pl.DataFrame) -> list[pl.Expr]:
        """Return the conditions under which a row that broke some rule is still fit for the model."""
        conditions = []
        for alias, need in self.needs.items():
            value = pl.col(alias)
            fits = value.is_in(need.allowed) if need.allowed else value.is_not_null()
            if bad[alias].dtype.is_float():
                fits = value.is_between(0, 1) if need.kind == "score" else value.is_finite()
            conditions.append(fits | (value.is_null() & need.nullable))
        return conditions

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
