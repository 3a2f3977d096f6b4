"""The plan's `holdout` and `reference` sections."""

from datetime import date, timedelta
from difflib import get_close_matches
from itertools import pairwise
from typing import Annotated, Literal, Self
from zoneinfo import available_timezones

from pydantic import BeforeValidator, Field, field_validator, model_validator

from governance.plan.source import HoldoutSource, TableSource
from governance.yamlfile import Day, Filled, Section, Text

MAX_SEGMENT_COLUMNS = 20


class ColumnRule(Section):
    type: Annotated[Literal["float", "integer", "text", "boolean", "datetime"] | None, Filled] = None
    """The type of every value."""
    min: Annotated[float | None, Filled] = None
    """The least value allowed."""
    max: Annotated[float | None, Filled] = None
    """The greatest value allowed."""
    allowed: Annotated[tuple[Text, ...] | None, Filled] = Field(None, min_length=1)
    """The only values allowed."""
    pattern: Annotated[Text | None, Filled] = None
    """A regular expression that each whole value must match."""
    nullable: Annotated[bool | None, Filled] = None
    """Whether a value may be missing. Default: yes, unless the column's role or the model forbids it."""
    max_null_share: Annotated[float | None, Filled] = Field(None, ge=0, le=1)
    """The greatest share of rows that may be missing."""
    unique: bool = False
    """Whether no value may repeat."""

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("'min' is above 'max', so no value could pass. Swap them.")
        if (self.min is not None or self.max is not None) and self.type not in (None, "float", "integer"):
            raise ValueError(f"'min' and 'max' are for numbers, but the type is {self.type}. Remove them.")
        if self.nullable is False and self.max_null_share:
            raise ValueError("'nullable: false' allows no missing value. Remove it or 'max_null_share'.")
        return self

    @field_validator("pattern")
    @classmethod
    def _compiles(cls, given: str | None) -> str | None:
        if given is not None:
            import polars as pl

            try:
                for pattern in (given, f"^(?:{given})$"):
                    pl.Series([""]).str.contains(pattern)
            except pl.exceptions.PolarsError as error:
                raise ValueError(
                    "is not a valid regular expression. Check its brackets, and use no look-around or "
                    "back-reference."
                ) from error
        return given


class Segmentation(Section):
    column: Text
    """The column whose values divide the rows."""
    bands: Annotated[tuple[float, ...] | None, Filled] = Field(None, min_length=1)
    """For a numeric column: rising cut points. Each band holds its lower end."""

    @model_validator(mode="after")
    def _rising(self) -> Self:
        if self.bands and any(low >= high for low, high in pairwise(self.bands)):
            raise ValueError("'bands' must rise, as in [30, 45, 60].")
        return self


def spelled_out(value: object) -> object:
    """Expand a bare column name to {column: name}."""
    return {"column": value} if isinstance(value, str) else value


