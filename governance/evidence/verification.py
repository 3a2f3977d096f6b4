"""Check a folder against its seal."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from governance.digests import digest_bytes
from governance.errors import InputError
from governance.evidence.envelope import read_envelope
from governance.evidence.files import content, entries, problem, sha256, tree
from governance.evidence.keys import PublicKey, SignoffKeys, load_public_keys, load_signoff_keys
from governance.evidence.rejections import (
    REJECTIONS_FILE,
    against,
    own_rejections,
    read_rejections,
    still_standing,
)
from governance.evidence.sealing import ASSESSMENT_FILE, RUN_FOLDER, SUPERSEDED_REPORTS
from governance.evidence.signoffs import (
    NOT_A_SIGNOFF,
    SIGNOFF_FOLDER,
    check_signoffs,
    has_signoffs,
    two_role_notes,
)
from governance.evidence.statement import DamageError, Statement, StatementKind, read_statement
from governance.evidence.trail import TRAIL_FILE, read_trail
from governance.outputs import ENVELOPE_FILE, SEAL_FILES, STATEMENT_FILE, clear_leftovers, is_sealed
from governance.record import RECORD_FILE, CheckedSignoff, Record
from governance.record.signoff import Rejection

_KINDS: tuple[StatementKind, ...] = ("validation", "package")
_ALTERED = "was altered: its SHA-256 is not the one in the seal."


@dataclass(frozen=True, kw_only=True)
class Verification:
    """The result of verifying a run's folder. It is true if nothing is wrong, whatever the run decided."""

    problems: tuple[str, ...]
    """Each names the file that was altered, removed or added, or the fault in the signature."""
    notes: tuple[str, ...]
    """What the check does and does not show."""
    signed: bool
    """Whether the sealed files are intact and signed by one of the given keys."""
    record: Record | None = field(repr=False)
    """None unless it is the record that was sealed."""
    signoffs: tuple[CheckedSignoff, ...]
    rejections: tuple[Rejection, ...] = ()
    """Those of earlier runs in this folder that have not been withdrawn, whichever model they were about."""
    run_key_id: str | None = None
    """The key that signed the run, which in a package may not be the package's."""

    @property
    def ok(self) -> bool:
        return not self.problems

    def __bool__(self) -> bool:
        return self.ok


def verify_folder(
    folder: Path, keys: Sequence[Path] = (), *, signoff_keys: Sequence[Path] = ()
) -> Verification:
    """Check every byte. One of `keys` must have signed the run, and one of `signoff_keys` each sign-off."""
    return _inspect(folder, load_public_keys(keys), load_signoff_keys(signoff_keys)).verification


@dataclass(frozen=True)
class VerifiedRun:
    """A run that is intact."""

    folder: Path
    record: Record
    sha256: str
    """The record's."""
    signoffs: tuple[CheckedSignoff, ...]
    rejections: tuple[Rejection, ...]
    key_id: str | None


def intact_run(
    folder: Path, purpose: str, keys: Sequence[Path] = (), signoff_keys: Sequence[Path] = ()
) -> VerifiedRun:
    """Open a run, or the run in a package, so that it can be `purpose`."""
    verification, record_sha256, _ = _inspect(folder, load_public_keys(keys), load_signoff_keys(signoff_keys))
    if not (verification and verification.record is not None and record_sha256):
        lines = "\n".join(f"  {line}" for line in verification.problems)
        raise InputError(
            f"{folder}: is not intact, so it cannot be {purpose}. Put this right first:\n{lines}"
        )
    return VerifiedRun(
        run_folder(folder),
        verification.record,
        record_sha256,
        verification.signoffs,
        verification.rejections,
        verification.run_key_id,
    )


def rejections_to_carry(folder: Path) -> list[Rejection]:
    """Return the rejections that a run which replaces this one must keep."""
    verification = intact_judgements(folder, "replacing it could lose a rejection")
    if verification is None or verification.record is None:
        return []
    return [*verification.rejections, *own_rejections(verification.record, verification.signoffs)]


def intact_judgements(folder: Path, risk: str) -> Verification | None:
    """Verify a folder that holds people's judgements, or return None if it holds none.

    Damage to a sign-off or a rejection is refused, with the `risk` as the reason. Damage to a run's other
    files is ignored. A package must be whole, because only then is its run opened.
    """
    statement = _statement(folder)
    packaged = statement is not None and statement.kind == "package"
    seals_rejections = statement is not None and REJECTIONS_FILE in statement.subjects
    if not (packaged or seals_rejections or has_signoffs(folder) or (folder / REJECTIONS_FILE).exists()):
        return None
    verification = verify_folder(folder)
    damage = [
        line
        for line in verification.problems
        if packaged
        or (line.startswith((SIGNOFF_FOLDER, REJECTIONS_FILE)) and not line.endswith(NOT_A_SIGNOFF))
    ]
    if damage or verification.record is None:
        lines = "\n".join(f"  {line}" for line in damage or verification.problems)
        raise InputError(
            f"{folder}: is not intact, so {risk}. Put this right, or choose another folder:\n{lines}"
        )
    return verification


