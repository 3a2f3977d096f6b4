"""What an analysis is, and what it is given. docs/architecture.md shows how to add one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

from governance.analyses.declined.bounds import bounded
from governance.columns import Need
from governance.engine.aliases import LABEL
from governance.engine.collector import MODEL, Collector, Slice
from governance.engine.executor import LocalExecutor
from governance.engine.scorer import Scorer
from governance.engine.tallying import Tallied
from governance.metrics.registry import Registry
from governance.metrics.subject import Absent, Subject
from governance.plan import Plan
from governance.policy import Policy
from governance.progress import Progress
from governance.record import Division, Input, Measurement, Role, Segment
from governance.tables import Table

if TYPE_CHECKING:
    from governance.analyses.drift.compared_columns import ComparedColumns

ModelRole = Literal["model", "challenger", "baseline"]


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
    comparing: "ComparedColumns | None"
    threads: int
    progress: Progress
    samples: Mapping[str, Table] = field(default_factory=dict)

    @property
    def compared(self) -> Mapping[str, Need]:
        """The columns that are read from both the holdout and the reference, by alias."""
        return self.comparing.needs if self.comparing else {}


@dataclass(frozen=True)
class Observed:
    """The results of the passes over the holdout and the reference."""

    run: Run
    holdout: Tallied
    reference: Tallied | None
    executor: LocalExecutor
    unread_labels: str | None = None
    """Why the reference was read without its labels."""
    samples: Mapping[tuple[str, ModelRole], Tallied] = field(default_factory=dict)
    """Each model on each further sample, and the second model on the reference."""

    def subject(self, key: Slice = MODEL) -> Subject:
        """Return the metrics' inputs for one slice of the holdout."""
        return self._subject(self.holdout, key)

    def reference_subject(self, key: Slice = MODEL) -> Subject | Absent | None:
        """Return the metrics' inputs for the reference, why its labels are unusable, or None without any."""
        if self.unread_labels:
            return Absent(self.unread_labels)
        if self.reference is None or LABEL not in self.reference.job.reader.needs:
            return None
        subject = self._subject(self.reference, key)
        return subject if subject.tally.rows else Absent("No row of the reference has a label.")

    def sample_subject(self, name: str, role: ModelRole) -> Subject:
        return self._subject(self.samples[name, role], MODEL)

    def _subject(self, table: Tallied, key: Slice) -> Subject:
        tally, plan = table.tallies[key], self.run.plan
        why = (
            "None of these rows has a label yet."
            if plan.holdout.label
            else "It needs labels, and the plan names none."
        )
        if table.facts.immature_rows and (calendar := table.job.reader.table.calendar) and calendar.arrivals:
            why = calendar.arrivals.reason or "It needs mature rows, and all of these are too recent."
        if tally.declined and tally.declined.rows == table.unlabelled[key].rows:
            why = "All of these rows were declined, so none has an outcome."
        return Subject.of(
            tally,
            table.unlabelled.get(key),
            confidence=self.run.policy.confidence,
            seed=plan.seed,
            costs=plan.costs,
            every_row=table.every_row.get(key),
            bounded=bounded,
            labels=Absent(why) if key in table.unlabelled and not tally.rows else None,
        )


@dataclass(frozen=True)
class Result:
    section: Any = None
    """The record's field of the analysis' name."""
    fields: Mapping[str, Any] = field(default_factory=dict)
    """Any other fields of the record."""
    inputs: Mapping[str, object] = field(default_factory=dict)
    """For the checks and the whole holdout's metrics, which ask for them by argument name."""
    divisions: Sequence[Division] = ()
    segments: Mapping[Segment, Subject] = field(default_factory=dict)
    segment_inputs: Mapping[Segment, Mapping[str, object]] = field(default_factory=dict)
    measurements: Sequence[Measurement] = ()
    """Those that the section holds, so that the glossary covers them."""


class Analysis(Collector):
    """Collects from the holdout's rows, and returns a record section and inputs for metrics and checks."""

    builds_on: ClassVar[tuple[str, ...]] = ()
    """The names of the analyses whose slices, marks or sums it reads. They come before it in `ANALYSES`."""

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

    def for_samples(self) -> Collector | None:
        """Return what it collects from each of the plan's further samples, after `with_reference`."""
        return None

    def finish(self, collected: Any, observed: Observed) -> Result:
        raise NotImplementedError