class HoldoutSpec(HoldoutSource):
    label: Text | None = None
    """The column that holds the outcome. Without it, only what needs no label is measured."""
    positive: Text | None = None
    """The label of an event. May be left out for 0/1, true/false and yes/no."""
    unlabelled: Literal["refuse", "keep"] = "refuse"
    """Whether a row with no label breaks a rule, or is kept for the metrics that need none."""
    exposure: Annotated[Text | None, Filled] = None
    """The column that holds each row's exposure, such as a loan's exposure at default."""
    cluster: Text | None = None
    """The column that names the card, customer or ring that a row belongs to. By default the run looks for
    one. Write null if the rows are independent.
    """
    amount: Annotated[Text | None, Filled] = None
    """The column that holds the money at stake on an event."""
    weight: Text | None = None
    """The column of sampling weights: how many rows of the population each row stands for. Write null if the
    rows are not a weighted sample.
    """
    declined: Text | None = None
    """An SQL condition for the rows whose outcome cannot be known, whatever their label says. Write null if
    every outcome is known.
    """
    propensity: Text | None = None
    """The column of each row's logged chance of not being declined: 0.05 where one in twenty is let through.
    """
    id: Annotated[Text | None, Filled] = None
    """The column that identifies each row, and on which a table of labels is joined. Its values must not
    repeat. In a panel, which has grades and `time`, they must not repeat within a period.
    """
    time: Annotated[Text | None, Filled] = None
    """The column that dates each row."""
    time_zone: Annotated[Text | None, Filled] = None
    """The zone whose days and months count, such as Europe/Berlin. Default: UTC."""
    period: Literal["day", "week", "month", "quarter", "year"] = "month"
    """The periods that `time` is divided into. With year, a whole number such as 2019 is a year."""
    arrived: Annotated[Text | None, Filled] = None
    """The column of the day on which each event's label arrived. With it, recent rows can be used too,
    because the run can estimate how many of their labels are still to come.
    """
    maturity_days: Annotated[int | None, Filled] = Field(None, ge=1, le=36_500)
    """The age, in days, by which every label has arrived. With `arrived`, the default is the age that the
    labels show.
    """
    as_of: Annotated[Day | None, Filled] = None
    """The day on which the labels were taken. Default: the day of the latest row, or of the latest label."""
    window_days: Annotated[int | None, Filled] = Field(None, ge=1, le=36_500)
    """Judge only the rows of this many days, up to and including `as_of`."""
    segments: tuple[
        Annotated[Segmentation, BeforeValidator(spelled_out, json_schema_input_type=str | Segmentation)], ...
    ] = ()
    """Columns that divide the rows into segments. The model is measured in each segment."""
    columns: dict[str, ColumnRule] = Field(default_factory=dict)
    """Rules for columns, by name."""
    max_bad_share: float = Field(0, ge=0, le=0.5)
    """The share of rows that may break a rule and be set aside."""

    @property
    def dates_labels(self) -> bool:
        """Whether either table says when each label arrived."""
        return bool(self.arrived or (self.labels and self.labels.arrived))

    @property
    def has_window(self) -> bool:
        """Whether rows are left out by their date. Beside `maturity_days` alone, `as_of` only dates the
        labels.
        """
        return bool(self.window_days or self.dates_labels or (self.as_of and not self.maturity_days))

    @field_validator("time_zone")
    @classmethod
    def _known_zone(cls, given: str | None) -> str | None:
        if given is None:
            return None
        zones = {zone.casefold(): zone for zone in sorted(available_timezones() - {"localtime", "Factory"})}
        if zone := zones.get(given.strip().replace(" ", "_").casefold()):
            return zone
        cities = (zone for name, zone in zones.items() if name.endswith(f"/{given.casefold()}"))
        near = next(cities, None) or next(iter(get_close_matches(given, zones.values(), 1)), "Europe/Berlin")
        raise ValueError(f"is not the name of a time zone. Give a region and a city, such as {near}.")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for key in ("period", "maturity_days", "time_zone", "as_of", "window_days", "arrived"):
            if key in self.model_fields_set and not self.time:
                raise ValueError(f"'{key}' needs 'time', the column that dates each row.")
        if self.dates_labels and not self.time:
            raise ValueError("'labels.arrived' needs 'time', the column that dates each row.")
        if self.arrived and not (self.label or self.labels):
            raise ValueError("'arrived' needs 'label', the column whose arrival it dates.")
        if self.arrived and self.arrived == self.time:
            raise ValueError("'arrived' and 'time' name one column. Give the day of the label in 'arrived'.")
        if self.as_of and self.as_of > date.today() + timedelta(days=1):
            raise ValueError("'as_of' is in the future. Give the day on which the labels were taken.")
        if len(self.segments) > MAX_SEGMENT_COLUMNS:
            raise ValueError(
                f"'segments' lists {len(self.segments):,} columns, over the limit of {MAX_SEGMENT_COLUMNS}. "
                "Keep those that you report on, and let 'diagnose' search the rest."
            )
        divided = [segment.column for segment in self.segments] + [self.time]
        if len(set(divided)) < len(divided):
            raise ValueError("a column is named twice among 'segments' and 'time'. Name each once.")
        return self


class ReferenceSpec(TableSource):
    features: tuple[Text, ...] | None = Field(None, min_length=1)
    """The columns on which drift and overlap are measured. Default: the model's features, or else the columns
    that both tables have and that have no role.
    """
    label: Annotated[Text | None, Filled] = None
    """The column that holds the reference's outcome. Default: the holdout's, if the reference has it."""
    positive: Annotated[Text | None, Filled] = None
    """The label of an event in the reference. Default: the holdout's."""
    weight: Text | None = None
    """The column of this table's sampling weights. Default: the holdout's column, if this table has it. Write
    null for none.
    """
    declined: Text | None = None
    """The condition for this table's declined rows. Default: the holdout's condition, if this table has its
    columns. Write null for none.
    """
    propensity: Text | None = None
    """The column of this table's propensities. Default: the holdout's column, if this table has it. Write
    null for none.
    """
    cluster: Text | None = None
    """The column of this table's clusters. Default: the holdout's column, if this table has it. Write null
    for none.
    """
