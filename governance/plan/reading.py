"""The keys that say how a file is read."""

import re
from typing import Literal

from pydantic import Field, field_validator

from governance.yamlfile import Section, Text

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}
_DATE_FORMATS = ("day_first", "month_first", "epoch_seconds", "epoch_milliseconds")


class FileOptions(Section):
    """Where a table is, and how to read it when the file leaves a doubt."""

    path: Text | None = None
    """A Parquet file or folder, or a CSV, TSV, Arrow, JSON Lines or xlsx file."""
    encoding: Text | None = None
    """The encoding of a text file. Default: UTF-8."""
    separator: Text | None = None
    """The character between the fields of a CSV file, or the word tab or space. Default: detected."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, for a column that holds only numbers such as 1,234. It does not apply to xlsx.
    Default: detected.
    """
    percent: Literal["fraction", "number"] | None = None
    """Whether 12% is the fraction 0.12 or the number 12. A probability is always a fraction."""
    date_format: Text | None = None
    """How dates are written: day_first, month_first, epoch_seconds, epoch_milliseconds, or a pattern such as
    %d.%m.%Y. Default: detected.
    """
    header_row: int | None = Field(None, ge=1)
    """The line or row that holds the column names, counted from 1. Default: detected."""
    sheet: Text | None = None
    """The sheet of a workbook that has several."""
    missing: tuple[Text, ...] | None = None
    """The spellings of a missing value, beside an empty field. Default: NA and its like."""

    @field_validator("separator")
    @classmethod
    def _one_character(cls, given: str | None) -> str | None:
        mark = _SEPARATOR_NAMES.get(given or "", given)
        if mark is not None and (len(mark) != 1 or not mark.isascii() or mark.isalnum() or mark in '"\r\n\0'):
            raise ValueError('should be one character, such as ";" or "|", or the word tab.')
        return mark

    @field_validator("date_format")
    @classmethod
    def _known_format(cls, given: str | None) -> str | None:
        if given is None or given in _DATE_FORMATS:
            return given
        if not re.search("%[YyFD]", given) or not re.search("%[mbBjFD]", given):
            raise ValueError(f"should be {', '.join(_DATE_FORMATS)}, or a pattern such as %d.%m.%Y.")
        if unknown := re.search("%(?!\\.f|:z|-?[dmHI]|[YyFDbBjeMSTRpfzaA])", given):
            raise ValueError(f"'{given[unknown.start() :][:2]}' is not a code for part of a date or time.")
        if ("%H" in given or "%I" in given) != ("%M" in given) or ("%I" in given) != ("%p" in given):
            raise ValueError("needs %H with %M, or %I with %M and %p, to read a time of day.")
        return given
