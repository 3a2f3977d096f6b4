"""Read one bin as scorecardpy and optbinning export it, or as people type it."""

import math
import re
import unicodedata
from dataclasses import dataclass

from governance.columns import Range, spell

JOIN = "%,%"
"""What scorecardpy puts between the parts of a bin."""
SPECIAL = "special"
"""optbinning always writes this bin, and never the codes that it stands for."""
MISSING = {"missing", "(missing)", "<missing>", "missing value", "missing values", "null", "nan", "(blank)"}
OTHERWISE = {"else", "otherwise", "all other", "all others", "anything else", "(other)", "*"}
"""A plain 'other' is not among them, because it is so often a category's own name."""

_PLAIN = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
_ENDLESS = r"[-+]?inf(?:inity)?|low|high|min|max"
_NUMBER = rf"([-+]?(?:\d+(?:[.,]\d+| \d{{3}})*\.?|\.\d+)(?:e[-+]?\d+)?|{_ENDLESS})"
_SYMBOLS = str.maketrans(
    {"−": "-", "–": "-", "—": "-", "≤": "<=", "≥": ">=", "∞": "inf", "\xa0": " ", "$": "", "€": "", "£": ""}
)
_WORDS = {
    r"(?:under|below|less than)\b": "<",
    r"(?:over|above|more than|greater than)\b(?=.)": ">",
    r"^(?:up to|at most)\b": "<=",
    r"^at least\b": ">=",
}
_BRACKETS = (
    re.compile(rf"([\[(\]]) ?{_NUMBER} ?(?:;|, ) ?{_NUMBER} ?([\])\[])"),
    re.compile(rf"([\[(\]]) ?({_PLAIN}|{_ENDLESS}) ?,({_PLAIN}|{_ENDLESS}) ?([\])\[])"),
)
_QUOTED = re.compile(r"'([^']*)'|\"([^\"]*)\"")
_LIST = re.compile(r"(?:<\w+>\s*)?\[(.*?)\](?:\s*(?:Length|Categories).*)?", re.DOTALL)


class NotationError(ValueError):
    """A bin that could be read in two ways. The message says how to write it."""


@dataclass(frozen=True)
class Notation:
    variable: str
    decimal_comma: bool
    """Whether the file is from where a comma is the decimal mark, as one with semicolons is."""

    def number(self, text: str) -> float | None:
        """Return the finite number that the text is, if it is one."""
        plain = _tidy(text)
        if not re.fullmatch(_NUMBER, plain) or re.fullmatch(_ENDLESS, plain):
            return None
        return self._value(plain)

    def range(self, text: str) -> Range | None:
        """Return the range that the text is, if it is one.

        >>> Notation("age", False).range("25 to under 35")
        Range(low=25.0, high=35.0, closed='left')
        """
        plain = _tidy(text)
        for pattern in _BRACKETS:
            if match := pattern.fullmatch(plain):
                return self._between(match[2], match[3], match[1] == "[", match[4] == "]")
        plain = re.sub(r"(?:or|and) (?:less|under|below|fewer|lower|younger)$", "or fewer", plain)
        plain = re.sub(r"(?:or|and) (?:more|over|above|up|higher|older)$", "+", plain)
        name = rf"(?:{re.escape(self.variable.casefold())}|x|value|\.\.\.)"
        plain = re.sub(rf"(?<![a-z_]){name}(?![a-z_])", "x", plain)
        for words, sign in _WORDS.items():
            plain = re.sub(words, sign, plain)
        if match := re.fullmatch(rf"{_NUMBER} ?<(=?) ?x ?<(=?) ?{_NUMBER}", plain):
            return self._between(match[1], match[4], bool(match[2]), bool(match[3]))
        if match := re.fullmatch(rf"x? ?>(=?) ?{_NUMBER} ?(?:and|&|to|-|, )? ?x? ?<(=?) ?{_NUMBER}", plain):
            return self._between(match[2], match[4], bool(match[1]), bool(match[3]))
        if match := re.fullmatch(rf"(> ?)?{_NUMBER} ?(?:-|to|\.\.) ?(<(?!=)|<=)? ?{_NUMBER}", plain):
            return self._between(match[2], match[4], not match[1], match[3] != "<")
        if match := re.fullmatch(rf"x? ?([<>])(=?) ?{_NUMBER}", plain):
            low, high = ("-inf", match[3]) if match[1] == "<" else (match[3], "inf")
            return self._between(low, high, bool(match[2]), bool(match[2]))
        if match := re.fullmatch(rf"{_NUMBER} ?(\+|or fewer)", plain):
            low, high = (match[1], "inf") if match[2] == "+" else ("-inf", match[1])
            return self._between(low, high, True, True)
        return None

    def _between(self, low: str, high: str, holds_low: bool, holds_high: bool) -> Range | None:
        start, end = self._value(low), self._value(high)
        if start is None or end is None:
            return None
        return Range.of(start, end, holds_low or math.isinf(start), holds_high and not math.isinf(end))

    def _value(self, text: str) -> float | None:
        if text in ("low", "min", "high", "max"):
            return -math.inf if text in ("low", "min") else math.inf
        text = text.replace(" ", "")
        grouped = re.fullmatch(r"[-+]?[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*", text)
        if grouped and (grouped[2] or (grouped[1] == "," and not self.decimal_comma)):
            text = text.replace(grouped[1], "")
        elif grouped and self.decimal_comma:
            raise NotationError(
                f"{text} could have decimals or thousands. Write it with no mark for thousands, or with a "
                "fourth decimal."
            )
        try:
            return float(text.replace(",", "."))
        except ValueError:
            return None


def is_bracketed(text: str) -> bool:
    return any(pattern.fullmatch(_tidy(text)) for pattern in _BRACKETS)


def listed(text: str) -> list[str] | None:
    """Return the categories of a bin that optbinning wrote as an array, if it is one.

    >>> listed("['high school' 'other']"), listed("[1. 2.]")
    (['high school', 'other'], ['1.', '2.'])
    """
    if not (match := _LIST.fullmatch(text)):
        return None
    if quoted := _QUOTED.findall(match[1]):
        return [single or double for single, double in quoted]
    return [part.strip() for part in (match[1].split(",") if "," in match[1] else match[1].split())]


def without_array_type(text: str) -> str:
    """Drop the lines that pandas prints round an array, which optbinning's export keeps."""
    match = _LIST.fullmatch(text)
    return f"[{' '.join(match[1].split())}]" if match else text


def spellings(category: str) -> list[str]:
    """Return a category as it is written, and as the reader spells it if a table stores it typed."""
    if re.fullmatch(r"-?\d+\.0*", category):
        return [category, spell(float(category))]
    if category.lower() in ("true", "false"):
        return [category, category.lower()]
    return [category, unicodedata.normalize("NFC", category).replace("\xa0", " ")]


def _tidy(text: str) -> str:
    return " ".join(text.translate(_SYMBOLS).casefold().split())
