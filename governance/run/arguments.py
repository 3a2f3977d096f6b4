"""What callers pass in: paths, models' names and formats."""

import os
import re
from collections.abc import Collection
from typing import TypeGuard

from governance.errors import InputError

Where = str | os.PathLike[str]

DEFAULT_FORMATS = "json,html,pdf"


def is_path(given: object) -> TypeGuard[Where]:
    return isinstance(given, str | os.PathLike)


def function_name(path: str) -> str | None:
    """Return the name after the colon of module:function, which the module's hash does not cover."""
    named = re.search(r":([\w.]+)$", path)
    return named[1] if named else None


def parse_threshold(text: str) -> tuple[str, float]:
    """Read 0.5, decline=850 or market:BR=0.4 as a label and a number."""
    label, _, number = text.rpartition("=")
    try:
        return label, float(number)
    except ValueError:
        raise InputError(
            f"--threshold: '{number}' is not a number. Write 0.5, or NAME=850, or COLUMN:VALUE=0.4."
        ) from None


def parse_formats(given: str | Collection[str]) -> list[str]:
    names = (
        name.strip().lower()
        for text in ([given] if isinstance(given, str) else given)
        for name in text.split(",")
    )
    return [name for name in names if name]
