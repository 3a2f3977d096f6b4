"""Sign-offs as files: each a statement about the record's hash, in an envelope if it is signed."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from pydantic import ValidationError

from governance.digests import digest_bytes
from governance.evidence.envelope import read_envelope, write_envelope
from governance.evidence.files import content, entries, problem, sha256
from governance.evidence.keys import Signer, SignoffKeys, load_signoff_keys
from governance.evidence.sealing import ASSESSMENT_FILE
from governance.evidence.statement import FORMATS, DamageError, check_format, read_statement, write_statement
from governance.outputs import STATEMENT_FILE
from governance.record import RECORD_FILE, CheckedSignoff, Signoff

SIGNOFF_FOLDER = "signoffs"
NOT_A_SIGNOFF = "was added: it is not a sign-off."
_ASSESSMENT = re.compile(r"assessment-[0-9a-f]{16}\.yaml")


def assessment_name(sha256: str) -> str:
    """Return where a run keeps the assessment that a sign-off binds."""
    return f"{SIGNOFF_FOLDER}/assessment-{sha256[:16]}.yaml"


def signoff_bytes(signoff: Signoff, signer: Signer | None) -> bytes:
    unused = {key for key in ("assessment_sha256", "earlier") if not getattr(signoff, key)}
    fields = signoff.model_dump(mode="json", exclude=unused)
    predicate = {"format": signoff.format, "signoff": fields}
    statement = write_statement("signoff", _subjects(signoff), predicate, signer.public if signer else None)
    return write_envelope(statement, signer) if signer else statement


def has_signoffs(folder: Path) -> bool:
    return any(folder.glob(f"{SIGNOFF_FOLDER}/*"))


def folder_state(folder: Path) -> list[object]:
    """Return a fingerprint that changes whenever a run is replaced or signed off."""
    return [seal_state(folder), *sorted(folder.glob(f"{SIGNOFF_FOLDER}/*"))]


def seal_state(folder: Path) -> tuple[int, int] | None:
    """Return a fingerprint that changes whenever a run is replaced, even by one of the same bytes."""
    try:
        status = (folder / STATEMENT_FILE).stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns


def read_signoffs(
    folder: Path, record_sha256: str, keys: Sequence[Path] = ()
) -> tuple[list[CheckedSignoff], list[str]]:
    """Return a run's intact sign-offs of that record, oldest first, and what is wrong with any others."""
    return check_signoffs(folder, record_sha256, load_signoff_keys(keys))


def check_signoffs(
    folder: Path, record_sha256: str, trusted: SignoffKeys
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
    problems = problems or [*_removed(good), *_assessment_problems(good, assessments)]
    good.sort(key=lambda checked: (len(checked.signoff.earlier), checked.signoff.dated.timestamp()))
    return [_with_other_role(checked, good) for checked in good], problems


def two_role_notes(signoffs: Sequence[CheckedSignoff]) -> list[str]:
    if names := dict.fromkeys(checked.signoff.name for checked in signoffs if checked.also_as):
        return [
            f"One person or key signed as both validator and approver ({', '.join(names)}), "
            "so those judgements are not independent."
        ]
    return []


def _with_other_role(checked: CheckedSignoff, signoffs: Sequence[CheckedSignoff]) -> CheckedSignoff:
    roles = {other.signoff.role for other in signoffs if other.is_by(checked.signoff.name, checked.key_id)}
    return checked.model_copy(update={"also_as": next(iter(roles - {checked.signoff.role}), None)})


def _removed(signoffs: Sequence[CheckedSignoff]) -> Iterator[str]:
    present = {checked.sha256 for checked in signoffs}
    named = {name: sha256 for checked in signoffs for name, sha256 in checked.signoff.earlier.items()}
    for name in sorted(named):
        if named[name] not in present:
            yield problem(name, "was removed or replaced: a later sign-off names it.")


def _subjects(signoff: Signoff) -> dict[str, str]:
    bound = {ASSESSMENT_FILE: signoff.assessment_sha256} if signoff.assessment_sha256 else {}
    return {RECORD_FILE: signoff.record_sha256} | bound


def _assessment_problems(signoffs: Sequence[CheckedSignoff], present: Mapping[str, str]) -> Iterator[str]:
    bound = {
        assessment_name(sha256): sha256
        for checked in signoffs
        if (sha256 := checked.signoff.assessment_sha256)
    }
    for name in sorted({*bound, *present}):
        if name not in present:
            yield problem(name, "was removed: a sign-off binds it.")
        elif name not in bound:
            yield problem(name, "was added, or the sign-off that bound it was removed.")
        elif present[name] != bound[name]:
            yield problem(name, "was altered: its SHA-256 is not the one that was signed off.")


def _check(path: Path, name: str, record_sha256: str, trusted: SignoffKeys) -> CheckedSignoff:
    if path.suffix != ".json" or not name.isprintable():
        raise DamageError(NOT_A_SIGNOFF)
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
    in_role = (signoff.role, key) in trusted
    return CheckedSignoff(
        file=name,
        signoff=signoff,
        sha256=digest_bytes(data).sha256,
        key_id=key.id if key else None,
        trusted=in_role or (None, key) in trusted,
        trusted_in_role=in_role,
    )
