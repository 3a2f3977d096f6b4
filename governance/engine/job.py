"""What a run does to each batch of the holdout, and the slices of it that get a tally each."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import polars as pl

from governance.engine.aliases import AMOUNT, LABEL, WEIGHT
from governance.engine.baseline import Baseline
from governance.engine.divisions import Divider
from governance.engine.scorer import Scorer
from governance.errors import InputError
from governance.metrics.sums import Floats
from governance.tables import Reader

Slice = tuple[str | None, ...]
"""Rows and one of their scores: a constant below, ("view", kind, name) or ("segment", column, value)."""

MODEL: Slice = ("model",)
CHALLENGER: Slice = ("challenger",)
WITHOUT_OVERLAP: Slice = ("without overlap",)

FINAL, RIVAL, OVERLAPS = "final", "rival", "overlaps"
_VIEW = "view:"


@dataclass(frozen=True)
class Job:
    reader: Reader
    scorer: Scorer
    challenger: Scorer | None
    dividers: tuple[Divider, ...]
    edges: Floats
    baseline: Baseline | None
    sampled: Mapping[str, str]
    """The alias of each feature to keep a sample of. Empty if no sample is wanted."""
    sample_rows: int
    seed: int

    def scored(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Return what the tallies need of each row: its scores, weight, amount and segments."""
        final, views = self.scorer.predict_with_views(self.scorer.features(rows))
        columns = [pl.Series(FINAL, final)]
        columns += [pl.Series(f"{_VIEW}{kind}:{name}", scores) for (kind, name), scores in views.items()]
        columns += [rows[alias] for alias in (WEIGHT, AMOUNT) if alias in rows]
        columns += [divider.names(rows).alias(divider.alias) for divider in self.dividers]
        if self.challenger:
            columns.append(pl.Series(RIVAL, self.challenger.predict(self.challenger.features(rows))))
        if self.baseline and self.baseline.features:
            columns.append(self.baseline.overlaps(rows).alias(OVERLAPS))
        return pl.DataFrame(columns)

    def false_alerts_among(self, aside: pl.DataFrame) -> list[pl.DataFrame]:
        """Return the score and weight of each false alert among those bad rows that can still be scored."""
        usable = [~pl.col(LABEL)]
        for alias, need in self.scorer.needs.items():
            value = pl.col(alias)
            fits = value.is_in(need.allowed) if need.allowed else value.is_not_null()
            if aside[alias].dtype.is_float():
                fits = value.is_between(0, 1) if need.kind == "score" else value.is_finite()
            usable.append(fits | (value.is_null() & need.nullable))
        rows = aside.filter(usable)
        try:
            scores = self.scorer.predict(self.scorer.features(rows))
        except InputError:  # the rule that they broke may be there to protect the model
            return []
        weight = pl.col(WEIGHT) if WEIGHT in rows else pl.lit(1.0)
        weight = pl.when(weight.is_between(1e-12, 1e12)).then(weight).otherwise(1.0)
        alerts = rows.select(pl.Series(FINAL, scores), weight.alias(WEIGHT)).filter(
            scores >= self.scorer.threshold
        )
        return [alerts] if alerts.height else []

    def slices(self, scored: pl.DataFrame) -> Iterator[tuple[Slice, pl.DataFrame, str]]:
        """Yield each slice of scored rows, with the column that holds its scores."""
        yield MODEL, scored, FINAL
        if self.challenger:
            yield CHALLENGER, scored, RIVAL
        for column in scored.columns:
            if column.startswith(_VIEW):
                yield tuple(column.split(":", 2)), scored, column
        kept = [column for column in (FINAL, WEIGHT, AMOUNT) if column in scored]
        if OVERLAPS in scored:
            yield WITHOUT_OVERLAP, scored.select(kept).filter(~scored[OVERLAPS]), FINAL
        for divider in self.dividers:
            groups = scored.select(*kept, divider.alias).partition_by(divider.alias, as_dict=True)
            for (value,), rows in groups.items():
                yield ("segment", divider.column, value), rows, FINAL
