"""The errors that callers can expect, and the wording that they share."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any


class GovernanceError(Exception):
    """The base of every error that this package raises on purpose."""


@dataclass(frozen=True)
class Problem:
    """One thing that is wrong with an input. Code reads `key`, and never the sentences."""

    text: str
    remedy: str = ""
    place: str = ""
    """The file and, where it is known, the line."""
    key: str | None = None
    """The key that is at fault or would settle it, such as holdout.encoding."""

    def __str__(self) -> str:
        return ": ".join(filter(None, [self.place, f"{self.text} {self.remedy}".rstrip(" ")]))


class InputError(GovernanceError):
    """Bad input or set-up: nothing was decided. The message gives the place and the remedy."""

    def __init__(
        self,
        text: object = "",
        remedy: str = "",
        *,
        place: object = "",
        key: str | None = None,
        problems: Iterable[Problem] = (),
    ) -> None:
        """State one problem or, with `problems`, word several."""
        own = Problem(str(text), remedy, str(place), key)
        super().__init__(str(own))
        self.problems = tuple(problems) or (own,)


class NoGoError(GovernanceError):
    """The model may not be released. Only `Record.raise_for_decision` raises it."""

    def __init__(self, text: str, findings: Iterable[Any] = ()) -> None:
        super().__init__(text)
        self.findings = list(findings)
        """Those of the record that stand in the way."""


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
