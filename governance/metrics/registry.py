"""What a metric is, and the registry that policies, `governance metrics`, the glossary and the docs read.

A metric is a function with the `@metric` decorator. Its name is the metric's name, its docstring the
definition, and its keyword-only arguments the parameters. Its positional arguments name its inputs:
see `metrics.subject`. A paragraph that starts with "Interval:" ends the definition, and gives the method.
"""

import inspect
import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from threading import RLock
from types import ModuleType
from typing import Any, Literal

from pydantic import create_model

from governance.formatting import SHARES, Unit
from governance.metrics.subject import ALWAYS, NEEDS, WITHOUT_LABELS, Subject
from governance.record import Measurement, MetricInfo, Parameters, Segment
from governance.stats.intervals import Estimate, Undefined
from governance.stats.methods import CLUSTERED
from governance.stats.tally import NO_EVENTS, NO_NON_EVENTS
from governance.yamlfile import Section, Text

Better = Literal["higher", "lower", "target", "neither"]
Scope = Literal["any", "groups", "whole"]

_IMPORTING = RLock()


@dataclass(frozen=True)
class Metric:
    function: Callable[..., Any]
    name: str
    definition: str
    title: str
    unit: Unit
    better: Better
    bounds: tuple[float, float]
    """The range of its values. By default 0 to 1 for a share, and from 0 up for the rest."""
    scope: Scope
    """Whether it can be measured on any segment, on fairness groups only, or on the whole holdout only."""
    needs_labels: bool
    needs_threshold: bool
    """If so, it takes the parameter `threshold`: the name of a further one."""
    is_total: bool
    """It grows in step with the rows, as a count or a sum of money does."""
    either_side: bool
    """A limit on either side can be a guard, as for a comparison of two models."""
    grows_with_events: bool
    """A larger holdout would narrow its interval."""
    has_interval: bool
    """With enough rows it has one. A count of rows or a p-value never does."""
    target: float | None = None
    main: bool = False
    """It is measured for every segment."""
    per_feature: bool = False
    """It returns an estimate by feature."""
    for_views: bool = False
    """It is measured for an ensemble's members and the stages before calibration."""
    timed: bool = False
    """It depends on the machine, so a replay does not compare it."""
    estimated: bool = False
    """It is a forecast from rows that have no labels."""
    back_test: bool = False
    """It is the p-value of a back-test, which holds with any number of events."""
    jumps: bool = False
    """Its interval jumps as the data grows, so the width says nothing of what is to come."""
    at_a_cut: bool = False
    """It counts outcomes on each side of a cut of its own choosing, and not of the threshold."""
    with_more_alerts: Literal["rises", "falls"] | None = None
    """Which way it moves as the threshold is loosened, if that is the same for every model."""
    needs_parameters: bool = False
    """It has no value until a requirement gives its parameters."""
    requires: str | None = None
    """What a plan must give, for inputs that `NEEDS` does not list."""
    within: Literal["events", "non_events"] | None = None
    """The class whose rows it counts."""
    subset: str | None = None
    """The input that holds the rows it is measured on, if they are not the subject's own."""
    grid_edges: Callable[..., Iterable[float]] | None = None
    """From its parameters to the edges that the calibration grid must have."""

    def __call__(self, *inputs: Any, **parameters: Any) -> Estimate:
        """Estimate from the inputs themselves, as another metric that builds on this one does."""
        estimate: Estimate = self.function(*inputs, **parameters)
        return estimate

    def of(self, subject: Subject, /, **parameters: Any) -> Estimate:
        """Estimate from a subject's inputs as they are, with none of the guards of `estimate`."""
        return self(*(subject[name] for name in self.inputs), **parameters)

    @property
    def depends_on_declined(self) -> bool:
        """Whether it means nothing on the approved rows alone, as a recall or a gain does."""
        compares = self.needs_threshold or self.at_a_cut or "challenger" in self.needs
        return compares and self.needs_labels and not self.estimated

    @cached_property
    def needs(self) -> dict[str, str]:
        """The inputs that a plan may leave out, each with what the plan must give to have it."""
        return {name: NEEDS.get(name) or self.requires or name for name in self.inputs if name not in ALWAYS}

    @cached_property
    def defaults(self) -> Parameters:
        return {name: default for name, (_, default) in self._keywords.items()}

    @cached_property
    def parameter_model(self) -> type[Section]:
        fields: dict[str, Any] = self._keywords
        return create_model(self.name, __base__=Section, **fields)

    @property
    def info(self) -> MetricInfo:
        return MetricInfo(
            title=self.title,
            unit=self.unit,
            better=self.better,
            target=self.target,
            definition=self.definition,
            defaults=self.defaults,
            timed=self.timed,
            needs_labels=self.needs_labels,
        )

    def lacks(self, subject: Subject) -> list[str]:
        """Return what the plan must add before this can be measured."""
        lacking = [words for name, words in self.needs.items() if subject.get(name) is None]
        if self.needs_threshold and subject.tally.threshold not in subject.tally.events.alerts:
            lacking.append("model.threshold")
        return list(dict.fromkeys(lacking))

    def edges(self, parameters: Parameters) -> list[float]:
        """Return the edges that the calibration grid must have before the rows are counted."""
        return [*self.grid_edges(**self.defaults | parameters)] if self.grid_edges else []

    def support(self, subject: Subject) -> int:
        """Return the events that the value rests on (with clusters, those that have one), or else the rows.

        A comparison of two groups rests on the smaller.
        """
        rows = self._rests_on(subject)
        return min(
            (
                subject.tally.event_clusters if self.needs_labels else subject.distribution.rows
                for subject in rows
            ),
            default=0,
        )

    def events(self, subject: Subject) -> int:
        """Return the events among the rows that the value rests on."""
        return min((part.tally.event_rows for part in self._rests_on(subject)), default=0)

    def uses_young_rows(self, subject: Subject) -> bool:
        """Return whether a delay curve lets it use rows whose labels have not all come."""
        so_far = subject.get("so_far")
        return bool(so_far and so_far.corrects(self))

    def measured_on(self, subject: Subject) -> Subject:
        """Return the subject, with the young rows in its tally if the metric uses them."""
        standing: Subject = subject["so_far"].standing(subject) if self.uses_young_rows(subject) else subject
        return standing

    def awaits_labels(self, subject: Subject) -> bool:
        """Return whether the rows are too young for their labels to count as due."""
        if self.uses_young_rows(subject):
            return not subject["so_far"].is_due
        rows = subject.distribution
        return self.needs_labels and rows.rows == rows.immature_rows

    def _rests_on(self, subject: Subject) -> list[Subject]:
        rows = [subject.get(self.subset) if self.subset else self.measured_on(subject)]
        if self.scope == "groups":
            rows.append(subject.get("reference_group"))
        return rows if all(isinstance(subject, Subject) for subject in rows) else []

    def unjudgeable(self, subject: Subject) -> str | None:
        """Return why the value cannot be judged, if so: a count in an empty class could only be 0."""
        if self.within == "events" and not subject.tally.event_rows:
            return NO_EVENTS
        return NO_NON_EVENTS if self.within == "non_events" and not subject.tally.other_rows else None

    def measure(
        self, subject: Subject, parameters: Parameters | None = None, segment: Segment | None = None
    ) -> list[Measurement]:
        """Measure once. A per-feature metric gives its largest value, and then one for each feature."""
        parameters = parameters or {}
        try:
            estimated: Estimate | dict[str, Estimate] = self.estimate(subject, **parameters)
        except Undefined as why:
            estimated = Estimate(None, reason=str(why))
        if isinstance(estimated, Estimate):
            return [self._measurement(self._for_clusters(estimated, subject), parameters, segment)]
        estimated = {name: self._for_clusters(estimate, subject) for name, estimate in estimated.items()}
        by_feature = [
            self._measurement(estimate, {"feature": name}, segment) for name, estimate in estimated.items()
        ]
        return [self._measurement(_largest(estimated), {}, segment), *by_feature]

    def estimate(self, subject: Subject, /, **parameters: Any) -> Estimate:
        if self.needs_threshold and (name := parameters.pop("threshold", None)) is not None:
            if name not in subject.tally.events.alerts:
                raise Undefined(f"The plan has no threshold named '{name}': see model.thresholds.")
            pair = subject.get("challenger") if "challenger" in self.needs else None
            if pair and name not in pair.others.changes:
                raise Undefined(f"The second model has no threshold named '{name}': give it thresholds too.")
            subject = subject.at_threshold(name)
        if lacking := self.lacks(subject):
            raise Undefined(f"It cannot be measured without {' and '.join(lacking)} in the plan.")
        if self.uses_young_rows(subject):
            corrected: Estimate = subject["so_far"].estimate(self, subject, parameters)
            return corrected
        if self.needs_labels:
            subject["labels"]  # raises if they are absent
        if self.depends_on_declined and any(part.tally.unknown_rows for part in self._rests_on(subject)):
            if (bounded := subject.get("bounded")) is None:
                raise Undefined("It depends on the outcomes of declined rows, which are not known.")
            bounds: Estimate = bounded(self, subject)
            return bounds
        return self.of(subject, **parameters)

    def _for_clusters(self, estimate: Estimate, subject: Subject) -> Estimate:
        """Name the method as one that allows for clusters, or drop an interval that too few of them give."""
        if not subject.tally.clustered or estimate.low is None or self.timed:
            return estimate
        if self.needs_labels and not self.estimated and self.support(subject) < 2:
            return Estimate(
                estimate.value, reason="Fewer than two clusters have an event, so there is no interval."
            )
        if any(part.distribution.one_cluster for part in self._rests_on(subject)):
            return Estimate(
                estimate.value, reason="The rows are all of one cluster, so there is no interval."
            )
        return replace(estimate, method=CLUSTERED.get(estimate.method or "", estimate.method))

    def _measurement(
        self, estimate: Estimate, parameters: Parameters, segment: Segment | None
    ) -> Measurement:
        if estimate.value is not None and not math.isfinite(estimate.value):
            estimate = Estimate(None, reason="It is not a finite number on these rows.")
        if estimate.value is not None and estimate.low is not None and estimate.high is not None:
            if math.isfinite(estimate.low) and math.isfinite(estimate.high):
                low, high = max(estimate.low, self.bounds[0]), min(estimate.high, self.bounds[1])
                estimate = replace(estimate, low=min(low, estimate.value), high=max(high, estimate.value))
            if not -math.inf < (estimate.low or 0) < (estimate.high or 0) < math.inf:
                estimate = Estimate(estimate.value, reason="These rows are too uniform to give an interval.")
        return Measurement(metric=self.name, parameters=parameters, segment=segment, **vars(estimate))

    @cached_property
    def inputs(self) -> list[str]:
        return inspect.getfullargspec(self.function).args

    @cached_property
    def _keywords(self) -> dict[str, tuple[Any, Any]]:
        if self.per_feature:
            return {"feature": (Text | None, None)}
        given = inspect.signature(self.function).parameters.values()
        keywords = {
            parameter.name: (parameter.annotation, parameter.default)
            for parameter in given
            if parameter.kind is parameter.KEYWORD_ONLY
        }
        return keywords | ({"threshold": (Text | None, None)} if self.needs_threshold else {})


