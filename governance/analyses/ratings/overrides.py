"""Overrides: the obligors whose grade is not the one that the model gave."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, Self

import numpy as np
import polars as pl

from governance.analyses.base import Analysis, Observed, Result, Run
from governance.columns import Need
from governance.engine import grading
from governance.engine.collector import Slice
from governance.engine.scorer import Scorer
from governance.metrics.ranking import gini
from governance.metrics.registry import metric
from governance.metrics.subject import Subject
from governance.record.ratings import OverrideGroup, Overrides
from governance.stats.intervals import Estimate, rate
from governance.stats.rows import Rows
from governance.stats.sums import Count, Indexes
from governance.stats.tally import NO_ROWS

Direction = Literal["upgraded", "unchanged", "downgraded"]
_DIRECTIONS: dict[Direction, int] = {"upgraded": -1, "unchanged": 0, "downgraded": 1}
_MODELS_GRADE, _MODELS_PD, _DIRECTION = "grade before override", "pd before override", "override"

_of_overrides = partial(
    metric, requires="model.grade_before_override, or a score and min_points beside model.grade,"
)


@_of_overrides("Override rate", "share", "lower", needs_labels=False)
def override_rate(overridden: tuple[Count, Count], confidence: float) -> Estimate:
    """The share of obligors whose grade is not the one that the model gave."""
    return rate(*overridden, confidence, NO_ROWS)


@_of_overrides("Gini before overrides", "number", "higher", bounds=(-1, 1), subset="before_overrides")
def gini_before_overrides(before_overrides: Subject, confidence: float) -> Estimate:
    """The Gini of the grades that the model gave. If it is above `gini`, the overrides made the ranking
    worse.
    """
    return gini(before_overrides.tally, confidence)


@dataclass(frozen=True)
class OverridesAnalysis(Analysis):
    name = "overrides"
    scorer: Scorer

    @classmethod
    def planned(cls, run: Run) -> Self | None:
        return cls(run.scorer) if run.scorer.spec.grade_before_override or run.scorer.score_bands else None

    def columns(self) -> dict[str, Need]:
        """The column of the model's grades is read as that of the final ones is, but may be empty."""
        if not (column := self.scorer.spec.grade_before_override):
            return {}
        final = self.scorer.columns[self.scorer.grade]
        return {
            _MODELS_GRADE: replace(
                final, column=column, nullable=True, asked_by="model.grade_before_override"
            )
        }

    def mark(self, rows: pl.DataFrame) -> list[pl.Series]:
        scale = self.scorer.master_scale
        final, models = grading.by_name(scale, rows[self.scorer.grade]), self._models_grades(rows)
        pds = np.array([grade.pd for grade in scale])
        return [pl.Series(_MODELS_PD, pds[models]), pl.Series(_DIRECTION, np.sign(final - models), pl.Int8)]

    def _models_grades(self, rows: pl.DataFrame) -> Indexes:
        scorer = self.scorer
        if scorer.spec.grade_before_override:
            return grading.by_name(scorer.master_scale, rows[_MODELS_GRADE].fill_null(rows[scorer.grade]))
        places = grading.by_name(scorer.master_scale, pl.Series([band.name for band in scorer.score_bands]))
        return places[
            grading.by_points(scorer.score_bands, scorer.final(rows), scorer.spec.master_scale or "")
        ]

    def slices(self, scored: pl.DataFrame) -> Iterator[tuple[Slice, Rows]]:
        after = replace(self.scorer.rows(scored), alerts={}, amounts=None)
        before = replace(after, scores=scored[_MODELS_PD].to_numpy())
        yield (self.name, "before"), before
        for direction, sign in _DIRECTIONS.items():
            chosen = scored[_DIRECTION].to_numpy() == sign
            yield (self.name, "before", direction), before[chosen]
            yield (self.name, "after", direction), after[chosen]

    def finish(self, collected: None, observed: Observed) -> Result:
        whole = observed.subject().distribution.whole
        up, same, down = (
            observed.subject((self.name, "after", direction)).distribution.whole for direction in _DIRECTIONS
        )
        section = Overrides(
            column=self.scorer.spec.grade_before_override,
            groups=[self._group(direction, observed) for direction in _DIRECTIONS],
        )
        inputs = {
            "overridden": ((up + down).stepping(whole.scale), same.stepping(whole.scale)),
            "before_overrides": observed.subject((self.name, "before")),
        }
        return Result(section, inputs=inputs)

    def _group(self, direction: Direction, observed: Observed) -> OverrideGroup:
        before, after = (observed.subject((self.name, side, direction)) for side in ("before", "after"))
        tally, outcomes = after.tally, {}
        if tally.rows:
            low, value, high = rate(tally.event_count, tally.other_count, after.confidence, NO_ROWS).ends
            outcomes = {"event_rate": value, "low": low, "high": high}
            for key, subject in (("mean_pd_before", before), ("mean_pd", after)):
                outcomes[key] = subject.tally.distribution.score_sum / subject.tally.distribution.weight
        return OverrideGroup(
            direction=direction,
            rows=after.distribution.rows,
            share=after.distribution.weight / observed.subject().distribution.weight,
            events=tally.event_rows,
            **outcomes,
        )
