"""A validator's own written judgement of a run. It never changes the policy's result."""

import re
from datetime import date
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from governance.yamlfile import Section, Text

SEVERITIES = ("high", None, "medium", "low")
"""Worst first. An issue that nobody has rated may be grave."""


def _folded(given: object) -> object:
    return given.strip().casefold() or None if isinstance(given, str) else given


def _blank_is_none(given: object) -> object:
    return None if isinstance(given, str) and not given.strip() else given


def _iso_only(given: object) -> object:
    """pydantic would read a bare number as seconds since 1970."""
    if isinstance(given, str) and given.strip() and not re.fullmatch(r"\d{4}-\d\d-\d\d", given):
        raise ValueError(f"{given[:60]!r} is not a date. Write dates as 2026-12-31.")
    return _blank_is_none(given)


def _blank_is_empty(given: object) -> object:
    return () if given is None else given


_Words = Annotated[Text | None, BeforeValidator(_blank_is_none)]
_Day = Annotated[date | None, BeforeValidator(_iso_only)]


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


class Assessment(Section):
    record: Annotated[str | None, Field(pattern="^[0-9a-f]{64}$")] = None
    """The SHA-256 of the record that it is about. With it, no other run accepts this assessment."""
    dated: _Day = None
    """The day on which it was written."""
    summary: _Words = None
    """The opinion, in Markdown. Page one shows its start."""
    areas: Annotated[tuple[Area, ...], BeforeValidator(_blank_is_empty), Field(max_length=100)] = ()
    issues: Annotated[tuple[Issue, ...], BeforeValidator(_blank_is_empty), Field(max_length=1000)] = ()


class CheckedAssessment(Assessment):
    """An assessment that was read for one run, as a report shows it."""

    sha256: str
    as_of: date
    """The latest of the run's day, its own, and that of a sign-off that binds it."""
    signed: bool = False
    """Whether one of the sign-offs that are shown binds these very bytes."""

    @property
    def overdue(self) -> list[str]:
        """The ids of the open issues that were due before `as_of`."""
        return [one.id for one in self.issues if one.status == "open" and one.due and one.due < self.as_of]

    @property
    def open_issues(self) -> list[Issue]:
        """The worst first, and among equals the one that is due first."""
        still_open = (one for one in self.issues if one.status == "open")
        return sorted(still_open, key=lambda one: (SEVERITIES.index(one.severity), one.due or date.max))

    @property
    def closed_issues(self) -> list[Issue]:
        return [one for one in self.issues if one.status == "closed"]
