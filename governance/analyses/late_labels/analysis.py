"""Use the young rows for the share of their events that is due."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Self

import numpy as np
import polars as pl

from governance.analyses.base import Analysis, Observed, Result, Run
from governance.analyses.data.plausibility import find_repeats
from governance.analyses.late_labels.corrections import CORRECTIONS, LabelsSoFar
from governance.analyses.late_labels.delays import (
    LEAST_EXPECTED_IN_A_SEGMENT,
    Delays,
    SilentSegment,
    curve_points,
)
from governance.analyses.segments.analysis import SegmentsAnalysis
from governance.analyses.segments.segment_columns import SegmentColumn
from governance.engine.aliases import AMOUNT, CLUSTER, LABEL
from governance.engine.cluster_hashes import cluster_hashes
from governance.engine.collector import MODEL, Checked, Slice
from governance.engine.scorer import TALLIED, Scorer
from governance.record import Segment
from governance.record.outcomes.late_labels import DuePeriod, LateLabels
from governance.stats.counting import Cuts, NonEvents
from governance.stats.declined import Declined
from governance.stats.delay import AgeSums, DelayCurve
from governance.stats.rows import Rows
from governance.stats.tally import Tally
from governance.tables import AGE, DECLINED, DELAY, IMMATURE, ROW


@dataclass
class _Sums:
    """By slice, of the rows with no event so far."""

    others: dict[Slice, NonEvents] = field(default_factory=dict)
    ages: dict[Slice, AgeSums] = field(default_factory=dict)
    declined: dict[Slice, Declined] = field(default_factory=dict)

    def __iadd__(self, more: "_Sums") -> Self:
        for name, ours in vars(self).items():
            for key, sums in getattr(more, name).items():
                if key in ours:
                    ours[key] += sums
                else:
                    ours[key] = sums
        return self


@dataclass(frozen=True)
class LateLabelsAnalysis(Analysis):
    name = "late_labels"
    builds_on = ("segments", "plausibility")
    scorer: Scorer
    segments: SegmentsAnalysis
    time: SegmentColumn
    ages: int
    """The length of the delay curve, or 0 if there is none."""
    events: pl.DataFrame = field(default_factory=pl.DataFrame)
    """Those that have arrived, scored."""
    cuts: dict[Slice, Cuts] = field(default_factory=dict)
    no_cuts: Cuts | None = None
    """For a slice that has no event. It is None if there is nothing to count."""
    first_young_period: str = ""

    @classmethod
    def planned(cls, run: Run) -> Self | None:
        arrivals = run.table.calendar and run.table.calendar.arrivals
        if not arrivals or not (segments := SegmentsAnalysis.planned(run)):
            return None
        time = next(column for column in segments.segment_columns if column.column == run.plan.holdout.time)
        return cls(run.scorer, segments, time, len(arrivals.curve.shares) if arrivals.curve else 0)

    def inspect(self, rows: pl.DataFrame) -> list[pl.DataFrame] | None:
        if not self.ages or not rows.height:
            return None
        arrived = rows[DELAY].is_not_null()
        events = rows.filter(arrived) if arrived.any() else rows.head(1)  # One row gives the columns' types.
        if CLUSTER in events:
            events = events.with_columns(cluster_hashes(events[CLUSTER], events[ROW]))
        kept = (events[name] for name in (*TALLIED, DELAY) if name in events and name != IMMATURE)
        return [
            pl.DataFrame([*self.scorer.score(events), *self.segments.mark(events), *kept]).drop_nulls(DELAY)
        ]

    def ready(self, checked: Checked, inspected: list[pl.DataFrame] | None) -> Self:
        facts = checked.facts
        if not (inspected and facts.immature_rows and facts.mature_until):
            return self
        first_young_day = pl.DataFrame({self.time.alias: [facts.mature_until + timedelta(1)]})
        events, edges = pl.concat(inspected, rechunk=True), checked.cuts[MODEL].edges
        if AMOUNT in events:  # No rule has checked a young event's amount.
            events = events.with_columns(pl.when(pl.col(AMOUNT) >= 0).then(AMOUNT))
        ready = replace(self, events=events, first_young_period=self.time.names(first_young_day)[0])
        cuts = {key: Cuts.of(rows, edges) for key, rows in ready._slices(events)}
        return replace(ready, cuts=cuts, no_cuts=Cuts(np.zeros(0), edges))

    def _slices(self, scored: pl.DataFrame) -> Iterator[tuple[Slice, Rows]]:
        """Yield the whole and its segments, but for the periods whose rows are all mature."""
        yield MODEL, self.scorer.rows(scored)
        columns = self.segments.segment_columns
        periods = tuple(column for column in columns if self.time in (column, *column.parts))
        others = tuple(column for column in columns if column not in periods)
        yield from replace(self.segments, segment_columns=others).slices(scored)
        young = scored.filter(pl.col(self.time.mark) >= self.first_young_period)
        yield from replace(self.segments, segment_columns=periods).slices(young)

    def collect(self, rows: pl.DataFrame) -> _Sums | None:
        if self.no_cuts is None:
            return None
        scored = rows.select(name for name in self.events.columns if name != DELAY)
        at_risk = rows[DELAY].is_null() & (rows[IMMATURE] | rows[LABEL].is_not_null())
        sums = _Sums()
        if DECLINED in rows and rows[DECLINED].any():
            at_risk &= ~rows[DECLINED]
            sums.declined = {
                key: Declined.of(own) for key, own in self._slices(scored.filter(rows[DECLINED]))
            }
        for key, others in self._slices(scored.drop(AMOUNT, strict=False).filter(at_risk)):
            sums.others[key] = self.cuts.get(key, self.no_cuts).count(others)
            sums.ages[key] = AgeSums.of(others, self.ages)
        return sums

    def finish(self, collected: _Sums | None, observed: Observed) -> Result:
        calendar = observed.run.table.calendar
        assert calendar and calendar.arrivals and calendar.maturity_days
        arrivals, curve = calendar.arrivals, calendar.arrivals.curve
        section = LateLabels(
            maturity_days=calendar.maturity_days,
            dated_events=len(arrivals.delays),
            ignored_events=arrivals.ignored,
            reason=arrivals.reason,
        )
        if curve is None:
            return Result(section)
        so_far = self._so_far(collected, curve, observed) if collected else {}
        whole = so_far.get(MODEL)
        effect = (whole.tally if whole else observed.holdout.tallies[MODEL]).event_count.cluster_rows
        points = curve_points(curve, effect, observed.run.policy.confidence)
        section = section.model_copy(update={"curve": points, "median_days": curve.age_at(0.5)})
        if whole is None:
            return Result(section)
        by_segment = {
            Segment(column=str(key[1]), value=key[2]): own for key, own in so_far.items() if key != MODEL
        }
        periods = [
            DuePeriod(
                period=segment.value,
                rows=own.tally.rows,
                share_due=own.share_due,
                is_due=own.is_due,
                events=own.tally.event_rows,
            )
            for segment, own in by_segment.items()
            if segment.column == self.time.column and segment.value
        ]
        used = {
            "corrected": [*CORRECTIONS],
            "events": whole.tally.event_rows,
            "share_due": whole.share_due,
            "periods": sorted(periods, key=lambda period: period.period),
        }
        ages, lags, risks = (self.events[name].to_numpy() for name in (AGE, DELAY, self.scorer.risk))
        delays = Delays(arrivals.ages, arrivals.delays, ages, lags, risks, self.ages - 1, effect)
        return Result(
            section.model_copy(update=used),
            inputs={
                "so_far": whole,
                "delays": delays,
                "silent_segments": [*self._silent_segments(delays, by_segment)],
                "repeats": find_repeats(whole.tally, observed.run.table),
            },
            segment_inputs={segment: {"so_far": own} for segment, own in by_segment.items()},
        )

    def _silent_segments(self, delays: Delays, so_far: dict[Segment, LabelsSoFar]) -> Iterator[SilentSegment]:
        for column in self.segments.segment_columns:
            if column.is_time or column.parts:
                continue
            for (value,), events in self.events.group_by(column.mark, maintain_order=True):
                segment = Segment(column=column.column, value=value)
                own = replace(delays, ages=events[AGE].to_numpy(), delays=events[DELAY].to_numpy())
                if segment in so_far and (
                    silence := own.silence(so_far[segment], LEAST_EXPECTED_IN_A_SEGMENT)
                ):
                    yield SilentSegment(segment, *silence)

    def _so_far(self, sums: _Sums, curve: DelayCurve, observed: Observed) -> dict[Slice, LabelsSoFar]:
        """Return the slices that have young rows."""
        assert self.no_cuts
        events, none = dict(self._slices(self.events)), self.scorer.rows(self.events.clear())
        tallies = {
            key: Tally(
                events.get(key, none),
                cuts := self.cuts.get(key, self.no_cuts),
                sums.others.get(key) or cuts.count(none),
                declined=sums.declined.get(key),
            )
            for key in events | sums.others
        }
        effect, so_far = tallies[MODEL].event_count.cluster_rows, {}
        for key, tally in tallies.items():
            if tally.rows and observed.subject(key).distribution.immature_rows:
                ages = AgeSums.of(tally.events, self.ages)
                so_far[key] = LabelsSoFar(
                    tally, ages + sums.ages[key] if key in sums.ages else ages, curve, effect
                )
        return so_far
