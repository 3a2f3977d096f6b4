"""Count the alerts of each day in each band."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from governance.analyses.base import Analysis, Observed, Result, Run
from governance.analyses.segments.analysis import SegmentsAnalysis
from governance.analyses.segments.marks import segment_marks
from governance.engine.aliases import TIME, WEIGHT
from governance.engine.scorer import Scorer
from governance.errors import InputError
from governance.record import Segment
from governance.stats.sums import Flags, Floats

DAY, TOTAL, SQUARES, HEAVIEST = "day", "total", "squares", "heaviest"
DAILY_INPUTS = {"daily_alerts", "daily_top"}


@dataclass(frozen=True)
class DailyAlerts:
    bands: Mapping[str | None, tuple[Floats, Floats]]
    """By threshold, from the loosest: Σw and Σw² of its band, on each day that has rows."""
    threshold: str | None = None

    @classmethod
    def of(
        cls, days: np.ndarray, alerts: Mapping[str | None, Flags], totals: Floats, squares: Floats
    ) -> Self:
        """`days` are numbered from 0. A row is in the band of the strictest threshold that it reaches."""
        bands, taken = {}, np.zeros(len(days), bool)
        for name in reversed(list(alerts)):
            inside, taken = alerts[name] & ~taken, taken | alerts[name]
            of_weights, of_squares = (
                np.bincount(days, sums * inside).astype(float) for sums in (totals, squares)
            )
            bands[name] = of_weights, of_squares
        return cls({name: bands[name] for name in alerts})

    def at_threshold(self, name: str) -> Self:
        return replace(self, threshold=name)


def summed_by(keys: pl.DataFrame, weights: pl.Series | None) -> pl.DataFrame:
    """Return Σw, Σw² and the largest w for each distinct row of the keys."""
    if weights is None:
        counts = keys.group_by(keys.columns).agg(pl.len().cast(pl.Float64).alias(TOTAL))
        return counts.with_columns(pl.col(TOTAL).alias(SQUARES), pl.lit(1.0).alias(HEAVIEST))
    return regrouped(
        keys.with_columns(weights.alias(TOTAL), (weights**2).alias(SQUARES), weights.alias(HEAVIEST))
    )


def regrouped(*sums: pl.DataFrame) -> pl.DataFrame:
    """Add up tables that `summed_by` gave."""
    groups = pl.concat(sums).group_by(pl.exclude(TOTAL, SQUARES, HEAVIEST))
    return groups.agg(pl.col(TOTAL, SQUARES).sum(), pl.col(HEAVIEST).max())


def day_numbers(sums: pl.DataFrame) -> np.ndarray:
    return (sums[DAY].rank("dense") - 1).cast(pl.Int64).to_numpy()


def require_time(run: Run) -> None:
    for requirement in run.policy.requirements:
        if run.plan.holdout.time is None and DAILY_INPUTS & set(requirement.definition.needs):
            raise InputError(
                f"The requirement '{requirement.id}' limits {requirement.metric}, which is measured day by "
                "day, but the plan has no holdout.time.",
                "Name the column of times as holdout.time, or limit a rate instead.",
            )


@dataclass(frozen=True)
class DailyAlertsAnalysis(Analysis):
    name = "daily_alerts"
    builds_on = ("segments",)
    scorer: Scorer
    marks: Mapping[str, str]
    """By each column whose segments a requirement on alerts_per_day is about."""

    @classmethod
    def planned(cls, run: Run) -> Self | None:
        require_time(run)
        marks = segment_marks(
            run, [rule for rule in run.policy.requirements if cls.name in rule.definition.needs]
        )
        return cls(run.scorer, marks) if run.plan.holdout.time and run.scorer.thresholds else None

    def collect(self, rows: pl.DataFrame) -> pl.DataFrame:
        alerts = map(self.scorer.alert, self.scorer.thresholds)
        keys = rows.select(pl.col(TIME).dt.date().alias(DAY), *alerts, *self.marks.values())
        return summed_by(keys, rows.get_column(WEIGHT, default=None))

    @staticmethod
    def merge(total: pl.DataFrame, more: pl.DataFrame) -> pl.DataFrame:
        return regrouped(total, more)

    def finish(self, collected: pl.DataFrame, observed: Observed) -> Result:
        sums = collected.drop_nulls(DAY).sort(pl.all())
        segments = {
            Segment(column=column, value=value): {self.name: self._daily(part)}
            for column, mark in self.marks.items()
            for (value,), part in sums.partition_by(mark, as_dict=True).items()
            if (SegmentsAnalysis.name, column, value) in observed.holdout.tallies
        }
        return Result(inputs={self.name: self._daily(sums)}, segment_inputs=segments)

    def _daily(self, sums: pl.DataFrame) -> DailyAlerts:
        alerts = {name: sums[self.scorer.alert(name)].to_numpy() for name in self.scorer.band_order}
        return DailyAlerts.of(day_numbers(sums), alerts, sums[TOTAL].to_numpy(), sums[SQUARES].to_numpy())