def run_folder(folder: Path) -> Path:
    """Return the folder itself or, if it is a package, the run in it."""
    return folder / RUN_FOLDER if package_sha256(folder) else folder


def package_sha256(folder: Path) -> str | None:
    """Return the hash by which later packages name this one, or None if the folder is no package."""
    statement = _statement(folder)
    return digest_bytes(statement.data).sha256 if statement and statement.kind == "package" else None


def _statement(folder: Path) -> Statement | None:
    return _open_seal(entries(folder))[0] if folder.is_dir() else None


def _left_out(folder: Path) -> frozenset[str]:
    """Return the sealed files that a run may lack, because it is a package's copy."""
    real = folder.resolve()
    outer = _statement(real.parent) if real.name == RUN_FOLDER and is_sealed(real.parent) else None
    if outer is None or outer.kind != "package" or TRAIL_FILE not in outer.subjects:
        return frozenset()
    return SUPERSEDED_REPORTS


def sealed_record_sha256(folder: Path) -> str | None:
    """Return the hash that the folder's seal gives its record, or None if no copy of the seal is intact."""
    statement = _open_seal(entries(folder))[0]
    return statement.subjects.get(RECORD_FILE) if statement else None


class _Inspection(NamedTuple):
    verification: Verification
    record_sha256: str | None
    """As the seal gives it."""
    signer: PublicKey | None


def _inspect(
    folder: Path, run_keys: set[PublicKey], people_keys: SignoffKeys, kinds: Sequence[StatementKind] = _KINDS
) -> _Inspection:
    if not folder.is_dir():
        raise InputError(f"{folder}: is not a folder. Give the folder that `governance validate` wrote.")
    clear_leftovers(folder)
    present = entries(folder)
    statement, signer, problems = _open_seal(present, kinds)
    packaged = statement is not None and statement.kind == "package"
    if run_keys and signer not in run_keys:
        problems.append(_signature_problem(signer))
    record, record_sha256 = None, None
    if statement:
        record_sha256 = statement.subjects.get(RECORD_FILE)
        covered = tree(folder) if packaged else {n: p for n, p in present.items() if n != SIGNOFF_FOLDER}
        absent = _left_out(folder) - covered.keys()
        sealed = {name: sha256 for name, sha256 in statement.subjects.items() if name not in absent}
        problems += _file_problems(covered, sealed)
        record = _sealed_record(present, record_sha256, problems)
    signed = bool(run_keys) and not problems
    signoffs: list[CheckedSignoff] = []
    rejections: Sequence[Rejection] = ()
    run_signer, notes = signer, []
    if statement and packaged:
        if not problems:
            run = _inspect(folder / RUN_FOLDER, set(), people_keys, ["validation"])
            signoffs, run_signer = list(run.verification.signoffs), run.signer
            rejections = run.verification.rejections
            problems += _package_problems(statement, run)
            signature = f"signed by the key {run_signer.id}" if run_signer else "not signed"
            notes.append(f"This is a package. The run in it is {signature}.")
            notes.append(f"A later package would name this one as {digest_bytes(statement.data).sha256}.")
            try:
                notes += read_trail(folder).sentences()
            except DamageError as damage:
                problems.append(problem(TRAIL_FILE, damage))
    elif statement and record_sha256:
        signoffs, faults = check_signoffs(folder, record_sha256, people_keys)
        problems += faults + (_untrusted(signoffs) if people_keys else [])
        if record is not None and REJECTIONS_FILE in statement.subjects:
            by_people = [checked for checked in signoffs if not signer or checked.key_id != signer.id]
            rejections = still_standing(_sealed_rejections(folder, problems), record, by_people)
    notes += [*_seal_notes(signer, run_keys), *_notes(run_signer, people_keys, signoffs, record)]
    notes += against(record, rejections) if record is not None else []
    verification = Verification(
        problems=tuple(problems),
        notes=tuple(notes),
        signed=signed,
        record=record,
        signoffs=tuple(signoffs),
        rejections=tuple(rejections),
        run_key_id=run_signer.id if run_signer else None,
    )
    return _Inspection(verification, record_sha256, signer)


def _package_problems(statement: Statement, run: _Inspection) -> Iterator[str]:
    """Yield the problems of a package's run, and any record or assessment that is not the one signed off."""
    yield from (f"{RUN_FOLDER}/{line}" for line in run.verification.problems)
    if run.record_sha256 != statement.subjects.get(RECORD_FILE):
        yield problem(RECORD_FILE, f"is not the record of the run in {RUN_FOLDER}/.")
    bound = {checked.signoff.assessment_sha256 for checked in run.verification.signoffs} - {None}
    if statement.subjects.get(ASSESSMENT_FILE) not in (bound or {None}):
        yield problem(ASSESSMENT_FILE, "is not an assessment that was signed off.")


