"""The policy: limits that test nothing, and passes that rest on less than they seem to."""

from collections.abc import Iterator

from governance.checks.registry import Sign, check
from governance.checks.stakes import Stakes
from governance.policy import Policy, Requirement
from governance.policy.verdict import Limits
from governance.record import Finding, Record

_WORKLOAD = {"alert_rate", "review_reduction", "alerts_per_day"}
"""Beside other guards, a floor on the alerts is one too: it shows that the model is alive."""


def _guards(requirement: Requirement) -> bool:
    """Whether it has a limit on the side where the model is worse."""
    metric = requirement.definition
    limits = requirement.warn if requirement.warn and requirement.only_warns else requirement
    worse_side = {"higher": limits.at_least, "lower": limits.at_most}.get(metric.better, 0)
    return worse_side is not None or metric.either_side


@check(
    "block",
    "A worse model would pass {ids:list} more easily.",
    "Check that at_least and at_most are not swapped.",
)
def limit_backwards(policy: Policy, stakes: Stakes) -> Iterator[Sign]:
    """A metric's only limits are on the side where the model is better, such as at_most on recall."""
    guarded = {requirement.metric for requirement in policy.requirements if _guards(requirement)}
    guarded |= _WORKLOAD if guarded else set()
    if backwards := [
        requirement.id for requirement in policy.requirements if requirement.metric not in guarded
    ]:
        yield Sign(stakes.on(lambda metric: metric.name not in guarded), ids=backwards)


@check(
    "condition", "No value could break the limits of: {ids:list}.", "Set limits that a bad model would miss."
)
def limit_vacuous(policy: Policy) -> Iterator[Sign]:
    """A limit allows every value. It is a condition if no other requirement could earn the go."""
    vacuous = [
        rule.id
        for rule in policy.requirements
        if rule.allowed == rule.definition.bounds and not rule.only_warns
    ]
    if vacuous:
        tested = any(rule.severity == "blocking" and rule.id not in vacuous for rule in policy.requirements)
        yield Sign([] if tested else vacuous, ids=vacuous)


def _passes(record: Record) -> list[Finding]:
    return [finding for finding in record.findings if finding.status == "pass"]


@check(
    "note",
    "Passed on the estimate only, with an interval that crosses the limit: {ids:list}.",
    "Another holdout could fail.",
)
def fragile(record: Record) -> Iterator[Sign]:
    """A requirement that is judged on the estimate passes, and its interval crosses the limit."""
    if ids := [finding.id for finding in _passes(record) if any(result.fragile for result in finding.checks)]:
        yield Sign(ids=ids)


@check("note", "The estimate misses the limit of {ids:list}, but chance could explain that.", "")
def not_rejected(record: Record) -> Iterator[Sign]:
    """A not_rejected requirement passes although its estimate misses. Among segments that is chance, and not
    said.
    """
    ids = [
        finding.id
        for finding in _passes(record)
        if finding.evidence == "not_rejected" and len(finding.checks) == 1
        if Limits(finding.at_least, finding.at_most).judge(finding.checks[0].measurement, "estimate")
        == "fail"
    ]
    if ids:
        yield Sign(ids=ids)


@check("note", "The waiver of '{id}' waives nothing. {why}", "")
def waiver_unused(record: Record) -> Iterator[Sign]:
    """A waiver does not apply, and its requirement is not met."""
    passed = {finding.id for finding in _passes(record)}
    for use in record.waivers:
        if not use.applied and use.waiver.requirement not in passed:
            yield Sign(id=use.waiver.requirement, why=use.explanation)