def metric(title: str, unit: Unit, better: Better, **declared: Any) -> Callable[[Callable[..., Any]], Metric]:
    """Make a metric of a function. `declared` sets any field of `Metric`; the rest follow from its inputs."""

    def declare(function: Callable[..., Any]) -> Metric:
        inputs = set(inspect.getfullargspec(function).args)
        scope = "any" if inputs <= {*ALWAYS, "amounts", "costs", "challenger"} else "whole"
        implied: dict[str, Any] = {
            "name": function.__name__,
            "definition": " ".join(inspect.cleandoc(function.__doc__ or "").split("\nInterval:")[0].split()),
            "bounds": (0, 1 if unit in SHARES else math.inf),
            "scope": "groups" if "reference_group" in inputs else scope,
            "needs_labels": not inputs <= WITHOUT_LABELS,
            "needs_threshold": bool(inputs & {"confusion", "alerts"}),
            "is_total": unit in ("count", "money"),
            "either_side": "challenger" in inputs,
            "grows_with_events": not declared.get("timed"),
            "has_interval": "confidence" in inputs and not declared.get("back_test"),
        }
        return Metric(function, title=title, unit=unit, better=better, **implied | declared)

    return declare


def declared_in(module: ModuleType) -> list[Metric]:
    """Return a module's own metrics, in order, without those that it imports."""
    metrics = (member for member in vars(module).values() if isinstance(member, Metric))
    return [metric for metric in metrics if metric.function.__module__ == module.__name__]


