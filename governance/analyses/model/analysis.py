"""Describe how each model was interpreted, and test that on a sample of the rows."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import polars as pl

from governance.analyses.base import Analysis, Observed, Result, Run
from governance.engine.aliases import LABEL, WEIGHT, floats
from governance.engine.sample import Reservoir
from governance.engine.scorer import Scorer
from governance.metrics.ranking import roc_auc
from governance.models.calibration import correct_downsampling
from governance.models.doubts import Doubt, UnknownColumn, UnusedRounds
from governance.record import Measurement
from governance.stats.sums import Floats
from governance.tables import ROW

SAMPLE_ROWS = 5_000
LEAST_PROBABILITY = 1e-7


@dataclass(frozen=True)
class LossChange:
    """How the log loss changes when every round is used, as a share of that at the best iteration."""

    share: float
    error: float


@dataclass(frozen=True)
class ModelReading:
    """One of the plan's models, for the checks."""

    scorer: Scorer
    doubts: list[Doubt] = field(default_factory=list)
    mean_score: float | None = None
    """Measured only where the plan names the event's label, which the model may know by a code."""
    with_all_rounds: LossChange | None = None


@dataclass
class _Samples:
    rows: Reservoir
    events: Reservoir
    """Kept only to compare two ways of scoring, for which a sample of all rows has too few."""

    def __iadd__(self, other: "_Samples") -> Self:
        self.rows += other.rows
        self.events += other.events
        return self


@dataclass(frozen=True)
class ModelAnalysis(Analysis):
    name = "model"
    scorers: tuple[Scorer, ...]
    samples_events: bool = False

    @classmethod
    def planned(cls, run: Run) -> Self:
        scorers = (run.scorer, run.rival) if run.rival else (run.scorer,)
        return cls(scorers, any(map(_unused_rounds, scorers)))

    def collect(self, rows: pl.DataFrame) -> _Samples | None:
        features = [alias for scorer in self.scorers if scorer.model for alias in scorer.needs]
        if not features:
            return None
        rows = rows.select(ROW, LABEL, *features, *([WEIGHT] if WEIGHT in rows else []))
        events = _sample(rows.filter(rows[LABEL])) if self.samples_events else Reservoir(0)
        return _Samples(_sample(rows), events)

    def finish(self, collected: _Samples | None, observed: Observed) -> Result:
        named_event = observed.run.plan.holdout.positive is not None
        readings = [_read(scorer, collected, named_event=named_event) for scorer in self.scorers]
        return Result(self.scorers[0].facts(), inputs={"model_readings": readings})


def is_reversed(measurements: Iterable[Measurement]) -> bool:
    """Whether a model ranks clearly worse than chance. With no interval to go by, its estimate decides."""
    ranking = next((measurement for measurement in measurements if measurement.metric == roc_auc.name), None)
    if ranking is None or ranking.value is None:
        return False
    return (ranking.value if ranking.high is None else ranking.high) < 0.5


def _sample(rows: pl.DataFrame) -> Reservoir:
    return Reservoir.of(rows, np.ones(rows.height), SAMPLE_ROWS, 0)


def _unused_rounds(scorer: Scorer) -> UnusedRounds | None:
    assumptions = scorer.model.assumptions if scorer.model else ()
    return next((doubt for doubt in assumptions if isinstance(doubt, UnusedRounds)), None)


def _read(scorer: Scorer, samples: _Samples | None, *, named_event: bool) -> ModelReading:
    if scorer.model is None or samples is None:
        return ModelReading(scorer)
    rows = samples.rows.drawn()[0]
    features = scorer.features(rows)
    unknown = [
        UnknownColumn(need.column)
        for need in scorer.model.features
        if need.known and need.column not in scorer.model.hashed_categories
        if features[need.column].drop_nulls().n_unique() > 1
        and not features[need.column].is_in(need.known).any()
    ]
    unused = _unused_rounds(scorer)
    return ModelReading(
        scorer,
        [*scorer.model.assumptions, *scorer.model.signs(scorer.as_in_training(features)), *unknown],
        float(np.average(scorer.predict(features), weights=floats(rows, WEIGHT))) if named_event else None,
        _loss_change(scorer, unused, samples) if unused and scorer.spec.is_probability else None,
    )


def _loss_change(scorer: Scorer, unused: UnusedRounds, samples: _Samples) -> LossChange | None:
    """Score the sampled events and non-events both ways. Each class stands for all of its rows."""
    loss = change = variance = 0.0
    for is_event, sample in ((True, samples.events), (False, samples.rows)):
        rows, stands_for = sample.drawn()
        chosen = (rows[LABEL] == is_event).fill_null(False)
        if chosen.sum() < 2:
            return None
        own_weights = floats(rows, WEIGHT)
        weights = (stands_for if own_weights is None else stands_for * own_weights)[chosen.to_numpy()]
        features = scorer.features(rows.filter(chosen))
        with_all = correct_downsampling(
            unused.predict_with_all(features), scorer.spec.negative_sampling_rate or 1
        )
        at_best = _log_losses(scorer.predict(features), is_event=is_event)
        changes = _log_losses(with_all, is_event=is_event) - at_best
        loss += float((weights * at_best).sum())
        change += float((weights * changes).sum())
        variance += float(((weights * changes) ** 2).sum())
    return LossChange(change / loss, variance**0.5 / loss)


def _log_losses(scores: Floats, *, is_event: bool) -> Floats:
    chances = scores if is_event else 1 - scores
    return np.asarray(-np.log(chances.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)))
