"""The formats that a caller asks for."""

from collections.abc import Collection

DEFAULT_FORMATS = "json,html,pdf"


def parse_formats(given: str | Collection[str]) -> list[str]:
    names = (
        name.strip().lower()
        for text in ([given] if isinstance(given, str) else given)
        for name in text.split(",")
    )
    return [name for name in names if name]
