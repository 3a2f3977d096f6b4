"""A person's judgement of a record, kept apart from the policy's result."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from pydantic import Field

from governance.record.assessment import Assessment, PreviousReview
from governance.record.base import Stored

SignoffRole = Literal["validator", "approver"]


class Signoff(Stored):
    format: Literal[1, 2, 3] = 1
    """The lowest that will do: 2 adds the assessment, and 3 the earlier sign-offs."""
    record_sha256: str
    role: SignoffRole
    name: str
    verdict: Literal["approve", "approve_with_conditions", "reject"]
    comment: str | None = None
    dated: datetime
    assessment_sha256: str | None = Field(None, pattern="^[0-9a-f]{64}$")
    earlier: dict[str, str] = Field(default_factory=dict)
    """The SHA-256 of each sign-off that the run had when this one was made, by its file."""


class CheckedSignoff(Stored):
    """A sign-off that was read from a folder and is about that folder's record."""

    file: str
    signoff: Signoff
    sha256: str = ""
    """The file's."""
    key_id: str | None = None
    """The key that signed it, or None if it is unsigned."""
    trusted: bool = False
    """Whether the reader supplied that key, for this role or for any."""
    trusted_in_role: bool = False
    """Whether the reader supplied it for this very role."""
    also_as: SignoffRole | None = None
    """The other role, if the same name or the same key signed in it too."""

    def is_by(self, name: str, key_id: str | None) -> bool:
        """Whether it bears this key or this name."""
        return (key_id is not None and key_id == self.key_id) or (
            name.casefold().split() == self.signoff.name.casefold().split()
        )


class Rejection(Stored):
    """A rejection of a run that `--force` replaced."""

    signoff: Signoff
    key_id: str | None = None
    model_sha256: str


class Rejections(Stored):
    """The rejections that a run took over from earlier runs in its folder."""

    format: int = 1
    rejections: list[Rejection]


@dataclass(frozen=True)
class Judgements:
    """All that people have said of one run, gathered from its folder and from its packages."""

    signoffs: tuple[CheckedSignoff, ...] = ()
    """The oldest comes first."""
    rejections: tuple[Rejection, ...] = ()
    """Those of replaced runs that still stand."""
    assessments: Mapping[str, Assessment] = field(default_factory=dict)
    """Each signed version, by its SHA-256."""
    previous: PreviousReview | None = None
    """The review that a package says it follows."""

    def merged(self, other: "Judgements") -> "Judgements":
        """Join two copies of a run. One may have been signed off after the other was made."""
        signoffs = {checked.sha256: checked for checked in (*self.signoffs, *other.signoffs)}
        fuller = max(self, other, key=lambda copy: len(copy.signoffs))
        return Judgements(
            tuple(sorted(signoffs.values(), key=lambda checked: checked.signoff.dated.timestamp())),
            fuller.rejections,
            {**self.assessments, **other.assessments},
            self.previous or other.previous,
        )

    def current_assessments(self) -> list[Assessment]:
        """Return each person's latest version. There is one, unless people signed different ones."""
        latest = {
            (checked.signoff.role, checked.signoff.name): checked.signoff.assessment_sha256
            for checked in self.signoffs
            if checked.signoff.assessment_sha256
        }
        return [self.assessments[sha256] for sha256 in dict.fromkeys(latest.values())]
