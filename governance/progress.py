"""The callback through which long steps report progress."""

from collections.abc import Callable

Progress = Callable[[str, float, float | None], None]
"""Called with the step's name, the work done, and the whole work if that is known."""


def silent(step: str, done: float, total: float | None) -> None:
    """Ignore progress."""
