"""The two passes over a table.

The first checks every row and scores the events. Their scores become the cuts against which the
second pass counts the non-events, so that memory follows the events and not the rows.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from operator import attrgetter, iadd
from typing import Any

import numpy as np
import polars as pl

from governance.engine.aliases import AMOUNT, LABEL, PROPENSITY, WEIGHT, floats
from governance.engine.collector import Slice
from governance.engine.job import Job
from governance.engine.sample import Reservoir
from governance.errors import InputError
from governance.stats.counting import Cuts, NonEvents
from governance.stats.declined import Declined
from governance.stats.distribution import Distribution
from governance.tables import DECLINED, IMMATURE, Audit, Part

MODEL_BATCH_ROWS = 65_536
"""Smaller than a batch that is read, so that a small holdout still keeps every core busy."""


@dataclass
class Sums:
    """The accumulated results of some batches, in either pass."""

    rows: int = 0
    audit: Audit = field(default_factory=Audit)
    kept: list[pl.DataFrame] = field(default_factory=list)
    """Scored rows that are held whole: the events or, of the rows set aside, the false alerts."""
    sample: Reservoir = field(default_factory=lambda: Reservoir(0))
    others: dict[Slice, NonEvents] = field(default_factory=dict)
    unlabelled: dict[Slice, Distribution] = field(default_factory=dict)
    every_row: dict[Slice, Distribution] = field(default_factory=dict)
    """With propensities: labelled and unlabelled rows alike, weighted only as they were sampled."""
    declined: dict[Slice, Declined] = field(default_factory=dict)
    collected: dict[str, Any] = field(default_factory=dict)
    set_aside: "Sums | None" = None


@dataclass(frozen=True)
class Pass:
    job: Job

    @property
    def reads_in_pairs(self) -> bool:
        return False

    def zero(self) -> Sums:
        return Sums()

    def merge(self, total: Sums, more: Sums) -> Sums:
        total.rows += more.rows
        total.audit += more.audit
        total.kept += more.kept
        total.sample += more.sample
        for by_slice in (attrgetter(name) for name in ("others", "unlabelled", "every_row", "declined")):
            for key, sums in by_slice(more).items():
                _add(by_slice(total), key, sums, iadd)
        for collector in self.job.collectors:
            _add(total.collected, collector.name, more.collected.get(collector.name), collector.merge)
        if more.set_aside:
            total.set_aside = self.merge(total.set_aside or Sums(), more.set_aside)
        return total


def _add(sums: dict[Any, Any], key: object, more: object, merge: Any) -> None:
    if more is not None:
        sums[key] = more if sums.get(key) is None else merge(sums[key], more)


@dataclass(frozen=True)
class FirstPass(Pass):
    @property
    def reads_in_pairs(self) -> bool:
        return self.job.reader.has_small_parts

    def batches(self, part: Part) -> Iterator[tuple[pl.DataFrame, Audit]]:
        return self.job.reader.check(part)

    def process(self, batch: tuple[pl.DataFrame, Audit]) -> Sums:
        job, (rows, audit) = self.job, batch
        sums = Sums(audit.rows, replace(audit, aside=None))
        sums.collected = {collector.name: collector.inspect(rows) for collector in job.collectors}
        if audit.aside is not None:
            sums.set_aside = self._set_aside(job.hashed(audit.aside))
        if job.sample_rows:
            weights = floats(rows, WEIGHT)
            sizes = np.ones(rows.height) if weights is None else weights
            sums.sample = Reservoir.of(job.hashed(rows), sizes, job.sample_rows, job.seed)
        if LABEL in rows and rows[LABEL].any():
            sums.kept = [job.scored(job.hashed(rows.filter(rows[LABEL])))]
        return sums

    def _set_aside(self, aside: pl.DataFrame) -> Sums | None:
        """Score the invalid rows that can still be scored.

        False alerts keep their label, and the others lose it.
        """
        job = replace(
            self.job,
            collectors=tuple(collector for collector in self.job.collectors if collector.sees_set_aside),
        )
        rows = aside.filter(job.scorer.can_score(aside)).drop(AMOUNT, strict=False)
        if WEIGHT in rows:
            weight = pl.col(WEIGHT)
            rows = rows.with_columns(pl.when(weight.is_between(1e-12, 1e12)).then(weight).otherwise(1.0))
        if PROPENSITY in rows:
            chance = pl.col(PROPENSITY)
            rows = rows.with_columns(pl.when(chance.is_between(1e-9, 1)).then(chance).otherwise(1.0))
        try:
            scored = job.scored(rows) if rows.height else None
        except InputError:  # the rule that they broke may be there to protect the model
            return None
        if scored is None:
            return None
        false = (job.scorer.alerted(scored) & ~_labels(scored)).fill_null(False)
        unlabelled = rows.with_columns(scored).with_columns(pl.lit(None, pl.Boolean).alias(LABEL))
        return Sums(
            kept=[scored.filter(false)],
            unlabelled=_distributions(job, scored.filter(~false)),
            every_row=_distributions(job, scored) if PROPENSITY in rows else {},
            collected={collector.name: collector.collect(unlabelled) for collector in job.collectors},
        )


@dataclass(frozen=True)
class SecondPass(Pass):
    cuts: Mapping[Slice, Cuts]
    no_cuts: Cuts
    """For a slice that has no event."""

    def batches(self, part: Part) -> Iterator[pl.DataFrame]:
        for rows in self.job.reader.read(part):
            yield from rows.iter_slices(MODEL_BATCH_ROWS) if self.job.scorer.model else [rows]

    def process(self, rows: pl.DataFrame) -> Sums:
        job, labels, rows = self.job, _labels(rows), self.job.hashed(rows)
        if not rows.height:
            return Sums()
        scored = job.scored(rows.drop(AMOUNT, strict=False))
        whole = rows.with_columns(scored).with_columns(labels)
        return Sums(
            rows.height,
            others=self.count(scored.filter(~labels)),
            unlabelled=_distributions(job, scored.filter(labels.is_null())) if labels.has_nulls() else {},
            every_row=_distributions(job, scored) if PROPENSITY in rows else {},
            declined=self._declined(scored, rows) if DECLINED in rows else {},
            collected={collector.name: collector.collect(whole) for collector in job.collectors},
        )

    def _declined(self, scored: pl.DataFrame, rows: pl.DataFrame) -> dict[Slice, Declined]:
        """Sum the declined rows that are old enough to have had an outcome."""
        due = rows[DECLINED] & ~rows[IMMATURE] if IMMATURE in rows else rows[DECLINED]
        chosen = (scored.with_columns(rows[AMOUNT]) if AMOUNT in rows else scored).filter(due)
        slices = self.job.slices(chosen) if chosen.height else ()
        return {key: Declined.of(own, self.cuts.get(key, self.no_cuts)) for key, own in slices}

    def count(self, others: pl.DataFrame) -> dict[Slice, NonEvents]:
        return {key: self.cuts.get(key, self.no_cuts).count(rows) for key, rows in self.job.slices(others)}


def _labels(rows: pl.DataFrame) -> pl.Series:
    return rows[LABEL] if LABEL in rows else pl.Series(LABEL, dtype=pl.Boolean).clear(rows.height)


def _distributions(job: Job, scored: pl.DataFrame) -> dict[Slice, Distribution]:
    sampled = scored.drop(PROPENSITY, strict=False)
    return {key: Distribution.of(rows) for key, rows in job.slices(sampled)} if scored.height else {}
