"""Values, comments and paths as a plan holds them, each on one line."""

import json
import os
import re
from pathlib import Path


def relative(path: Path, out: Path) -> str:
    target = path.parent.resolve() / path.name
    try:
        return Path(os.path.relpath(target, out.resolve())).as_posix()
    except ValueError:  # On Windows, two drives have no relative path.
        return target.as_posix()


def leaf(key: str) -> str:
    return key.rpartition(".")[2]


def inline(value: object) -> str:
    """Return a value on one line. Text is quoted unless it is a word that YAML can only take as text."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(inline, value)) + "]"
    special = r"(?i)null|true|false|yes|no|on|off|y|n"
    if (
        isinstance(value, str)
        and re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", value)
        and not re.fullmatch(special, value)
    ):
        return value
    return _escaped(json.dumps(value, ensure_ascii=False))


def comment(text: str) -> str:
    return _escaped(" ".join(text.split()))


def _escaped(text: str) -> str:
    return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in text)
