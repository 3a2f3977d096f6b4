"""What leads a report: the people's decision if they have judged, what must happen next, and the issues."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from governance.formatting import listed, printable
from governance.record import CheckedSignoff, Decision, Finding, Record, Signoff
from governance.record.vocabulary import reword
from governance.report.wording import Wording, clipped, day, in_utc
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


STANDINGS = {
    "rejected": "Rejected",
    "approved": "Approved",
    "approved_with_conditions": "Approved with conditions",
    "awaiting_approver": "Awaiting the approver",
    "awaiting_validator": "Awaiting the validator",
    "not_signed_off": "Not signed off",
}


def standing(signoffs: Sequence[Signoff], required_roles: Sequence[str]) -> str:
    """Return the key in `STANDINGS` of the sign-offs on one run. No approval of it hides a rejection."""
    if not signoffs:
        return "not_signed_off"
    if any(signoff.verdict == "reject" for signoff in signoffs):
        return "rejected"
    latest = {(signoff.role, signoff.name): signoff for signoff in sorted(signoffs, key=_signed_at)}
    for role in ("approver", *required_roles):
        if all(signoff.role != role for signoff in signoffs):
            return f"awaiting_{role}"
    is_plain = all(signoff.verdict == "approve" for signoff in latest.values())
    return "approved" if is_plain else "approved_with_conditions"


def _signed_at(signoff: Signoff) -> datetime:
    return in_utc(signoff.dated)


@dataclass(frozen=True)
class PeoplesDecision:
    word: str
    tone: Decision
    """The policy result whose colour it takes. It is never greener than the policy's own."""
    grounds: str
    next_step: str


def peoples_decision(
    record: Record, signoffs: Sequence[CheckedSignoff], earlier_rejections: Sequence[Signoff] = ()
) -> PeoplesDecision | None:
    """Sum up a run's sign-offs, and the rejections of its model that still stand from a replaced run."""
    given = [*earlier_rejections, *(checked.signoff for checked in signoffs)]
    code = standing(given, record.policy.approvals)
    if code == "not_signed_off":
        return None
    if code == "rejected":
        return _rejection(record, given, is_carried=bool(earlier_rejections))
    against = " That goes against the policy’s result." if record.decision == "no_go" else ""
    if code == "awaiting_approver":
        grounds = f"The validator recommends approval.{against}"
        return PeoplesDecision(STANDINGS[code], "go_with_conditions", grounds, "The approver must decide.")
    terms = ", and conditions were set" if code == "approved_with_conditions" else ""
    grounds = f"The approver approved the model{terms}.{against}"
    if code == "awaiting_validator":
        grounds += " The policy also requires a validator’s opinion."
        return PeoplesDecision(STANDINGS[code], "go_with_conditions", grounds, "The validator must give one.")
    has_opinion = any(signoff.role == "validator" for signoff in given)
    if not has_opinion:
        grounds += " This copy holds no validator’s opinion."
    is_plain = code == "approved" and record.decision == "go"
    if against:
        step = _policy_step(record)
    elif is_plain:
        step = "Keep the model under monitoring."
    else:
        step = "The model’s owner must meet the conditions, and close any open issue by its date."
    return PeoplesDecision(
        STANDINGS[code], "go" if is_plain and has_opinion else "go_with_conditions", grounds, step
    )


def _rejection(record: Record, given: Sequence[Signoff], *, is_carried: bool) -> PeoplesDecision:
    rejecting = {signoff.role for signoff in given if signoff.verdict == "reject"}
    roles = listed(
        (role for role in ("validator", "approver") if role in rejecting), last_separator=" and the "
    )
    grounds = f"The {roles} rejected the model."
    if is_carried:
        grounds += " A rejection of an earlier run stands until that role approves this one."
    elif any(signoff.verdict != "reject" for signoff in given):
        grounds += " Another sign-off approves it, which does not lift a rejection."
    use = "keep the model in use" if record.policy.purpose == "review" else "release the model"
    step = f"Do not {use} on the strength of this run. Its owner must answer the objections."
    return PeoplesDecision(STANDINGS["rejected"], "no_go", grounds, step)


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
