"""Read what people made of a stored run: their sign-offs, and the issues in their assessments."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from governance import yamlfile
from governance.evidence.assessments import bound_assessment
from governance.evidence.carried_issues import link_to
from governance.evidence.sealing import ASSESSMENT_FILE
from governance.evidence.signoffs import assessment_name
from governance.evidence.trail import read_trail
from governance.evidence.verification import intact_judgements, intact_run, package_sha256, run_folder
from governance.record import Assessment, CheckedSignoff, Record
from governance.record.assessment import PreviousReview
from governance.record.signoff import Judgements


class LastReview(NamedTuple):
    record: Record
    assessment: Assessment | None
    link: PreviousReview


def last_review(folder: Path) -> LastReview:
    """Open the run or package that a new review follows."""
    run = intact_run(folder, "carried forward")
    packaged = folder / ASSESSMENT_FILE
    file = packaged if packaged.exists() else bound_assessment(run.folder, run.signoffs)
    assessment = yamlfile.load(file, Assessment).content if file else None
    link = link_to(
        assessment,
        model=run.record.model.name,
        dated=(assessment and assessment.dated) or run.record.created.date(),
        record=run.sha256,
        package=package_sha256(folder),
    )
    return LastReview(run.record, assessment, link)


def read_judgements(folder: Path) -> Judgements:
    """Return the judgements in a run or a package. A folder that may have lost one is refused."""
    verification = intact_judgements(folder, "a history of it could leave out a rejection or an issue")
    if verification is None:
        return Judgements()
    assessments = signed_assessments(run_folder(folder), verification.signoffs)
    return Judgements(
        verification.signoffs, verification.rejections, assessments, read_trail(folder).previous
    )


def signed_assessments(folder: Path, signoffs: Sequence[CheckedSignoff]) -> dict[str, Assessment]:
    """Return every version of the assessment that a run's sign-offs bind, by its SHA-256."""
    bound = filter(None, (checked.signoff.assessment_sha256 for checked in signoffs))
    return {sha256: yamlfile.load(folder / assessment_name(sha256), Assessment).content for sha256 in bound}
