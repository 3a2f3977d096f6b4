"""Keep what a command prints from being obeyed by a CI service or a terminal.

It works on the finished stream, because wrapping can move a user's text to the start of a line, and because
libraries and a user's own function print too.
"""

import re

_COLOUR = r"\x1b\[[0-9;]*m"
_PROGRESS_BAR = r"\x1b\[(?:\?25[hl]|2K|1A)|\r"
_CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]"
# A reader of the log may pass over these.
_UNSEEN = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\u00ad\u200b-\u200f\u2060-\u2064\ufe00-\ufe0f\ufeff]")
# GitHub obeys `::` at the start of a line. It, Azure and TeamCity obey `##[` or `##NAME[` anywhere.
_COMMAND = re.compile(r"(?:^\s*::|##(?:vso|teamcity)?\[)\Z", re.IGNORECASE)
_PIECE = re.compile(f"({_UNSEEN.pattern}|[:\\[\\r\\n])")
_LONGEST_COMMAND = len("##teamcity[")


class LogGuard:
    """Escapes CI and terminal commands in one stream, even a command that is split between two writes."""

    def __init__(self, *, terminal: bool, colour: bool) -> None:
        allowed = [r"\r\n"]
        if terminal:
            allowed.append(_PROGRESS_BAR)
        if terminal or colour:
            allowed.append(_COLOUR)
        self._controls = re.compile(f"(?P<allowed>{'|'.join(allowed)})|{_CONTROL}")
        self._line = ""
        """The end of the current line, without its indent."""

    def __call__(self, text: str) -> str:
        """Spell out control characters, and put a space inside each command's marker."""
        text = self._controls.sub(lambda match: match["allowed"] or ascii(match[0])[1:-1], text)
        return "".join(map(self._defused, _PIECE.split(text)))

    def _defused(self, piece: str) -> str:
        if piece in ("\r", "\n"):
            self._line = ""
        elif not _UNSEEN.fullmatch(piece):
            if piece in (":", "[") and _COMMAND.search(self._line + piece):
                piece = f" {piece}"
            self._line = (self._line + piece).lstrip()
            if len(self._line) > _LONGEST_COMMAND:
                self._line = "…" + self._line[-_LONGEST_COMMAND:]
        return piece
