"""What leads a report: the people's decision if they have judged, what must happen next, and the issues."""

from collections.abc import Sequence
from dataclasses import dataclass

from governance.formatting import listed, printable
from governance.record import CheckedSignoff, Decision, Finding, Record
from governance.record.vocabulary import reword
from governance.report.wording import Wording, clipped, day
from governance.report.words import reworded

_LONGEST_TITLE = 160
_RELEASE_STEPS = {
    "go": "The validator gives an opinion, and the approver decides on release.",
    "go_with_conditions": "The validator and the approver decide whether to accept the conditions, "
    "and give each an owner and a date.",
    "no_go": "Do not release the model. Its owner must resolve the points below, and validate it again.",
}
_REVIEW_STEPS = {
    "go": "Nothing is needed before the next review.",
    "go_with_conditions": "The model’s owner should explain the points below, "
    "and follow them at the next review.",
    "no_go": "The model’s owner must find the cause of what needs action, "
    "and correct it or restrict the model’s use.",
}


@dataclass(frozen=True)
class PeoplesDecision:
    word: str
    tone: Decision
    """The policy result whose colour it takes."""
    grounds: str
    next_step: str


def peoples_decision(record: Record, signoffs: Sequence[CheckedSignoff]) -> PeoplesDecision | None:
    """Sum up the sign-offs. No approval hides a rejection, or is greener than the policy's result."""
    if not signoffs:
        return None
    given = {(checked.signoff.role, checked.signoff.verdict) for checked in signoffs}
    rejecting = [role for role in ("validator", "approver") if (role, "reject") in given]
    approving = {role for role, verdict in given if verdict != "reject"}
    if rejecting:
        grounds = f"The {listed(rejecting, last_separator=' and the ')} rejected the model."
        if approving.issuperset(rejecting):
            step = "Settle which sign-off stands before anyone relies on this run."
            return PeoplesDecision(
                "Sign-offs differ", "no_go", f"{grounds} Another sign-off approves it.", step
            )
        use = "keep the model in use" if record.policy.purpose == "review" else "release the model"
        step = f"Do not {use} on the strength of this run. Its owner must answer the objections."
        return PeoplesDecision("Rejected", "no_go", grounds, step)
    against = " That goes against the policy’s result." if record.decision == "no_go" else ""
    if "approver" not in approving:
        grounds = f"The validator recommends approval.{against}"
        return PeoplesDecision(
            "Awaiting the approver", "go_with_conditions", grounds, "The approver must decide."
        )
    has_conditions = any(verdict == "approve_with_conditions" for _, verdict in given)
    grounds = f"The approver approved the model.{against}"
    if "validator" not in approving:
        grounds += " This copy holds no validator’s opinion."
    if against:
        step = _policy_step(record)
    elif has_conditions or record.decision != "go":
        step = "The model’s owner must meet the conditions, and close any open issue by its date."
    else:
        step = "Keep the model under monitoring."
    is_plain = record.decision == "go" and not has_conditions and "validator" in approving
    word = "Approved with conditions" if has_conditions else "Approved"
    return PeoplesDecision(word, "go" if is_plain else "go_with_conditions", grounds, step)


def next_step(record: Record, people: PeoplesDecision | None = None) -> str:
    """Say what must happen next, and by when the model is to be reviewed."""
    step = people.next_step if people else _policy_step(record)
    if (due := record.inventory.next_review) and due >= record.day:
        step += f" The next review is due by {day(due)}."
    return reword(step, record.look.words)


def _policy_step(record: Record) -> str:
    if record.policy.purpose == "review":
        return _REVIEW_STEPS[record.decision]
    if {finding.status for finding in record.findings if finding.blocks} == {"inconclusive"}:
        return (
            "Do not release the model yet. Its owner must supply the missing evidence, and validate it again."
        )
    return _RELEASE_STEPS[record.decision]


def issue_title(record: Record, finding: Finding) -> str:
    """Return a line that tells a director what is wrong, for an issue that is drafted from a finding."""
    say = Wording(reworded(record))
    if finding.built_in:
        title = finding.explanation.partition(". ")[0].removesuffix(".")
    else:
        worst = say.worst_segment(finding)
        title = say.headline(finding) + (f" (worst: {worst})" if worst else "")
    return clipped(" ".join(printable(title).split()), _LONGEST_TITLE)
