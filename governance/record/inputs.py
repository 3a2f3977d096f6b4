"""The files and objects that a run read."""

from typing import Literal

from governance.record.base import Stored

Role = Literal[
    "plan",
    "policy",
    "waivers",
    "holdout",
    "labels",
    "reference",
    "model",
    "challenger",
    "master_scale",
    "metrics",
]


class Input(Stored):
    role: Role
    path: str
    """As it was typed, or a description of an object that was passed from Python."""
    sha256: str | None
    """Null only for a model that was passed as an object and has no bytes to hash."""
    size: int | None = None
