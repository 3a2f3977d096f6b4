"""Read a condition's columns as the types that it needs, by the rules for any other column."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import polars as pl

from governance.columns import Need, as_text
from governance.errors import InputError, Problem
from governance.tables.reader import Reader
from governance.tables.rules.missing_words import DOUBTFUL
from governance.tables.table import Table, quoted
from governance.tables.values import times
from governance.tables.values.conventions import settle, slices
from governance.tables.values.fields import Field, Form, is_text
from governance.tables.values.numbers import Numerals

ValueKind = Literal["time", "instant", "number", "boolean", "text", "presence", "stored"]
"""A time is local, and an instant is in UTC. 'presence' serves IS NULL, which needs no value."""

_FORMS: dict[ValueKind, Form] = {
    "time": "datetime",
    "instant": "datetime",
    "number": "number",
    "boolean": "boolean",
    "text": "text",
    "stored": "stored",
}
_SAMPLE_VALUES = 200


@dataclass(frozen=True)
class Conversion:
    """Turns one stored column into one kind, in the same way for every batch."""

    field: Field
    kind: ValueKind
    whole: bool = False

    def convert(self, stored: pl.Series) -> tuple[pl.Series, pl.Series | None]:
        """Return the values, and which of them could not be read, if any."""
        stored = stored.rename("value")
        if self.kind == "presence" and is_text(stored.dtype):
            return self.field.text(stored), None
        if self.kind in ("time", "instant"):
            return self._times(stored)
        values, unread = self.field.convert(stored)
        if self.kind != "number":
            return values, unread
        if self.whole:  # A float keeps only 15 digits of an id.
            digits = stored.cast(pl.String).str.strip_chars() if is_text(stored.dtype) else stored
            return digits.cast(pl.Int128, strict=False).set(values.is_null(), None), unread
        if values.dtype == pl.Float32:  # Widened by its digits, 0.1 stays 0.1.
            values = values.cast(pl.String).cast(pl.Float64)
        return values, unread

    def _times(self, stored: pl.Series) -> tuple[pl.Series, pl.Series | None]:
        given = (
            self.field.text(stored)
            if is_text(stored.dtype)
            else replace(self.field, form="stored").convert(stored)[0]
        )
        values = self._local(given, self.field.zone)
        if self.kind == "instant":
            utc = self._local(given, "UTC")
            values = utc.zip_with((utc != values).fill_null(False), times.to_utc(values, self.field.zone))
        return values, values.is_null() & given.is_not_null()

    def _local(self, given: pl.Series, zone: str) -> pl.Series:
        date_format = self.field.date_format
        if given.dtype in (pl.Date, pl.Datetime, pl.Null):
            return times.from_stored(given, zone, open_ended=True)
        if date_format not in times.EPOCHS:
            return times.from_text(as_text(given), date_format, zone, open_ended=True)
        numbers = self.field.numerals.parse(given) if given.dtype == pl.String else given
        read = times.from_epoch(numbers, date_format, zone, open_ended=True)
        return read.fill_null(times.from_text(as_text(given), None, zone, open_ended=True))


class NamedColumn:
    """What a column holds. Its rows are read only to answer a question that its type leaves open."""

    def __init__(self, table: Table, name: str, zone: str, texts: tuple[str, ...]) -> None:
        """Describe one column.

        `texts` are the condition's string literals, which never count as missing values.
        """
        self.table, self.name, self.zone, self.texts = table, name, zone, texts
        self.dtype = table.schema[name]
        self.untyped = name in table.untyped

    @property
    def stored_kind(self) -> ValueKind | None:
        """The kind of the stored type, or None for text, which may spell any kind."""
        if is_text(self.dtype) or self.dtype == pl.Null:
            return None
        if self.dtype in (pl.Date, pl.Datetime):
            return "time"
        return "number" if self.dtype.is_numeric() else "boolean" if self.dtype == pl.Boolean else "stored"

    @property
    def apparent_kind(self) -> ValueKind:
        """The stored kind or, for text, that of most of its values."""
        if self.stored_kind:
            return self.stored_kind
        return "time" if self.spells_times else "number" if self._spells_numbers else "text"

    @cached_property
    def spells_times(self) -> bool:
        spelled = self._sample.filter(~self._sample.str.contains(r"^\D*$|^-?\d+([.,]\d+)?$"))
        ways = (self.table.options.date_format, *times.ORDERS)
        return not spelled.is_empty() and any(
            2 * times.from_text(spelled, way, open_ended=True).count() > len(self._sample) for way in ways
        )

    @property
    def spells_months(self) -> bool:
        return self.spells_times and not any(map(has_day, self._sample))

    @property
    def spells_booleans(self) -> bool:
        return not self._sample.is_empty() and self._sample.str.to_lowercase().is_in(["true", "false"]).all()

    @cached_property
    def is_plainly_numeric(self) -> bool:
        """Whether a file without types has only numbers here, and no codes such as 007, or 1.1 and 1.10."""
        if not self.untyped or not self._spells_numbers:
            return False
        field = self._settled("number")[0]
        for cells in slices(self.table, [self.name]):
            text = field.text(cells[self.name]).drop_nulls().unique()
            numbers = field.convert(text)[0]
            if numbers.drop_nulls().n_unique() < len(text) or text.str.contains(r"^0\d").any():
                return False
        return True

    def check_missing_words(self, key: str) -> None:
        """Ask whether a word such as NA is a value, where a segment's column would."""
        need = Need(self.name, "category", asked_by=key, known=tuple(set(self.texts) & set(DOUBTFUL)))
        Reader(self.table, {"value": need}).check_all()

    def conversion(self, kind: ValueKind, key: str) -> Conversion:
        if kind == "presence":
            numeric = self.untyped and self._spells_numbers
            return Conversion(self._field("number" if numeric else "stored"), kind)
        field, doubt = self._settled(_FORMS[kind])
        if doubt:
            text = f"column {quoted(self.name)}, which {key} names, {doubt.text}"
            raise InputError(text, doubt.remedy, place=self.table.name)
        return Conversion(field, kind, whole=kind == "number" and self._is_whole(field))

    @cached_property
    def _sample(self) -> pl.Series:
        """The first values of a column of text that are not missing."""
        field = self._field("datetime")
        for cells in slices(self.table, [self.name] if is_text(self.dtype) else []):
            if len(text := field.text(cells[self.name]).drop_nulls()):
                return text.head(_SAMPLE_VALUES)
        return pl.Series("value", dtype=pl.String)

    @cached_property
    def _spells_numbers(self) -> bool:
        if self._sample.is_empty():
            return False
        field = replace(self._field("stored"), untyped=True)
        return settle(self.table, {"": field})[0][""].form == "number"

    def _is_whole(self, field: Field) -> bool:
        if not is_text(self.dtype):
            return self.dtype.is_integer() or (isinstance(self.dtype, pl.Decimal) and not self.dtype.scale)
        texts = (field.text(cells[self.name]) for cells in slices(self.table, [self.name]))
        return all(text.cast(pl.Int128, strict=False).count() == text.count() for text in texts)

    def _settled(self, form: Form) -> tuple[Field, Problem | None]:
        fields, doubts = settle(self.table, {"": self._field(form)})
        return fields[""], doubts.get("")

    def _field(self, form: Form) -> Field:
        options = self.table.options
        return Field(
            self.name,
            form,
            untyped=self.untyped or (is_text(self.dtype) and form not in ("text", "stored")),
            missing=options.missing,
            known=self.texts if form == "text" else (),
            numerals=Numerals(options.decimal or ".", percent=options.percent),
            date_format=options.date_format,
            zone=self.zone,
            truths=form == "number",
        )


def has_day(time: str) -> bool:
    """Whether a time is spelled to the day, as 2026-01 and 2026Q1 are not."""
    return bool(re.search(r"\d{8}|\w+\W+\w+\W+\d|\d[A-Za-z]{3}\d", time))
