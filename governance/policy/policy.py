"""The policy file."""

import math
from collections.abc import Mapping
from itertools import combinations
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationError, ValidationInfo, field_validator, model_validator

from governance import yamlfile
from governance.errors import InputError, suggest
from governance.metrics import BUILT_IN as OUR_METRICS
from governance.metrics.registry import Metric, Registry
from governance.plan.table import spelled_out
from governance.record import Parameters
from governance.record.declared import CheckSetting, Warn
from governance.record.results import Evidence
from governance.resources import shipped
from governance.yamlfile import Day, Document, Filled, Section, Text, YamlFile

SEGMENT_MIN_EVENTS = 20
MAX_REQUIREMENTS = 1000
BUILT_IN = "built-in:"


def _registry(info: ValidationInfo) -> Registry:
    return info.context or Registry(OUR_METRICS)


class SegmentChoice(Section):
    column: Text
    """A column of holdout.segments, holdout.time or fairness.attribute."""
    value: Text | None = None
    """One value, band or period; null is the rows with none. Leave the key out to mean each of them."""

    @property
    def each(self) -> bool:
        return "value" not in self.model_fields_set


class Requirement(Section):
    id: Text
    """A name of your choice, unique in the policy."""
    metric: str
    """See `governance metrics`."""
    parameters: dict[str, Any] = Field(default_factory=dict)
    """The metric's own settings."""
    at_least: Annotated[float | None, Filled] = None
    """The least value that passes. Shares run from 0 to 1."""
    at_most: Annotated[float | None, Filled] = None
    """The greatest value that passes."""
    warn: Annotated[Warn | None, Filled] = None
    """Inner limits. A pass that misses them is amber, and a condition of release."""
    evidence: Evidence = "estimate"
    """What must meet the limits: the value, its whole interval, or (not_rejected) any of its interval."""
    severity: Literal["blocking", "advisory"] = "blocking"
    """A blocking requirement that is not met means no-go; an advisory one, go with conditions."""
    if_inconclusive: Literal["blocking", "advisory"] = "blocking"
    """With advisory, a blocking requirement blocks only when it fails, and not while it awaits labels."""
    min_events: Annotated[int | None, Filled] = Field(None, ge=0)
    """With fewer it cannot pass. Default: 20 for a segment, but 0 for not_rejected or a back-test."""
    segment: Annotated[
        SegmentChoice | None,
        BeforeValidator(spelled_out, json_schema_input_type=str | SegmentChoice),
        Filled,
    ] = None
    """A column, to hold for each of its values; or a column and one value."""
    rationale: Text | None = None
    """Printed in the report beside the finding."""
    _definition: Metric

    @property
    def definition(self) -> Metric:
        return self._definition

    @property
    def judged_on(self) -> Evidence:
        """A back-test's p-value has no interval: it is itself the test that rejects."""
        return "estimate" if self.evidence == "not_rejected" and self.definition.back_test else self.evidence

    @property
    def can_earn_a_go(self) -> bool:
        blocks = self.severity == self.if_inconclusive == "blocking"
        return blocks and self.evidence != "not_rejected" and not self.definition.estimated

    @property
    def least_events(self) -> int:
        if self.min_events is not None:
            return self.min_events
        if self.evidence == "not_rejected" or self.definition.back_test:
            return 0
        return SEGMENT_MIN_EVENTS if self.segment or self.definition.scope == "groups" else 0

    @field_validator("id")
    @classmethod
    def _not_reserved(cls, name: str) -> str:
        if name.startswith(BUILT_IN):
            raise ValueError(f"ids that start with '{BUILT_IN}' are reserved. Choose another.")
        return name

    @field_validator("metric")
    @classmethod
    def _known(cls, name: str, info: ValidationInfo) -> str:
        if name not in (known := _registry(info)):
            raise ValueError(f"unknown metric '{name}'. {suggest(name, known)} See `governance metrics`.")
        return name

    @field_validator("parameters")
    @classmethod
    def _typed(cls, given: dict[str, Any], info: ValidationInfo) -> Parameters:
        """Convert the parameters, and keep those that differ from the defaults."""
        if "metric" not in info.data:
            return given
        metric = _registry(info)[info.data["metric"]]
        try:
            return metric.parameter_model.model_validate(given).model_dump(exclude_defaults=True)
        except ValidationError as error:
            fault = error.errors()[0]
            raise ValueError(
                f"{fault['loc'][0]}: {yamlfile.explain(fault, metric.parameter_model)}"
            ) from error

    @field_validator("at_least", "at_most")
    @classmethod
    def _in_range(cls, limit: float, info: ValidationInfo) -> float:
        if "metric" in info.data:
            low, high = _registry(info)[info.data["metric"]].bounds
            if not low <= limit <= high:
                span = f"is never below {low:g}" if high == math.inf else f"runs from {low:g} to {high:g}"
                hint = f"For {limit:g}%, write {limit / 100:g}." if 1 < limit <= 100 else "Correct the limit."
                raise ValueError(f"{limit:g} is out of range: {info.data['metric']} {span}. {hint}")
        return limit

    @model_validator(mode="after")
    def _possible(self, info: ValidationInfo) -> Self:
        self._definition = metric = _registry(info)[self.metric]
        if self.at_least is None and self.at_most is None:
            raise ValueError(f"'{self.id}' has no limit. Add at_least, at_most or both.")
        low, high = self.allowed
        if low > high:
            raise ValueError(f"nothing could meet '{self.id}': at_least is above at_most. Swap them.")
        if low == high and self.evidence == "interval":
            raise ValueError(
                f"nothing could meet '{self.id}': no interval fits on the one value {low:g}. "
                "Widen the limits, or use evidence: estimate."
            )
        if warn := self.warn:
            inner = [limit for limit in (warn.at_least, warn.at_most) if limit is not None]
            if not inner or inner != sorted(inner) or not all(low <= limit <= high for limit in inner):
                raise ValueError(
                    f"'warn' of '{self.id}' needs at_least, at_most or both, in order and inside the values "
                    f"that pass, which run from {low:g} to {high:g}."
                )
        if self.segment and metric.scope == "whole":
            raise ValueError(f"{self.metric} is about the whole holdout. Remove 'segment' from '{self.id}'.")
        return self

    @property
    def allowed(self) -> tuple[float, float]:
        """The range of values that pass."""
        low, high = self.definition.bounds
        return low if self.at_least is None else self.at_least, high if self.at_most is None else self.at_most


