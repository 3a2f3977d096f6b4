"""What each grade of a master scale holds, in the holdout and in the reference."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Self

import numpy as np
import polars as pl

from governance.analyses.base import Analysis, Observed, Result, Run
from governance.analyses.ratings.exposure import EXPOSURE
from governance.analyses.ratings.statistics import Concentration
from governance.analyses.segments.analysis import SegmentsAnalysis
from governance.engine.aliases import LABEL, WEIGHT, floats, outcome_weights
from governance.engine.collector import Collector
from governance.engine.grading import by_name
from governance.engine.scorer import Scorer
from governance.metrics.subject import Subject
from governance.record import Segment
from governance.record.ratings import CapPoint, GradeRow, Ratings
from governance.stats.intervals import rate
from governance.stats.sums import Count, Floats, dot
from governance.stats.tally import NO_ROWS

ALL, LABELLED, EVENTS, EXPOSED = range(4)
"""The rows of the table of weights by grade."""


@dataclass(frozen=True)
class _ByGrade(Collector):
    name = "ratings"
    scorer: Scorer

    def collect(self, rows: pl.DataFrame) -> Floats:
        grades, weights = by_name(self.scorer.grades, rows[self.scorer.grade]), floats(rows, WEIGHT)
        layers = (
            np.ones(rows.height),
            rows[LABEL].is_not_null().to_numpy(),
            rows[LABEL].fill_null(False).to_numpy(),
            rows[EXPOSURE].to_numpy() if EXPOSURE in rows else np.zeros(rows.height),
        )
        factors = (weights, *[outcome_weights(rows)] * 2, weights)
        weighted = (layer if by is None else layer * by for layer, by in zip(layers, factors, strict=True))
        return np.array([np.bincount(grades, layer, len(self.scorer.grades)) for layer in weighted], float)


@dataclass(frozen=True)
class RatingsAnalysis(_ByGrade, Analysis):
    builds_on = ("segments", "exposure")
    column: str

    @classmethod
    def planned(cls, run: Run) -> Self | None:
        return cls(run.scorer, run.plan.model.grade or "grade") if run.scorer.grades else None

    def for_reference(self) -> Collector:
        return _ByGrade(self.scorer)

    def finish(self, collected: Floats, observed: Observed) -> Result:
        keys = {grade.name: (SegmentsAnalysis.name, self.column, grade.name) for grade in self.scorer.grades}
        subjects = {
            name: observed.subject(key) for name, key in keys.items() if key in observed.holdout.tallies
        }
        before = observed.reference.collected[self.name] if observed.reference else np.zeros_like(collected)
        current, previous = Concentration(collected[ALL]), Concentration(before[ALL])
        pds, labelled = np.array([grade.pd for grade in self.scorer.grades]), collected[LABELLED].sum()
        section = Ratings(
            grades=[
                self._row(place, subjects.get(name), collected, before) for place, name in enumerate(keys)
            ],
            mean_pd=_share(dot(collected[LABELLED], pds), labelled),
            event_rate=_share(collected[EVENTS].sum(), labelled),
            cap=self._cap(collected),
            reference_cap=self._cap(before),
            exposure_herfindahl=Concentration(collected[EXPOSED]).normalised,
            reference_herfindahl=previous.normalised,
            concentration_p=None if previous.normalised is None else current.rise_p(previous),
        )
        pools = dict(self._pools(subjects, observed))
        return Result(
            section,
            inputs={"concentration": current, "with_worse_grades": next(iter(pools.values()))},
            segment_inputs={
                Segment(column=self.column, value=name): {"with_worse_grades": pool}
                for name, pool in pools.items()
            },
        )

    def _row(self, place: int, subject: Subject | None, now: Floats, before: Floats) -> GradeRow:
        grade, tally, ends = self.scorer.grades[place], subject and subject.tally, {}
        if subject and tally and tally.rows:
            event_rate = rate(tally.event_count, tally.other_count, subject.confidence, NO_ROWS)
            ends = {"event_rate": event_rate.value, "low": event_rate.low, "high": event_rate.high}
        return GradeRow(
            grade=grade.name,
            pd=grade.pd,
            rows=subject.distribution.rows if subject else 0,
            share=now[ALL, place] / now[ALL].sum(),
            labelled=tally.rows if tally else 0,
            events=tally.event_rows if tally else 0,
            share_of_exposure=_share(now[EXPOSED, place], now[EXPOSED].sum()),
            reference_share=_share(before[ALL, place], before[ALL].sum()),
            reference_event_rate=_share(before[EVENTS, place], before[LABELLED, place]),
            **ends,
        )

    def _cap(self, weights: Floats) -> list[CapPoint]:
        """Return the cumulative accuracy profile.

        Grades that share a PD are tied, and form one straight step.
        """
        if not 0 < weights[EVENTS].sum() < weights[LABELLED].sum():
            return []
        rows, events = (np.cumsum(weights[layer, ::-1]) for layer in (LABELLED, EVENTS))
        reached = {grade.pd: at for at, grade in enumerate(reversed(self.scorer.grades))}
        return [
            CapPoint(pd=pd, share_of_rows=rows[at] / rows[-1], share_of_events=events[at] / events[-1])
            for pd, at in reached.items()
        ]

    def _pools(
        self, held: dict[str, Subject], observed: Observed
    ) -> Iterator[tuple[str, tuple[Count, Count]]]:
        """Pool each grade with all worse ones.

        Use the whole holdout's clusters, because one can span grades.
        """
        whole, names = observed.subject().tally, list(held)
        for place, name in enumerate(names):
            chosen = observed.holdout.events[self.scorer.grade].is_in(names[place:]).to_numpy()
            others = reduce(add, (held[worse].tally.other_count for worse in names[place:]))
            step = whole.event_count.step if whole.event_rows else others.step
            yield name, (whole.clustering.count(whole.events.weights, chosen, step), others)


def _share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None
