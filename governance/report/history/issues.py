"""Follow a model's issues from review to review, so that one is open until some review closes it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from governance.record import Issue
from governance.record.assessment import PreviousReview
from governance.report.history.runs import RunSummary
from governance.report.sections.assessment import gravity
from governance.report.wording import day, in_utc


@dataclass(frozen=True)
class OpenIssue:
    issue: Issue
    run: RunSummary
    """The last run whose assessment has it."""
    left_out_of: str | None = None
    """The first later run whose assessment neither carries nor closes it."""


def open_issues(runs: Sequence[RunSummary]) -> list[OpenIssue]:
    """Return the issues that no signed assessment has closed, the worst first."""
    standing: list[OpenIssue] = []
    for run in sorted((run for run in runs if run.judgements.assessments), key=_first_assessed):
        issues = [issue for version in run.judgements.current_assessments() for issue in version.issues]
        link = _link(run)
        left_out = [
            replace(earlier, left_out_of=earlier.left_out_of or run.name)
            for earlier in standing
            if not any(_continues(issue, earlier, link) for issue in issues)
        ]
        still_open = {issue.key: OpenIssue(issue, run) for issue in issues if issue.status == "open"}
        standing = [*left_out, *still_open.values()]
    return sorted(standing, key=lambda entry: gravity(entry.issue))


def gaps(runs: Sequence[RunSummary], known_records: set[str]) -> Iterator[str]:
    """Yield a sentence for each review that follows one which is not among the known records."""
    for run in runs:
        if (link := _link(run)) and link.record not in known_records:
            yield f"The run {run.name} follows a review of {day(link.dated)}, which is not among these runs."


def _first_assessed(run: RunSummary) -> datetime:
    signoffs = (checked.signoff for checked in run.judgements.signoffs)
    return min(in_utc(signoff.dated) for signoff in signoffs if signoff.assessment_sha256)


def _link(run: RunSummary) -> PreviousReview | None:
    links = (run.judgements.previous, *(version.previous for version in run.judgements.current_assessments()))
    return next(filter(None, links), None)


def _continues(issue: Issue, earlier: OpenIssue, link: PreviousReview | None) -> bool:
    """Whether they are one issue. An id alone won't do, because every fresh draft starts at V-1."""
    if issue.title.casefold().split() == earlier.issue.title.casefold().split():
        return True
    was_carried = issue.raised or (link and any(carried.key == issue.key for carried in link.open_issues))
    return bool(was_carried) and issue.key == earlier.issue.key and not earlier.left_out_of
