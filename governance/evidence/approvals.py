"""Check that the sign-offs approve a model for deployment."""

from collections.abc import Iterator, Sequence
from itertools import product

from governance.evidence.rejections import against
from governance.evidence.verification import Verification
from governance.record import CheckedSignoff, Record

_OWN_KEY = "is signed with the run's own key, which approves nothing. Sign it with a person's key."


def signoff_problems(verification: Verification, record: Record, *, allow_conditions: bool) -> Iterator[str]:
    signoffs, run_key_id = verification.signoffs, verification.run_key_id
    for checked in signoffs:
        signoff = checked.signoff
        who = f"{checked.file}: the {signoff.role}, {signoff.name},"
        if signoff.verdict == "reject":
            yield f"{who} rejected the model."
        elif signoff.verdict != "approve" and not allow_conditions:
            yield f"{who} approved with conditions, which counts only with --allow-conditions."
    yield from against(record, verification.rejections)
    if record.policy.approvals:
        yield from approval_problems(record.policy.approvals, signoffs, run_key_id)
    elif {checked.key_id for checked in signoffs if checked.trusted} == {run_key_id}:
        yield f"Every sign-off {_OWN_KEY}"


def approval_problems(
    roles: Sequence[str], signoffs: Sequence[CheckedSignoff], run_key_id: str | None
) -> Iterator[str]:
    """Yield a problem for each required role that lacks an approval.

    Only a key that is given for the role counts, because a signer can claim any role and make any key.
    """
    choices = []
    for role in roles:
        approvals = [
            checked
            for checked in signoffs
            if checked.signoff.role == role and checked.signoff.verdict != "reject"
        ]
        signed = [checked for checked in approvals if checked.key_id]
        independent = [checked for checked in signed if checked.key_id != run_key_id]
        choices.append({checked.key_id for checked in independent if checked.trusted_in_role})
        if not approvals:
            yield f"The policy needs the {role}'s approval, and there is none."
        elif not signed:
            yield f"The {role}'s approval is not signed. The policy needs one that is made with --sign."
        elif not independent:
            yield f"The {role}'s approval {_OWN_KEY}"
        elif not choices[-1]:
            yield f"The {role}'s approval counts only if its key is given as --signoff-key {role}=FILE."
    if all(choices) and not any(len(set(keys)) == len(keys) for keys in product(*choices)):
        yield f"One key signed as {' and as '.join(roles)}. The policy needs a different key in each role."
