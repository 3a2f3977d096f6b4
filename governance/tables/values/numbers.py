"""Numbers as people and spreadsheets write them."""

import re
from dataclasses import dataclass
from typing import Literal

import polars as pl

Mark = Literal[".", ","]
MARK_NAMES = {".": "point", ",": "comma"}

_CODES = "USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|INR|BRL|MXN|ZAR|SGD|HKD"
_CURRENCY = rf"(?:US|[ACRS]|[CN]A|AU|NZ|HK|MX)?\$|[€£¥₹₩₺₽]|\b(?:{_CODES}|zł|Kč)\b|\bkr\b\.?"
_GAP = r"[ '’\u00a0\u202f\u2009]"


@dataclass(frozen=True)
class Numerals:
    """How one column writes its numbers."""

    mark: Mark = "."
    grouped: bool = False
    """Whether the other mark may separate thousands."""
    currency: str = ""
    percent: Literal["fraction", "number"] | None = None
    """Whether 12% is 0.12 or 12. A model might expect either, so with None it is not a number."""

    def parse(self, text: pl.Series) -> pl.Series:
        """Return Float64, with null for whatever is not a number."""
        plain = text
        if self.mark == ",":
            plain = text.str.replace(".", "?", literal=True).str.replace(",", ".", literal=True)
        numbers = plain.cast(pl.Float64, strict=False)
        if numbers.null_count() == text.null_count():
            return numbers
        rest = (numbers.is_null() & text.is_not_null()).arg_true()
        return numbers.scatter(rest, self._dressed(text.gather(rest)))

    def _dressed(self, text: pl.Series) -> pl.Series:
        if self.currency:
            sign = re.escape(self.currency)
            text = text.str.replace(rf"^{sign}\s*[-–]$|^[-–]\s*{sign}$", "0")  # As accountants write it.
            text = text.str.replace(rf"\s*{sign}\s*", "")
        text = text.str.replace("−", "-", literal=True).str.replace(r"^\((.*)\)$|^(.*)-$", "-${1}${2}")
        exponent = pl.Series([""]).new_from_index(0, len(text))
        if self.percent:
            exponent = exponent.set(text.str.ends_with("%"), "e-2" if self.percent == "fraction" else "")
            text = text.str.replace(r"\s*%$", "")
        mark, other = re.escape(self.mark), re.escape("," if self.mark == "." else ".")
        gap = f"(?:{_GAP}|{other})" if self.grouped else _GAP
        whole = rf"(?:\d*|[1-9]\d{{0,2}}(?:{gap}\d{{3}})+|[1-9]\d?(?:{gap}\d\d)+{gap}\d{{3}})"
        sound = text.str.contains(rf"^[-+]?{whole}(?:{mark}\d*)?(?:[eE][-+]?\d+)?$")
        bare = text.str.replace_all(gap, "").str.replace(mark, ".") + exponent
        return bare.cast(pl.Float64, strict=False).set(~sound, None)


@dataclass(frozen=True)
class DecimalMarkClues:
    """What a column's values say about its decimal mark."""

    point: int = 0
    comma: int = 0
    """How many values are numbers only with that mark."""
    doubtful: str | None = None
    """A value such as 1,234, which is a different number with each."""
    currency: str = ""
    percentage: str | None = None
    """One of the values, if most are percentages."""

    @property
    def mark(self) -> Mark | None:
        return None if not self.point + self.comma else "," if self.comma > self.point else "."

    @property
    def unanimous(self) -> bool:
        return bool(self.point) != bool(self.comma)


def clues(text: pl.Series) -> DecimalMarkClues:
    text = text.drop_nulls()
    symbols = text.str.extract(f"({_CURRENCY})").drop_nulls()
    currency = symbols[0] if len(symbols) else ""
    marked = text.filter(text.str.contains("[.,]"))
    doubtful = marked.str.contains(r"^[^\d.,]*[1-9]\d{0,2}[.,]\d{3}[^\d.,eE]*$")
    telling = marked.filter(~doubtful).head(2_000)
    point, comma = (Numerals(mark, True, currency, "fraction").parse(telling).count() for mark in (".", ","))
    doubts = marked.filter(doubtful)
    doubts = doubts.filter(Numerals(".", True, currency, "fraction").parse(doubts).is_not_null())
    shares = text.filter(text.str.contains(r"\d\s*%$"))
    percentage = shares[0] if 2 * len(shares) > len(text) else None
    return DecimalMarkClues(point, comma, doubts[0] if len(doubts) else None, currency, percentage)
