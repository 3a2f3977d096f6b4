"""The reader's own words. Our messages are written in general ones, such as event and alert."""

import re
from functools import cache

from governance.record.declared import Words
from governance.record.results import Decision, Purpose

DECISIONS: dict[Purpose, dict[Decision, str]] = {
    "release": {"go": "Go", "go_with_conditions": "Go with conditions", "no_go": "No-go"},
    "review": {"go": "No action", "go_with_conditions": "Watch", "no_go": "Act"},
}

# The longest phrase wins. A plural in -s and a capital letter follow by themselves.
_GENERAL = {"quiet non-event": "true negative"}
_PHRASES: dict[Words, dict[str, str]] = {
    "general": _GENERAL,
    "fraud": _GENERAL | {"event": "fraud", "an event": "a fraud", "non-event": "genuine case"},
    "credit": {
        "event": "default",
        "an event": "a default",
        "non-event": "non-default",
        "quiet non-event": "approved non-default",
        "by default, the": "overall, the",
        "alert": "decline",
        "an alert": "a decline",
        "alerted": "declined",
        "not alerted": "approved",
        "are alerts": "are declined",
        "are not alerts": "are approved",
        "are not alerts both times": "are declined in only one of the two",
        "is an alert": "is declined",
        "false alert": "wrong decline",
        "false-alert": "wrong-decline",
        "true alert": "correct decline",
        "alerting": "declining",
        "alerting on": "declining",
        "alerting on all rows and on none": "declining all rows and declining none",
        "alert on all": "decline all",
        "alert on none": "decline none",
        "alert on a": "decline of a",
        "alert on an event": "decline of a default",
        "that alerts on": "that declines",
        "each alerts on": "each declines",
        "raise an alert": "are declined",
        "raising no alert": "declining nobody",
        "(alert_rate": "(decline rate",
        "review reduction": "approval rate",
        "that nobody has to review": "that are approved",
        "threshold": "cut-off",
        "holdout": "validation sample",
        "reference": "development sample",
        "reference group": "reference group",
        "block release": "block go-live",
        "blocks release": "blocks go-live",
        "allows release": "allows go-live",
    },
}
# Unicode sets these two noncharacters aside for a program's internal use.
_OPEN, _CLOSE = "\ufdd0", "\ufdd1"
_VERBATIM = f"{_OPEN}[^{_CLOSE}]*{_CLOSE}"
_QUOTED = "|".join(
    rf"(?<![\w{_CLOSE}]){start}[^{_OPEN}\n]*?{end}(?!\w)" for start, end in ("''", '""', "``", "\u2018\u2019")
)


def verbatim(value: object) -> str:
    """Mark a user's text inside a message, so that `reword` leaves it alone and removes the mark."""
    return f"{_OPEN}{_unmarked(str(value))}{_CLOSE}"


def reword(message: str, words: Words) -> str:
    """Put a message into the reader's words, but for what is in quotes or marked as verbatim.

    >>> reword("An event that raises no false alert in holdout.csv", "credit")
    'A default that raises no wrong decline in holdout.csv'
    >>> reword(f"Few events where type is {verbatim('events')}", "fraud")
    'Few frauds where type is events'
    """
    return _unmarked(_replaced(message, words, f"{_VERBATIM}|{_QUOTED}"))


def reword_all(text: str, words: Words) -> str:
    """Reword text that holds no value, such as a definition or a template's markup, quotes and all."""
    return _replaced(text, words, "(?!)")


def _replaced(text: str, words: Words, kept: str) -> str:
    def change(match: re.Match[str]) -> str:
        if not (old := match["phrase"]):
            return match[0]
        new = _PHRASES[words][old.casefold()] + match["plural"]
        return new[0].upper() + new[1:] if old[0].isupper() else new

    return _pattern(words, kept).sub(change, text)


def _unmarked(text: str) -> str:
    return text.replace(_OPEN, "").replace(_CLOSE, "")


@cache
def _pattern(words: Words, kept: str) -> re.Pattern[str]:
    """Match what is kept, or else a phrase that is no part of a key, a file's name or a path."""
    choices = "|".join(map(re.escape, sorted(_PHRASES[words], key=len, reverse=True)))
    phrase = rf"(?<![\w./\\])(?i:(?P<phrase>{choices})(?P<plural>s?))(?![\w/\\]|\.\w)"
    return re.compile(f"{kept}|{phrase}")
