"""A person's judgement of a record, kept apart from the policy's result."""

from datetime import datetime
from typing import Literal

from pydantic import Field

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
