"""Leave out the optional requirements that a run cannot measure."""

from collections.abc import Hashable, Sequence

from governance.policy.policy import Policy, Requirement
from governance.record import Finding


def left_out(policy: Policy, findings: Sequence[Finding]) -> dict[str, str]:
    """Return the reason for each, by id. One that only awaits its labels stays."""
    reasons: dict[str, str] = {}
    asked: dict[Hashable, str] = {}
    for requirement, finding in zip(policy.requirements, findings, strict=True):
        first = asked.setdefault(_question(requirement), requirement.id)
        if not requirement.optional:
            continue
        if first != requirement.id:
            reasons[requirement.id] = f"In this plan it is the same as '{first}'."
        elif not finding.awaits_labels and all(check.status == "inconclusive" for check in finding.checks):
            reasons[requirement.id] = finding.checks[0].measurement.reason or finding.explanation
    return reasons


def _question(requirement: Requirement) -> Hashable:
    limits = requirement.at_least, requirement.at_most, requirement.warn, requirement.severity
    rows = requirement.segment, requirement.splits, requirement.latest
    return requirement.metric, frozenset(requirement.parameters.items()), requirement.evidence, limits, rows
