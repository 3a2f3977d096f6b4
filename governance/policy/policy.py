"""The policy file."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationError, ValidationInfo, field_validator, model_validator

from governance import yamlfile
from governance.errors import InputError, suggest
from governance.metrics import OF_A_TALLY
from governance.metrics.registry import Metric, Registry
from governance.plan import Plan
from governance.plan.table import spelled_out
from governance.record import Parameters
from governance.record.declared import CheckSetting, Warn
from governance.record.results import Evidence, Purpose
from governance.record.review.cells import column_name, joined, separated
from governance.yamlfile import Day, Filled, KeyPath, LoadedFile, Section, Text, YamlFile

SEGMENT_MIN_EVENTS = 20
MAX_REQUIREMENTS = 1000
MAX_CROSSED = 3
BUILT_IN = "built-in:"
Each = Literal["segment", "period"]


def _registry(info: ValidationInfo) -> Registry:
    return Registry(OF_A_TALLY) if info.context is None else info.context


def _without_default(schema: dict[str, Any]) -> None:
    """Remove the default from the schema of a key whose default depends on the policy's purpose."""
    del schema["default"]


class SegmentChoice(Section):
    column: Text
    """A column of holdout.segments, holdout.time or fairness.attribute, or the word grade."""
    value: Text | None = None
    """One value, band or period; null is the rows with none. Leave the key out to mean each of them."""

    @property
    def each(self) -> bool:
        return "value" not in self.model_fields_set


def _as_choice(given: object) -> object:
    """Expand a column's name, or a list of columns to cross."""
    if not isinstance(given, list | tuple):
        return spelled_out(given)
    if not 1 <= len(given) <= MAX_CROSSED or not all(isinstance(name, str) for name in given):
        raise ValueError(f"should list up to {MAX_CROSSED} columns to cross, as in [market, paid_at].")
    if len(set(given)) < len(given):
        raise ValueError("names a column twice. List each once.")
    return {"column": column_name(given)}


def _as_list(given: object) -> object:
    return [given] if isinstance(given, str) else given


