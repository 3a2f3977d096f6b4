"""What callers pass in: paths, models' names and formats."""

import os
import re
from collections.abc import Collection
from datetime import date, datetime, timedelta
from typing import TypeGuard

from governance.errors import InputError
from governance.formatting import printable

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


def parse_as_of(given: date | str) -> date:
    """Read a day in any spelling that a plan takes."""
    from pydantic import TypeAdapter, ValidationError

    from governance.yamlfile import Day

    try:
        day: date = TypeAdapter(Day).validate_python(
            given.date() if isinstance(given, datetime) else str(given).strip()
        )
    except ValidationError:
        raise InputError(
            f"--as-of: {printable(repr(given))} is not clearly one day. Write it as 2026-09-14."
        ) from None
    if day > date.today() + timedelta(days=1):
        raise InputError(f"--as-of: {day} is in the future. Give the day on which the labels were taken.")
    return day


def parse_formats(given: str | Collection[str]) -> list[str]:
    names = (
        name.strip().lower()
        for text in ([given] if isinstance(given, str) else given)
        for name in text.split(",")
    )
    return [name for name in names if name]
