"""The decision and its grounds, in the order in which a reader needs them."""

from collections import Counter
from collections.abc import Iterable

from governance.formatting import counted
from governance.record import Caveat, CheckedSignoff, Finding, Measurement, Record
from governance.report.wording import day, in_utc, listed
from governance.report.words import reword

DECISIONS = {"go": "Go", "go_with_conditions": "Go with conditions", "no_go": "No-go"}
_VERDICTS = {"approve": "Approve", "approve_with_conditions": "Approve with conditions", "reject": "Reject"}
_COUNTED = {
    "fail": "failed",
    "inconclusive": "inconclusive",
    "waived": "waived",
    "amber": "amber",
    "pass": "passed",
}
_ALWAYS_SHOWN = ("correction", "set_aside")


def blocks(finding: Finding) -> bool:
    return finding.blocks


def is_condition(finding: Finding) -> bool:
    return not (finding.is_clear or finding.blocks)


def is_fragile(finding: Finding) -> bool:
    return finding.status == "pass" and any(check.fragile for check in finding.checks)


def measured(finding: Finding) -> Measurement | None:
    """Return the finding's one measurement, or that of its worst segment."""
    return finding.checks[0].measurement if finding.checks else None


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    """Equals keep the policy's order."""
    order = ("waived", "fail", "inconclusive", "pass")
    return sorted(
        findings, key=lambda f: (not blocks(f), order.index(f.status), f.is_clear, not is_fragile(f))
    )


def status_counts(findings: Iterable[Finding]) -> str:
    """Return '2 failed, 1 inconclusive and 4 passed'."""
    counts: Counter[str] = Counter(
        f.status if f.is_clear or f.status != "pass" else "amber" for f in findings
    )
    return listed(f"{counts[status]} {word}" for status, word in _COUNTED.items() if counts[status])


def grounds(record: Record) -> str:
    """Say why the decision is what it is."""
    return reword(_grounds(record), record.look.words)


def _grounds(record: Record) -> str:
    stopping = [finding for finding in record.findings if blocks(finding)]
    open_points = [finding for finding in record.findings if is_condition(finding)]
    total = counted(len(record.findings), "finding")
    if stopping:
        verb = "blocks" if len(stopping) == 1 else "block"
        text = f"{len(stopping)} of {total} {verb} release: {status_counts(stopping)}."
        if any(finding.status == "inconclusive" for finding in stopping):
            text += " Inconclusive means that this run cannot show that the limit is met."
        return text
    if open_points:
        conditions = counted(len(open_points), "condition")
        return (
            f"The policy allows release, subject to {conditions}. Findings: {status_counts(record.findings)}."
        )
    count = len(record.findings)
    met = "the policy’s one requirement" if count == 1 else f"all {count} requirements of the policy"
    text = f"The model meets {met}."
    if fragile := sum(map(is_fragile, record.findings)):
        text += f" In {counted(fragile, 'finding')}, the estimate passes but its interval crosses the limit."
    return text


def main_caveats(record: Record, most: int) -> list[Caveat]:
    """Return the gravest caveats, and always those that say that scores were changed or rows left out."""
    return [c for place, c in enumerate(record.caveats) if place < most or c.topic in _ALWAYS_SHOWN]


def judgement(checked: CheckedSignoff) -> str:
    signoff = checked.signoff
    return f"{_VERDICTS[signoff.verdict]} ({signoff.name}, {day(in_utc(signoff.dated))})"


def signature(checked: CheckedSignoff) -> str:
    if checked.key_id is None:
        return "unsigned"
    return (
        "signed with a trusted key" if checked.trusted else "signed with a key that was not given as trusted"
    )
