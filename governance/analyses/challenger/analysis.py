"""A second model on the same rows, tallied in pairs with the first."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl

from governance import record
from governance.analyses.base import Analysis, Observed, Result, Run
from governance.analyses.segments.analysis import SegmentsAnalysis
from governance.analyses.segments.marks import segment_marks
from governance.analyses.segments.segment_columns import segment_columns
from governance.columns import Need
from governance.engine.aliases import AMOUNT, LABEL
from governance.engine.collector import MODEL, Checked, Slice
from governance.engine.scorer import Scorer
from governance.metrics import exhibits
from governance.policy.measured import measure
from governance.record import Segment
from governance.stats.counting import Cuts
from governance.stats.paired import Pair, PairedNonEvents, Side
from governance.stats.rows import Rows

RIVAL: Slice = ("challenger",)
Place = tuple[str | None, ...]
"""Empty for the whole holdout, and else a segment's column and value."""
PairedSums = dict[Place, PairedNonEvents]
_NO_SIDE = Side(Cuts(np.zeros(0), None), np.zeros(1))
_NO_EVENTS = _NO_SIDE, _NO_SIDE


@dataclass(frozen=True)
class ChallengerAnalysis(Analysis):
    name = "challenger"
    builds_on = ("segments",)
    scorer: Scorer
    rival: Scorer
    marks: Mapping[str, str]
    """By each column whose segments the two models are compared in."""
    sides: Mapping[Place, tuple[Side, Side]] = field(default_factory=dict)

    @classmethod
    def planned(cls, run: Run) -> Self | None:
        if run.rival is None:
            return None
        asking = [rule for rule in run.policy.requirements if cls.name in rule.definition.needs]
        usual = (
            division
            for division in segment_columns(run.plan, run.scorer)
            if division.kind in ("values", "bands")
        )
        marks = {division.column: division.mark for division in usual} | segment_marks(run, asking)
        return cls(run.scorer, run.rival, marks)

    def columns(self) -> dict[str, Need]:
        return self.rival.columns

    def mark(self, rows: pl.DataFrame) -> list[pl.Series]:
        return self.rival.score(rows)

    def slices(self, scored: pl.DataFrame) -> Iterator[tuple[Slice, Rows]]:
        for place, rows in self._places(
            scored.select(*self.rival.tallied_columns(scored), *self.marks.values())
        ):
            yield (*RIVAL, *place), self.rival.rows(rows)

    def _places(self, rows: pl.DataFrame) -> Iterator[tuple[Place, pl.DataFrame]]:
        yield (), rows
        for column, mark in self.marks.items():
            for (value,), part in rows.partition_by(mark, as_dict=True).items():
                yield (column, value), part

    def _slices_of(self, place: Place) -> tuple[Slice, ...]:
        """Order the two models so that a gain is the second's figure minus the first's."""
        return ((SegmentsAnalysis.name, *place) if place else MODEL, (*RIVAL, *place))[:: self._order]

    @property
    def _order(self) -> int:
        return -1 if self.rival.role == "baseline" else 1

    def ready(self, checked: Checked, inspected: None) -> Self:
        sides = {}
        for place in (key[1:] for key in checked.events if key[:1] == RIVAL):
            first, second = (
                Side.of(checked.events[key], checked.cuts[key]) for key in self._slices_of(place)
            )
            sides[place] = first, second
        return replace(self, sides=sides)

    def collect(self, rows: pl.DataFrame) -> PairedSums:
        columns = {*self.scorer.tallied_columns(rows), *self.rival.tallied_columns(rows)} - {AMOUNT}
        others = rows.select(*columns, *self.marks.values()).filter(~rows[LABEL])
        return {place: self._count(place, part) for place, part in self._places(others)}

    def _count(self, place: Place, others: pl.DataFrame) -> PairedNonEvents:
        first, second = (scorer.rows(others) for scorer in (self.scorer, self.rival)[:: self._order])
        return PairedNonEvents.count(self.sides.get(place, _NO_EVENTS), (first, second))

    @staticmethod
    def merge(total: PairedSums, more: PairedSums) -> PairedSums:
        for place, sums in more.items():
            if place in total:
                total[place] += sums
            else:
                total[place] = sums
        return total

    def finish(self, collected: PairedSums, observed: Observed) -> Result:
        subject, tallies = observed.subject(RIVAL), observed.holdout.tallies
        section = record.Challenger(
            model=self.rival.facts(),
            baseline=self.rival.role == "baseline",
            measurements=measure(subject, observed.run.registry.given(subject.inputs)),
            precision_recall=exhibits.precision_recall(subject.tally),
            roc=exhibits.roc(subject.tally),
        )

        def paired(place: Place) -> dict[str, Pair]:
            first, second = (tallies[key] for key in self._slices_of(place))
            others = collected.get(place) or self._count(place, observed.holdout.events.clear())
            return {self.name: Pair(first, second, others)}

        places = (key[1:] for key in tallies if key[:1] == RIVAL and key[1:])
        segments = {Segment(column=str(place[0]), value=place[1]): paired(place) for place in places}
        return Result(section, inputs=paired(()), segment_inputs=segments, measurements=section.measurements)
