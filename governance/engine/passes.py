"""The two passes over the holdout.

The first checks every row and scores the events. Their scores become the cuts against which the
second pass counts the non-events, so that memory follows the events and not the rows.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl

from governance.engine.aliases import AMOUNT, LABEL, WEIGHT, floats
from governance.engine.baseline import Profile
from governance.engine.job import FINAL, OVERLAPS, RIVAL, Job, Slice
from governance.engine.sample import Reservoir
from governance.metrics.counting import Cuts, NonEvents
from governance.metrics.paired import PairedNonEvents, Side
from governance.tables import ROW, Audit, Part

MODEL_BATCH_ROWS = 65_536
"""Smaller than a batch that is read, so that a small holdout still keeps every core busy."""

SCORE_FLOOR = 0.01
"""A non-event is sampled in proportion to its score plus this, since the high scores decide precision."""


@dataclass
class Survey:
    rows: int = 0
    audit: Audit = field(default_factory=Audit)
    events: list[pl.DataFrame] = field(default_factory=list)
    alerts_set_aside: list[pl.DataFrame] = field(default_factory=list)
    segments: dict[str, set[str | None]] = field(default_factory=dict)
    sample: Reservoir = field(default_factory=lambda: Reservoir(0))
    profile: Profile = field(default_factory=Profile)

    def __iadd__(self, other: "Survey") -> Self:
        self.rows += other.rows
        self.audit += other.audit
        self.events += other.events
        self.alerts_set_aside += other.alerts_set_aside
        for column, values in other.segments.items():
            self.segments.setdefault(column, set()).update(values)
        self.sample += other.sample
        self.profile += other.profile
        return self


@dataclass(frozen=True)
class FirstPass:
    job: Job

    def zero(self) -> Survey:
        return Survey()

    def batches(self, part: Part) -> Iterator[tuple[pl.DataFrame, Audit]]:
        return self.job.reader.check(part)

    def process(self, batch: tuple[pl.DataFrame, Audit]) -> Survey:
        job, (rows, audit) = self.job, batch
        survey = Survey(audit.rows, replace(audit, aside=None))
        if audit.aside is not None:
            survey.alerts_set_aside = job.false_alerts_among(audit.aside)
        for divider in job.dividers:
            names = divider.names(rows).unique()
            divider.check_size(len(names), job.reader.table.name)
            survey.segments[divider.column] = set(names)
        events = rows.filter(rows[LABEL])
        if events.height:
            scored = job.scored(events)
            survey.events = [scored]
            survey.sample, survey.profile = _extras(job, events, scored, events=True)
        return survey


@dataclass
class Counts:
    rows: int = 0
    slices: dict[Slice, NonEvents] = field(default_factory=dict)
    paired: PairedNonEvents | None = None
    overlaps: int = 0
    sample: Reservoir = field(default_factory=lambda: Reservoir(0))
    profile: Profile = field(default_factory=Profile)

    def __iadd__(self, other: "Counts") -> Self:
        self.rows += other.rows
        for key, sums in other.slices.items():
            if key in self.slices:
                self.slices[key] += sums
            else:
                self.slices[key] = sums
        if self.paired and other.paired:
            self.paired += other.paired
        else:
            self.paired = self.paired or other.paired
        self.overlaps += other.overlaps
        self.sample += other.sample
        self.profile += other.profile
        return self


@dataclass(frozen=True)
class SecondPass:
    job: Job
    cuts: Mapping[Slice, Cuts]
    sides: tuple[Side, Side] | None

    def cuts_of(self, key: Slice) -> Cuts:
        return self.cuts.get(key) or Cuts(np.empty(0), self.job.edges)

    def zero(self) -> Counts:
        return Counts()

    def batches(self, part: Part) -> Iterator[pl.DataFrame]:
        for rows in self.job.reader.read(part):
            yield from rows.iter_slices(MODEL_BATCH_ROWS) if self.job.scorer.model else [rows]

    def process(self, batch: pl.DataFrame) -> Counts:
        job, counts = self.job, Counts(batch.height)
        rows = batch.drop(AMOUNT, strict=False).filter(~batch[LABEL])
        if not rows.height:
            return counts
        scored = job.scored(rows)
        for key, part, column in job.slices(scored):
            counts.slices[key] = self.cuts_of(key).count(part[column].to_numpy(), floats(part, WEIGHT))
        if self.sides:
            both = scored[FINAL].to_numpy(), scored[RIVAL].to_numpy()
            counts.paired = PairedNonEvents.count(self.sides, both, floats(scored, WEIGHT))
        if OVERLAPS in scored:
            counts.overlaps = int(scored[OVERLAPS].sum())
        counts.sample, counts.profile = _extras(job, rows, scored, events=False)
        return counts


def _extras(job: Job, rows: pl.DataFrame, scored: pl.DataFrame, *, events: bool) -> tuple[Reservoir, Profile]:
    """Sample one class's rows and bin them, if the plan asks for either."""
    scores, sample = scored[FINAL].to_numpy(), Reservoir(0)
    if job.sampled:
        weights = floats(rows, WEIGHT)
        sizes = (np.ones(rows.height) if events else scores + SCORE_FLOOR) * (
            1 if weights is None else weights
        )
        wanted = {*job.sampled.values(), *job.scorer.needs, ROW, LABEL, WEIGHT}
        kept = rows.select(column for column in rows.columns if column in wanted)
        sample = Reservoir.of(kept, sizes, job.sample_rows // 4 if events else job.sample_rows, job.seed)
    return sample, job.baseline.profile(rows, scores) if job.baseline else Profile()
