"""Draft a policy: the newest ready one for the kind of model, without what the plan cannot measure."""

from typing import Any

from ruamel.yaml import YAML

from governance.analyses import REGISTRY
from governance.commands.init.draft import Draft
from governance.commands.init.yaml_text import inline
from governance.metrics import calibration, calibration_tests
from governance.metrics.registry import Metric, declared_in
from governance.policy import ready_policies
from governance.tables import roles

_GENERAL = """\
requirements:
  - id: roc-auc
    title: The scores rank risk well enough
    metric: roc_auc
    at_least: 0.70
    min_events: 30
    rationale: The model must be shown to rank events above non-events.
  - id: recall
    title: Enough events are caught
    metric: recall
    at_least: 0.50
    rationale: At the threshold, at least half of the events must raise an alert.
  - id: precision
    title: Enough alerts are real events
    metric: precision
    at_least: 0.30
    rationale: Reviewers stop trusting a queue in which few alerts are true.
  - id: observed-expected
    title: Events are close to the forecast
    metric: observed_expected
    at_least: 0.67
    at_most: 1.5
    rationale: The scores must add up to about the number of events.
  - id: calibration-slope
    title: Forecasts are spread as widely as the risk
    metric: calibration_slope
    at_least: 0.8
    at_most: 1.25
    severity: advisory
    rationale: The scores should be neither overconfident nor underconfident.
  - id: net-utility
    title: The model saves more than its alerts cost
    metric: net_utility
    at_least: 0
    rationale: The model must save more than its alerts cost.
  - id: latency-p99
    title: Scoring is fast enough
    metric: latency_p99_ms
    at_most: 100
    severity: advisory
    rationale: One row should be scored without a wait that a customer would notice.
"""
_HEAD = """\
# yaml-language-server: $schema=policy.schema.json
# GUESS: every limit is a starting point, and none was drawn from the holdout. Set your own before
# you see the results, then add `approver` and `approved_on`. `governance metrics` lists the metrics.
# {burden}
# {origin}
name: first-review
version: "1"
purpose: {purpose}
confidence: 0.95
{looks}requirements:"""
_BURDENS = {
    "release": "A blocking requirement must be shown to hold, unless its `evidence` says otherwise.",
    "review": "A blocking requirement calls for action only if its whole interval misses the limit.",
}
_OF_PROBABILITIES = [*declared_in(calibration), *declared_in(calibration_tests)]


def first_policy(draft: Draft) -> str:
    if family := _family(draft):
        file = ready_policies()[family]
        text, origin = file.read_text("utf-8"), f"Drawn from the ready policy {file.stem}."
        draft.sentences.append(f"policy.yaml starts from the ready policy {file.stem}.")
    else:
        text, origin = _GENERAL, "The ready policies fraud-release and credit-review ask more."
    purpose = "review" if family in ("monitoring", "rating-review") else "release"
    ready, awaiting = YAML(typ="safe").load(text), []
    looks = (
        f"looks: {ready['looks']}  # the runs in a year, which share the confidence\n"
        if "looks" in ready
        else ""
    )
    lines = [_HEAD.format(origin=origin, purpose=purpose, burden=_BURDENS[purpose], looks=looks)]
    if family == "monitoring" and draft.awaits_threshold:
        draft.sentences.append(
            "Give model.threshold in plan.yaml. Until then the volume of alerts is not watched."
        )
    for rule in ready["requirements"]:
        if rule.get("optional"):  # It is left out for as long as the plan cannot measure it.
            lines += [f"  {line}" for line in _lines(rule)]
            continue
        # One that awaits labels stays, so that it is judged as soon as they come.
        has = draft.has | ({"labels"} if rule.get("if_inconclusive") == "advisory" else set())
        metric = REGISTRY[rule["metric"]]
        if draft.awaits_threshold and metric.needs_threshold and not _lacks(metric, has | {"threshold"}):
            awaiting.append(rule["id"])
            excuse = {} if rule.get("severity") == "advisory" else {"without_threshold": "advisory"}
            lines += [f"  {line}" for line in _lines(rule | excuse)]
        elif lacking := _lacks(metric, has):
            lines += [f"  # With {lacking} in the plan:", *(f"  # {line}" for line in _lines(rule))]
        else:
            lines += [f"  {line}" for line in _lines(rule)]
    if awaiting:
        draft.sentences.append(
            "Give model.threshold in plan.yaml: the cut-off that the model will be used at. Until then these "
            f"requirements cannot be judged, and each is a condition: {', '.join(awaiting)}."
        )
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
