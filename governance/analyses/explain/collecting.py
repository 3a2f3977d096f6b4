"""What the explanation keeps of a table's scored rows."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import polars as pl

from governance.analyses.explain.reasons import JustPassed
from governance.analyses.explain.samples import reservoir_of
from governance.engine.aliases import CLUSTER, WEIGHT
from governance.engine.sample import Reservoir
from governance.engine.scorer import Scorer
from governance.tables import ROW


@dataclass
class Samples:
    every_row: Reservoir
    alerts: Reservoir | None = None
    just_passed: JustPassed | None = None

    @classmethod
    def of(
        cls,
        scored: pl.DataFrame,
        scorer: Scorer,
        marks: Iterable[str],
        most: int,
        seed: int,
        *,
        with_reasons: bool,
    ) -> "Samples":
        wanted = {*scorer.needs, *marks, scorer.risk, ROW, WEIGHT, CLUSTER}
        kept = scored.select(column for column in scored.columns if column in wanted)
        every_row = reservoir_of(kept, most, seed)
        if not with_reasons:
            return cls(every_row)
        alerts = reservoir_of(kept.filter(scorer.alerted(scored)), most, seed)
        return cls(every_row, alerts, JustPassed.of(scored, scorer))

    def __iadd__(self, other: "Samples") -> Self:
        self.every_row += other.every_row
        if self.alerts and other.alerts and self.just_passed and other.just_passed:
            self.alerts += other.alerts
            self.just_passed += other.just_passed
        return self
