"""The final scores of a batch: a model's or a column's, after any correction."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import polars as pl

from governance.columns import Kind, Need
from governance.engine import grading
from governance.engine.aliases import AMOUNT, CLUSTER, PROPENSITY, WEIGHT, outcome_weights
from governance.models import Model, Scores, ViewName, load_model
from governance.models.calibration import correct_downsampling
from governance.plan import ModelSpec
from governance.private_folders import PrivateFolder
from governance.record import ModelFacts
from governance.record.models import ModelFile
from governance.record.scoring import Grade, ScoreScale, ThresholdBy
from governance.stats.rows import Rows
from governance.stats.scale import Scale
from governance.stats.sums import Floats
from governance.tables import AGE, IMMATURE

if TYPE_CHECKING:
    from governance.models.parcel import Parcel

VIEW = "view:"
UNCORRECTED: ViewName = ("stage", "Before the correction")
TALLIED = (WEIGHT, AMOUNT, CLUSTER, IMMATURE, PROPENSITY, AGE)

_LOADING = Lock()
_ONE_AT_A_TIME = Lock()


@dataclass(frozen=True)
class Origin:
    """Where a worker loads the model from. The hash stops it from reusing a model that has been replaced."""

    base: Path
    positive: str | None
    sha256: str
    parcel: "Parcel | None" = None
    """The model's files, for a worker that cannot see them."""


