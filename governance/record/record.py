"""The record: everything that one run read, measured and decided."""

import json
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field, ValidationError

from governance.errors import InputError, NoGoError
from governance.formatting import printable
from governance.record import notebook
from governance.record.base import Stored
from governance.record.cut_offs import CutOff, SwapSet
from governance.record.declared import Costs, Inventory
from governance.record.environment import Environment, Look
from governance.record.estimates import Estimates
from governance.record.exhibits import (
    Calibration,
    Challenger,
    Clusters,
    DeLong,
    Division,
    Hindsight,
    Latency,
    PrecisionRecall,
    Reference,
    RocCurve,
    Sample,
    ScoreBand,
    ThresholdCurve,
    View,
)
from governance.record.explain import Explanation
from governance.record.inputs import Input, Role
from governance.record.migration import migrate
from governance.record.models import ModelFacts
from governance.record.open_model.characteristics import Characteristics, SampleFigures
from governance.record.open_model.replication import Replication
from governance.record.outcomes.declined import Declines
from governance.record.outcomes.labels import LabelCount
from governance.record.outcomes.late_labels import LateLabels
from governance.record.own_metrics import OwnMetric
from governance.record.ratings import BackTests, Migration, Overrides, Ratings
from governance.record.results import (
    Caveat,
    Decision,
    Finding,
    Measurement,
    MetricInfo,
    PolicyFacts,
    Segment,
    WaiverUse,
)
from governance.record.review.changes import Grid, PreviousRun, Worsening
from governance.record.tables import TableFacts
from governance.record.vocabulary import DECISIONS
from governance.record.weak_segments import Diagnosis, WeakSegment

if TYPE_CHECKING:
    import polars as pl

FORMAT = 3
RECORD_FILE = "record.json"


