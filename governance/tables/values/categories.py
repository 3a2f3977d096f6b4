"""Values as text: missing ones, categories and labels."""

from collections.abc import Collection
from functools import lru_cache
from string import ascii_letters

import polars as pl

from governance.columns import LABEL_PAIRS, LETTER_PAIRS, as_text

PAIRS = LABEL_PAIRS | LETTER_PAIRS
MISSING: tuple[str, ...] = ("NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "NULL", "null", "\\N")
MISSING += ("\\\\N", "(null)", "[NULL]", "<null>", "#NULL!")
MISSING_UNLESS_TEXT: tuple[str, ...] = ("None", "none", "na", "Null", "NAN", ".", "._")
MISSING_UNLESS_TEXT += tuple(f".{letter}" for letter in ascii_letters)
"""These could be real categories. SAS and Stata write a dot, with a letter for the reason."""


def cleaned(text: pl.Series, missing: Collection[str]) -> pl.Series:
    """Return text without stray spaces, and null for each spelling of a missing value."""
    text = text.str.strip_chars()
    absent = text.is_in(["", *missing])
    return text.set(absent.fill_null(False), None) if absent.any() else text


def as_if_typed(text: pl.Series, keep: Collection[str] = ()) -> pl.Series:
    """Respell 2.0 and True as `as_text` would have, had the file kept their type. 007 stays.

    Accents are composed too, so that values which look the same are the same.
    """
    values = text.unique().drop_nulls()
    usual = values.str.normalize("NFC").str.replace(r"^(-?(?:0|[1-9]\d*))(?:\.0+|,00?)$", "${1}")
    usual = usual.replace(["True", "TRUE", "False", "FALSE"], ["true", "true", "false", "false"])
    odd = (usual != values) & ~values.is_in(pl.Series(list(keep), dtype=pl.String).implode())
    return text.replace(values.filter(odd), usual.filter(odd)) if odd.any() else text


def label_text(text: pl.Series) -> pl.Series:
    """Return labels as they are compared: 'Yes' is 'yes', and '1.0' and '1E+00' are '1'."""
    return (
        text.str.strip_chars()
        .str.normalize("NFC")
        .str.to_lowercase()
        .str.replace(r"^\+?(-?\d+)(?:[.,]0+(?:e[-+]?0+)?|e[-+]?0+)$", "${1}")
    )


@lru_cache(maxsize=256, typed=True)
def label_of(value: object, dtype: pl.DataType) -> str:
    """Return `label_text` of one stored value."""
    return str(label_text(as_text(pl.Series([value], dtype=dtype)))[0])


def event_labels(positive: str | None) -> tuple[str, ...]:
    """Return the labels that stand for an event. 1, true and yes are one label, as are 0, false and no."""
    wanted = label_of(positive or "1", pl.String())
    sides = (tuple(LABEL_PAIRS), tuple(LABEL_PAIRS.values()))
    events = next((side for side in sides if wanted in side), (wanted,))
    return events if positive else (*events, *LETTER_PAIRS)