@dataclass
class Scorer:
    role: Literal["model", "challenger", "baseline"]
    spec: ModelSpec
    thresholds: Mapping[str | None, float | ThresholdBy]
    """In the score's own units. The main one is under None."""
    loaded: Model | None = field(default=None, repr=False)
    origin: Origin | None = None
    files: Sequence[ModelFile] = ()
    master_scale: Sequence[Grade] = ()
    score_bands: Sequence[Grade] = ()
    """The grades that the scores give, if a column of grades may have overridden them."""
    spellings: dict[str, dict[str, str]] = field(default_factory=dict)
    """By column, the categories that training spelled otherwise than the reader does."""

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"loaded": None}

    @property
    def model(self) -> Model | None:
        """The model, or None if the scores are read from a column."""
        if self.loaded is None and self.origin:
            with _LOADING:
                self.loaded, _ = _load_on_worker(
                    self.spec.model_dump_json(exclude_unset=True), self.origin, self.role
                )
        return self.loaded

    @cached_property
    def grades(self) -> tuple[Grade, ...]:
        """The grades of performing obligors, which are the only ones that are tested."""
        return tuple(grade for grade in self.master_scale if not grade.is_default)

    @property
    def has_default_grade(self) -> bool:
        return len(self.grades) < len(self.master_scale)

    def in_default(self, rows: pl.DataFrame) -> pl.Series:
        """Mark the obligors that began in a default grade, among rows that may still break a rule."""
        if self.spec.grade:
            names = [grade.name for grade in self.master_scale if grade.is_default]
            return rows[self.grade].is_in(names).fill_null(False)
        fit = rows.select(pl.all_horizontal(self.can_score(rows))).to_series().fill_null(False)
        marks = np.zeros(rows.height, bool)
        if fit.any():
            marks[fit.to_numpy()] = self.score(rows.filter(fit))[0].to_numpy() == 1
        return pl.Series(marks)

    @cached_property
    def scale(self) -> Scale:
        """The scale of the score, in its own units."""
        scale = self.spec.scale
        if self.spec.is_probability:
            return Scale()
        return Scale(scale.safer, not scale.points, scale.points) if scale else Scale(safer=True, ranks=True)

    @property
    def risk_scale(self) -> Scale:
        """The scale that converts a risk back to the units that charts show.

        On a master scale those are PDs.
        """
        return Scale() if self.grades else self.scale

    @property
    def risk_thresholds(self) -> dict[str | None, float]:
        """The thresholds that are a single cut on the probability."""
        if self.risk_scale.ranks or self.risk_scale != self.scale:
            return {}
        fixed = {name: cut for name, cut in self.thresholds.items() if not isinstance(cut, ThresholdBy)}
        return dict(zip(fixed, self.scale.risk(np.array([*fixed.values()])).tolist(), strict=True))

    @property
    def band_order(self) -> list[str | None]:
        """The thresholds' names, from the one with the most alerts to the strictest."""

        def strictness(name: str | None) -> float:
            cut = self.thresholds[name]
            middle = sum(cut.cuts) / len(cut.cuts) if isinstance(cut, ThresholdBy) else cut
            return -middle if self.scale.safer else middle

        return sorted(self.thresholds, key=strictness)

    @property
    def carried_threshold(self) -> float | None:
        """The threshold that a bundle or an estimator carries, in the units of the final scores."""
        model = self.model
        if model is None or model.own_threshold is None:
            return model.threshold if model else None
        return float(self._corrected(np.array([model.own_threshold]))[0])

    def alias(self, column: str) -> str:
        return f"{self.role}:{column}"

    @cached_property
    def needs(self) -> dict[str, Need]:
        """The model's features, or the column of scores."""
        if self.model:
            return {self.alias(need.column): need for need in self.model.features}
        if (column := self.spec.score) is None:
            return {}
        kind: Kind = "score" if self.spec.is_probability else "rank"
        return {self.alias(column): Need(column, kind, nullable=False, asked_by=f"{self.role}.score")}

    @cached_property
    def columns(self) -> dict[str, Need]:
        """Every column that `score` reads: `needs`, any grade, and the columns that thresholds vary by."""
        columns = dict(self.needs)
        if self.spec.grade:
            names = tuple(grade.name for grade in self.master_scale)
            columns[self.grade] = Need(
                self.spec.grade,
                "category",
                False,
                names,
                f"{self.role}.master_scale",
                names,
                or_else="add the grade to the master scale",
            )
        for name, cut in self.thresholds.items():
            if isinstance(cut, ThresholdBy):
                listed, others = tuple(cut.values), cut.default is not None
                asker = f"{self.role}.threshold" + (f"s.{name}" if name else "")
                columns[self.by(name)] = Need(
                    cut.by,
                    "category",
                    others,
                    None if others else listed,
                    asker,
                    listed,
                    or_else=f"give {asker} that value or a default",
                )
        return columns

    def features(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Take the model's own columns from a batch."""
        return pl.DataFrame({need.column: rows[alias] for alias, need in self.needs.items()})

    def as_in_training(self, features: pl.DataFrame) -> pl.DataFrame:
        """Restore the spelling that the model's categories had in training."""
        if not self.spellings:
            return features
        return features.with_columns(features[name].replace(new) for name, new in self.spellings.items())

    def predict(self, features: pl.DataFrame) -> Scores:
        """Return the final scores, in their own units."""
        return self._corrected(self._raw(features, views=False)[0])

    def final(self, rows: pl.DataFrame) -> Scores:
        """Return a batch's final scores, in their own units. A grade with no score is given its PD."""
        return self.predict(self.features(rows)) if self.needs else self.score(rows)[0].to_numpy()

    def score(self, rows: pl.DataFrame, *, views: bool = False) -> list[pl.Series]:
        """Return a batch's risks first, then its alerts, its grades, and with `views` any other scores."""
        grades = grading.by_name(self.master_scale, rows[self.grade]) if self.spec.grade else None
        pds = np.array([grade.pd for grade in self.master_scale])
        raw, others = self._raw(self.features(rows), views=views) if self.needs else (pds[grades], {})
        if views and self.spec.negative_sampling_rate is not None:
            others = others | {UNCORRECTED: raw}
        scores, cuts = self._corrected(raw), {name: self.cuts(name, rows) for name in self.thresholds}
        for cut in cuts.values():
            scores = grading.on_edge(scores, cut)
        columns: dict[str, Any] = {
            self.alert(name): self.scale.alerts(scores, cut) for name, cut in cuts.items()
        }
        columns |= {f"{VIEW}{kind}:{name}": view_scores for (kind, name), view_scores in others.items()}
        series = [pl.Series(name, values) for name, values in columns.items()]
        if self.scale != Scale():
            series.append(pl.Series(self.own, scores))
        if not self.grades:
            return [pl.Series(self.risk, self.scale.risk(scores)), *series]
        if grades is None:
            grades = grading.by_points(self.master_scale, scores, self.spec.master_scale or "")
        names = pl.Series(self.grade, [grade.name for grade in self.master_scale])
        return [pl.Series(self.risk, pds[grades]), *series, names.gather(grades)]

    @property
    def risk(self) -> str:
        """The column of `score` that is higher when riskier: the probability, if there is one."""
        return f"risk of {self.role}"

    @property
    def own(self) -> str:
        """The column of `score` that holds the scores in their own units."""
        return self.risk if self.scale == Scale() else f"score of {self.role}"

    @property
    def grade(self) -> str:
        return f"grade of {self.role}"

    def alert(self, threshold: str | None = None) -> str:
        return f"alert of {self.role}" + (f":{threshold}" if threshold else "")

    def by(self, threshold: str | None) -> str:
        """The alias of the column that a threshold varies by."""
        return f"chooser of {self.alert(threshold)}"

    def alerted(self, scored: pl.DataFrame) -> pl.Series:
        """Mark the alerts at the main threshold. Without one there are none."""
        return scored[self.alert()] if None in self.thresholds else scored[self.risk].is_null()

    def rows(self, scored: pl.DataFrame) -> Rows:
        """Return this model's scored rows in the form that a tally takes."""
        amounts, clusters, immature, propensities, ages = (
            scored[name].to_numpy() if name in scored else None
            for name in (AMOUNT, CLUSTER, IMMATURE, PROPENSITY, AGE)
        )
        risks, weights = scored[self.risk].to_numpy(), outcome_weights(scored)
        alerts = {name: scored[self.alert(name)].to_numpy() for name in self.band_order}
        probability = not self.risk_scale.ranks
        return Rows(risks, alerts, weights, amounts, clusters, probability, immature, propensities, ages)

    def tallied_columns(self, scored: pl.DataFrame) -> list[str]:
        """Return the columns that `rows` reads."""
        return [name for name in (self.risk, *map(self.alert, self.thresholds), *TALLIED) if name in scored]

    def facts(self) -> ModelFacts:
        spec, model, main = self.spec, self.model, self.thresholds.get(None)
        settings = {"version", "negative_sampling_rate", "output", "event_class", "rounds", "missing_value"}
        source: Literal["plan", "bundle", "estimator"] = "plan"
        if model and spec.threshold is None and main is not None:
            source = "estimator" if model.threshold is None else "bundle"
        return ModelFacts(
            name=spec.name
            or spec.score
            or spec.grade
            or (Path(spec.path).absolute().name if spec.path else self.role),
            kind=model.kind if model else "scores",
            threshold=None if isinstance(main, ThresholdBy) else main,
            threshold_by=main if isinstance(main, ThresholdBy) else None,
            threshold_source=source,
            thresholds=spec.thresholds,
            scale=spec.scale or (ScoreScale(higher_is="safer") if self.scale.safer else None),
            master_scale=list(self.master_scale),
            grade_column=spec.grade,
            score_column=spec.score,
            features=[need.column for need in model.features] if model else list(spec.features or ()),
            files=list(self.files),
            training=model.training if model else None,
            **spec.model_dump(include={*settings, "unseen_categories", "base_margin"}),
        )

    def can_score(self, bad: pl.DataFrame) -> list[pl.Expr]:
        """Return the conditions under which a row that broke some rule is still fit for the model."""
        conditions = []
        for alias, need in self.columns.items():
            value = pl.col(alias)
            fits = value.is_in(need.allowed) if need.allowed else value.is_not_null()
            if bad[alias].dtype.is_float():
                fits = value.is_between(0, 1) if need.kind == "score" else value.is_finite()
            conditions.append(fits | (value.is_null() & need.nullable))
        return conditions

    def _raw(self, features: pl.DataFrame, *, views: bool) -> tuple[Scores, dict[ViewName, Scores]]:
        model = self.model
        if model is None:
            return features.to_series().cast(pl.Float64).to_numpy(), {}
        features = self.as_in_training(features)
        with nullcontext() if model.thread_safe else _ONE_AT_A_TIME:
            return model.predict_with_views(features) if views else (model.predict(features), {})

    def _corrected(self, scores: Scores) -> Scores:
        rate = self.spec.negative_sampling_rate
        return scores if rate is None else correct_downsampling(scores, rate)

    def cuts(self, name: str | None, rows: pl.DataFrame) -> Floats | float:
        """Return a threshold's value for each of these rows, or the one value for all."""
        cut = self.thresholds[name]
        if not isinstance(cut, ThresholdBy):
            return cut
        chosen = rows[self.by(name)].replace_strict(cut.values, default=cut.default, return_dtype=pl.Float64)
        return chosen.to_numpy()


@lru_cache(maxsize=4)
def _load_on_worker(spec: str, origin: Origin, role: str) -> tuple[Model, PrivateFolder | None]:
    """Load a model, and keep any folder of its files for as long as the model is kept."""
    keys, base, folder = ModelSpec.model_validate_json(spec), origin.base, None
    if origin.parcel:
        folder = PrivateFolder()
        keys, base = origin.parcel.unpack(folder.path, keys, base, origin.sha256)
    model = load_model(keys, base, origin.positive, section=role)
    model.set_threads(1)
    return model, folder
