"""The errors that callers can expect, and the wording that they share."""

from collections.abc import Iterable
from difflib import get_close_matches


class GovernanceError(Exception):
    """The base of every error that this package raises on purpose."""


class InputError(GovernanceError):
    """Bad input or set-up: nothing was decided. The message gives the place and the remedy."""


def suggest(word: str, known: Iterable[str], *, most: int = 30) -> str:
    """Return a sentence that offers the nearest known word, or lists the known ones."""
    by_folded = {name.casefold(): name for name in known}
    if close := get_close_matches(word.casefold(), by_folded, n=1):
        return f"Did you mean '{by_folded[close[0]]}'?"
    names = list(by_folded.values())
    if not names:
        return "There are none to choose from."
    return f"Choose from: {', '.join(names[:most])}{', …' if len(names) > most else '.'}"


def missing_extra(purpose: str, extra: str) -> InputError:
    """Return the error for an optional library that is not installed."""
    return InputError(
        f"{purpose} needs the '{extra}' extra. In the project's folder, run: pip install '.[{extra}]'"
    )
