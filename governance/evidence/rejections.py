"""Carry rejections over to the run that replaces the rejected one, which seals them."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from governance.evidence.files import content
from governance.evidence.statement import DamageError, check_format
from governance.record import CheckedSignoff, Record, Signoff
from governance.record.signoff import Rejection, Rejections

REJECTIONS_FILE = "rejections.json"


def rejections_bytes(rejections: Sequence[Rejection]) -> bytes:
    return Rejections(rejections=list(rejections)).model_dump_json(indent=1).encode() + b"\n"


def read_rejections(folder: Path) -> list[Rejection]:
    file = folder / REJECTIONS_FILE
    try:
        stored = Rejections.model_validate_json(content(file))
    except ValidationError as error:
        raise DamageError("was altered: it is not a well-formed list of rejections.") from error
    check_format(stored.format, 1, str(file))
    return stored.rejections


def model_sha256(record: Record) -> str | None:
    """Return the model's hash, or None for scores or a Python object, which can never be deployed."""
    model = record.input("model")
    return model.sha256 if model else None


def own_rejections(record: Record, signoffs: Sequence[CheckedSignoff]) -> list[Rejection]:
    return [
        Rejection(signoff=checked.signoff, key_id=checked.key_id, model_sha256=sha256)
        for checked in signoffs
        if checked.signoff.verdict == "reject" and (sha256 := model_sha256(record))
    ]


def still_standing(
    carried: Sequence[Rejection], record: Record, signoffs: Sequence[CheckedSignoff]
) -> list[Rejection]:
    """Leave out the rejections of this run's model that a sign-off of this run has withdrawn."""
    return [
        rejection
        for rejection in carried
        if rejection.model_sha256 != model_sha256(record)
        or not any(_withdraws(checked, rejection) for checked in signoffs)
    ]


def of_this_model(record: Record, rejections: Sequence[Rejection]) -> list[Signoff]:
    return [rejection.signoff for rejection in rejections if rejection.model_sha256 == model_sha256(record)]


def against(record: Record, rejections: Sequence[Rejection]) -> list[str]:
    """Return a sentence for each rejection of the record's own model."""
    return [
        f"The {signoff.role}, {signoff.name}, rejected this model on "
        f"{signoff.dated:%Y-%m-%d}, in a run that this one replaced. "
        "That stands until they approve this run."
        for signoff in of_this_model(record, rejections)
    ]


def _withdraws(checked: CheckedSignoff, rejection: Rejection) -> bool:
    """Whether a sign-off withdraws a rejection.

    It must be an approval in the same role: by the same signer, or by a key that is given for that role.
    """
    if checked.signoff.verdict == "reject" or checked.signoff.role != rejection.signoff.role:
        return False
    if checked.trusted_in_role:
        return True
    if rejection.key_id:
        return checked.key_id == rejection.key_id
    return checked.is_by(rejection.signoff.name, None)
