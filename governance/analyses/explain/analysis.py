"""A sample that is rich in events and high scores, on which features are tried alone and perturbed."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from governance.analyses.base import Analysis, Observed, Result, Run
from governance.analyses.explain.perturbing import perturb
from governance.analyses.leakage.leaky_features import leaks
from governance.analyses.leakage.single_features import lone_features
from governance.engine.aliases import CLUSTER, LABEL, WEIGHT, floats, with_outcome_weights
from governance.engine.sample import Reservoir
from governance.engine.scorer import Scorer
from governance.plan import Explain
from governance.record import Sample
from governance.tables import ROW

SCORE_FLOOR = 0.01
"""A non-event is sampled in proportion to its score plus this, since the high scores decide precision."""
SCREENING_ROWS = 4_000
"""Enough to see a feature that gives the label away, where the plan asks for nothing more."""

ByClass = list[Reservoir]


@dataclass(frozen=True)
class ExplainAnalysis(Analysis):
    name = "explain"
    scorer: Scorer
    features: Mapping[str, str]
    """The alias of each feature."""
    rows: int
    seed: int
    reported: bool
    """Whether the plan asks for its measurements. If not, it only looks for leaks."""

    @classmethod
    def planned(cls, run: Run) -> Self | None:
        needs = (run.scorer.needs if run.plan.explain else {}) | dict(run.compared)
        needs = needs if run.plan.holdout.label or run.plan.explain else {}
        reported = bool(needs)
        if not reported and run.scorer.model and run.plan.holdout.label:
            needs = run.scorer.needs
        features = {need.column: alias for alias, need in needs.items()}
        rows = (run.plan.explain or Explain()).rows if reported else SCREENING_ROWS
        return cls(run.scorer, features, rows, run.plan.seed, reported) if needs else None

    def collect(self, rows: pl.DataFrame) -> ByClass:
        rows = with_outcome_weights(rows)
        wanted = {
            *self.features.values(),
            *self.scorer.columns,
            self.scorer.risk,
            ROW,
            CLUSTER,
            LABEL,
            WEIGHT,
        }
        kept, labels = rows.select(column for column in rows.columns if column in wanted), rows[LABEL]
        risks = self.scorer.alerted(rows) / 2 if self.scorer.risk_scale.ranks else rows[self.scorer.risk]
        sizes = pl.Series(np.where(labels.fill_null(False), 1, risks + SCORE_FLOOR))
        if WEIGHT in rows:
            sizes *= rows[WEIGHT]
        return [
            Reservoir.of(kept.filter(in_class), sizes.filter(in_class).to_numpy(), most, self.seed)
            for in_class, most in ((labels, self.rows // 4), (~labels, self.rows))
        ]

    @staticmethod
    def merge(total: ByClass, more: ByClass) -> ByClass:
        return [reservoir.__iadd__(other) for reservoir, other in zip(total, more, strict=True)]

    def finish(self, collected: ByClass, observed: Observed) -> Result:
        if why := observed.subject().get("labels"):
            absent = {"single_features": why, "probes": observed.run.plan.explain and why}
            return Result(inputs=absent if self.reported else {})
        parts, factors = zip(*(reservoir.drawn() for reservoir in collected), strict=True)
        sample = pl.concat(parts, how="vertical_relaxed", rechunk=True)
        row_weights = floats(sample, WEIGHT)
        sample = sample.with_columns(
            pl.Series(WEIGHT, np.concatenate(factors) * (1 if row_weights is None else row_weights))
        )
        section = Sample(rows=sample.height, events=parts[0].height)
        alone = lone_features(sample, self.features, observed)
        inputs: dict[str, object] = {"leaks": list(leaks(sample, self.features, alone, observed))}
        if not self.reported:
            return Result(inputs=inputs)
        inputs["single_features"] = alone
        if explain := observed.run.plan.explain:
            inputs["probes"], noisy = perturb(sample, explain.noise, observed)
            section = section.model_copy(update={"noise": explain.noise, "noisy_features": noisy})
        return Result(fields={"sample": section}, inputs=inputs)
