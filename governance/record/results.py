"""Measurements, and the findings that a policy makes of them."""

from datetime import date
from typing import Annotated, Literal

from pydantic import Field

from governance.formatting import Unit
from governance.record.base import Omitted, Stored
from governance.record.declared import CheckSetting, Waiver, Warn

Decision = Literal["go", "go_with_conditions", "no_go"]
Outcome = Literal["pass", "fail", "inconclusive"]
Status = Literal["pass", "fail", "inconclusive", "waived"]
Evidence = Literal["estimate", "interval", "not_rejected"]
Light = Literal["green", "amber", "red", "grey"]
LIGHTS: dict[str, Light] = {"pass": "green", "fail": "red", "inconclusive": "grey"}
CheckLevel = Literal["block", "condition", "note"]
Purpose = Literal["release", "review"]
Parameters = dict[str, int | float | str | None]


class Segment(Stored):
    column: str
    value: str | None
    """A value, a band or a period, as text. Null stands for the rows where the column is missing."""


class Measurement(Stored):
    metric: str
    parameters: Parameters = Field(default_factory=dict)
    """Only those that differ from the metric's defaults, which the glossary gives."""
    segment: Segment | None = None
    value: float | None = None
    low: float | None = None
    high: float | None = None
    reason: str | None = None
    """Why there is no value, or no interval."""
    method: str | None = None
    """How the interval was made: a key of the record's `methods`."""
    standard_error: float | None = None
    trials: int | None = None
    """For an exact binomial interval: the rows that the rate is a share of."""
    note: str | None = None
    """What else a reader needs, such as the feature that the value belongs to."""
    compared: Annotated[tuple[float, float] | None, Omitted] = None
    """For a gain: the two models' own values. It is the second minus the first, which is the model in use."""
    bounds: tuple[float, float] | None = None
    """In place of a value: the least and the most that it could be, whatever the declined rows' outcomes."""

    @property
    def has_figure(self) -> bool:
        """Whether it has a value or bounds."""
        return self.value is not None or self.bounds is not None


class MetricInfo(Stored):
    title: str
    unit: Unit
    better: Literal["higher", "lower", "target", "neither"]
    target: float | None = None
    definition: str
    defaults: Parameters = Field(default_factory=dict)
    timed: bool = False
    """Whether its value comes from a clock, and so differs from run to run."""
    custom: bool = False
    """Whether a firm wrote it, so that its title and definition are their text."""
    needs_labels: bool = True


class Judgement(Stored):
    """One measurement held against a requirement's limits."""

    measurement: Measurement
    status: Outcome
    events: int
    explanation: str
    fragile: bool = False
    """The estimate passes, but its interval crosses a limit."""
    events_needed: int | None = None
    """About how many events would settle it, if the estimate held."""
    light: Light = Field(default_factory=lambda known: LIGHTS[known.get("status", "fail")])
    confidence: float | None = None
    """The level of this interval, where the policy's was shared among segments or looks."""


class Finding(Stored):
    id: str
    status: Status
    measured: Outcome
    """The status before any waiver."""
    severity: Literal["blocking", "advisory"]
    explanation: str
    """One or two plain sentences."""
    title: str | None = None
    built_in: bool = False
    """Raised by the tool itself. It has no metric or checks, and cannot be waived."""
    metric: str | None = None
    at_least: float | None = None
    at_most: float | None = None
    evidence: Evidence = "estimate"
    min_events: int = 0
    rationale: str | None = None
    each: str | None = None
    """The column, if the requirement must hold for each of its values."""
    latest: int | None = None
    """If only the last periods were judged: how many."""
    checks: list[Judgement] = Field(default_factory=list)
    """One, or one for each segment with the worst first."""
    waiver: Waiver | None = None
    warn: Warn | None = None
    light: Light = Field(default_factory=lambda known: LIGHTS[known.get("measured", "fail")])
    """Amber is a pass that misses the warning limit. A waiver does not change the light."""
    awaits_labels: bool = False
    """In a review, its labels are not yet due, so it is no condition."""
    state: Literal["new", "ongoing"] | None = None
    """If it is not met and the run was given the previous one: whether it was unmet there too."""
    since: date | None = None
    """With `state`: the day of the first run in which it was not met."""

    @property
    def is_clear(self) -> bool:
        """Whether it is neither a condition nor a block."""
        return self.awaits_labels or (self.status == "pass" and self.light != "amber")

    @property
    def is_unclear(self) -> bool:
        """Whether it passes although an estimate misses a limit, because chance could explain the miss."""
        if (self.status, self.light, self.evidence) != ("pass", "green", "not_rejected"):
            return False
        values = [check.measurement.value for check in self.checks if check.measurement.value is not None]
        return any(
            (rule.at_least is not None and value < rule.at_least)
            or (rule.at_most is not None and value > rule.at_most)
            for rule in (self, self.warn or self)
            for value in values
        )

    @property
    def shown_light(self) -> str:
        """The light for a reader, to whom an unclear pass must not look plain green."""
        return "unclear" if self.is_unclear else self.light

    @property
    def blocks(self) -> bool:
        return self.severity == "blocking" and self.status in ("fail", "inconclusive")


class WaiverUse(Stored):
    waiver: Waiver
    applied: bool
    explanation: str


class PolicyFacts(Stored):
    name: str
    version: str | None = None
    description: str | None = None
    approver: str | None = None
    approved_on: date | None = None
    confidence: float
    approvals: list[Literal["validator", "approver"]] = Field(default_factory=list)
    """The roles that must each approve a deployment, by different keys."""
    purpose: Purpose = "release"
    looks: int = 1
    """The runs among which the confidence is shared."""
    left_out: dict[str, str] = Field(default_factory=dict)
    """The optional requirements that could not be measured, by id, each with the reason."""
    checks: dict[str, CheckSetting] = Field(default_factory=dict)
    """The checks whose level the policy sets, by id."""


class Caveat(Stored):
    """Something that a check saw, which a reader must know before trusting the decision. The gravest come
    first.
    """

    topic: str
    """The check's id, such as few_events or ece_limit_blind."""
    text: str
    level: CheckLevel = "note"
    """A block or a condition is also among the findings, as built-in:ID."""
    metric: str | None = None
    """The metric whose results over time show what the check saw, if there is one."""
