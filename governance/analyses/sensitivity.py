"""A sample that is rich in events and high scores, on which features are tried alone and perturbed."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from governance.analyses.base import Analysis, Observed, Result, Run
from governance.analyses.lone_features import lone_features
from governance.analyses.perturbing import perturb
from governance.engine.aliases import CLUSTER, LABEL, WEIGHT, floats
from governance.engine.sample import Reservoir
from governance.engine.scorer import Scorer
from governance.formatting import figure
from governance.metrics.leakage import single_feature_auc
from governance.metrics.subject import Subject
from governance.plan import Explain
from governance.policy.caveats import Gravity, Said
from governance.record import Record, Sample
from governance.tables import ROW

SCORE_FLOOR = 0.01
"""A non-event is sampled in proportion to its score plus this, since the high scores decide precision."""

ByClass = list[Reservoir]


@dataclass(frozen=True)
class Sensitivity(Analysis):
    name = "sensitivity"
    scorer: Scorer
    features: Mapping[str, str]
    """The alias of each feature."""
    rows: int
    seed: int

    @classmethod
    def planned(cls, run: Run) -> Self | None:
        needs = (run.scorer.needs if run.plan.explain else {}) | dict(run.compared)
        needs = needs if run.plan.holdout.label or run.plan.explain else {}
        features = {need.column: alias for alias, need in needs.items()}
        return (
            cls(run.scorer, features, (run.plan.explain or Explain()).rows, run.plan.seed) if needs else None
        )

    def collect(self, rows: pl.DataFrame) -> ByClass:
        wanted = {*self.features.values(), *self.scorer.columns, ROW, CLUSTER, LABEL, WEIGHT}
        kept, labels = rows.select(column for column in rows.columns if column in wanted), rows[LABEL]
        risks = self.scorer.alerted(rows) / 2 if self.scorer.risk_scale.ranks else rows[self.scorer.risk]
        sizes = pl.Series(np.where(labels.fill_null(False), 1, risks + SCORE_FLOOR))
        if WEIGHT in rows:
            sizes *= rows[WEIGHT]
        return [
            Reservoir.of(kept.filter(own), sizes.filter(own).to_numpy(), most, self.seed)
            for own, most in ((labels, self.rows // 4), (~labels, self.rows))
        ]

    @staticmethod
    def merge(total: ByClass, more: ByClass) -> ByClass:
        return [one.__iadd__(other) for one, other in zip(total, more, strict=True)]

    def finish(self, collected: ByClass, observed: Observed) -> Result:
        if why := observed.subject().get("labels"):
            return Result(inputs={"single_features": why, "probes": observed.run.plan.explain and why})
        parts, factors = zip(*(reservoir.drawn() for reservoir in collected), strict=True)
        sample = pl.concat(parts, how="vertical_relaxed", rechunk=True)
        own = floats(sample, WEIGHT)
        sample = sample.with_columns(pl.Series(WEIGHT, np.concatenate(factors) * (1 if own is None else own)))
        section = Sample(rows=sample.height, events=parts[0].height)
        inputs: dict[str, object] = {"single_features": lone_features(sample, self.features, observed)}
        if explain := observed.run.plan.explain:
            inputs["probes"], noisy = perturb(sample, explain.noise, observed)
            section = section.model_copy(update={"noise": explain.noise, "noisy_features": noisy})
        return Result(section, inputs=inputs)

    def caveats(self, record: Record, subject: Subject) -> Iterator[Said]:
        if (alone := record.measurement(single_feature_auc.name)) and (alone.value or 0) >= 0.99:
            yield Said(
                Gravity.SERIOUS,
                "leaky_feature",
                f"The feature {alone.note} alone predicts the label almost perfectly (ROC-AUC "
                f"{figure(alone.value, 'number')}). Check that it is known at the time of scoring.",
            )
