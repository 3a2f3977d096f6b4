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


class Area(Section):
    name: Text
    rating: Annotated[Literal["green", "amber", "red"] | None, BeforeValidator(_folded)] = None
    text: _Words = None
    """Markdown."""


class Issue(Section):
    """One thing that someone must put right."""

    id: Text
    title: Text
    """One line."""
    severity: Annotated[Literal["high", "medium", "low"] | None, BeforeValidator(_folded)] = None
    owner: _Words = None
    due: _Day = None
    status: Annotated[Literal["open", "closed"], BeforeValidator(_folded)] = "open"
    text: _Words = None
    """Markdown."""
    finding: _Words = None
    """The id of the finding that it is about."""
    raised: _Day = None
    """For an issue of an earlier review: the day of that review."""
    overdue_since: _Day = None
    """A due date that it had missed when it was carried forward. A new due date does not hide it."""

    def is_overdue(self, day: date) -> bool:
        return self.status == "open" and self.due is not None and self.due < day


class Assessment(Section):
    record: Annotated[str | None, Field(pattern="^[0-9a-f]{64}$")] = None
    """The SHA-256 of the record that it is about. With it, no other run accepts this assessment."""
    dated: _Day = None
    """The day on which it was written."""
    summary: _Words = None
    """The opinion, in Markdown. Page one shows its start."""
    areas: Annotated[tuple[Area, ...], BeforeValidator(_blank_is_empty), Field(max_length=100)] = ()
    issues: Annotated[tuple[Issue, ...], BeforeValidator(_blank_is_empty), Field(max_length=1000)] = ()
