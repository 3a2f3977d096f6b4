"""Blocking findings that no policy has to ask for."""

from collections.abc import Iterable
from dataclasses import dataclass

from governance.metrics.registry import Metric
from governance.policy.policy import BUILT_IN, Policy
from governance.record import Finding


@dataclass(frozen=True)
class Objection:
    name: str
    why: str
    accepted_by: Metric | None = None
    """A metric of this very thing. A policy with a blocking at_most limit on it has weighed the matter."""


def built_in_findings(policy: Policy, objections: Iterable[Objection]) -> list[Finding]:
    limited = {one.metric for one in policy.requirements if one.can_earn_a_go and one.at_most is not None}
    return [
        Finding(
            id=BUILT_IN + one.name,
            status="fail",
            measured="fail",
            severity="blocking",
            explanation=one.why
            + (f", or give the policy a blocking at_most limit on {by.name}." if by else ""),
            built_in=True,
        )
        for one in objections
        if (by := one.accepted_by) is None or by.name not in limited
    ]
