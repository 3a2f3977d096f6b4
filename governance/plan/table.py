"""The plan's `holdout` and `reference` sections."""

from datetime import date
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from governance.yamlfile import Section, Text


class FileOptions(Section):
    """Where a table is, and how to read it when the file leaves a doubt."""

    path: Text | None = None
    """A Parquet file or folder, or a CSV, TSV, Arrow, JSON Lines or xlsx file."""
    encoding: Text | None = None
    """The encoding of a text file. Default: UTF-8."""
    separator: Text | None = None
    """The character between the fields of a CSV file. Default: detected."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. Default: detected."""
    date_format: Text | None = None
    """day_first, month_first, epoch_seconds, epoch_milliseconds, or a pattern such as %d.%m.%Y."""
    header_row: int | None = Field(None, ge=1)
    """The line or row that holds the column names, counted from 1. Default: detected."""
    sheet: Text | None = None
    """The sheet of a workbook that has several."""
    missing: tuple[Text, ...] | None = None
    """The spellings of a missing value, beside an empty field. Default: NA and its like."""


class ColumnRule(Section):
    type: Literal["float", "integer", "text", "boolean", "datetime"] | None = None
    """The type of every value."""
    min: float | None = None
    """The least value allowed."""
    max: float | None = None
    """The greatest value allowed."""
    allowed: tuple[Text, ...] | None = Field(None, min_length=1)
    """The only values allowed."""
    pattern: Text | None = None
    """A regular expression that each whole value must match."""
    nullable: bool | None = None
    """Whether a value may be missing. Default: yes, unless the column's role or the model forbids it."""
    max_null_share: float | None = Field(None, ge=0, le=1)
    """The greatest share of rows that may be missing."""
    unique: bool = False
    """Whether no value may repeat."""

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("'min' is above 'max', so no value could pass. Swap them.")
        return self


class Segmentation(Section):
    column: Text
    """The column whose values divide the rows."""
    bands: tuple[float, ...] | None = Field(None, min_length=1)
    """For a numeric column: rising cut points. Each band holds its lower end."""

    @model_validator(mode="after")
    def _rising(self) -> Self:
        if self.bands and any(low >= high for low, high in pairwise(self.bands)):
            raise ValueError("'bands' must rise, as in [30, 45, 60].")
        return self


def _spelled_out(value: object) -> object:
    return {"column": value} if isinstance(value, str) else value


class HoldoutSpec(FileOptions):
    label: Text | None = None
    """The column that holds the outcome. Only `governance score` does without it."""
    positive: Text | None = None
    """The label of an event. May be left out for 0/1, true/false and yes/no."""
    amount: Text | None = None
    """The column that holds the money at stake."""
    weight: Text | None = None
    """The column of sampling weights: how many rows of the population each row stands for."""
    id: Text | None = None
    """A column that identifies each row, and must not repeat."""
    time: Text | None = None
    """The column that dates each row."""
    period: Literal["day", "week", "month", "quarter"] = "month"
    """The periods that `time` is divided into."""
    maturity_days: int | None = Field(None, ge=1, le=36_500)
    """Leave out rows that are younger than this, because their outcome is not known yet."""
    as_of: date | None = None
    """The day on which the labels were taken, for `maturity_days`. Default: the day of the latest row."""
    segments: tuple[
        Annotated[Segmentation, BeforeValidator(_spelled_out, json_schema_input_type=str | Segmentation)], ...
    ] = ()
    """Columns to measure each value of."""
    columns: dict[str, ColumnRule] = Field(default_factory=dict)
    """Rules for columns, by name."""
    max_bad_share: float = Field(0, ge=0, le=0.5)
    """The share of rows that may break a rule and be set aside."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for key in ("period", "maturity_days"):
            if key in self.model_fields_set and not self.time:
                raise ValueError(f"'{key}' needs 'time', the column that dates each row.")
        if self.as_of and not self.maturity_days:
            raise ValueError("'as_of' has no effect without 'maturity_days'. Add that, or remove it.")
        divided = [segment.column for segment in self.segments] + [self.time]
        if len(set(divided)) < len(divided):
            raise ValueError("a column is named twice among 'segments' and 'time'. Name each once.")
        return self


class ReferenceSpec(FileOptions):
    features: tuple[Text, ...] | None = Field(None, min_length=1)
    """The columns to compare. Default: the model's features, else the shared columns that have no role."""
