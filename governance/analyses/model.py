"""What was taken for granted in reading the model, and any sign that it was wrong."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from governance.analyses.base import Analysis, Observed, Result, Run
from governance.engine.sample import Reservoir
from governance.engine.scorer import Scorer
from governance.metrics.ranking import roc_auc
from governance.metrics.subject import Subject
from governance.policy.caveats import Gravity, Said
from governance.record import Measurement, Record
from governance.tables import ROW

SAMPLE_ROWS = 5_000


@dataclass(frozen=True)
class Model(Analysis):
    name = "model"
    scorers: tuple[Scorer, ...]

    @classmethod
    def planned(cls, run: Run) -> Self:
        return cls((run.scorer, run.rival) if run.rival else (run.scorer,))

    def collect(self, rows: pl.DataFrame) -> Reservoir | None:
        features = [alias for scorer in self.scorers if scorer.model for alias in scorer.needs]
        return (
            Reservoir.of(rows.select(ROW, *features), np.ones(rows.height), SAMPLE_ROWS, 0)
            if features
            else None
        )

    def finish(self, collected: Reservoir, observed: Observed) -> Result:
        caveats = []
        for scorer in self.scorers:
            if model := scorer.model:
                caveats += [Said(Gravity.SERIOUS, "model_assumption", text) for text in model.assumptions]
                signs = model.signs(scorer.features(collected.drawn()[0]))
                caveats += [Said(Gravity.GRAVE, "model_setting", text) for text in signs]
                caveats += _threshold(scorer)
        return Result(self.scorers[0].facts(), caveats=caveats)

    def caveats(self, record: Record, subject: Subject) -> Iterator[Said]:
        sides = (record.measurements, record.challenger.measurements if record.challenger else [])
        for scorer, measurements in zip(self.scorers, sides, strict=False):
            if is_reversed(measurements):
                yield Said(Gravity.GRAVE, "reversed", _reversed(scorer))


def is_reversed(measurements: Iterable[Measurement]) -> bool:
    """Whether a model ranks clearly worse than chance. With no interval to go by, its estimate decides."""
    ranking = next((one for one in measurements if one.metric == roc_auc.name), None)
    if ranking is None or ranking.value is None:
        return False
    return (ranking.value if ranking.high is None else ranking.high) < 0.5


def _reversed(scorer: Scorer) -> str:
    whose = "" if scorer.role == "model" else f" under the {scorer.role}"
    if scorer.grades or not scorer.spec.is_probability:
        key = "master_scale" if scorer.spec.grade else "scale"
        return (
            f"The scores seem reversed{whose}: events look safer than non-events, and ROC-AUC is below 0.5. "
            f"They were not flipped. Check the direction in {scorer.role}.{key}, and holdout.positive."
        )
    hint = (
        scorer.model.reversal_hint
        if scorer.model
        else f"If a higher score is safer, set {scorer.role}.scale."
    )
    return (
        f"Events score lower than non-events{whose}. "
        f"Check that holdout.positive and the {scorer.role} mean the same class. {hint or ''}"
    ).strip()


def _threshold(scorer: Scorer) -> Iterator[Said]:
    model, used = scorer.model, scorer.thresholds.get(None)
    if model and model.training and scorer.spec.threshold is not None and scorer.role == "model":
        text = "The threshold is the plan's, not the one that the bundle chose out of fold."
        yield Said(Gravity.MINOR, "threshold", text)
    if model and model.own_threshold is not None and model.own_threshold != used:
        yield Said(
            Gravity.GRAVE,
            "own_threshold",
            f"The {scorer.role}'s own predict method cuts at {model.own_threshold:.6g}, which is not "
            f"{scorer.role}.threshold. The figures about alerts hold only where the plan's is used.",
        )
