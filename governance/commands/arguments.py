"""What callers pass in: paths, models' names and formats."""

import os
import re
from collections.abc import Collection
from typing import TypeGuard

Where = str | os.PathLike[str]

DEFAULT_FORMATS = "json,html,pdf"


def is_path(given: object) -> TypeGuard[Where]:
    return isinstance(given, str | os.PathLike)


def function_name(path: str) -> str | None:
    """Return the name after the colon of module:function, which the module's hash does not cover."""
    named = re.search(r":([\w.]+)$", path)
    return named[1] if named else None


def parse_formats(given: str | Collection[str]) -> list[str]:
    names = (
        name.strip().lower()
        for text in ([given] if isinstance(given, str) else given)
        for name in text.split(",")
    )
    return [name for name in names if name]
