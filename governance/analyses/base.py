"""What an analysis is, and what it is given. docs/architecture.md shows how to add one."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from governance.columns import Need
from governance.engine.collector import MODEL, Collector, Slice
from governance.engine.executor import LocalExecutor
from governance.engine.scorer import Scorer
from governance.engine.tallying import Tallied
from governance.metrics.registry import Registry
from governance.metrics.subject import Subject
from governance.plan import Plan
from governance.policy import Objection, Policy
from governance.policy.caveats import Said
from governance.progress import Progress
from governance.record import Division, Input, Measurement, Record, Role, Segment
from governance.tables import Table


@dataclass(frozen=True)
class Run:
    """What is known before any row is read."""

    plan: Plan
    policy: Policy
    registry: Registry
    inputs: Mapping[Role, Input]
    table: Table
    scorer: Scorer
    rival: Scorer | None
    reference: Table | None
    compared: Mapping[str, Need]
    """The columns that are read from both the holdout and the reference, by alias."""
    threads: int
    progress: Progress


@dataclass(frozen=True)
class Observed:
    """What the passes found."""

    run: Run
    holdout: Tallied
    reference: Tallied | None
    executor: LocalExecutor

    def subject(self, key: Slice = MODEL) -> Subject:
        """Return what metrics measure one slice of the holdout from."""
        return Subject.of(
            self.holdout.tallies[key],
            self.holdout.unlabelled.get(key),
            confidence=self.run.policy.confidence,
            seed=self.run.plan.seed,
            costs=self.run.plan.costs,
        )


@dataclass(frozen=True)
class Result:
    section: Any = None
    """The record's field of the analysis' name."""
    fields: Mapping[str, Any] = field(default_factory=dict)
    """Any other fields of the record."""
    inputs: Mapping[str, object] = field(default_factory=dict)
    """For the whole holdout's metrics, which ask for them by argument name."""
    divisions: Sequence[Division] = ()
    segments: Mapping[Segment, Subject] = field(default_factory=dict)
    segment_inputs: Mapping[Segment, Mapping[str, object]] = field(default_factory=dict)
    measurements: Sequence[Measurement] = ()
    """Those that the section holds, so that the glossary covers them."""
    caveats: Sequence[Said] = ()
    objections: Sequence[Objection] = ()


class Analysis(Collector):
    """A collector of the holdout's rows that finishes into metrics' inputs, caveats and a record section."""

    @classmethod
    def planned(cls, run: Run) -> Self | None:
        """Return the analysis, or None if the plan leaves it out."""
        return cls()

    def for_reference(self) -> Collector | None:
        """Return what it collects from the reference, which goes through the same two passes first."""
        return None

    def with_reference(self, reference: Tallied) -> Self:
        """Return the analysis for the holdout's passes."""
        return self

    def finish(self, collected: Any, observed: Observed) -> Result:
        raise NotImplementedError

    def caveats(self, record: Record, subject: Subject) -> Iterable[Said]:
        """Yield the caveats that need the measurements or the findings."""
        return ()
