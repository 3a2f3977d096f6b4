"""Run both passes over the holdout, and put their sums together as tallies."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from governance.engine.aliases import AMOUNT, WEIGHT, floats
from governance.engine.baseline import Profile
from governance.engine.executor import Executor
from governance.engine.job import CHALLENGER, FINAL, MODEL, OVERLAPS, WITHOUT_OVERLAP, Job, Slice
from governance.engine.passes import Counts, FirstPass, SecondPass, Survey
from governance.metrics.paired import Pair, PairedNonEvents, Side
from governance.metrics.subject import Overlap
from governance.metrics.sums import Floats
from governance.metrics.tally import Events, Tally
from governance.progress import Progress
from governance.record import Division, TableFacts


@dataclass(frozen=True)
class Sampled:
    """Rows of both classes, with the weights that make them stand for the whole holdout."""

    rows: pl.DataFrame
    weights: Floats


@dataclass(frozen=True)
class Tallied:
    facts: TableFacts
    tallies: dict[Slice, Tally]
    divisions: list[Division]
    pair: Pair | None
    overlap: Overlap | None
    profile: Profile
    sample: Sampled | None
    with_alerts_set_aside: Tally | None
    """The model's tally with the false alerts that were set aside put back, if there were any."""


def tally_holdout(job: Job, executor: Executor, progress: Progress) -> Tallied:
    reader, name = job.reader, job.reader.table.name
    survey = executor.run(
        FirstPass(job), reader.parts, lambda rows: progress("Checking", rows, reader.table.rows)
    )
    facts = reader.conclude(survey.audit)
    divisions = [divider.division(survey.segments[divider.column], facts, name) for divider in job.dividers]

    events = _events(job, survey)
    none = Events(
        np.empty(0), *(np.empty(0) if alias in reader.needs else None for alias in (WEIGHT, AMOUNT))
    )
    cuts = {key: found.cuts(job.edges) for key, found in ({MODEL: none, CHALLENGER: none} | events).items()}
    thresholds = {CHALLENGER: job.challenger.threshold} if job.challenger else {}
    sides = None
    if job.challenger:
        sides = (
            Side.of(events.get(MODEL, none), cuts[MODEL], job.scorer.threshold),
            Side.of(events.get(CHALLENGER, none), cuts[CHALLENGER], job.challenger.threshold),
        )
    second = SecondPass(job, cuts, sides)
    counts = executor.run(second, reader.parts, lambda rows: progress("Scoring", rows, facts.rows_used))

    tallies = {
        key: Tally(
            events.get(key, none),
            second.cuts_of(key),
            counts.slices.get(key) or second.cuts_of(key).count(none.scores, none.weights),
            thresholds.get(key, job.scorer.threshold),
        )
        for key in events | counts.slices
    }
    if tallies[MODEL].rows != facts.rows_used:
        raise RuntimeError(f"{facts.rows_used} rows were checked, but {tallies[MODEL].rows} were tallied.")
    pair = None
    if sides:
        paired = counts.paired or PairedNonEvents.count(sides, (none.scores, none.scores), None)
        pair = Pair(tallies[MODEL], tallies[CHALLENGER], paired)
    survey.profile += counts.profile
    return Tallied(
        facts,
        tallies,
        divisions,
        pair,
        _overlap(survey, counts, tallies),
        survey.profile,
        _sample(survey, counts),
        _restored(tallies[MODEL], survey),
    )


def _events(job: Job, survey: Survey) -> dict[Slice, Events]:
    if not survey.events:
        return {}
    return {
        key: Events(rows[column].to_numpy(), floats(rows, WEIGHT), floats(rows, AMOUNT))
        for key, rows, column in job.slices(pl.concat(survey.events, rechunk=True))
    }


def _restored(tally: Tally, survey: Survey) -> Tally | None:
    if not survey.alerts_set_aside:
        return None
    alerts = pl.concat(survey.alerts_set_aside)
    others = tally.cuts.count(alerts[FINAL].to_numpy(), floats(alerts, WEIGHT) if tally.weighted else None)
    others += tally.others
    return replace(tally, others=others)


def _overlap(survey: Survey, counts: Counts, tallies: dict[Slice, Tally]) -> Overlap | None:
    if WITHOUT_OVERLAP not in tallies:
        return None
    events = sum(int(scored[OVERLAPS].sum()) for scored in survey.events)
    return Overlap(events + counts.overlaps, events, tallies[WITHOUT_OVERLAP])


def _sample(survey: Survey, counts: Counts) -> Sampled | None:
    drawn = [reservoir.drawn() for reservoir in (survey.sample, counts.sample) if reservoir.kept is not None]
    if not drawn:
        return None
    rows = pl.concat([rows for rows, _ in drawn], how="vertical_relaxed", rechunk=True)
    own = floats(rows, WEIGHT)
    return Sampled(rows, np.concatenate([factors for _, factors in drawn]) * (1 if own is None else own))
