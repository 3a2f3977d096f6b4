"""A validator's own written judgement of a run. It never changes the policy's result."""

from datetime import date
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from governance.yamlfile import Day, Section, Text


def _folded(given: object) -> object:
    return given.strip().casefold() or None if isinstance(given, str) else given


def _blank_is_none(given: object) -> object:
    return None if isinstance(given, str) and not given.strip() else given


def _blank_is_empty(given: object) -> object:
    return () if given is None else given


_Words = Annotated[Text | None, BeforeValidator(_blank_is_none)]
_Day = Annotated[Day | None, BeforeValidator(_blank_is_none)]
_Sha256 = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]


class Area(Section):
    name: Text
    """The subject, such as Conceptual soundness."""
    rating: Annotated[Literal["green", "amber", "red"] | None, BeforeValidator(_folded)] = None
    """The validator's rating of it."""
    text: _Words = None
    """The reasons for the rating, in Markdown."""


class CarriedIssue(Section):
    """An issue as the last review left it."""

    id: Text
    """A name such as V-1, which the issue keeps from review to review."""
    title: Text
    """What is wrong, in one line."""
    severity: Annotated[Literal["high", "medium", "low"] | None, BeforeValidator(_folded)] = None
    """How much it matters. An issue without one ranks just below the high ones."""
    owner: _Words = None
    """Who must put it right."""
    due: _Day = None
    """The day by which it must be put right."""

    @property
    def key(self) -> str:
        """The id without case or spaces, by which two issues are the same."""
        return "".join(self.id.split()).casefold()


class Issue(CarriedIssue):
    """One thing that someone must put right."""

    status: Annotated[Literal["open", "closed"], BeforeValidator(_folded)] = "open"
    """Whether it is still to be put right."""
    text: _Words = None
    """What is wrong and what must be done, in Markdown."""
    finding: _Words = None
    """The id of the finding that it is about."""
    raised: _Day = None
    """For an issue of an earlier review: the day of that review."""
    overdue_since: _Day = None
    """A due date that it had missed when it was carried forward. A new due date does not hide it."""
    closed_on: _Day = None
    """The day on which it was closed. An issue of an earlier review cannot be closed without it."""
    evidence: _Words = None
    """What shows that it was put right, in Markdown. An issue of an earlier review needs it to be closed."""

    def is_overdue(self, day: date) -> bool:
        return self.status == "open" and self.due is not None and self.due < day


class PreviousReview(Section):
    """The review that this one follows. `governance assess --previous` writes it, and nobody edits it."""

    model: Text
    """The name of the model that it reviewed."""
    dated: Day
    """The day of its assessment."""
    record: _Sha256
    """The SHA-256 of its record."""
    package: _Sha256 | None = None
    """The SHA-256 of its package's statement.json, if it was given as a package."""
    last_number: int = 0
    """The highest number that any earlier review gave an issue, so that no id is used again."""
    open_issues: Annotated[tuple[CarriedIssue, ...], BeforeValidator(_blank_is_empty)] = ()
    """Each must be among this review's issues, open or closed."""
    checksum: _Sha256 | None = None
    """It shows an edit to the other keys."""


class Assessment(Section):
    record: _Sha256 | None = None
    """The SHA-256 of the record that it is about. With it, no other run accepts this assessment."""
    dated: _Day = None
    """The day on which it was written."""
    summary: _Words = None
    """The opinion, in Markdown. Page one shows its start."""
    areas: Annotated[tuple[Area, ...], BeforeValidator(_blank_is_empty), Field(max_length=100)] = ()
    """The subjects that were reviewed, each with a rating."""
    issues: Annotated[tuple[Issue, ...], BeforeValidator(_blank_is_empty), Field(max_length=1000)] = ()
    """What must be put right, and what has been."""
    previous: PreviousReview | None = None
    """The review that this one follows. `governance assess --previous` writes it."""
