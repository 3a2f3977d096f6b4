"""Put a run, its assessment, its sign-offs and the final report under one seal."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from governance import evidence, report
from governance.commands.package.attachments import kept_attachments, read_attachments
from governance.commands.package.auditors_note import NOTE_FILE, auditors_note
from governance.digests import digest_bytes, members
from governance.errors import InputError
from governance.evidence.carried_issues import lost_issues
from governance.evidence.rejections import against, of_this_model
from governance.evidence.reviews import last_review
from governance.evidence.sealing import SUPERSEDED_REPORTS
from governance.evidence.signoffs import two_role_notes
from governance.evidence.trail import TRAIL_FILE, Trail, read_trail
from governance.evidence.verification import package_sha256
from governance.formatting import listed
from governance.outputs import check_folder, clear_leftovers, write_folder
from governance.record import RECORD_FILE
from governance.record.assessment import Assessment, PreviousReview
from governance.yamlfile import LoadedFile

FORMATS = ("html", "pdf", "xlsx")


def package(
    folder: Path,
    out: Path,
    *,
    sign: Path | None = None,
    keys: Sequence[Path] = (),
    signoff_keys: Sequence[Path] = (),
    assessment: Path | None = None,
    previous: Path | None = None,
    attach: Sequence[Path] = (),
    force: bool = False,
) -> list[str]:
    """Write the package, and return what the user should know about it."""
    report.check_formats(FORMATS)
    signer = evidence.load_signer(sign) if sign else None
    run = evidence.intact_run(folder, "packaged", keys, signoff_keys)
    earlier = _earlier_package(out, force)
    if assessment and not any(checked.signoff.assessment_sha256 for checked in run.signoffs):
        raise InputError(
            f"{assessment}: has not been signed off. Do that with `governance signoff --assessment`."
        )
    written = evidence.signed_assessment(run.folder, run.sha256, run.signoffs, assessment)
    # A package that is made again keeps the papers and the trail of its earlier version.
    same_run = [place for place in (folder, out) if _packages(place, run)]
    link = _link(run, written, previous, same_run)
    trail = Trail(previous=link, replaces=package_sha256(out) or package_sha256(folder))
    attachments = read_attachments([*kept_attachments(same_run, attach), *attach])
    copy = {
        file.relative_to(run.folder).as_posix(): file.read_bytes()
        for file in members(run.folder)
        if file.name not in SUPERSEDED_REPORTS
    }
    if digest_bytes(copy[RECORD_FILE]).sha256 != run.sha256:
        raise InputError(f"{folder}: changed while it was being packaged. Try again.")
    review = report.Review(written, run.record, run.signoffs) if written else None
    rejections = of_this_model(run.record, run.rejections)
    files = report.draw(run.record, copy[RECORD_FILE], FORMATS, run.signoffs, review, rejections)
    files |= {evidence.ASSESSMENT_FILE: written.file.data} if written else {}
    files |= {f"{evidence.RUN_FOLDER}/{name}": data for name, data in copy.items()}
    files |= attachments | {TRAIL_FILE: trail.to_json()}
    files[NOTE_FILE] = auditors_note(run, trail, files, signer.public.id if signer else None)
    files |= evidence.seal(files, run.record, signer, "package")
    aside = write_folder(out, files, reseals=bool(earlier), keeps=earlier)
    return [
        *_gaps(run, assessed=written is not None),
        *([f"The earlier package was moved to {aside}"] if aside else []),
    ]


def _packages(folder: Path, run: evidence.VerifiedRun) -> bool:
    """Whether a folder is an intact package of this run."""
    return (
        package_sha256(folder) is not None
        and evidence.sealed_record_sha256(folder) == run.sha256
        and evidence.verify_folder(folder).ok
    )


def _link(
    run: evidence.VerifiedRun,
    written: LoadedFile[Assessment] | None,
    previous: Path | None,
    earlier_versions: Sequence[Path],
) -> PreviousReview | None:
    """Return the review that the package follows, once all of its open issues are accounted for."""
    drafted_from = written.content.previous if written else None
    kept = (read_trail(package).previous for package in earlier_versions)
    link = last_review(previous).link if previous else next(filter(None, [*kept, drafted_from]), None)
    if link is None:
        return None
    if previous and link.record == run.sha256:
        raise InputError(f"--previous {previous}: is this very run. Give the review before it.")
    if drafted_from and drafted_from.record != link.record:
        raise InputError(
            f"The assessment follows the review of {drafted_from.dated} (record {drafted_from.record}), "
            f"and not {previous or 'the one that the earlier package named'}. Give that review as --previous."
        )
    if written is None and link.open_issues:
        raise InputError(
            f"The last review left {listed(issue.id for issue in link.open_issues)} open, and this run has "
            "no signed assessment to account for that. Draft one with `governance assess --previous`."
        )
    if written and (faults := list(lost_issues(written, link.open_issues))):
        raise InputError(
            "\n".join([*faults, "Revise your own copy of the assessment, and sign it off again."])
        )
    return link


def _earlier_package(out: Path, force: bool) -> list[str]:
    """Return the entries of an earlier package to replace.

    The seal covers the whole folder, so nothing else may stay in it.
    """
    clear_leftovers(out)
    replaces = evidence.run_folder(out) != out
    check_folder(out, (), force=force, reseals=replaces)
    held = [entry.name for entry in out.iterdir()] if out.exists() else []
    if held and not replaces:
        raise InputError(f"{out}: is not empty, and a package needs a folder of its own. Choose a new one.")
    if held and not force:
        raise InputError(
            f"{out}: is a package already. Choose another folder, or move it aside with --force."
        )
    return held


def _gaps(run: evidence.VerifiedRun, *, assessed: bool) -> Iterator[str]:
    if not assessed:
        yield "The package has no assessment, because no sign-off binds one."
    for role in ("validator", "approver"):
        if not any(checked.signoff.role == role for checked in run.signoffs):
            yield f"The {role} has not signed off."
    yield from two_role_notes(run.signoffs)
    yield from against(run.record, run.rejections)
    if any(checked.key_id and not checked.trusted for checked in run.signoffs):
        yield "The report says that the sign-offs' keys were not checked. Give them with --signoff-key."
    elif {checked.signoff.role for checked in run.signoffs} >= set(run.record.policy.approvals):
        yield from evidence.approval_problems(run.record.policy.approvals, run.signoffs, run.key_id)
