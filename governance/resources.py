"""Where the shipped templates, policies and examples are."""

from pathlib import Path
from typing import Literal


def shipped(folder: Literal["templates", "policies", "examples"]) -> Path:
    """Return the folder: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    return package / folder if (package / folder).is_dir() else package.parent / folder
