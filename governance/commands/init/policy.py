"""A first policy: the newest ready one for the kind of model, less what the plan cannot measure."""

from typing import Any

from ruamel.yaml import YAML

from governance.commands.init.draft import Draft
from governance.commands.init.yaml_text import inline
from governance.metrics import REGISTRY, calibration, calibration_tests
from governance.metrics.registry import Metric, declared_in
from governance.policy.policy import ready_policies
from governance.tables import roles

_GENERAL = """\
requirements:
  - id: roc-auc
    metric: roc_auc
    at_least: 0.70
    evidence: interval
    min_events: 30
    rationale: The model must be shown to rank events above non-events.
  - id: recall
    metric: recall
    at_least: 0.50
    rationale: At the threshold, at least half of the events must raise an alert.
  - id: precision
    metric: precision
    at_least: 0.30
    rationale: Reviewers stop trusting a queue in which few alerts are true.
  - id: observed-expected
    metric: observed_expected
    at_least: 0.67
    at_most: 1.5
    rationale: The scores must add up to about the number of events.
  - id: calibration-slope
    metric: calibration_slope
    at_least: 0.8
    at_most: 1.25
    severity: advisory
    rationale: The scores should be neither too extreme nor too timid.
  - id: net-utility
    metric: net_utility
    at_least: 0
    rationale: The model must save more than its alerts cost.
  - id: latency-p99
    metric: latency_p99_ms
    at_most: 100
    severity: advisory
    rationale: One row should be scored without a wait that a customer would notice.
"""
_HEAD = """\
# yaml-language-server: $schema=policy.schema.json
# GUESS: every limit is a starting point, and none was drawn from the holdout. Set your own before
# you see the results, then add `approver` and `approved_on`. `governance metrics` lists the metrics.
# With `evidence: interval` the whole interval must meet the limit. An advisory miss is only a condition.
# {origin}
name: first-review
version: "1"
confidence: 0.95
requirements:"""
_FEEDS = {
    "id": "missing-values-by-period",
    "metric": "missing_share_change",
    "at_most": 0.05,
    "evidence": "not_rejected",
    "severity": "advisory",
    "rationale": "A feed that broke in the last period hardly shows in the whole table.",
}
_OF_PROBABILITIES = [*declared_in(calibration), *declared_in(calibration_tests)]


def newest(family: str) -> str:
    """Return the latest revision of a ready policy, such as credit-review@2."""
    names = (name.partition("@") for name in ready_policies())
    return "".join(max((name for name in names if name[0] == family), key=lambda name: int(name[2] or 1)))


def first_policy(draft: Draft) -> str:
    if family := _family(draft):
        name = newest(family)
        text, origin = ready_policies()[name].read_text("utf-8"), f"Drawn from the ready policy {name}."
        draft.sentences.append(f"policy.yaml starts from the ready policy {name}.")
    else:
        others = " and ".join(map(newest, ("fraud-release", "credit-review")))
        text, origin = _GENERAL, f"The ready policies {others} ask more."
    lines = [_HEAD.format(origin=origin)]
    rules = YAML(typ="safe").load(text)["requirements"]
    if family == "monitoring" and (time := draft.needs.get("holdout.time")):
        rules.append(_FEEDS | {"segment": time.column})
    for rule in rules:
        # One that awaits labels stays, so that it is judged as soon as they come.
        has = draft.has | ({"labels"} if rule.get("if_inconclusive") == "advisory" else set())
        if lacking := _lacks(REGISTRY[rule["metric"]], has):
            lines += [f"  # With {lacking} in the plan:", *(f"  # {line}" for line in _lines(rule))]
        else:
            lines += [f"  {line}" for line in _lines(rule)]
    return "\n".join(lines) + "\n"


def _family(draft: Draft) -> str | None:
    if "labels" not in draft.has:
        return "monitoring"
    if "concentration" in draft.has:
        return "rating-review"
    label = draft.needs.get("holdout.label")
    field = roles.field_of([column for column in draft.columns if label and column.name == label.column])
    return {"fraud": "fraud-release", "credit": "credit-review"}.get(field or "")


def _lacks(metric: Metric, has: set[str]) -> str:
    wanted = dict(metric.needs)
    wanted |= {"labels": "labels"} if metric.needs_labels else {}
    wanted |= {"threshold": "model.threshold"} if metric.needs_threshold else {}
    wanted |= {"probability": "a score that maps to a probability"} if metric in _OF_PROBABILITIES else {}
    return " and ".join(words for name, words in wanted.items() if name not in has)


def _lines(rule: dict[str, Any]) -> list[str]:
    return [f"{'  ' if at else '- '}{key}: {inline(value)}" for at, (key, value) in enumerate(rule.items())]