class Requirement(Section):
    id: Text
    """A name of your choice, unique in the policy."""
    title: Text | None = None
    """What the requirement asks, in plain words. Reports lead with it. Default: a title made from the metric
    and its limits.
    """
    metric: str
    """The metric to limit. `governance metrics` lists them."""
    parameters: dict[str, Any] = Field(default_factory=dict)
    """The metric's own settings, such as {bins: 20}, {feature: Amount} or {threshold: decline}."""
    at_least: Annotated[float | None, Filled] = None
    """The least value that passes. Shares run from 0 to 1."""
    at_most: Annotated[float | None, Filled] = None
    """The greatest value that passes."""
    warn: Annotated[Warn | None, Filled] = None
    """Stricter limits, inside at_least and at_most. A pass that misses them is amber, and a condition. A
    requirement that has only these limits is advisory, and never red.
    """
    evidence: Evidence = Field("interval", json_schema_extra=_without_default)
    """What must meet the limits: the estimate, the whole interval, or (not_rejected) any part of the
    interval. In a release, the default is interval for a blocking requirement and estimate for an advisory
    one. In a review, it is not_rejected.
    """
    severity: Literal["blocking", "advisory"] = "blocking"
    """A blocking requirement that is not met means no-go; an advisory one, go with conditions."""
    if_inconclusive: Literal["blocking", "advisory"] = Field("blocking", json_schema_extra=_without_default)
    """Whether an inconclusive finding blocks. With advisory, a blocking requirement blocks only when it
    fails. The default is blocking in a release, and advisory in a review.
    """
    without_threshold: Literal["blocking", "advisory"] = "blocking"
    """Whether a requirement on alerts blocks while the model has no threshold. With advisory, it is a
    condition until there is one.
    """
    min_events: Annotated[int | None, Filled] = Field(None, ge=0)
    """The fewest events with which the requirement can pass. The default is 20 for a segment, except under
    not_rejected and for back-tests, and otherwise 0.
    """
    segment: Annotated[
        SegmentChoice | None,
        BeforeValidator(_as_choice, json_schema_input_type=str | list[str] | SegmentChoice),
        Filled,
    ] = None
    """The rows on which it must hold. Give a column for each of its values, a list of up to three columns to
    cross them, or a column and one value. Default: the whole holdout.
    """
    each: Annotated[
        tuple[Each, ...], BeforeValidator(_as_list, json_schema_input_type=Each | list[Each])
    ] = ()
    """Judge it in each of the plan's segments, in each period or, with both words, in each segment in each
    period.
    """
    latest: Annotated[int | None, Filled] = Field(None, ge=1)
    """Judge only this many of the last periods or, for outcomes, of the last whose labels are due."""
    optional: bool = False
    """In a review, leave it out if the run cannot measure it. The report says so."""
    rationale: Text | None = None
    """Why the limit was chosen. The report prints it beside the finding."""
    _definition: Metric
    _names_evidence: bool
    _splits: tuple[tuple[str, ...], ...] = ()

    @property
    def definition(self) -> Metric:
        return self._definition

    @property
    def is_scoped(self) -> bool:
        """Whether it has `each` or `latest`, or crosses columns."""
        return bool(self.each or self.latest or len(self._named_columns) > 1)

    @property
    def splits(self) -> tuple[tuple[str, ...], ...]:
        """The ways in which a scoped requirement divides the plan's rows, each as the columns that it
        crosses.
        """
        return self._splits

    @property
    def columns(self) -> list[str]:
        """The names of the columns, plain or crossed, on whose values it is judged."""
        if not self.is_scoped:
            return self._named_columns
        return [column_name(split) for split in self.splits if split]

    @property
    def _named_columns(self) -> list[str]:
        if self.segment is None:
            return []
        names = [name or "" for name in separated(self.segment.column)]
        return names if names[1:] and joined(names) == self.segment.column else [self.segment.column]

    def for_plan(self, plan: Plan) -> "Requirement":
        """Return it with `splits` worked out from the plan's columns. The time comes last in each."""
        if not self.is_scoped:
            return self
        time, attributes = plan.holdout.time, [fairness.attribute for fairness in plan.fairness]
        named = [(plan.model.grade or name) if name == "grade" else name for name in self._named_columns]
        splits = [[name for name in named if name != time]]
        if self.definition.scope == "groups":  # The attribute comes first.
            groups = [name for name in named if name in attributes][:1] or attributes
            splits = [[group, *(name for name in splits[0] if name != group)] for group in groups]
        if "segment" in self.each:
            columns = [segment.column for segment in plan.holdout.segments]
            splits = [[*split, name] for split in splits for name in columns if name not in split] or splits
        by_period = [time] if time and ("period" in self.each or self.latest or time in named) else []
        bound = self.model_copy()
        bound._splits = tuple((*split, *by_period) for split in splits)
        return bound

    @property
    def judged_on(self) -> Evidence:
        """The evidence that is judged: the estimate or the interval.

        A metric that never has an interval, such as a count of rows or a p-value, has only its value.
        """
        return self.evidence if self.definition.has_interval else "estimate"

    @property
    def interval_by_default(self) -> bool:
        """Whether it names no evidence and is judged on its interval. An estimate that misses then fails."""
        return self.evidence == "interval" and not self._names_evidence

    @property
    def subject(self) -> Hashable:
        """What is measured, and on which rows."""
        return (
            self.metric,
            frozenset(self.parameters.items()),
            self.segment,
            self.segment and self.segment.each,
            frozenset(self.each),
            self.latest,
        )

    @property
    def only_warns(self) -> bool:
        return self.at_least is None and self.at_most is None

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
        return SEGMENT_MIN_EVENTS if self.segment or self.columns or self.definition.scope == "groups" else 0

    @model_validator(mode="before")
    @classmethod
    def _advisory_if_it_only_warns(cls, given: object) -> object:
        if isinstance(given, dict) and "warn" in given and not {"at_least", "at_most"} & set(given):
            if given.get("severity") == "blocking":
                raise ValueError("has only 'warn', so it cannot block. Add at_least or at_most.")
            return {"severity": "advisory"} | given
        return given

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
        self._names_evidence = "evidence" in self.model_fields_set
        if self.at_least is None and self.at_most is None and not self.warn:
            raise ValueError(f"'{self.id}' has no limit. Add at_least, at_most or both.")
        low, high = self.allowed
        if low > high:
            raise ValueError(f"nothing could meet '{self.id}': at_least is above at_most. Swap them.")
        if warn := self.warn:
            inner = [limit for limit in (warn.at_least, warn.at_most) if limit is not None]
            if not inner or inner != sorted(inner) or not all(low <= limit <= high for limit in inner):
                raise ValueError(
                    f"'warn' of '{self.id}' needs at_least, at_most or both, in order and inside the values "
                    f"that pass, which run from {low:g} to {high:g}."
                )
        for key in ("segment", "each", "latest"):
            if getattr(self, key) and metric.scope == "whole":
                raise ValueError(
                    f"{self.metric} is about the whole holdout. Remove '{key}' from '{self.id}'."
                )
        return self

    @property
    def allowed(self) -> tuple[float, float]:
        """The range of values that pass."""
        low, high = self.definition.bounds
        return low if self.at_least is None else self.at_least, high if self.at_most is None else self.at_most