class Record(Stored):
    """One run. Every report is drawn from this alone."""

    format: Literal[1, 2, 3] = 3
    """That of the release that made it. Each format only adds keys to the one before."""
    decision: Decision
    created: datetime
    """In UTC."""
    as_of: date | None = None
    """The day that the plan or --as-of gave, which a replay repeats."""
    model: ModelFacts
    policy: PolicyFacts
    findings: list[Finding]
    caveats: list[Caveat]
    waivers: list[WaiverUse] = Field(default_factory=list)
    measurements: list[Measurement]
    """About the model's final scores. The whole holdout and default parameters come first."""
    inputs: list[Input]
    holdout: TableFacts
    weighted: bool = False
    costs: Costs | None = None
    inventory: Inventory
    precision_recall: PrecisionRecall | None = None
    roc: RocCurve | None = None
    delong: DeLong | None = None
    calibration: Calibration | None = None
    """Null, as is the threshold curve, without probabilities or without labels."""
    threshold_curve: ThresholdCurve | None = None
    hindsight: Hindsight | None = None
    cut_offs: list[CutOff] = Field(default_factory=list)
    """From the fewest alerts to the most."""
    chosen_on_holdout: bool | None = None
    """Whether the thresholds were chosen on these very rows. Null if the plan has no model.chosen_on."""
    latency: Latency | None = None
    views: list[View] = Field(default_factory=list)
    divisions: list[Division] = Field(default_factory=list)
    challenger: Challenger | None = None
    swap_set: SwapSet | None = None
    reference: Reference | None = None
    sample: Sample | None = None
    explain: Explanation | None = None
    bands: list[ScoreBand] = Field(default_factory=list)
    """Safest first."""
    clusters: Clusters | None = None
    labels: list[LabelCount] = Field(default_factory=list)
    """By period, if some rows have no label."""
    declined: Declines | None = None
    late_labels: LateLabels | None = None
    estimates: Estimates | None = None
    weak_segments: list[WeakSegment] = Field(default_factory=list)
    """Worst first. `diagnosis` says whether there was a search."""
    diagnosis: Diagnosis | None = None
    own_metrics: list[OwnMetric] = Field(default_factory=list)
    ratings: Ratings | None = None
    back_tests: BackTests | None = None
    overrides: Overrides | None = None
    migration: Migration | None = None
    replication: Replication | None = None
    samples: list[SampleFigures] = Field(default_factory=list)
    """With a labelled reference or further samples: each model's main figures in each, and in the holdout."""
    characteristics: Characteristics | None = None
    grid: Grid | None = None
    worsening: Worsening | None = None
    previous: PreviousRun | None = None
    resolved: list[str] = Field(default_factory=list)
    """The ids of the findings that were not met in the previous run, and now are."""
    glossary: dict[str, MetricInfo]
    """Each metric that appears in this record."""
    methods: dict[str, str]
    """Each interval method that appears in this record, described."""
    seed: int
    command: str | None = None
    environment: Environment
    look: Look

    @property
    def day(self) -> date:
        """The day that the run speaks for: its `as_of`, or else the day on which it was made."""
        return self.holdout.window.as_of if self.holdout.window else self.created.date()

    def measurement(
        self, metric: str, *, segment: tuple[str, str | None] | None = None, **parameters: float | str
    ) -> Measurement | None:
        """Return one measurement, or None if it was not made. `segment` is a column and a value."""
        where = segment and Segment(column=segment[0], value=segment[1])
        defaults = self.glossary[metric].defaults if metric in self.glossary else {}
        for measurement in self.measurements:
            if (measurement.metric, measurement.segment) == (metric, where) and (
                defaults | measurement.parameters == defaults | parameters
            ):
                return measurement
        return None

    def input(self, role: Role) -> Input | None:
        return next((entry for entry in self.inputs if entry.role == role), None)

    def raise_for_decision(self, *, allow_conditions: bool = True) -> None:
        """Raise NoGoError on a no-go. Without `allow_conditions`, raise on anything but a plain go."""
        __tracebackhide__ = True  # pytest then points at the caller's line
        if self.decision == "go" or (self.decision == "go_with_conditions" and allow_conditions):
            return
        no_go = self.decision == "no_go"
        unmet = [finding for finding in self.findings if (finding.blocks if no_go else not finding.is_clear)]
        lines = [f"{DECISIONS[self.policy.purpose][self.decision]}: {self.model.name}"]
        lines += [f"  {finding.id} ({finding.status}): {finding.explanation}" for finding in unmet]
        raise NoGoError(printable("\n".join(lines)), unmet)

    def to_frame(self) -> "pl.DataFrame":
        """Return the measurements as a polars frame, a row each."""
        return notebook.frame(self.measurements)

    def __bool__(self) -> bool:
        """False on a no-go, as the exit code is 1, so that `assert governance.validate(...)` is a gate."""
        return self.decision != "no_go"

    def __repr__(self) -> str:
        return f"<Record of {self.model.name!r}: {self.decision}>"

    def _repr_html_(self) -> str:
        decision = DECISIONS[self.policy.purpose][self.decision]
        return notebook.summary(self.model.name, decision, self.findings, self.caveats)

    def to_json(self) -> bytes:
        """Return the bytes of record.json."""
        return self.model_dump_json(indent=1).encode() + b"\n"

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a record.json, or the one in a run's folder."""
        return cls.from_json(*read_record(Path(path)))

    @classmethod
    def from_json(cls, data: bytes, name: str = RECORD_FILE) -> Self:
        remedy = "Give the record.json that `governance validate` wrote."
        try:
            tree = json.loads(data)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{name}: is not a record, because it is not valid JSON. {remedy}") from error
        version = tree.get("format") if isinstance(tree, dict) else None
        if not isinstance(version, int):
            raise InputError(f"{name}: is not a record, because it has no format number. {remedy}")
        if version > FORMAT:
            raise InputError(
                f"{name}: is a record of format {version}, and this release reads up to format {FORMAT}. "
                "Upgrade model-governance to open it."
            )
        try:
            return cls.model_validate(migrate(tree))
        except ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"]))
            raise InputError(f"{name}: is damaged at '{place}' ({fault['msg']}). {remedy}") from error


def read_record(path: Path) -> tuple[bytes, str]:
    """Return a record's bytes, whose hash identifies it, and its file's name."""
    file = path / RECORD_FILE if path.is_dir() else path
    try:
        return file.read_bytes(), str(file)
    except OSError as error:
        raise InputError(
            f"{file}: cannot be read ({error.strerror}). Give a run's folder or record."
        ) from error
