"""Find the segments, periods and cells that a requirement with `each`, `latest` or crossed columns covers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median

from governance.metrics.subject import Subject
from governance.policy.gaps import gaps
from governance.policy.measured import Measured
from governance.policy.policy import Requirement
from governance.record import Division, Segment
from governance.record.review.cells import column_name, crossed, parts, split_off_period

PART_OF_A_PERIOD = 0.5
"""A latest period with under this share of the usual rows has hardly begun, and cannot stand alone."""
MISSED_ROWS = 30
"""A segment that should have this many rows in a period, and has none, has not lost them by chance."""


@dataclass(frozen=True)
class Scope:
    requirement: Requirement
    measured: Measured

    def unknown_column(self) -> str | None:
        """Return a column that the requirement names, and the plan does not divide the rows by."""
        known = {division.column for division in self.measured.divisions}
        return next((name for split in self.requirement.splits for name in split if name not in known), None)

    def segments(self) -> list[Segment | None]:
        """Return what is to be judged. One that the run has no rows for is a gap."""
        return self.in_periods(self.judged_periods)

    def in_periods(self, periods: Sequence[str | None]) -> list[Segment | None]:
        covered: list[Segment | None] = []
        for split in self.requirement.splits:
            if not split:
                covered.append(None)
                continue
            present = self.measured.by_column.get(column_name(split), [])
            if self.time and self.time.column in split:
                column = self.time.column
                present = [own for own in present if split_off_period(own, column)[1] in periods]
                present += self._vanished(split, periods)
            covered += [segment for segment in present if self._is_chosen(segment)]
        return covered

    @cached_property
    def time(self) -> Division | None:
        return next((division for division in self.measured.divisions if division.is_time), None)

    @cached_property
    def due_periods(self) -> list[str]:
        """The periods that can be judged, in order. If none can, the first, so that the finding says why."""
        periods = [*filter(None, self.time.values)] if self.time else []
        return [period for period in periods if self._judged_rows(period)] or periods[:1]

    @cached_property
    def judged_periods(self) -> list[str | None]:
        if self.time is None:
            return []
        due, latest = self.due_periods, self.requirement.latest
        if not latest:
            undated = [None] if None in self.time.values else []
            return [*due, *gaps(self.time, due), *undated]
        rows = [self._judged_rows(period) for period in due]
        end = len(due)
        while end > 1 and rows[end - 1] < PART_OF_A_PERIOD * median(rows[: end - 1][-8:]):
            end -= 1
        return [*due[max(end - latest, 0) :]]

    def _period(self, period: str) -> Subject | None:
        assert self.time
        return self.measured.subjects.get(Segment(column=self.time.column, value=period))

    def _judged_rows(self, period: str) -> int:
        """Return the period's rows that the metric can use."""
        subject, metric = self._period(period), self.requirement.definition
        if subject is None:
            return 0
        if not metric.needs_labels or metric.estimated:
            return subject.distribution.rows
        return 0 if metric.awaits_labels(subject) else metric.measured_on(subject).tally.rows

    def _vanished(self, split: Sequence[str], periods: Sequence[str | None]) -> list[Segment]:
        """Return the periods that have no rows, and the cells that have none although they should."""
        assert self.time
        column, subjects = self.time.column, self.measured.subjects
        empty = [Segment(column=column, value=period) for period in periods if period in self.time.empty]
        if len(split) == 1:
            return empty
        sizes = {
            period: own.distribution.rows
            for period in self.time.values
            if period and (own := self._period(period))
        }
        by_segment: dict[Segment | None, dict[str | None, Segment]] = {}
        for cell in self.measured.by_column.get(column_name(split), []):
            segment, period = split_off_period(cell, column)
            by_segment.setdefault(segment, {})[period] = cell
        for segment, cells in by_segment.items():
            for period in filter(None, periods):
                if segment is None or period in cells or period not in sizes:
                    continue
                # One that has been gone for some periods was closed, and is no news.
                recent = [earlier for earlier in sizes if earlier < period][-4:]
                shares = [
                    subjects[cells[own]].distribution.rows / sizes[own] if own in cells else 0
                    for own in recent
                ]
                if shares and median(shares) * sizes[period] >= MISSED_ROWS:
                    empty.append(crossed([*parts(segment), Segment(column=column, value=period)]))
        return empty

    def _is_chosen(self, segment: Segment) -> bool:
        choice, own = self.requirement.segment, parts(segment)
        if self.requirement.definition.scope == "groups":
            groups = {division.column: division.reference_group for division in self.measured.divisions}
            if groups.get(own[0].column) == own[0].value:
                return False
        return choice is None or choice.each or Segment(column=choice.column, value=choice.value) in own