class Policy(Section):
    name: Text | None = None
    """The policy's name in the report. Default: the file's name."""
    version: Text | None = None
    """The policy's version, kept as typed and printed in the report."""
    description: Text | None = None
    """What the policy is for. The report prints it."""
    purpose: Purpose = "release"
    """Where the burden of proof lies. For a release, the model must be shown to be good enough. In a review
    of a model in use, a fault must be shown before it calls for action.
    """
    approver: Text | None = None
    """Who set these limits."""
    approved_on: Day | None = None
    """The day on which the limits were set. The report prints it, because a hash cannot show that the limits
    came before the results.
    """
    confidence: float = Field(0.95, ge=0.5, le=0.99999)
    """The level of every interval. Intervals are two-sided."""
    looks: int = Field(1, ge=1, le=10_000)
    """How many times the policy will be run, such as 52 for a year of weekly runs. The intervals are widened
    so that `confidence` holds over all those runs.
    """
    approvals: tuple[Literal["validator", "approver"], ...] = ()
    """Deployment needs an approval in each of these roles, signed by different keys."""
    checks: dict[str, CheckSetting] = Field(default_factory=dict)
    """Raise or lower the levels of built-in checks, by id. `governance checks` lists them."""
    requirements: tuple[Requirement, ...] = Field(json_schema_extra={"maxItems": MAX_REQUIREMENTS})
    """The limits that the model must meet. For a release, at least one must be blocking."""

    @property
    def confidence_per_look(self) -> float:
        """The level at which requirements are judged, so that `confidence` holds over all the looks."""
        return self.confidence if self.looks == 1 else 1 - (1 - self.confidence) / self.looks

    def for_plan(self, plan: Plan) -> Self:
        return self.model_copy(
            update={"requirements": tuple(rule.for_plan(plan) for rule in self.requirements)}
        )

    @field_validator("requirements", mode="before")
    @classmethod
    def _not_too_many(cls, given: object) -> object:
        if isinstance(given, list | tuple) and len(given) > MAX_REQUIREMENTS:
            raise ValueError(
                f"lists {len(given):,} requirements, and the limit is {MAX_REQUIREMENTS:,}. "
                "One with a `segment` holds for every value of a column, and can stand for many."
            )
        return given

    @field_validator("requirements")
    @classmethod
    def _with_burden_of_proof(
        cls, requirements: tuple[Requirement, ...], info: ValidationInfo
    ) -> tuple[Requirement, ...]:
        """Fill in each requirement's defaults from the policy's purpose."""
        if info.data.get("purpose") == "review":
            return tuple(map(_for_review, requirements))
        floors = defaultdict(list)
        for rule in requirements:
            if rule.can_earn_a_go and rule.judged_on == "interval" and not rule.interval_by_default:
                floors[rule.subject].append(rule)
        return tuple(_for_release(rule, floors[rule.subject]) for rule in requirements)


