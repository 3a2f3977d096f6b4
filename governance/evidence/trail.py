"""The file in which a package names the review before it, and the package that it replaced."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import ValidationError

from governance.evidence.files import content
from governance.evidence.statement import DamageError
from governance.record.assessment import PreviousReview
from governance.record.base import Stored

TRAIL_FILE = "trail.json"


class Trail(Stored):
    """Its format is the package's. A package is named by the SHA-256 of its statement.json."""

    previous: PreviousReview | None = None
    replaces: str | None = None
    """The package that this one was made from, or that `--force` moved aside for it."""

    def to_json(self) -> bytes:
        return self.model_dump_json(indent=1).encode() + b"\n"

    def sentences(self) -> Iterator[str]:
        if link := self.previous:
            named = f"package is {link.package}" if link.package else f"record has SHA-256 {link.record}"
            yield f"It follows the review of {link.model} of {link.dated}, whose {named}."
        else:
            yield "It names no earlier review."
        if self.replaces:
            yield f"It replaces the package {self.replaces}."


def read_trail(package: Path) -> Trail:
    """Return a package's trail. Packages of format 2 have none."""
    file = package / TRAIL_FILE
    try:
        return Trail.model_validate_json(content(file, most=None)) if file.exists() else Trail()
    except ValidationError as error:
        raise DamageError("was altered: it is not a well-formed trail.") from error
