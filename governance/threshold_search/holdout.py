"""A holdout whose thresholds can be moved. It gives the subjects that a run at those thresholds would."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from governance.analyses.operations.daily_alerts import (
    HEAVIEST,
    SQUARES,
    TOTAL,
    DailyAlerts,
    day_numbers,
    regrouped,
)
from governance.engine.scorer import Scorer
from governance.engine.tallying import Tallied
from governance.metrics.subject import Subject
from governance.policy import Measured
from governance.record import Segment
from governance.stats.declined import Declined
from governance.stats.paired import Pair
from governance.stats.sums import GROUPS, ByCluster, Count, Flags, Floats
from governance.stats.tally import Tally, from_top
from governance.threshold_search.cells import CELL, GROUP, Cells, CellsAnalysis, market_mark

Name = str | None
"""Of a threshold. None is the main one."""
Positions = tuple[int, ...]
"""A threshold's place on the ladder, for each of its markets. One that is the same for all rows has one."""
Setting = Mapping[Name, Positions]
"""Every threshold, from the loosest to the strictest."""

MOVABLE_INPUTS = {"amounts", "costs", "reference_group", "challenger", "daily_alerts"}
"""Beside those that every subject has."""


class Placed:
    """Rows, or sums of rows, with their cells."""

    def __init__(self, table: pl.DataFrame) -> None:
        self.table = table
        self._arrays: dict[str, np.ndarray] = {}
        self._sides: dict[tuple[Name, Positions], tuple[Count, Count]] = {}

    def __getitem__(self, column: str) -> np.ndarray:
        if column not in self._arrays:
            self._arrays[column] = self.table[column].to_numpy()
        return self._arrays[column]

    def alerts(self, setting: Setting) -> dict[Name, Flags]:
        return {name: self._alerts(name, positions) for name, positions in setting.items()}

    def _alerts(self, name: Name, positions: Positions) -> Flags:
        cuts = np.array(positions)[self[market_mark(name)]] if positions[1:] else positions[0]
        return np.asarray(self[CELL] > cuts)

    def sides(self, setting: Setting) -> dict[Name, tuple[Count, Count]]:
        """Return the alerts and the rest, by threshold."""
        for key in setting.items() - self._sides.keys():
            alerts = self._alerts(*key)
            self._sides[key] = self.count(alerts), self.count(~alerts)
        return {name: self._sides[name, positions] for name, positions in setting.items()}

    def count(self, chosen: Flags) -> Count:
        totals, by_cluster = self[TOTAL] * chosen, None
        if GROUP in self.table:
            by_cluster = ByCluster(np.bincount(self[GROUP], totals, GROUPS).astype(float))
        heaviest = float(self[HEAVIEST].max(initial=0, where=chosen)) if HEAVIEST in self.table else 0
        return Count(float(totals.sum()), float(self[SQUARES].sum(where=chosen)), 0, by_cluster, heaviest)

    def alerted(self, name: Name, values: Floats, markets: int, positions: int) -> Floats:
        """Sum the values of the alerts, by market and position."""
        cells = self[CELL] + (self[market_mark(name)] * (positions + 1) if markets > 1 else 0)
        sums = np.bincount(cells, values, markets * (positions + 1)).astype(float).reshape(markets, -1)
        return np.array([from_top(market)[1:] for market in sums])


@dataclass(frozen=True)
class Part:
    """The rows of the whole holdout, or of one segment."""

    events: Placed
    others: Placed
    unlabelled: Placed | None = None
    every_row: Placed | None = None
    daily: Placed | None = None
    declined: Placed | None = None

    def where(self, mark: str, value: str | None) -> "Part":
        chosen = pl.col(mark).eq_missing(value)
        tables = (self.events, self.others, self.unlabelled, self.every_row, self.daily, self.declined)
        return Part(*(placed and Placed(placed.table.filter(chosen)) for placed in tables))  # type: ignore[arg-type]

    @cached_property
    def days(self) -> np.ndarray:
        assert self.daily
        return day_numbers(self.daily.table)