def _for_review(requirement: Requirement) -> Requirement:
    defaults = {"evidence": "not_rejected", "if_inconclusive": "advisory"}
    unnamed = {key: value for key, value in defaults.items() if key not in requirement.model_fields_set}
    return requirement.model_copy(update=unnamed)


def _for_release(requirement: Requirement, floors: Sequence[Requirement]) -> Requirement:
    """Apply the default evidence of a release policy.

    A target is judged on its estimate: an advisory one, or one whose every limit has a floor behind it.
    """
    if not requirement.interval_by_default:
        return requirement
    has_floors = all(
        getattr(requirement, side) is None or any(getattr(floor, side) is not None for floor in floors)
        for side in ("at_least", "at_most")
    )
    if has_floors or requirement.severity == "advisory" or not requirement.definition.has_interval:
        return requirement.model_copy(update={"evidence": "estimate"})
    return requirement


def load_policy(path: Path, registry: Registry) -> LoadedFile[Policy]:
    return check_policy(*yamlfile.read(path), registry)


def check_policy(tree: Mapping[str, Any], file: YamlFile, registry: Registry | None) -> LoadedFile[Policy]:
    document = LoadedFile(yamlfile.check(tree, file, Policy, registry), file)
    faults = [f"{file.locate(place)}: {fault}" for place, fault in _faults(document.content)]
    if faults:
        raise InputError("\n".join(dict.fromkeys(faults)))
    return document


def _faults(policy: Policy) -> Iterator[tuple[KeyPath, str]]:
    if fault := _proves_nothing(policy):
        yield ("requirements",), fault
    if len(set(policy.approvals)) < len(policy.approvals):
        yield ("approvals",), "names a role twice. List each once."
    ids = set()
    earlier: defaultdict[Hashable, list[tuple[str, float, float]]] = defaultdict(list)
    for index, requirement in enumerate(policy.requirements):
        name, place, (low, high) = requirement.id, ("requirements", index), requirement.allowed
        if name in ids:
            yield (*place, "id"), f"the id '{name}' is repeated. Give each requirement its own."
        ids.add(name)
        if requirement.optional and policy.purpose != "review":
            yield (*place, "optional"), "is for purpose: review. A release must show all that it requires."
        if low == high and requirement.judged_on == "interval" and not requirement.interval_by_default:
            remedy = "Widen the limits, or use evidence: estimate."
            yield place, f"nothing could meet '{name}': no interval fits on the one value {low:g}. {remedy}"
        if requirement.can_earn_a_go:
            alike = earlier[requirement.subject]
            if other := next((other for other, least, most in alike if least > high or most < low), None):
                yield place, f"nothing could meet both '{other}' and '{name}'. Correct one."
            alike.append((name, low, high))


def _proves_nothing(policy: Policy) -> str | None:
    if policy.purpose == "review":
        return None if policy.requirements else "is empty, so no model would ever need action. Add one."
    if not any(requirement.severity == "blocking" for requirement in policy.requirements):
        return "none is blocking, so every model would be released. Make at least one blocking."
    if not any(rule.can_earn_a_go and rule.without_threshold == "blocking" for rule in policy.requirements):
        return (
            "every blocking one is not_rejected, an estimate made without labels, or advisory if "
            "inconclusive or without a threshold. None of those proves anything good. Add a blocking "
            "requirement of another kind or, to watch a model in use, set purpose: review."
        )
    return None
