"""Add a person's judgement to a run's folder."""

from datetime import UTC, datetime
from pathlib import Path

from pydantic import ValidationError

from governance.digests import digest_bytes
from governance.errors import InputError
from governance.evidence.keys import Signer
from governance.evidence.signoffs import SIGNOFF_FOLDER, signoff_bytes
from governance.evidence.verification import inspect_folder
from governance.outputs import staged_file
from governance.record import Signoff
from governance.yamlfile import explain

MAX_TEXT = 20_000


def sign_off(
    folder: Path, *, role: str, name: str, verdict: str, comment: str | None, signer: Signer | None
) -> Path:
    """Write a new file in the folder's signoffs/, and return its path."""
    name, comment = name.strip(), (comment or "").strip()
    if not name:
        raise InputError("The sign-off has no name. Say who gives it.")
    if len(name + comment) > MAX_TEXT:
        raise InputError(f"The name and comment are over the limit of {MAX_TEXT:,} characters. Shorten them.")
    if any("\ud800" <= char <= "\udfff" for char in name + comment):
        raise InputError(
            "The name or comment is not UTF-8 text. Set the terminal to UTF-8, and type it again."
        )
    verification, record_sha256 = inspect_folder(folder)
    if not verification:
        lines = "\n".join(f"  {line}" for line in verification.problems)
        raise InputError(f"{folder}: is not intact, so it cannot be signed off. Restore it first.\n{lines}")
    fields = {"record_sha256": record_sha256, "role": role, "name": name, "verdict": verdict}
    try:
        signoff = Signoff.model_validate(fields | {"comment": comment or None, "dated": datetime.now(UTC)})
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"The sign-off's {fault['loc'][0]} {explain(fault, Signoff)}") from error
    data = signoff_bytes(signoff, signer)
    stem = f"{signoff.dated:%Y%m%dT%H%M%SZ}-{signoff.role}-{digest_bytes(data).sha256[:8]}"
    path = folder / SIGNOFF_FOLDER / f"{stem}.json"
    with staged_file(path, adds_to=folder) as staged:
        staged.write_bytes(data)
    return path
