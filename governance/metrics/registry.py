"""The one list of metrics. Policies, `governance metrics`, the glossary and the docs all read it.

A metric is a function with the `@metric` decorator. Its name is the metric's name, its docstring
the definition, and its keyword-only arguments the parameters. Its positional arguments say what it
needs: `subject`, `tally`, `confidence`, or any part of the subject that `NEEDS` names.
"""

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, TypeVar

from pydantic import create_model

from governance.formatting import Unit
from governance.metrics.intervals import Estimate, Undefined
from governance.metrics.subject import NEEDS, Subject
from governance.record import Measurement, MetricInfo, Parameters, Segment
from governance.yamlfile import Section, Text

Better = Literal["higher", "lower", "target", "neither"]
Function = TypeVar("Function", bound=Callable[..., Estimate | dict[str, Estimate]])

REGISTRY: dict[str, "Metric"] = {}


@dataclass(frozen=True)
class Metric:
    function: Callable[..., Any]
    title: str
    unit: Unit
    better: Better
    bounds: tuple[float, float]
    target: float | None
    main: bool
    per_feature: bool

    @property
    def name(self) -> str:
        return self.function.__name__

    @cached_property
    def needs(self) -> list[str]:
        return [name for name in self._positional if name in NEEDS]

    @property
    def scope(self) -> Literal["any", "groups", "whole"]:
        """Whether it can be measured on any segment, on fairness groups only, or on the whole
        holdout only.
        """
        if "reference_group" in self.needs:
            return "groups"
        return "any" if set(self.needs) <= {"amounts", "costs"} else "whole"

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
            definition=" ".join((self.function.__doc__ or "").split()),
            defaults=self.defaults,
        )

    def lacks(self, subject: Subject) -> list[str]:
        """Return what the plan must add before this can be measured."""
        return [NEEDS[name] for name in self.needs if getattr(subject, name) is None]

    def measure(
        self, subject: Subject, parameters: Parameters | None = None, segment: Segment | None = None
    ) -> list[Measurement]:
        """Measure once. A per-feature metric gives its largest value, and then one for each feature."""
        parameters = parameters or {}
        try:
            found = self._estimate(subject, parameters)
        except Undefined as why:
            found = Estimate(None, reason=str(why))
        if isinstance(found, Estimate):
            return [self._measurement(found, parameters, segment)]
        each = [self._measurement(estimate, {"feature": name}, segment) for name, estimate in found.items()]
        return [self._measurement(_largest(found), {}, segment), *each]

    def _estimate(self, subject: Subject, parameters: Parameters) -> Estimate | dict[str, Estimate]:
        if lacking := self.lacks(subject):
            raise Undefined(f"It cannot be measured without {' and '.join(lacking)} in the plan.")
        arguments = [subject if name == "subject" else getattr(subject, name) for name in self._positional]
        found: Estimate | dict[str, Estimate] = self.function(*arguments, **parameters)
        return found

    def _measurement(self, found: Estimate, parameters: Parameters, segment: Segment | None) -> Measurement:
        if found.value is not None and not math.isfinite(found.value):
            found = Estimate(None, reason="It is not a finite number on these rows.")
        if found.value is not None and found.low is not None and found.high is not None:
            if math.isfinite(found.low) and math.isfinite(found.high):
                low, high = max(found.low, self.bounds[0]), min(found.high, self.bounds[1])
                found = replace(found, low=min(low, found.value), high=max(high, found.value))
            if not -math.inf < (found.low or 0) < (found.high or 0) < math.inf:
                found = Estimate(found.value, reason="These rows are too uniform to give an interval.")
        return Measurement(metric=self.name, parameters=parameters, segment=segment, **vars(found))

    @cached_property
    def _positional(self) -> list[str]:
        return inspect.getfullargspec(self.function).args

    @cached_property
    def _keywords(self) -> dict[str, tuple[Any, Any]]:
        if self.per_feature:
            return {"feature": (Text | None, None)}
        given = inspect.signature(self.function).parameters.values()
        return {one.name: (one.annotation, one.default) for one in given if one.kind is one.KEYWORD_ONLY}


def metric(
    title: str,
    unit: Unit,
    better: Better,
    *,
    bounds: tuple[float, float] | None = None,
    target: float | None = None,
    main: bool = False,
    per_feature: bool = False,
) -> Callable[[Function], Function]:
    """Register a metric.

    `bounds` is the range of its values: by default 0 to 1 for a share, and from 0 up for the rest.
    A `main` metric is measured for every segment. A `per_feature` one returns an estimate by feature.
    """

    def register(function: Function) -> Function:
        limits = bounds or (0, 1 if unit == "share" else math.inf)
        REGISTRY[function.__name__] = Metric(function, title, unit, better, limits, target, main, per_feature)
        return function

    return register


ANY_SIGN = (-math.inf, math.inf)


def _largest(by_feature: Mapping[str, Estimate]) -> Estimate:
    """The largest value. It is only as certain as the least certain feature."""
    if not by_feature:
        return Estimate(None, reason="It applies to none of the features.")
    for name, found in by_feature.items():
        if found.value is None:
            return Estimate(None, reason=f"The feature {name} has no value. {found.reason}")
    name, worst = max(by_feature.items(), key=lambda item: item[1].value or 0)
    try:
        lows, _, highs = zip(*(found.ends for found in by_feature.values()), strict=True)
    except Undefined as why:
        return Estimate(worst.value, reason=str(why), note=name)
    return Estimate(worst.value, max(lows), max(highs), worst.method, note=name)
