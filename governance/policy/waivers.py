"""Waivers: exceptions that someone has accepted, for one model version and until a date."""

from collections.abc import Sequence
from datetime import date

from pydantic import Field

from governance.errors import suggest
from governance.policy.verdict import Limits
from governance.record import Finding, Waiver, WaiverUse
from governance.record.results import Evidence
from governance.yamlfile import Section


class WaiverFile(Section):
    waivers: tuple[Waiver, ...] = Field(max_length=1000)
    """The accepted exceptions."""


def apply_waivers(
    findings: Sequence[Finding], waivers: Sequence[Waiver], version: str | None, today: date
) -> tuple[list[Finding], list[WaiverUse]]:
    """Return the findings with those that are covered marked as waived, and what became of each waiver."""
    by_id = {finding.id: finding for finding in findings}
    uses = []
    for waiver in waivers:
        obstacle = _obstacle(waiver, by_id, version, today)
        if obstacle is None:
            by_id[waiver.requirement] = by_id[waiver.requirement].model_copy(
                update={"status": "waived", "waiver": waiver}
            )
        uses.append(
            WaiverUse(
                waiver=waiver, applied=obstacle is None, explanation=obstacle or "It covers the finding."
            )
        )
    return list(by_id.values()), uses


def _obstacle(waiver: Waiver, findings: dict[str, Finding], version: str | None, today: date) -> str | None:
    finding = findings.get(waiver.requirement)
    if finding is None:
        return f"The policy has no such requirement. {suggest(waiver.requirement, findings, most=10)}"
    if finding.built_in:
        return "A built-in finding cannot be waived."
    if waiver.model_version != version:
        actual = f"this is version {version}" if version else "this model has no model.version"
        return f"It is for version {waiver.model_version}, and {actual}."
    if waiver.expires < today:
        return f"It expired on {waiver.expires}."
    if finding.status in ("pass", "waived"):
        return "It is not needed."
    worst = waiver.worst_value
    widened = Limits(
        None if finding.at_least is None else min(finding.at_least, worst),
        None if finding.at_most is None else max(finding.at_most, worst),
    )
    if widened == Limits(finding.at_least, finding.at_most) and None in (finding.at_least, finding.at_most):
        # The waiver accepts no worse than the limit does, which matters when events are too few.
        widened = Limits(worst, None) if finding.at_most is None else Limits(None, worst)
    unmet = [check.measurement for check in finding.checks if check.status != "pass"]
    if any(check.value is None or (finding.evidence == "interval" and check.low is None) for check in unmet):
        return "There is no measured result to hold against its worst value."
    evidence: Evidence = "interval" if finding.evidence == "interval" else "estimate"
    if any(widened.judge(check, evidence) != "pass" for check in unmet):
        what = "interval reaches" if finding.evidence == "interval" else "value lies"
        return f"The {what} beyond the worst value that it accepts, {worst:g}."
    return None