class MovableHoldout:
    def __init__(
        self, measured: Measured, whole: Part, marks: Mapping[str, str], scorer: Scorer, rival: Scorer | None
    ) -> None:
        """`marks` names the column of the tables that holds the segments, by the column that divides."""
        self._measured, self._marks, self._scorer, self._rival = measured, marks, scorer, rival
        self.whole, self.subject = whole, measured.subjects[None]
        self._parts: dict[Segment | None, Part] = {None: whole}
        self.divisions, self.segments = measured.divisions, measured.subjects.keys()
        self._segment_of = {id(subject.tally): segment for segment, subject in measured.subjects.items()}

    @classmethod
    def of(cls, measured: Measured, tallied: Tallied, analysis: CellsAnalysis) -> "MovableHoldout":
        cells: Cells = tallied.collected[analysis.name]
        declined = pl.concat(cells.declined) if cells.declined else None
        tables = (cells.unlabelled.table(), cells.every_row.table(), cells.daily.table(), declined)
        whole = Part(
            Placed(analysis.placed(tallied.events)),
            Placed(regrouped(*cells.others.pieces).sort(pl.all())),
            *(None if table is None else Placed(table) for table in tables),
        )
        return cls(measured, whole, analysis.marks, analysis.scorer, analysis.rival)

    def at(self, setting: Setting, confidence: float) -> Measured:
        return Measured(_MovedSubjects(self, setting, confidence), self.divisions)

    def moved(self, segment: Segment | None, setting: Setting) -> Subject:
        """A segment that no requirement is about stays as it is: the judge reads only its labels' age."""
        subject = self._measured.subjects[segment]
        if segment and segment.column not in self._marks:
            return subject
        part = self._part(segment)
        tally = self._tally(subject.tally, part, setting)
        inputs: dict[str, object] = {"tally": tally}
        for name, rows in (("unlabelled", part.unlabelled), ("every_row", part.every_row)):
            if rows and (distribution := subject.get(name)):
                inputs[name] = replace(distribution, sides=rows.sides(setting))
        if part.daily:
            daily = part.daily
            inputs["daily_alerts"] = DailyAlerts.of(
                part.days, daily.alerts(setting), daily[TOTAL], daily[SQUARES]
            )
        if self._rival and (pair := subject.get("challenger")):
            inputs["challenger"] = self._pair(pair, tally, part.others, setting)
        if isinstance(group := subject.get("reference_group"), Subject):
            inputs["reference_group"] = self.moved(self._segment_of[id(group.tally)], setting)
        return subject.with_(**inputs)

    def _part(self, segment: Segment | None) -> Part:
        if segment and segment not in self._parts:
            self._parts[segment] = self.whole.where(self._marks[segment.column], segment.value)
        return self._parts[segment]

    def _tally(self, tally: Tally, part: Part, setting: Setting) -> Tally:
        declined = None
        if tally.declined and part.declined:
            rows = self._scorer.rows(part.declined.table)
            declined = Declined.of(replace(rows, alerts=part.declined.alerts(setting)))
        return tally.with_alerts(part.events.alerts(setting), part.others.sides(setting), declined)

    def _pair(self, pair: Pair, tally: Tally, others: Placed, setting: Setting) -> Pair:
        assert self._rival
        order, changes = -1 if self._rival.role == "baseline" else 1, {}
        for name, alerts in others.alerts(setting).items():
            if name in self._rival.thresholds:
                before, after = (alerts, others[self._rival.alert(name)])[::order]
                changes[name] = others.count(after & ~before), others.count(before & ~after)
        moved = replace(pair, second=tally) if order < 0 else replace(pair, first=tally)
        return replace(moved, others=replace(pair.others, changes=changes))


class _MovedSubjects(Mapping[Segment | None, Subject]):
    """Moves only the subjects that the judge asks for."""

    def __init__(self, holdout: MovableHoldout, setting: Setting, confidence: float) -> None:
        self._holdout, self._setting, self._confidence = holdout, setting, confidence
        self._moved: dict[Segment | None, Subject] = {}

    def __getitem__(self, segment: Segment | None) -> Subject:
        if segment not in self._moved:
            moved = self._holdout.moved(segment, self._setting)
            self._moved[segment] = moved.with_(confidence=self._confidence)
        return self._moved[segment]

    def __contains__(self, segment: object) -> bool:
        return segment in self._holdout.segments

    def __iter__(self) -> Iterator[Segment | None]:
        return iter(self._holdout.segments)

    def __len__(self) -> int:
        return len(self._holdout.segments)
