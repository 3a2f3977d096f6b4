"""The columns that `governance score` adds for --reasons and --contributions."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from governance.analyses.explain.explainer import Explainer
from governance.analyses.explain.reasons import NO_REASON, ranked_reasons
from governance.engine.passes import MODEL_BATCH_ROWS
from governance.stats.sums import Flags, Floats

BASE, ERROR = "contribution_base", "standard_error"
SCORINGS_PER_BATCH = 250_000


@dataclass(frozen=True)
class RowExplanations:
    explainer: Explainer
    with_contributions: bool
    reasons: int = 0
    benchmark: Floats | None = None
    """For reasons: each feature's mean contribution among the rows that just passed."""

    @property
    def batch_rows(self) -> int:
        """Few enough to keep every core busy, and the progress moving."""
        if self.explainer.method == "sampled" and self.with_contributions:
            return max(SCORINGS_PER_BATCH // self.explainer.scorings_per_row, 1)
        return MODEL_BATCH_ROWS // 4

    @property
    def names(self) -> list[str]:
        """Every column that it could add."""
        of_features = (f"contribution_{name}" for name in self.explainer.sample.columns)
        return [*(f"reason_{rank + 1}" for rank in range(self.reasons)), *of_features, BASE, ERROR]

    def columns(self, rows: pl.DataFrame) -> list[pl.Series]:
        scorer = self.explainer.scorer
        features, alerts = scorer.features(rows), np.zeros(rows.height, bool)
        if self.reasons:
            alerts = scorer.alerted(pl.DataFrame(scorer.score(rows))).to_numpy()
        if not self.with_contributions:
            of_alerts = self.explainer.contributions(features.filter(alerts)).values
            return self._reasons(features.columns, alerts, of_alerts)
        contributions = self.explainer.contributions(features)
        columns = self._reasons(features.columns, alerts, contributions.values[alerts])
        for name, values in zip(features.columns, contributions.values.T, strict=True):
            columns.append(pl.Series(f"contribution_{name}", values))
        columns.append(pl.Series(BASE, contributions.base))
        if contributions.errors is not None:
            columns.append(pl.Series(ERROR, contributions.errors.max(axis=1)))
        return columns

    def _reasons(self, features: list[str], alerts: Flags, values: Floats) -> list[pl.Series]:
        places = np.full((len(alerts), self.reasons), NO_REASON)
        if self.benchmark is not None:
            places[alerts] = ranked_reasons(values, self.benchmark, self.explainer.riskier, self.reasons)
        names = pl.Series([*features, None])  # NO_REASON counts from the end
        return [names.gather(column).alias(f"reason_{rank}") for rank, column in enumerate(places.T, 1)]
