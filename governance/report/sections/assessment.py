"""An assessment, ordered and worded for the report."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date

from markupsafe import Markup

from governance.digests import digest_bytes
from governance.formatting import counted, listed
from governance.record import Assessment, CheckedSignoff, Issue, Record
from governance.report.layout import prose
from governance.report.wording import day, in_utc
from governance.yamlfile import LoadedFile

# An issue that nobody has rated may be grave.
_WORST_FIRST = ("high", None, "medium", "low")


class Review:
    def __init__(
        self, written: LoadedFile[Assessment], record: Record, signoffs: Sequence[CheckedSignoff]
    ) -> None:
        content = written.content
        self.sha256 = digest_bytes(written.file.data).sha256
        self.summary, self.areas, self.dated = content.summary, content.areas, content.dated
        self.previous = content.previous
        self._as_carried = {
            issue.key: issue for issue in (self.previous.open_issues if self.previous else ())
        }
        self._findings = {finding.id: finding for finding in record.findings}
        self.opinion = prose.opening(content.summary)
        days = [
            in_utc(moment).date()
            for moment in (record.created, *(checked.signoff.dated for checked in signoffs))
        ]
        self.as_of = max(*days, content.dated or date.min)
        """The day on which issues are overdue or not. Never today, so that a copy can be drawn again."""
        self.signers = self._people(signoffs, same=True)
        self.other_signers = [
            person for person in self._people(signoffs, same=False) if person not in self.signers
        ]
        """The people who signed only another version of the assessment."""
        self.open_issues = sorted((issue for issue in content.issues if issue.status == "open"), key=gravity)
        self.closed_issues = [issue for issue in content.issues if issue.status == "closed"]

    def html(self, text: str | None) -> Markup:
        return prose.markdown(text)

    def overdue(self, issue: Issue) -> bool:
        return issue.is_overdue(self.as_of)

    def history(self, issue: Issue) -> str:
        """Say where an issue came from, and whether it has missed a date."""
        parts = [
            f"Finding: {issue.finding}." if issue.finding else "",
            f"Raised on {day(issue.raised)}." if issue.raised else "",
            f"It missed an earlier due date, {day(issue.overdue_since)}."
            if issue.overdue_since and issue.overdue_since != issue.due
            else "",
            *self._changes(issue),
            f"Closed on {day(issue.closed_on)}." if issue.closed_on else "",
        ]
        return " ".join(filter(None, parts))

    def _changes(self, issue: Issue) -> Iterator[str]:
        """Say what has been rewritten since the last review, so that no issue is played down unseen."""
        if (was := self._as_carried.get(issue.key)) is None:
            return
        if was.title.split() != issue.title.split():
            yield f"At the last review its title was “{was.title}”."
        if was.severity and was.severity != issue.severity:
            yield f"At the last review its severity was {was.severity}."
        if was.due and was.due not in (issue.due, issue.overdue_since):
            yield f"At the last review it was due on {day(was.due)}."

    def trail(self) -> str:
        """Say which review this one follows, and what became of its open issues."""
        if self.previous is None:
            return "It names no earlier review."
        follows = f"It follows the review of {day(self.previous.dated)}, which left"
        if not self._as_carried:
            return f"{follows} no issue open."
        closed = sum(issue.key in self._as_carried for issue in self.closed_issues)
        since = f"{closed or 'None'} {'have' if closed > 1 else 'has'} been closed since."
        return f"{follows} {counted(len(self._as_carried), 'issue')} open. {since}"

    def since(self, issue: Issue) -> str:
        """Say how an issue's finding stands now, because an earlier review's issue keeps its text."""
        if not (issue.raised and issue.finding):
            return ""
        if now := self._findings.get(issue.finding):
            return f"In this run it is {now.light}. {now.explanation}"
        return "This run has no such finding."

    def is_now_green(self, issue: Issue) -> bool:
        """Whether an earlier review's issue is about a finding that this run meets."""
        now = self._findings.get(issue.finding or "")
        return bool(issue.raised and now and now.is_clear)

    def closed_but_unmet(self) -> list[str]:
        """Return a sentence for each closed issue whose finding this run still does not meet."""
        return [
            f"{issue.id} was closed, but its finding is still {now.light}."
            for issue in self.closed_issues
            if (now := self._findings.get(issue.finding or "")) and not now.is_clear
        ]

    def tally(self) -> str:
        """Return '3 open issues: 1 high and 2 low; 1 overdue'."""
        if not self.open_issues:
            return "No open issues"
        counts = Counter(issue.severity or "not rated" for issue in self.open_issues)
        late = sum(map(self.overdue, self.open_issues))
        kinds = listed(f"{number} {severity}" for severity, number in counts.items())
        return f"{counted(len(self.open_issues), 'open issue')}: {kinds}{f'; {late} overdue' if late else ''}"

    def standing(self) -> str:
        """Say who signed this version of the assessment."""
        signed = (
            f"Signed off by {listed(self.signers)}."
            if self.signers
            else "A draft: no sign-off in this copy binds it."
        )
        return signed + (
            f" Another version was signed off by {listed(self.other_signers)}." if self.other_signers else ""
        )

    def summary_lines(self) -> list[tuple[str, str]]:
        lines = [
            ("Opinion", self.opinion or "Not given."),
            ("Standing", self.standing()),
            ("Issues", f"{self.tally()}."),
        ]
        return lines + [
            (issue.id, f"{issue.title} ({self._terms(issue)})") for issue in self.open_issues[:10]
        ]

    def _terms(self, issue: Issue) -> str:
        due = f"due {day(issue.due)}" if issue.due else ""
        marks = (
            "overdue" if self.overdue(issue) else "",
            "its finding is now green" if self.is_now_green(issue) else "",
        )
        return ", ".join(filter(None, [issue.severity or "not rated", issue.owner, due, *marks]))

    def _people(self, signoffs: Sequence[CheckedSignoff], *, same: bool) -> list[str]:
        binding = (checked.signoff for checked in signoffs if checked.signoff.assessment_sha256)
        chosen = (signoff for signoff in binding if (signoff.assessment_sha256 == self.sha256) == same)
        return list(dict.fromkeys(f"{signoff.name} ({signoff.role})" for signoff in chosen))


def gravity(issue: Issue) -> tuple[int, date]:
    """Return a sort key that puts the most severe issues first, and among those the earliest due."""
    return _WORST_FIRST.index(issue.severity), issue.due or date.max
