"""Turn one stored column into the type that is asked of it."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import polars as pl

from governance.columns import as_text
from governance.tables.values import times
from governance.tables.values.categories import (
    MISSING,
    MISSING_UNLESS_TEXT,
    PAIRS,
    as_if_typed,
    cleaned,
    label_text,
)
from governance.tables.values.numbers import Numerals

Form = Literal["number", "category", "text", "label", "boolean", "datetime", "stored"]
"""A category is text in which 2.0 is 2. 'stored' leaves a typed column as it is."""

_TRUTHS = dict.fromkeys(PAIRS, True) | dict.fromkeys(PAIRS.values(), False)
_DASHES = [" -   ", "-   "]
"""Zero in Excel's accounting format, with no currency. Without that padding, it could be a missing value."""


def is_text(dtype: pl.DataType) -> bool:
    return dtype in (pl.String, pl.Categorical, pl.Enum)


@dataclass(frozen=True)
class Field:
    """One column of the file in one form. Several aliases and rules may share it."""

    column: str
    form: Form
    untyped: bool
    missing: tuple[str, ...] | None = None
    known: tuple[str, ...] = ()
    """Values that the plan or the model names, which are neither missing nor to be respelled."""
    numerals: Numerals = field(default_factory=Numerals)
    date_format: str | None = None
    zone: str = "UTC"
    years: bool = False
    """Whether a whole number such as 2019 is a date: the first day of that year."""
    truths: bool = False
    """Whether true and false may stand for the numbers 1 and 0, as they may in a model's feature."""
    whole: bool = False
    """Whether the numbers are known to be whole in every row, and arrive as Int64."""
    empty_is_value: bool = False
    """Whether an empty field is the category that is empty text, and not a missing value."""

    def text(self, stored: pl.Series) -> pl.Series:
        """Return a column of text with its missing values as null."""
        stored = _unnamed(stored).cast(pl.String)
        if self.form == "number" and not self.missing:
            stored = stored.replace(_DASHES, "0") if stored.str.ends_with("-   ").any() else stored
        textual = self.form in ("category", "text", "stored")
        if textual and not self.untyped:
            return stored.replace(list(self.missing), None) if self.missing else stored
        usual = MISSING if textual else MISSING + MISSING_UNLESS_TEXT
        missing = [word for word in usual if word not in self._bare] if self.missing is None else self.missing
        text = cleaned(stored, missing)
        if self.empty_is_value and textual:
            return text.set(stored.str.strip_chars().fill_null("") == "", "")
        return text

    @cached_property
    def _bare(self) -> dict[str, str]:
        """Each known value, by what is left of it once a text file's stray spaces are gone."""
        return {value.strip(): value for value in self.known}

    def _padded(self, text: pl.Series) -> pl.Series:
        spaced = {bare: value for bare, value in self._bare.items() if bare != value}
        return text.replace(spaced) if spaced and self.untyped else text

    def convert(self, stored: pl.Series) -> tuple[pl.Series, pl.Series | None]:
        """Return the values, and which of them could not be read, if any. Those are null."""
        stored = _unnamed(stored)
        if self.whole:
            return self._integers(stored)
        if self.form == "number" and self.untyped and self.numerals.mark == "." and not self.missing:
            numbers = stored.cast(pl.Float64, strict=False)
            if numbers.null_count() == stored.null_count():
                return _without_nan(numbers), None
        if self.form == "label" and stored.dtype == pl.String and not self.missing and _are_bits(stored):
            return stored, None
        given = self.text(stored) if is_text(stored.dtype) else self._present(stored)
        values = self._typed(given)
        unread = values.is_null() & given.is_not_null() if values.null_count() > given.null_count() else None
        return self._present(values) if given.dtype == pl.String else values, unread

    def _integers(self, stored: pl.Series) -> tuple[pl.Series, pl.Series | None]:
        """Parse integers from their digits where possible, because a float keeps only 15 of them."""
        numbers, unread = replace(self, whole=False).convert(stored)
        exact = stored.str.strip_chars().cast(pl.Int64, strict=False)
        return exact.fill_null(numbers.cast(pl.Int64, strict=False)).set(numbers.is_null(), None), unread

    def _present(self, stored: pl.Series) -> pl.Series:
        """Return null for NaN, and for a number such as -999 that the plan lists as missing."""
        if self.missing and stored.dtype.is_numeric():
            codes = self.numerals.parse(pl.Series(self.missing)).drop_nulls().to_list()
            stored = (
                stored.set(stored.cast(pl.Float64).is_in(codes).fill_null(False), None) if codes else stored
            )
        return _without_nan(stored)

    def _typed(self, given: pl.Series) -> pl.Series:
        match self.form:
            case "number":
                return self._numbers(given)
            case "category":
                return self._padded(as_if_typed(given, self._bare)) if self.untyped else as_text(given)
            case "text":
                return self._padded(as_text(given))
            case "boolean":
                return label_text(as_text(given)).replace_strict(
                    _TRUTHS, default=None, return_dtype=pl.Boolean
                )
            case "datetime":
                return self._times(given)
            case "stored" | "label":
                return given

    def _numbers(self, given: pl.Series) -> pl.Series:
        if given.dtype != pl.String:
            return given if given.dtype == pl.Float32 else given.cast(pl.Float64)
        numbers = self.numerals.parse(given)
        if not self.truths or numbers.null_count() == given.null_count():
            return numbers
        truths = given.str.to_lowercase().replace_strict(
            {"true": 1.0, "t": 1.0, "false": 0.0, "f": 0.0}, default=None
        )
        return numbers.fill_null(truths)

    def _times(self, given: pl.Series) -> pl.Series:
        if given.dtype in (pl.Date, pl.Datetime, pl.Null):
            return times.from_stored(given, self.zone)
        if self.date_format in times.EPOCHS:
            numbers = self.numerals.parse(given) if given.dtype == pl.String else given
            return times.from_epoch(numbers, self.date_format, self.zone)
        text = times.with_years_as_dates(as_text(given)) if self.years else as_text(given)
        return times.from_text(text, self.date_format, self.zone)


def _unnamed(stored: pl.Series) -> pl.Series:
    """Rename a column, because Polars takes a name such as ^a$ for a pattern, even in a series' methods."""
    return stored.rename("value")


def _are_bits(text: pl.Series) -> bool:
    """Whether every value is 0 or 1, and so needs no cleaning."""
    return ((text == "0") | (text == "1")).all()


def _without_nan(values: pl.Series) -> pl.Series:
    return values.fill_nan(None) if values.dtype.is_float() and math.isnan(values.sum()) else values
