"""The score and each feature, counted into bins that the reference sets."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl

from governance import record
from governance.analyses.base import Analysis, Observed, Result, Run
from governance.analyses.binning import CategoryBins, Hashes, NumberBins, distinct
from governance.analyses.comparison import Compared, Comparison, comparable
from governance.columns import Need
from governance.engine.aliases import CLUSTER, WEIGHT, floats
from governance.engine.collector import Checked, Collector
from governance.engine.scorer import Scorer
from governance.engine.tallying import Tallied
from governance.metrics import drift
from governance.policy.caveats import Gravity, Said, listed
from governance.stats.histogram import Histogram, Shift

Histograms = list[Histogram]
"""Of the score, the alerts at each threshold, and then each feature."""


@dataclass(frozen=True)
class Bins:
    scorer: Scorer
    comparison: Comparison
    score: NumberBins
    features: Mapping[str, NumberBins | CategoryBins]

    def count(self, rows: pl.DataFrame) -> Histograms:
        weights, clusters = floats(rows, WEIGHT), rows[CLUSTER].to_numpy() if CLUSTER in rows else None
        alerts = (rows[self.scorer.alert(name)] for name in self.scorer.thresholds)
        return [
            self.score.count(rows[self.scorer.risk], weights, clusters),
            *(Histogram.of(flags.to_numpy().astype(np.intp), 2, weights, clusters) for flags in alerts),
            *(
                self.features[values.name].count(values, weights, clusters)
                for values in self.comparison.columns(rows)
            ),
        ]


@dataclass(frozen=True)
class _Counter(Collector):
    name = "drift"
    scorer: Scorer
    compared: Compared
    bins: Bins | None = None

    def collect(self, rows: pl.DataFrame) -> Histograms | None:
        return self.bins.count(rows) if self.bins else None

    @staticmethod
    def merge(total: list[Histogram], more: list[Histogram]) -> list[Histogram]:
        return [one + other for one, other in zip(total, more, strict=True)]


class _OfReference(_Counter):
    """The bins' edges come from a sample. The known categories, and the counts, come from every row."""

    def inspect(self, rows: pl.DataFrame) -> list[list[Hashes]]:
        columns = (comparable(rows[alias]) for alias in self.compared.needs)
        return [[one.unique().drop_nulls().hash().to_numpy()] * (one.dtype == pl.String) for one in columns]

    def ready(self, checked: Checked, inspected: list[list[Hashes]]) -> Self:
        comparison = Comparison.of(self.compared, checked.sample, checked.facts.rows_used)
        features = {
            values.name: CategoryBins.of(values, distinct(known))
            if values.dtype == pl.String
            else NumberBins.of(values)
            for values, known in zip(comparison.columns(checked.sample), inspected, strict=True)
            if values.name not in comparison.ids
        }
        comparison = replace(comparison, aliases={name: comparison.aliases[name] for name in features})
        score = NumberBins.of(checked.sample[self.scorer.risk], tail=True)
        return replace(self, bins=Bins(self.scorer, comparison, score, features))


@dataclass(frozen=True)
class Drift(_Counter, Analysis):
    sees_set_aside = True
    expected: Histograms = field(default_factory=list)

    @classmethod
    def planned(cls, run: Run) -> Self | None:
        return cls(run.scorer, run.comparing) if run.comparing else None

    def columns(self) -> dict[str, Need]:
        return dict(self.compared.needs)

    def for_reference(self) -> Collector:
        return _OfReference(self.scorer, self.compared)

    def with_reference(self, reference: Tallied) -> Self:
        return replace(
            self, bins=reference.collector(_OfReference).bins, expected=reference.collected[self.name]
        )

    def finish(self, collected: Histograms, observed: Observed) -> Result:
        assert self.bins and observed.reference
        score, *features = zip(self.expected, collected, strict=True)
        alerts = {name: Shift(*features.pop(0)) for name in self.scorer.thresholds}
        shifts = {
            name: Shift(*both, categorical=isinstance(bins, CategoryBins))
            for (name, bins), both in zip(self.bins.features.items(), features, strict=True)
        }
        reference, holdout = (side.weights[:-1] / side.whole.total for side in score)
        scale = self.scorer.risk_scale
        order = -1 if scale.safer else 1
        section = record.Reference(
            table=observed.reference.facts,
            features=list(shifts),
            score_edges=scale.own(self.bins.score.edges.astype(float))[::order].tolist(),
            reference_shares=reference[::order].tolist(),
            holdout_shares=holdout[::order].tolist(),
        )
        further = {name: shift for name, shift in alerts.items() if name}
        moved = drift.Drift(Shift(*score), alerts.get(None), shifts, further)
        return Result(
            section, inputs={"drift": moved}, caveats=list(self._not_compared(self.bins.comparison))
        )

    def _not_compared(self, comparison: Comparison) -> Iterator[Said]:
        remedy = "List the columns to compare under reference.features."
        if names := [f"'{name}'" for name in self.compared.left_out]:
            text = (
                f"Drift and overlap were not checked on {listed(names)}, which the two tables do not share."
            )
            yield Said(Gravity.GRAVE, "not_compared", f"{text} {remedy}")
        if names := [f"'{name}'" for name in comparison.ids]:
            text = f"Taken for ids or row numbers, and not checked for drift: {listed(names)}."
            yield Said(Gravity.MINOR, "taken_for_ids", f"{text} {remedy}")
