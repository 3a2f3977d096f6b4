"""Add a person's judgement to a run's folder."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from pydantic import ValidationError

from governance.digests import digest_bytes
from governance.errors import InputError
from governance.evidence.assessments import read_assessment
from governance.evidence.carried_issues import closure_faults, lost_issues
from governance.evidence.keys import Signer
from governance.evidence.reviews import signed_assessments
from governance.evidence.signoffs import (
    SIGNOFF_FOLDER,
    assessment_name,
    folder_state,
    signoff_bytes,
    two_role_notes,
)
from governance.evidence.verification import VerifiedRun, intact_run, run_folder
from governance.outputs import add_files, clear_leftovers
from governance.record import Signoff
from governance.yamlfile import explain

MAX_TEXT = 20_000


def sign_off(
    folder: Path,
    *,
    role: str,
    name: str,
    verdict: str,
    comment: str | None,
    signer: Signer | None,
    assessment: Path | None = None,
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
    clear_leftovers(folder)
    state = folder_state(folder)
    if run_folder(folder) != folder:
        raise InputError(
            f"{folder}: is a package, which is sealed whole. Sign off the run, and package it again."
        )
    run = intact_run(folder, "signed off")
    fields: dict[str, object] = {
        "record_sha256": run.sha256,
        "role": role,
        "name": name,
        "verdict": verdict,
    }
    text = _assessment_to_sign(assessment, run) if assessment else None
    if text:
        fields |= {"format": 2, "assessment_sha256": digest_bytes(text).sha256}
    if run.signoffs:
        fields |= {"format": 3, "earlier": {checked.file: checked.sha256 for checked in run.signoffs}}
    try:
        signoff = Signoff.model_validate(fields | {"comment": comment or None, "dated": datetime.now(UTC)})
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"The sign-off's {fault['loc'][0]} {explain(fault, Signoff)}") from error
    data = signoff_bytes(signoff, signer)
    stem = f"{signoff.dated:%Y%m%dT%H%M%SZ}-{signoff.role}-{digest_bytes(data).sha256[:8]}"
    file = f"{SIGNOFF_FOLDER}/{stem}.json"
    files = {assessment_name(digest_bytes(text).sha256): text} if text else {}

    def confirm_unchanged() -> None:
        if folder_state(folder) != state:
            raise InputError(
                f"{folder}: was replaced or signed off meanwhile. Look at it, and sign off again."
            )

    add_files(folder, files | {file: data}, confirm=confirm_unchanged)
    return folder / file


def _assessment_to_sign(file: Path, run: VerifiedRun) -> bytes:
    """Return the assessment's bytes. A revision may not drop an issue that an earlier version carried."""
    document = read_assessment(file, run.sha256)
    faults = list(closure_faults(document, datetime.now(UTC).date()))
    for version in signed_assessments(run.folder, run.signoffs).values():
        if version.previous:
            faults += lost_issues(document, version.previous.open_issues)
    if faults:
        raise InputError("\n".join(dict.fromkeys(faults)))
    return document.file.data


def signoff_notes(folder: Path, verdict: str, assessment: Path | None) -> Iterator[str]:
    """Warn the signer of anything that they may not have intended."""
    run = intact_run(folder, "signed off")
    if verdict != "reject" and run.record.policy.purpose == "release" and run.record.decision == "no_go":
        yield "The run is a no-go, so this approval releases nothing."
    if verdict != "reject" and run.key_id and run.signoffs and run.signoffs[-1].key_id == run.key_id:
        yield "This is signed with the run's own key, which approves nothing."
    yield from two_role_notes(run.signoffs)
    if assessment:
        content = read_assessment(assessment, run.sha256).content
        if not content.summary:
            yield "The assessment has no summary, so page one will give no reasons for the opinion."
        had_review = run.record.inventory.last_review or any(issue.raised for issue in content.issues)
        if had_review and not content.previous:
            yield (
                "The model has been reviewed before, but the assessment does not name that review, so its "
                "open issues were not checked. Draft it with `governance assess --previous`."
            )
        known = {None, *(finding.id for finding in run.record.findings)}
        unmet = {finding.id for finding in run.record.findings if not finding.is_clear}
        for issue in content.issues:
            if issue.status == "closed" and issue.finding in unmet:
                yield f"Issue {issue.id} is closed, but this run does not meet its finding, {issue.finding}."
            if issue.finding not in known and not issue.raised:
                yield f"Issue {issue.id} is about the finding {issue.finding}, which this run does not have."
