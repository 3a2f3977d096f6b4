"""The score and each feature, counted into bins that the reference sets."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl

from governance import record
from governance.analyses.base import Analysis, Observed, Result, Run
from governance.analyses.binning import CategoryBins, Hashes, NumberBins, distinct
from governance.analyses.comparison import Comparison, comparable
from governance.columns import Need
from governance.engine.aliases import WEIGHT, floats
from governance.engine.collector import Checked, Collector
from governance.engine.scorer import Scorer
from governance.engine.tallying import Tallied
from governance.metrics import drift
from governance.stats.histogram import Histogram, Shift

Histograms = list[Histogram]
"""Of the score, the alerts, and then each feature."""


@dataclass(frozen=True)
class Bins:
    scorer: Scorer
    comparison: Comparison
    score: NumberBins
    features: Mapping[str, NumberBins | CategoryBins]

    def count(self, rows: pl.DataFrame) -> Histograms:
        weights = floats(rows, WEIGHT)
        return [
            self.score.count(rows[self.scorer.risk], weights),
            Histogram.of(self.scorer.alerted(rows).to_numpy().astype(np.intp), 2, weights),
            *(self.features[values.name].count(values, weights) for values in self.comparison.columns(rows)),
        ]


@dataclass(frozen=True)
class _Counter(Collector):
    name = "drift"
    scorer: Scorer
    reference: str
    compared: Mapping[str, Need]
    bins: Bins | None = None

    def collect(self, rows: pl.DataFrame) -> Histograms | None:
        return self.bins.count(rows) if self.bins else None

    @staticmethod
    def merge(total: list[Histogram], more: list[Histogram]) -> list[Histogram]:
        return [one + other for one, other in zip(total, more, strict=True)]


class _OfReference(_Counter):
    """The bins' edges come from a sample. The known categories, and the counts, come from every row."""

    def inspect(self, rows: pl.DataFrame) -> list[list[Hashes]]:
        columns = (comparable(rows[alias]) for alias in self.compared)
        return [[one.unique().drop_nulls().hash().to_numpy()] * (one.dtype == pl.String) for one in columns]

    def ready(self, checked: Checked, inspected: list[list[Hashes]]) -> Self:
        comparison = Comparison.of(self.reference, self.compared, checked.sample)
        features = {
            values.name: CategoryBins.of(values, distinct(known)) if known else NumberBins.of(values)
            for values, known in zip(comparison.columns(checked.sample), inspected, strict=True)
        }
        score = NumberBins.of(self.scorer.score(checked.sample)[0], tail=True)
        return replace(self, bins=Bins(self.scorer, comparison, score, features))


@dataclass(frozen=True)
class Drift(_Counter, Analysis):
    sees_set_aside = True
    expected: Histograms = field(default_factory=list)

    @classmethod
    def planned(cls, run: Run) -> Self | None:
        return cls(run.scorer, run.reference.name, run.compared) if run.reference else None

    def columns(self) -> dict[str, Need]:
        return dict(self.compared)

    def for_reference(self) -> Collector:
        return _OfReference(self.scorer, self.reference, self.compared)

    def with_reference(self, reference: Tallied) -> Self:
        return replace(
            self, bins=reference.collector(_OfReference).bins, expected=reference.collected[self.name]
        )

    def finish(self, collected: Histograms, observed: Observed) -> Result:
        assert self.bins and observed.reference
        score, alerts, *features = zip(self.expected, collected, strict=True)
        shifts = {
            name: Shift(*both, categorical=isinstance(bins, CategoryBins))
            for (name, bins), both in zip(self.bins.features.items(), features, strict=True)
        }
        reference, holdout = (side.weights[:-1] / side.whole.total for side in score)
        section = record.Reference(
            table=observed.reference.facts,
            features=list(shifts),
            score_edges=self.bins.score.edges.tolist(),
            reference_shares=reference.tolist(),
            holdout_shares=holdout.tolist(),
        )
        return Result(section, inputs={"drift": drift.Drift(Shift(*score), Shift(*alerts), shifts)})
