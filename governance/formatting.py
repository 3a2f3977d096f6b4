"""Format figures and users' text for display."""

import hashlib
import math
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from typing import Literal

Unit = Literal["count", "share", "share_gain", "rare_share", "number", "money", "ms", "rows_per_second"]
SHARES = {"share": 100, "share_gain": 100, "rare_share": 10_000}
"""The units that are stored and limited as shares, each with what it is printed out of."""

LONGEST_VALUE = 120
"""The characters of a segment's value that a record keeps."""

_SUFFIX = {
    "share": "%",
    "share_gain": " points",
    "rare_share": " per 10,000",
    "ms": " ms",
    "rows_per_second": " rows/s",
}
_BIDI_OVERRIDES = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\ufffe\uffff")


def figure(
    value: float | None, unit: Unit, *, limits: Iterable[float | None] = (), currency: str = ""
) -> str:
    """Round a value for print, but never onto or across a limit, nor to 0 or 100% unless it is that.

    >>> figure(0.699996, "share", limits=[0.7]), figure(0.99995, "share")
    ('69.9996%', '99.995%')
    >>> figure(0.00123, "rare_share"), figure(-0.118, "share_gain")
    ('12.3 per 10,000', '−11.8 points')
    """
    if value is None:
        return "no value"
    scale = SHARES.get(unit, 1)
    marks = [0.0, *(limit for limit in limits if limit is not None)]
    if unit in (*SHARES, "number"):
        marks.append(1.0)
    decimals = _usual_decimals(value * scale, unit)
    if unit == "number" and 0 < abs(value) < 1e-6 and all(m == 0 or abs(m) > 2e-6 for m in marks):
        return f"{value:.1e}".replace("-", "−")
    # A limit that is printed short stands for every value that is the same to those digits.
    near = (cut for mark in marks if (cut := _short(mark)) != _as_typed(mark) and cut == _short(value, 0))
    exact, exact_marks = next(near, _as_typed(value)) * scale, [_short(mark) * scale for mark in marks]
    while any(Decimal(f"{exact:.{decimals}f}").compare(m) != exact.compare(m) for m in exact_marks):
        decimals += 1
    return _dress(f"{exact:,.{decimals}f}", unit, currency)


def limits_text(at_least: float | None, at_most: float | None, unit: Unit, currency: str = "") -> str:
    """Word a requirement's limits as they were set, but one pasted from a calculation to six digits."""

    def exact(limit: float) -> str:
        digits = f"{(_short(limit) * SHARES.get(unit, 1)).normalize():,f}"
        return ("" if _short(limit) == _as_typed(limit) else "about ") + _dress(digits, unit, currency)

    if at_least is not None and at_most is not None:
        return f"from {exact(at_least)} to {exact(at_most)}"
    if at_least is not None:
        return f"at least {exact(at_least)}"
    return "" if at_most is None else f"at most {exact(at_most)}"


def counted(number: int, noun: str) -> str:
    """Return '1 event' or '1,200 events'."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Iterable[str], most: int | None = None, *, last_separator: str = " and ") -> str:
    """Join names for a sentence. Beyond `most`, the rest are counted.

    >>> listed("abc"), listed("abc", last_separator=", "), listed("abcde", most=2)
    ('a, b and c', 'a, b, c', 'a, b and 3 more')
    """
    names = list(names)
    if most is not None and len(names) > most:
        return f"{', '.join(names[:most])} and {len(names) - most:,} more"
    return last_separator.join([", ".join(names[:-1]), names[-1]]) if len(names) > 1 else "".join(names)


def shortened(value: str) -> str:
    """Cut a very long value short. It ends in a hash of the whole, so that values which differ still do.

    >>> shortened("north"), len(shortened("x" * 5000))
    ('north', 120)
    """
    if len(value) <= LONGEST_VALUE:
        return value
    ending = "…" + hashlib.sha256(value.encode(errors="surrogatepass")).hexdigest()[:10]
    return value[: LONGEST_VALUE - len(ending)] + ending


def printable(text: str) -> str:
    """Spell out control characters, which could drive a terminal, reorder text or break XML."""
    if text.isprintable():
        return text
    return "".join(
        char.encode("unicode_escape").decode()
        if char not in "\n\t" and (unicodedata.category(char) in ("Cc", "Cs") or char in _BIDI_OVERRIDES)
        else char
        for char in text
    )


def _usual_decimals(shown: float, unit: Unit) -> int:
    if shown == 0 or unit in ("count", "rows_per_second") or (unit == "share" and shown == 100):
        return 0
    if unit == "money":
        return 0 if abs(shown) >= 1000 else 2
    if unit in ("share", "share_gain"):
        gap = min(abs(shown), abs(100 - shown))
        return 1 if gap >= 1 else min((1 if abs(shown) < 1 else 0) - math.floor(math.log10(gap)), 12)
    return min(max(2 - math.floor(math.log10(abs(shown))), 0), 12)


def _as_typed(value: float) -> Decimal:
    """Return the shortest decimal that is this float, so that 0.796 × 100 is 79.6."""
    return Decimal(repr(float(value) + 0.0))


def _short(value: float, most: int = 11) -> Decimal:
    typed = _as_typed(value)
    return typed if len(typed.normalize().as_tuple().digits) <= most else Decimal(f"{value:.6g}")


def _dress(digits: str, unit: Unit, currency: str) -> str:
    suffix = f" {currency}" if unit == "money" and currency else _SUFFIX.get(unit, "")
    return digits.replace("-", "−") + suffix


def confidence_text(confidence: float) -> str:
    """Return a level with the digits that it needs.

    >>> confidence_text(0.95), confidence_text(1 - 0.05 / 4), confidence_text(1 - 0.05 / 600)
    ('95%', '98.75%', '99.9917%')
    """
    return f"{round(100 * confidence, max(2, -math.floor(math.log10(1 - confidence)) - 1)):.12g}%"
