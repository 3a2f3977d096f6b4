"""A person's judgement of a record, kept apart from the policy's result."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from governance.record.base import Stored


class Signoff(Stored):
    format: Literal[1, 2] = 1
    """2 only with an assessment, so that release 1 still reads every other sign-off."""
    record_sha256: str
    role: Literal["validator", "approver"]
    name: str
    verdict: Literal["approve", "approve_with_conditions", "reject"]
    comment: str | None = None
    dated: datetime
    assessment_sha256: str | None = Field(None, pattern="^[0-9a-f]{64}$")


class CheckedSignoff(Stored):
    """A sign-off that was read from a folder and is about that folder's record."""

    file: str
    signoff: Signoff
    key_id: str | None = None
    """The key that signed it, or None if it is unsigned."""
    trusted: bool = False
    """Whether that key is one that the reader supplied."""
