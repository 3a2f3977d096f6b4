"""Sign-offs as files: each a statement about the record's hash, in an envelope if it is signed."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from pydantic import ValidationError

from governance.evidence.envelope import read_envelope, write_envelope
from governance.evidence.files import content, entries, problem, sha256
from governance.evidence.keys import PublicKey, Signer, load_public_keys
from governance.evidence.sealing import ASSESSMENT_FILE
from governance.evidence.statement import FORMATS, DamageError, check_format, read_statement, write_statement
from governance.record import RECORD_FILE, CheckedSignoff, Signoff

SIGNOFF_FOLDER = "signoffs"
_ASSESSMENT = re.compile(r"assessment-[0-9a-f]{16}\.yaml")


def assessment_name(sha256: str) -> str:
    """Return where a run keeps the assessment that a sign-off binds."""
    return f"{SIGNOFF_FOLDER}/assessment-{sha256[:16]}.yaml"


def signoff_bytes(signoff: Signoff, signer: Signer | None) -> bytes:
    fields = signoff.model_dump(
        mode="json", exclude=None if signoff.assessment_sha256 else {"assessment_sha256"}
    )
    predicate = {"format": signoff.format, "signoff": fields}
    statement = write_statement("signoff", _subjects(signoff), predicate, signer.public if signer else None)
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
    good, problems, assessments = [], [], {}
    for path in entries(home).values() if home.exists() else ():
        name = f"{SIGNOFF_FOLDER}/{path.name}"
        try:
            if _ASSESSMENT.fullmatch(path.name):
                assessments[name] = sha256(path)
            else:
                good.append(_check(path, name, record_sha256, trusted))
        except DamageError as damage:
            problems.append(problem(name, damage))
    problems = problems or list(_assessment_problems(good, assessments))
    return sorted(good, key=lambda checked: checked.signoff.dated.timestamp()), problems


def _subjects(signoff: Signoff) -> dict[str, str]:
    bound = {ASSESSMENT_FILE: signoff.assessment_sha256} if signoff.assessment_sha256 else {}
    return {RECORD_FILE: signoff.record_sha256} | bound


def _assessment_problems(signoffs: Sequence[CheckedSignoff], present: Mapping[str, str]) -> Iterator[str]:
    bound = {assessment_name(one): one for found in signoffs if (one := found.signoff.assessment_sha256)}
    for name in sorted({*bound, *present}):
        if name not in present:
            yield problem(name, "was removed: a sign-off binds it.")
        elif name not in bound:
            yield problem(name, "was added, or the sign-off that bound it was removed.")
        elif present[name] != bound[name]:
            yield problem(name, "was altered: its SHA-256 is not the one that was signed off.")


def _check(path: Path, name: str, record_sha256: str, trusted: set[PublicKey]) -> CheckedSignoff:
    if path.suffix != ".json" or not name.isprintable():
        raise DamageError("was added: it is not a sign-off.")
    data = content(path)
    signed = data.startswith(b'{\n "payload"')
    statement = (read_envelope if signed else read_statement)(data, ["signoff"], str(path))
    if statement.signer and not signed:
        raise DamageError("was altered: its signature has been stripped.")
    fields = statement.predicate.get("signoff")
    if isinstance(fields, dict) and isinstance(fields.get("format"), int):
        check_format(fields["format"], FORMATS["signoff"], str(path))
    try:
        signoff = Signoff.model_validate(fields)
    except ValidationError as error:
        raise DamageError("was altered: it is not a well-formed sign-off.") from error
    if signoff.record_sha256 != record_sha256 or statement.subjects != _subjects(signoff):
        raise DamageError("is about another record. Move it back to that record's folder.")
    key = statement.signer
    return CheckedSignoff(file=name, signoff=signoff, key_id=key.id if key else None, trusted=key in trusted)