@dataclass(frozen=True)
class Family:
    """A module of metrics, each of which takes one of `inputs`. With none, it is imported at once."""

    module: str
    inputs: tuple[str, ...] = ()


class Registry(Mapping[str, Metric]):
    """The metrics of one run, by name. A family is imported when its inputs or its names are asked for."""

    def __init__(self, listed: Iterable[Metric | Family]) -> None:
        self._listed = tuple(listed)
        self._metrics: dict[str, Metric] = {}
        self._waiting = [entry for entry in self._listed if isinstance(entry, Family)]
        self._import(lambda family: not family.inputs)

    def given(self, inputs: Collection[str] = ()) -> list[Metric]:
        """Return the metrics in order, less some that cannot be measured from these inputs."""
        self._import(lambda family: any(name in inputs for name in family.inputs))
        return list(self._metrics.values())

    def named(self, names: Collection[str]) -> list[Metric]:
        """Return the metrics of these names, in order."""
        known = {name for name in names if name in self}
        return [metric for name, metric in self._metrics.items() if name in known]

    def __getitem__(self, name: str) -> Metric:
        return self._metrics.get(name) or self._all()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._all())

    def __len__(self) -> int:
        return len(self._all())

    def _all(self) -> dict[str, Metric]:
        self._import(lambda family: True)
        return self._metrics

    def _import(self, is_wanted: Callable[[Family], bool]) -> None:
        with _IMPORTING:
            waiting = [family for family in self._waiting if not is_wanted(family)]
            if self._metrics and waiting == self._waiting:
                return
            self._metrics = _by_name(entry for entry in self._listed if entry not in waiting)
            self._waiting = waiting


def _by_name(listed: Iterable[Metric | Family]) -> dict[str, Metric]:
    metrics: dict[str, Metric] = {}
    for entry in listed:
        for metric in declared_in(import_module(entry.module)) if isinstance(entry, Family) else [entry]:
            if metric.name in metrics:
                raise ValueError(f"there is already a metric named '{metric.name}'. Choose another name.")
            metrics[metric.name] = metric
    return metrics


ANY_SIGN = (-math.inf, math.inf)


def _largest(by_feature: Mapping[str, Estimate]) -> Estimate:
    """Return the largest of the features' values, with an interval that allows for every feature's."""
    if not by_feature:
        return Estimate(None, reason="It applies to none of the features.")
    for name, estimate in by_feature.items():
        if estimate.value is None:
            return Estimate(None, reason=f"The feature '{name}' has no value. {estimate.reason}")
    name, worst = max(by_feature.items(), key=lambda item: item[1].value or 0)
    try:
        lows, _, highs = zip(*(estimate.ends for estimate in by_feature.values()), strict=True)
    except Undefined as why:
        return Estimate(worst.value, reason=str(why), note=name)
    return Estimate(worst.value, max(lows), max(highs), worst.method, note=name)
