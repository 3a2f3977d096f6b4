"""Sign-offs as files: each a statement about the record's hash, in an envelope if it is signed."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from governance.evidence.envelope import read_envelope, write_envelope
from governance.evidence.files import content, entries, problem
from governance.evidence.keys import PublicKey, Signer, load_public_keys
from governance.evidence.statement import DamageError, read_statement, write_statement
from governance.record import RECORD_FILE, CheckedSignoff, Signoff

SIGNOFF_FOLDER = "signoffs"
_KIND = "signoff"


def signoff_bytes(signoff: Signoff, signer: Signer | None) -> bytes:
    statement = write_statement(
        _KIND,
        {RECORD_FILE: signoff.record_sha256},
        {"signoff": signoff.model_dump(mode="json")},
        signer.public if signer else None,
    )
    return write_envelope(statement, signer) if signer else statement


def has_signoffs(folder: Path) -> bool:
    return any(folder.glob(f"{SIGNOFF_FOLDER}/*"))


def read_signoffs(
    folder: Path, record_sha256: str, keys: Sequence[Path] = ()
) -> tuple[list[CheckedSignoff], list[str]]:
    """Return a run's intact sign-offs of that record, oldest first, and what is wrong with any others."""
    return check_signoffs(folder, record_sha256, load_public_keys(keys))


def check_signoffs(
    folder: Path, record_sha256: str, trusted: set[PublicKey]
) -> tuple[list[CheckedSignoff], list[str]]:
    home = folder / SIGNOFF_FOLDER
    if home.is_symlink() or (home.exists() and not home.is_dir()):
        return [], [problem(SIGNOFF_FOLDER, "was added: it is a link or a file, not a folder of sign-offs.")]
    good, problems = [], []
    for path in entries(home).values() if home.exists() else ():
        name = f"{SIGNOFF_FOLDER}/{path.name}"
        try:
            good.append(_check(path, name, record_sha256, trusted))
        except DamageError as damage:
            problems.append(problem(name, damage))
    return sorted(good, key=lambda checked: checked.signoff.dated.timestamp()), problems


def _check(path: Path, name: str, record_sha256: str, trusted: set[PublicKey]) -> CheckedSignoff:
    if path.suffix != ".json" or not name.isprintable():
        raise DamageError("was added: it is not a sign-off.")
    data = content(path)
    signed = data.startswith(b'{\n "payload"')
    statement = (read_envelope if signed else read_statement)(data, _KIND, str(path))
    if statement.signer and not signed:
        raise DamageError("was altered: its signature has been stripped.")
    try:
        signoff = Signoff.model_validate(statement.predicate.get("signoff"))
    except ValidationError as error:
        raise DamageError("was altered: it is not a well-formed sign-off.") from error
    if signoff.record_sha256 != record_sha256 or statement.subjects != {RECORD_FILE: record_sha256}:
        raise DamageError("is about another record. Move it back to that record's folder.")
    key = statement.signer
    return CheckedSignoff(file=name, signoff=signoff, key_id=key.id if key else None, trusted=key in trusted)
