"""Run both passes over a table, and put their sums together as tallies."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import polars as pl

from governance.engine.collector import MODEL, Checked, Collector, Slice
from governance.engine.executor import Executor
from governance.engine.job import Job
from governance.engine.passes import FirstPass, SecondPass, Sums
from governance.progress import Progress
from governance.record import TableFacts
from governance.stats.counting import Cuts
from governance.stats.distribution import Distribution
from governance.stats.tally import Tally

C = TypeVar("C", bound=Collector)


@dataclass(frozen=True)
class Tallied:
    job: Job
    """With its collectors as they were in the second pass."""
    facts: TableFacts
    events: pl.DataFrame
    """The events' scores, marks, weights and amounts."""
    tallies: Mapping[Slice, Tally]
    unlabelled: Mapping[Slice, Distribution]
    every_row: Mapping[Slice, Distribution]
    """Only with propensities, which the tallies are weighted by and these are not."""
    collected: Mapping[str, Any]
    """By the collector's name."""
    with_set_aside: "Tallied | None" = None
    """The same with the rows that were set aside put back, if any could be scored."""

    def collector(self, kind: type[C]) -> C:
        return next(collector for collector in self.job.collectors if isinstance(collector, kind))


def tally_table(job: Job, executor: Executor, progress: Progress, title: str = "") -> Tallied:
    reader = job.reader
    first = executor.run(
        FirstPass(job), reader.parts, lambda rows: progress(f"Checking{title}", rows, reader.table.rows)
    )
    facts = reader.conclude(first.audit)
    scored = pl.concat(first.kept, rechunk=True) if first.kept else job.scored(first_rows(job, 1)).clear()
    events, none = dict(job.slices(scored)), dict(job.slices(scored.clear()))
    cuts = {key: Cuts.of(rows, job.edges) for key, rows in events.items()}
    sample = first.sample.drawn()[0] if job.sample_rows else pl.DataFrame()
    checked = Checked(
        facts, events, cuts, sample.with_columns(job.scorer.score(sample) if sample.height else []), scored
    )
    ready = tuple(
        collector.ready(checked, first.collected.get(collector.name)) for collector in job.collectors
    )
    second = SecondPass(replace(job, collectors=ready), cuts, Cuts.of(none[MODEL], job.edges))
    sums = executor.run(second, reader.parts, lambda rows: progress(f"Scoring{title}", rows, facts.rows_read))

    def tallied(sums: Sums) -> Tallied:
        tallies = {}
        for key in events | sums.others | sums.unlabelled:
            slice_cuts, empty = cuts.get(key, second.no_cuts), none.get(key, none[MODEL])
            others = sums.others.get(key) or slice_cuts.count(empty)
            tallies[key] = Tally(events.get(key, empty), slice_cuts, others, declined=sums.declined.get(key))
        return Tallied(second.job, facts, scored, tallies, sums.unlabelled, sums.every_row, sums.collected)

    totals = tallied(sums)
    labelled = facts.rows_used - facts.unlabelled_rows
    if totals.tallies[MODEL].rows != labelled:
        raise RuntimeError(f"{labelled} rows were checked, but {totals.tallies[MODEL].rows} were tallied.")
    if (aside := first.set_aside) is None:
        return totals
    seeing = tuple(collector for collector in ready if collector.sees_set_aside)
    aside.others = replace(second, job=replace(job, collectors=seeing)).count(pl.concat(aside.kept))
    copied = {collector.name: deepcopy(sums.collected.get(collector.name)) for collector in seeing}
    restored = Sums(others=deepcopy(sums.others), unlabelled=deepcopy(sums.unlabelled), collected=copied)
    restored.every_row, restored.declined = dict(sums.every_row), sums.declined
    return replace(totals, with_set_aside=tallied(second.merge(restored, aside)))


def first_rows(job: Job, most: int) -> pl.DataFrame:
    """Return rows from the start of a table that has passed its checks."""
    batches = (rows for part in job.reader.parts for rows in job.reader.read(part))
    return job.hashed(next(rows for rows in batches if rows.height).head(most))
