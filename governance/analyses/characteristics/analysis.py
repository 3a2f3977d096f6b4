"""Count each feature into its bins, in the reference, in any further samples and in the holdout."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from governance.analyses.base import Analysis, Observed, Result, Run
from governance.analyses.characteristics import binning
from governance.analyses.characteristics.binning import Binned
from governance.analyses.characteristics.counting import Counts, count
from governance.analyses.characteristics.figures import HOLDOUT, REFERENCE, characteristic, information
from governance.analyses.characteristics.similar import similar_pairs
from governance.analyses.drift.compared_columns import ComparedColumns, TypedColumns
from governance.columns import Need
from governance.engine.collector import Checked, Collector
from governance.engine.sample import Reservoir
from governance.engine.tallying import Tallied
from governance.record.open_model.characteristics import Characteristics
from governance.tables import ROW

MOST_WITH_BINS = 100
SAMPLE_ROWS = 2_000
"""Enough to tell a correlation of 0.95 from one of 0.94."""


@dataclass(frozen=True)
class _Counter(Collector):
    name = "characteristics"
    features: tuple[Binned, ...]
    compared: ComparedColumns | None
    """The columns to bin on the reference, if the model has no bins of its own."""

    def columns(self) -> dict[str, Need]:
        return dict(self.compared.needs) if self.compared else {}

    def collect(self, rows: pl.DataFrame) -> Counts:
        return Counts(count(rows, self.features), Reservoir(0))


class _OfReference(_Counter):
    def ready(self, checked: Checked, inspected: None) -> Self:
        if self.compared is None:
            return self
        typed = TypedColumns.of(self.compared, checked.sample, checked.facts.rows_used)
        return replace(self, features=binning.of_reference(typed, checked.sample))


@dataclass(frozen=True)
class CharacteristicsAnalysis(_Counter, Analysis):
    seed: int = 0

    @classmethod
    def planned(cls, run: Run) -> Self | None:
        if run.scorer.model and run.scorer.model.variables:
            return cls(binning.of_points_table(run.scorer), None, run.plan.seed)
        return cls((), run.comparing, run.plan.seed) if run.compared else None

    def for_reference(self) -> Collector:
        return _OfReference(self.features, self.compared)

    def with_reference(self, reference: Tallied) -> Self:
        return replace(self, features=reference.collector(_OfReference).features)

    def for_samples(self) -> Collector:
        return _Counter(self.features, self.compared)

    def collect(self, rows: pl.DataFrame) -> Counts:
        kept = rows.select(ROW, *(feature.alias for feature in self.features))
        sample = Reservoir.of(kept, np.ones(rows.height), SAMPLE_ROWS, self.seed)
        return Counts(count(rows, self.features), sample)

    def finish(self, collected: Counts, observed: Observed) -> Result:
        if not self.features:
            return Result()
        tables = {REFERENCE: observed.reference} | {
            name: table for (name, role), table in observed.samples.items() if role == "model"
        }
        samples: dict[str, Counts] = {
            name: table.collected[self.name] for name, table in tables.items() if table
        }
        samples[HOLDOUT] = collected
        pairs = list(zip(self.features, collected.features, strict=True))
        ranked = sorted(range(len(pairs)), key=lambda position: -(information(pairs[position][1]) or 0))
        section = Characteristics(
            bins_of="reference" if self.compared else "points table",
            features=[
                characteristic(
                    self.features[position],
                    {name: counts.features[position] for name, counts in samples.items()},
                    with_bins=rank < MOST_WITH_BINS,
                )
                for rank, position in enumerate(ranked)
            ],
            similar=similar_pairs(collected.sample.drawn()[0], pairs),
        )
        return Result(
            section, inputs={"binned_features": {feature.name: counts for feature, counts in pairs}}
        )
