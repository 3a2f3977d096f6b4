"""How many models each holdout has judged. One that is used to choose among models flatters the winner."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field

from governance.report.history.runs import RunSummary


@dataclass(eq=False)
class HoldoutUse:
    runs: list[RunSummary] = field(default_factory=list)
    models: list[str] = field(default_factory=list)
    marks: set[Hashable] = field(default_factory=set)
    """What identifies each model that it has judged so far."""


def holdouts_of(runs: Iterable[RunSummary]) -> list[HoldoutUse]:
    """Return every holdout, with the runs on it. The one that has judged the most models comes first."""
    known: dict[Hashable, HoldoutUse] = {}
    holdouts: list[HoldoutUse] = []
    for run in sorted(runs, key=lambda run: run.order):
        marks = list(_marks(run))
        holdout = next((known[mark] for mark in marks if mark in known), None)
        if holdout is None:
            holdouts.append(holdout := HoldoutUse())
        known |= dict.fromkeys(marks, holdout)
        holdout.runs.append(run)
        for own, name in run.judged.items():
            if holdout.marks.isdisjoint(own):
                holdout.models.append(name)
            holdout.marks |= own
    return sorted(holdouts, key=lambda holdout: -len(holdout.models))


def _marks(run: RunSummary) -> Iterator[Hashable]:
    """Yield what identifies a holdout. One that was exported again has another hash but the same rows."""
    source, facts = run.record.input("holdout"), run.record.holdout
    if source and source.sha256:
        yield source.sha256, source.where
    events = run.record.measurement("events")
    if facts.first_time and events and events.value:
        yield facts.first_time, facts.last_time, facts.rows_used, events.value
