"""Find the blocking findings that a suspected problem could change. A check blocks only if there is one."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from governance.metrics.registry import Metric
from governance.policy import Measured, Policy, Requirement, judge
from governance.policy.verdict import Limits
from governance.record import Finding, Measurement

FEW_ROWS_MARGIN = 1.15
"""An exact interval on fewer rows is somewhat wider than the square-root law says."""


@dataclass(frozen=True)
class Stakes:
    policy: Policy
    findings: Sequence[Finding]
    """One for each requirement, before any waiver."""
    measured: Measured

    def blocking(self) -> Iterator[tuple[Requirement, Finding]]:
        """Yield the blocking requirements that have a value, each with its finding."""
        for requirement, finding in zip(self.policy.requirements, self.findings, strict=True):
            has_value = any(result.measurement.has_figure for result in finding.checks)
            if requirement.severity == "blocking" and has_value:
                yield requirement, finding

    def on(self, depends: Callable[[Metric], object]) -> list[str]:
        """Return those whose metric depends on what is in doubt, whether they passed or not."""
        return [finding.id for requirement, finding in self.blocking() if depends(requirement.definition)]

    def passes_on(self, depends: Callable[[Metric], object]) -> list[str]:
        """Return only those that passed, for a doubt that could not turn a failure into a pass."""
        passed = {finding.id for finding in self.findings if finding.status == "pass"}
        return [name for name in self.on(depends) if name in passed]

    def on_outcomes(self, but: Collection[str] = ()) -> list[str]:
        """Return those that rest on the labels, but for the metrics named."""
        return self.on(lambda metric: uses_outcomes(metric) and metric.name not in but)

    def undone_by(self, other: Measured) -> list[str]:
        """Return the passes that would not pass on these other measurements."""
        passed = set(self.passes_on(lambda metric: True))
        requirements = [requirement for requirement in self.policy.requirements if requirement.id in passed]
        again = judge(self.policy.model_copy(update={"requirements": requirements}), other)
        return [finding.id for finding in again if finding.status != "pass"]

    def undone_by_less_evidence(self, design_effect: float) -> list[str]:
        """Return the passes that would not pass if the rows were worth this many times fewer."""
        stretch = 1 + (math.sqrt(design_effect) - 1) * FEW_ROWS_MARGIN

        def still_passes(finding: Finding, measurement: Measurement, events: int) -> bool:
            value, low, high = measurement.value, measurement.low, measurement.high
            if events and events / design_effect < finding.min_events:
                return False
            if finding.evidence != "interval" or value is None or low is None or high is None:
                return True
            ends = (value + stretch * (end - value) for end in (low, high))
            return Limits(finding.at_least, finding.at_most).outcome(*ends) == "pass"

        return [
            finding.id
            for requirement, finding in self.blocking()
            if finding.status == "pass" and not requirement.definition.timed
            if not all(still_passes(finding, result.measurement, result.events) for result in finding.checks)
        ]


def uses_outcomes(metric: Metric) -> bool:
    return metric.needs_labels and not metric.estimated
