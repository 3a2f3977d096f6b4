"""A policy's requirements as the search takes them: one side at a time, and one market at a time."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from governance.formatting import shortened
from governance.policy import Policy, Requirement, judge
from governance.policy.policy import SegmentChoice
from governance.record import Finding
from governance.record.review.cells import is_cell
from governance.record.scoring import ThresholdBy
from governance.threshold_search.holdout import MOVABLE_INPUTS, MovableHoldout, Name, Setting


@dataclass(frozen=True, eq=False)
class Limit:
    requirement: Requirement
    threshold: Name
    wants: Literal["more", "fewer"] | None
    """The number of alerts that it is sure to pass more easily with, if there is one."""
    spans_bands: bool
    """Whether it depends on the stricter thresholds too."""
    market: int | None = None
    """The market that it is about, if the threshold has one for each."""
    shared_by: int = 1
    """The segments among which the judge would share the confidence."""
    judged: dict[object, Finding] = field(default_factory=dict)

    @property
    def is_proof(self) -> bool:
        """Whether a pass says something about other rows."""
        return self.requirement.judged_on == "interval"


def can_be_searched(requirement: Requirement) -> bool:
    return set(requirement.definition.needs) <= MOVABLE_INPUTS


def threshold_of(requirement: Requirement) -> Name:
    name: Name = requirement.parameters.get("threshold")
    return name


class LimitJudge:
    """Judges a limit at any setting, by the run's own judge."""

    def __init__(self, holdout: MovableHoldout, policy: Policy, currency: str = "") -> None:
        self._holdout, self._policy, self._currency = holdout, policy, currency

    def finding(self, limit: Limit, setting: Setting, looks: float = 1) -> Finding:
        """`looks` is the number of chances among which a proof's confidence is shared."""
        looks = looks if limit.is_proof else limit.shared_by
        key = looks, *(setting.items() if limit.spans_bands else [setting[limit.threshold]])
        if key not in limit.judged:
            limit.judged[key] = self._judge(limit.requirement, setting, looks)
        return limit.judged[key]

    def passes(self, limit: Limit, setting: Setting, looks: float = 1) -> bool:
        return self.finding(limit, setting, looks).status == "pass"

    def _judge(self, requirement: Requirement, setting: Setting, looks: float) -> Finding:
        def shared(confidence: float) -> float:
            return confidence if looks == 1 else 1 - (1 - confidence) / looks

        changes = {"requirements": [requirement], "confidence": shared(self._policy.confidence)}
        measured = self._holdout.at(setting, shared(self._holdout.subject.confidence))
        return judge(self._policy.model_copy(update=changes), measured, self._currency)[0]

    def limits(self, cuts: Mapping[Name, float | ThresholdBy], setting: Setting) -> list[Limit]:
        costs, limits = self._holdout.subject.get("costs"), []
        for requirement in filter(can_be_searched, self._policy.requirements):
            name, metric = threshold_of(requirement), requirement.definition
            spans_bands = "daily_alerts" in metric.needs or (
                "costs" in metric.needs and bool(costs and costs.bands)
            )
            for market, shared_by, narrowed in self._by_market(requirement, cuts[name], setting):
                for side, wants in _sides(narrowed):
                    limits.append(Limit(side, name, wants, spans_bands, market, shared_by))
        return limits

    def _by_market(
        self, requirement: Requirement, cut: float | ThresholdBy, setting: Setting
    ) -> Iterator[tuple[int | None, int, Requirement]]:
        """Split a requirement that holds for each of the very markets that the threshold goes by."""
        if not isinstance(cut, ThresholdBy) or requirement.definition.scope == "groups":
            yield None, 1, requirement
            return
        segments = [check.measurement.segment for check in self._judge(requirement, setting, 1).checks]
        by_value = {division.column for division in self._holdout.divisions if division.kind == "values"}
        plain = [segment for segment in segments if segment and not is_cell(segment)]
        if len(plain) < len(segments) or cut.by not in by_value & {segment.column for segment in plain}:
            yield None, 1, requirement
            return
        markets: dict[str | None, int] = {shortened(value): place for place, value in enumerate(cut.values)}
        shared_by = len(segments) if requirement.judged_on == "not_rejected" else 1
        for segment in plain:
            choice = SegmentChoice(column=segment.column, value=segment.value)
            market = markets.get(segment.value, len(markets)) if segment.column == cut.by else None
            yield (
                market,
                shared_by,
                requirement.model_copy(update={"segment": choice, "each": (), "latest": None}),
            )


def _sides(requirement: Requirement) -> Iterator[tuple[Requirement, Literal["more", "fewer"] | None]]:
    direction = requirement.definition.with_more_alerts
    if direction is None:
        yield requirement, None
        return
    if requirement.at_least is not None:
        yield requirement.model_copy(update={"at_most": None}), "more" if direction == "rises" else "fewer"
    if requirement.at_most is not None:
        yield requirement.model_copy(update={"at_least": None}), "fewer" if direction == "rises" else "more"
