"""Find where a review's outcomes are worst, so that remedies can be tried there."""

from collections.abc import Sequence

from governance.checks.stakes import uses_outcomes
from governance.policy import Measured, Policy
from governance.record import Finding
from governance.record.review.changes import Worsening


def worst_outcomes(policy: Policy, findings: Sequence[Finding], measured: Measured) -> Worsening | None:
    """Look into the failure of a requirement on outcomes that rests on the most events."""
    kept = measured.subjects[None].get("kept_rows")
    failures = [
        check
        for requirement, finding in zip(policy.requirements, findings, strict=True)
        if uses_outcomes(metric := requirement.definition)
        and metric.scope == "any"
        and not metric.info.custom
        for check in finding.checks
        if check.light in ("red", "amber")
    ]
    if kept is None or not failures:
        return None
    from governance.analyses.remedies.worsening import worsening

    worst = max(failures, key=lambda check: (check.light == "red", check.events))
    return worsening(kept, measured, worst.measurement.segment)
