"""The decision and its grounds, in the order in which a reader needs them."""

from collections import Counter
from collections.abc import Iterable, Sequence

from governance.formatting import counted, listed
from governance.record import Caveat, CheckedSignoff, Finding, Measurement, Record
from governance.record.vocabulary import DECISIONS, reword
from governance.report.wording import day, in_utc

_HEADINGS = {
    "release": ("What blocks release", "Conditions"),
    "review": ("What needs action", "What to watch"),
}
_VERDICTS = {"approve": "Approve", "approve_with_conditions": "Approve with conditions", "reject": "Reject"}
_COUNTED = {
    "fail": "failed",
    "inconclusive": "inconclusive",
    "waived": "waived",
    "amber": "amber",
    "awaiting": "awaiting labels",
    "pass": "passed",
}
CHANGED_CHECKS = "Checks whose level the policy has changed"
_ALWAYS_SHOWN = ("correction", "set_aside", "approved_only", "declined_missing", "let_through")


def decision(record: Record) -> str:
    """Word the decision for the policy's purpose."""
    return DECISIONS[record.policy.purpose][record.decision]


def headings(record: Record) -> tuple[str, str]:
    """Return the titles over the findings that block, and over the conditions."""
    blocking, conditions = _HEADINGS[record.policy.purpose]
    return reword(blocking, record.look.words), conditions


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
    """Sort the findings, the worst first. Ties keep the policy's order."""
    order = ("waived", "fail", "inconclusive", "pass")
    return sorted(
        findings,
        key=lambda f: (
            not blocks(f),
            f.is_clear,
            order.index(f.status),
            not f.is_unclear,
            not is_fragile(f),
        ),
    )


def status_counts(findings: Iterable[Finding]) -> str:
    """Return '2 failed, 1 inconclusive and 4 passed'."""
    counts = Counter(map(_standing, findings))
    return listed(f"{counts[status]} {word}" for status, word in _COUNTED.items() if counts[status])


def _standing(finding: Finding) -> str:
    if finding.awaits_labels:
        return "awaiting"
    return "amber" if finding.status == "pass" and not finding.is_clear else finding.status


def grounds(record: Record) -> str:
    """Say why the decision is what it is."""
    word = _review_grounds if record.policy.purpose == "review" else _release_grounds
    text = word(record)
    if unclear := sum(finding.is_unclear for finding in record.findings):
        verb = "is" if unclear == 1 else "are"
        text += f" Of the passes, {unclear} {verb} unclear: a limit is missed, but perhaps by chance."
    return reword(text, record.look.words)


def _unless_all_failed(findings: Sequence[Finding]) -> str:
    return "" if all(finding.status == "fail" for finding in findings) else f": {status_counts(findings)}"


def _review_grounds(record: Record) -> str:
    total, counts = counted(len(record.findings), "finding"), status_counts(record.findings)
    if alarms := [finding for finding in record.findings if blocks(finding)]:
        verb = "calls" if len(alarms) == 1 else "call"
        return f"{len(alarms)} of {total} {verb} for action{_unless_all_failed(alarms)}."
    if watched := sum(map(is_condition, record.findings)):
        return f"Nothing calls for action, but {watched} of {total} should be watched. Findings: {counts}."
    return f"Nothing calls for action. Findings: {counts}."


def _release_grounds(record: Record) -> str:
    stopping = [finding for finding in record.findings if blocks(finding)]
    open_points = [finding for finding in record.findings if is_condition(finding)]
    total = counted(len(record.findings), "finding")
    if stopping:
        verb = "blocks" if len(stopping) == 1 else "block"
        text = f"{len(stopping)} of {total} {verb} release{_unless_all_failed(stopping)}."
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
    verb = "passes" if any(finding.is_unclear for finding in record.findings) else "meets"
    text = f"The model {verb} {met}."
    if fragile := sum(map(is_fragile, record.findings)):
        text += f" In {counted(fragile, 'finding')}, the estimate passes but its interval crosses the limit."
    return text


def state(finding: Finding) -> str:
    """Say whether an unmet finding is new, if the run was given the previous one."""
    if finding.state is None or finding.since is None:
        return ""
    return "New." if finding.state == "new" else f"Ongoing since {day(finding.since)}."


def changes(record: Record) -> str:
    """Sum up what differs from the previous run, or return nothing without one."""
    if record.previous is None:
        return ""
    states = Counter(finding.state for finding in record.findings)
    counts = f"{states['new']} new, {states['ongoing']} ongoing and {len(record.resolved)} resolved"
    names = f": {listed(record.resolved)}" if record.resolved else ""
    unjudged = record.previous.unjudged
    unknown = f" Unmet then, and not shown to be resolved: {listed(unjudged)}." if unjudged else ""
    return f"Findings since the run of {day(record.previous.day)}: {counts}{names}.{unknown}"


def other_caveats(record: Record) -> list[Caveat]:
    """Return the notes. A check that blocks or is a condition is among the findings."""
    return [caveat for caveat in record.caveats if caveat.level == "note"]


def changed_checks(record: Record) -> list[tuple[str, str]]:
    """Return each check that the policy gives a reason for, as it must to lower one, with what it says."""
    levels = {"block": "Blocks.", "condition": "A condition.", "note": "Only a note."}
    settings = record.policy.checks.items()
    return [(name, f"{levels[rule.level]} {rule.reason}") for name, rule in settings if rule.reason]


def with_id(caveat: Caveat) -> str:
    """Add the check's id, by which the manual lists it and a policy sets its level."""
    return f"{caveat.text} [{caveat.topic}]"


def main_caveats(caveats: Sequence[Caveat], most: int) -> list[Caveat]:
    """Return the gravest caveats, and always those that say that scores were changed or rows left out."""
    return [c for place, c in enumerate(caveats) if place < most or c.topic in _ALWAYS_SHOWN]


def judgement(checked: CheckedSignoff) -> str:
    signoff = checked.signoff
    also = f", also the {checked.also_as}" if checked.also_as else ""
    return f"{_VERDICTS[signoff.verdict]} ({signoff.name}{also}, {day(in_utc(signoff.dated))})"


def signature(checked: CheckedSignoff) -> str:
    if checked.key_id is None:
        return "unsigned"
    return (
        "signed with a trusted key" if checked.trusted else "signed with a key that was not given as trusted"
    )
