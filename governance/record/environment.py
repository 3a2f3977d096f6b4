"""Where a run took place, and how its report looks."""

from typing import Literal

from pydantic import Field

from governance.record.base import Stored
from governance.record.declared import Words


class Environment(Stored):
    governance: str
    python: str
    platform: str
    processor: str
    cores: int
    threads: int
    workers: int | None = None
    """The cluster's workers, if one was used."""
    libraries: dict[str, str]


class Look(Stored):
    """The firm's own marks, kept so that the report can be redrawn from the record alone."""

    organisation: str | None = None
    logo: str | None = Field(None, pattern=r"^data:image/(png|jpeg);base64,[A-Za-z0-9+/=]+$")
    colour: str | None = Field(None, pattern="^#[0-9a-fA-F]{6}$")
    paper: Literal["A4", "Letter"] = "A4"
    words: Words = "general"
    templates: dict[str, str] = Field(default_factory=dict)
    """The text of each replaced template, by name."""
