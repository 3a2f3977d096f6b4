"""Scores other than the final ones: an ensemble's members, and the stages before calibration."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from governance.analyses.base import Analysis, Observed, Result, Run
from governance.engine.collector import Slice
from governance.engine.scorer import VIEW, Scorer
from governance.metrics import exhibits
from governance.policy.measured import measure
from governance.record import View
from governance.stats.rows import Rows


@dataclass(frozen=True)
class ViewsAnalysis(Analysis):
    name = "views"
    scorer: Scorer

    @classmethod
    def planned(cls, run: Run) -> Self:
        return cls(run.scorer)

    def slices(self, scored: pl.DataFrame) -> Iterator[tuple[Slice, Rows]]:
        for column in scored.columns:
            if column.startswith(VIEW):
                scores = scored[column].to_numpy()
                alerts = {name: scores >= cut for name, cut in self.scorer.risk_thresholds.items()}
                rows = replace(self.scorer.rows(scored), scores=scores, alerts=alerts)
                yield (self.name, *column.split(":", 2)[1:]), rows

    def finish(self, collected: None, observed: Observed) -> Result:
        metrics, views = [metric for metric in observed.run.registry.given() if metric.for_views], []
        for key in observed.holdout.tallies:
            if key[0] == self.name and observed.holdout.tallies[key].rows:
                subject = observed.subject(key)
                bands = exhibits.bands(subject.tally, observed.run.policy.confidence)
                described = {"kind": key[1], "name": key[2], "measurements": measure(subject, metrics)}
                views.append(View.model_validate(described | {"bands": bands}))
        return Result(
            views, measurements=[measurement for view in views for measurement in view.measurements]
        )