def _open_seal(
    present: Mapping[str, Path], kinds: Sequence[StatementKind] = _KINDS
) -> tuple[Statement | None, PublicKey | None, list[str]]:
    """Return the best intact copy of the statement, the key that really signed it, and the seal's faults."""
    copies, problems = {}, []
    for name, read in ((STATEMENT_FILE, read_statement), (ENVELOPE_FILE, read_envelope)):
        try:
            if name in present:
                copies[name] = read(content(present[name]), kinds, str(present[name]))
        except DamageError as damage:
            problems.append(problem(name, damage))
    plain, signed = copies.get(STATEMENT_FILE), copies.get(ENVELOPE_FILE)
    if STATEMENT_FILE not in present:
        fault = "was removed." if signed else "was removed, or this is not a folder that a run sealed."
        problems.append(problem(STATEMENT_FILE, fault))
    if plain and plain.signer and ENVELOPE_FILE not in present:
        problems.append(problem(ENVELOPE_FILE, "was removed: the statement says that the run was signed."))
    if plain and signed and plain.data != signed.data:
        problems.append(problem(STATEMENT_FILE, f"is not the statement that is signed in {ENVELOPE_FILE}."))
    return signed or plain, signed.signer if signed else None, problems


def _signature_problem(signer: PublicKey | None) -> str:
    if signer is None:
        return problem(
            ENVELOPE_FILE, "the folder has no valid signature, so it is not signed by the given key."
        )
    return problem(ENVELOPE_FILE, f"is signed by another key ({signer.id}), not by the given one.")


def _file_problems(present: Mapping[str, Path], sealed: Mapping[str, str]) -> Iterator[str]:
    # Only what the folder lists is opened, so no name in a statement can lead outside it.
    for name in sorted({*present, *sealed} - {*SEAL_FILES}):
        if name not in present:
            yield problem(name, "was removed.")
        elif name not in sealed:
            yield problem(name, "was added: it is not in the seal.")
        elif name != RECORD_FILE:
            try:
                if sha256(present[name]) != sealed[name]:
                    yield problem(name, _ALTERED)
            except DamageError as damage:
                yield problem(name, damage)


def _sealed_record(present: Mapping[str, Path], sealed: str | None, problems: list[str]) -> Record | None:
    """Return the record, parsed from the very bytes that were hashed, or add to `problems`."""
    if sealed is None:
        problems.append(problem(STATEMENT_FILE, f"was altered: it does not cover {RECORD_FILE}."))
    elif RECORD_FILE in present:
        try:
            data = content(present[RECORD_FILE], most=None)
            if digest_bytes(data).sha256 != sealed:
                raise DamageError(_ALTERED)
            return Record.from_json(data, str(present[RECORD_FILE]))
        except DamageError as damage:
            problems.append(problem(RECORD_FILE, damage))
        except InputError:
            if not problems:
                raise
    return None


def _sealed_rejections(folder: Path, problems: list[str]) -> list[Rejection]:
    """Return the sealed rejections, or add to `problems`. An altered file is already listed there."""
    if not any(line.startswith(f"{REJECTIONS_FILE}:") for line in problems):
        try:
            return read_rejections(folder)
        except DamageError as damage:
            problems.append(problem(REJECTIONS_FILE, damage))
    return []


def _untrusted(signoffs: Sequence[CheckedSignoff]) -> list[str]:
    if not signoffs:
        return [problem(SIGNOFF_FOLDER, "holds no sign-off by a given sign-off key.")]
    return [
        problem(
            checked.file,
            f"is signed by a key ({checked.key_id}) that is not among the sign-off keys given for the "
            f"{checked.signoff.role}."
            if checked.key_id
            else "is not signed, so none of the given sign-off keys stands behind it.",
        )
        for checked in signoffs
        if not checked.trusted
    ]


def _seal_notes(signer: PublicKey | None, run_keys: set[PublicKey]) -> Iterator[str]:
    if not run_keys:
        yield "Hashes alone do not show who made these files: whoever can change them can seal them again."
        if signer:
            yield f"It is signed by the key {signer.id}. To learn whose that is, give a public key."
    elif signer and signer in run_keys:
        yield f"The seal is signed by the given key, {signer.id}."


def _notes(
    signer: PublicKey | None,
    people_keys: SignoffKeys,
    signoffs: Sequence[CheckedSignoff],
    record: Record | None,
) -> Iterator[str]:
    if signoffs and not people_keys:
        yield "No sign-off key was given, so nothing shows that the people named made the sign-offs."
    if signer and any(checked.key_id == signer.id for checked in signoffs):
        yield "A sign-off is signed by the same key as the run, so it is not an independent judgement."
    yield from two_role_notes(signoffs)
    if record is not None and record.model.source_only:
        yield "The model is a function. Its hash covers its source file, not what that loads or imports."
