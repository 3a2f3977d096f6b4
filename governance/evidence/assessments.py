"""Read an assessment for one run, and find the one that its sign-offs bind."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from governance import yamlfile
from governance.digests import digest, digest_bytes
from governance.errors import InputError
from governance.evidence.carried_issues import link_faults
from governance.evidence.markdown_limits import markdown_faults
from governance.evidence.sealing import ASSESSMENT_FILE
from governance.evidence.signoffs import SIGNOFF_FOLDER, assessment_name
from governance.outputs import is_sealed
from governance.record import RECORD_FILE, Assessment, CheckedSignoff
from governance.yamlfile import LoadedFile

_CARRY = "Draft one for this run with `governance assess`, whose --previous carries the open issues forward."


def read_assessment(path: Path, record_sha256: str) -> LoadedFile[Assessment]:
    document = yamlfile.load(path, Assessment)
    if faults := [
        *_repeats(document),
        *_other_run(document, path, record_sha256),
        *markdown_faults(document),
        *link_faults(document),
    ]:
        raise InputError("\n".join(faults))
    return document


def signed_assessment(
    folder: Path, record_sha256: str, signoffs: Sequence[CheckedSignoff], given: Path | None = None
) -> LoadedFile[Assessment] | None:
    """Return the assessment to show beside these sign-offs. If they bind any, it is one that they bind.

    A person's later sign-off replaces their earlier version. If people differ, `given` is chosen.
    """
    given = given or bound_assessment(folder, signoffs)
    if given is None:
        return None
    latest = _latest_versions(signoffs)
    document = read_assessment(given, record_sha256)
    if latest and digest_bytes(document.file.data).sha256 not in latest.values():
        raise InputError(
            f"{given}: is not the assessment that was signed off, so it cannot stand beside the sign-offs. "
            "Sign it off, or leave out --assessment to show the signed one."
        )
    return document


def bound_assessment(folder: Path, signoffs: Sequence[CheckedSignoff]) -> Path | None:
    """Return the file of the one assessment that people's latest sign-offs bind, if they bind any."""
    files = {
        name: folder / assessment_name(sha256) for (_, name), sha256 in _latest_versions(signoffs).items()
    }
    if len(set(_latest_versions(signoffs).values())) > 1:
        versions = "; ".join(f"{name}: {file}" for name, file in files.items())
        raise InputError(
            f"{folder}: people signed different assessments ({versions}). "
            "Have them sign the same one, or choose one with --assessment."
        )
    return next(iter(files.values()), None)


def _latest_versions(signoffs: Sequence[CheckedSignoff]) -> dict[tuple[str, str], str]:
    """Return the SHA-256 of the assessment that each person signed last, by their role and name."""
    return {
        (checked.signoff.role, checked.signoff.name): checked.signoff.assessment_sha256
        for checked in signoffs
        if checked.signoff.assessment_sha256
    }


def _repeats(document: LoadedFile[Assessment]) -> Iterator[str]:
    first: dict[str, int] = {}
    for index, issue in enumerate(document.content.issues):
        earlier = first.setdefault(issue.key, index)
        if earlier != index:
            line = document.file.lines.get(("issues", earlier, "id"))
            place = document.file.locate(("issues", index, "id"))
            yield f"{place}: the id '{issue.id}' is repeated from line {line}. Give each issue its own."


def _other_run(document: LoadedFile[Assessment], path: Path, record_sha256: str) -> Iterator[str]:
    """Yield a problem if the assessment is about another run.

    One that names no record may still be stored in the run that it was signed for.
    """
    named, real = document.content.record, path.resolve()
    stored = real.parent.name == SIGNOFF_FOLDER or real.name == ASSESSMENT_FILE
    home = real.parent.parent if real.parent.name == SIGNOFF_FOLDER else real.parent
    if named and named != record_sha256:
        place = document.file.locate(("record",))
        yield f"{place}: is about another run (this one's record has SHA-256 {record_sha256}). {_CARRY}"
    elif stored and is_sealed(home) and digest(home / RECORD_FILE).sha256 != record_sha256:
        yield f"{path}, line 1: was signed for another run, {home}. {_CARRY}"