class Policy(Section):
    name: Text | None = None
    """Default: the file's name."""
    version: Text | None = None
    """Kept as typed."""
    description: Text | None = None
    """Printed in the report."""
    approver: Text | None = None
    """Who set these limits."""
    approved_on: Day | None = None
    """When. A hash cannot show that the limits came before the results, so the report prints this."""
    confidence: float = Field(0.95, ge=0.5, le=0.99999)
    """The level of every interval. Intervals are two-sided."""
    approvals: tuple[Literal["validator", "approver"], ...] = ()
    """Deployment needs an approval in each of these roles, signed by different keys."""
    checks: dict[str, CheckSetting] = Field(default_factory=dict)
    """Other levels for checks, by id. See `governance checks`."""
    requirements: tuple[Requirement, ...] = Field(max_length=MAX_REQUIREMENTS)
    """The rules. At least one must be blocking."""


def ready_policies() -> dict[str, Path]:
    return {path.stem: path for path in sorted(shipped("policies").glob("*.yaml"))}


def locate_policy(name: str, base: Path) -> Path:
    """Find a file, or else a ready policy."""
    if (base / name).is_file():
        return base / name
    ready = ready_policies()
    if name not in ready:
        raise InputError(
            f"{base / name}: there is no such policy file. Check the path, or name a ready policy. "
            + suggest(name, ready)
        )
    return ready[name]


def load_policy(path: Path, registry: Registry | None = None) -> Document[Policy]:
    return check_policy(*yamlfile.read(path), registry)


def check_policy(tree: Mapping[str, Any], file: YamlFile, registry: Registry | None) -> Document[Policy]:
    document = Document(yamlfile.check(tree, file, Policy, registry), file)
    requirements = list(enumerate(document.content.requirements))
    faults = []
    if not any(one.severity == "blocking" for _, one in requirements):
        place = file.locate(("requirements",))
        faults.append(
            f"{place}: none is blocking, so every model would be released. Make at least one blocking."
        )
    elif not any(one.can_earn_a_go for _, one in requirements):
        faults.append(
            f"{file.locate(('requirements',))}: every blocking one is not_rejected, an estimate made "
            "without labels, or advisory if inconclusive. None of those proves anything good. "
            "Add a blocking requirement of another kind."
        )
    if len(set(document.content.approvals)) < len(document.content.approvals):
        faults.append(f"{file.locate(('approvals',))}: names a role twice. List each once.")
    for (_, first), (index, second) in combinations(requirements, 2):
        if first.id == second.id:
            place = file.locate(("requirements", index, "id"))
            faults.append(f"{place}: the id '{second.id}' is repeated. Give each requirement its own.")
        elif _contradict(first, second):
            place = file.locate(("requirements", index))
            faults.append(f"{place}: nothing could meet both '{first.id}' and '{second.id}'. Correct one.")
    if faults:
        raise InputError("\n".join(dict.fromkeys(faults)))
    return document


def _contradict(first: Requirement, second: Requirement) -> bool:
    def subject(one: Requirement) -> tuple[object, ...]:
        return one.metric, one.parameters, one.segment, one.segment and one.segment.each, one.severity

    if not (first.can_earn_a_go and second.can_earn_a_go) or subject(first) != subject(second):
        return False
    return max(first.allowed[0], second.allowed[0]) > min(first.allowed[1], second.allowed[1])
