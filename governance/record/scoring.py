"""What a score means: its scale, its thresholds and its grades."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, TypeAdapter, model_validator
from pydantic.types import FiniteFloat

from governance.record.base import Omitted, Stored
from governance.yamlfile import Filled, Section, Text


class ScoreScale(Section):
    higher_is: Annotated[Literal["safer", "riskier"] | None, Filled, Omitted] = None
    """Which way the score runs. Points that map to a probability are safer when higher."""
    base_points: Annotated[float | None, Filled, Omitted] = None
    """The points at which the odds are `base_odds`."""
    base_odds: Annotated[float | None, Filled, Omitted] = Field(None, gt=0)
    """The odds of a non-event to an event at `base_points`: 50 for 50 to 1."""
    odds: Annotated[Literal["good_to_bad", "bad_to_good"] | None, Filled, Omitted] = None
    """Which way round `base_odds` is given. Odds below 1, such as scorecardpy's 1/19, need it."""
    points_to_double: Annotated[float | None, Filled, Omitted] = Field(None, gt=0)
    """The points that double those odds."""

    @property
    def points(self) -> tuple[float, float, float] | None:
        if self.base_points is None or self.base_odds is None or self.points_to_double is None:
            return None
        good_to_bad = 1 / self.base_odds if self.odds == "bad_to_good" else self.base_odds
        return self.base_points, good_to_bad, self.points_to_double

    @property
    def safer(self) -> bool:
        return self.higher_is != "riskier"

    @model_validator(mode="after")
    def _complete(self) -> Self:
        keys = ("base_points", "base_odds", "points_to_double")
        missing = [key for key in keys if getattr(self, key) is None]
        if missing and (len(missing) < len(keys) or self.higher_is is None):
            either = "'higher_is' (safer or riskier), or " if len(missing) == len(keys) else ""
            raise ValueError(f"needs {either}{' and '.join(map(repr, missing))}.")
        if self.odds and not self.points:
            raise ValueError("'odds' has no effect without 'base_odds'. Remove it.")
        if self.points and not self.safer:
            raise ValueError("points that double the odds are safer when higher. Remove 'higher_is'.")
        return self


class ThresholdBy(Section):
    by: Text
    """The column whose value chooses a row's threshold."""
    values: dict[Text, float] = Field(min_length=1)
    """The threshold for each value."""
    default: Annotated[float | None, Filled, Omitted] = None
    """For any other value, or none. Without it, such a row breaks a rule."""

    @property
    def cuts(self) -> list[float]:
        return [*self.values.values(), *([] if self.default is None else [self.default])]


def _number_or_table(given: object) -> float | ThresholdBy:
    """Validate a threshold as either a number or a table, so that an error is reported once."""
    if isinstance(given, dict | ThresholdBy):
        return ThresholdBy.model_validate(given)
    return TypeAdapter(FiniteFloat).validate_python(given)


Threshold = Annotated[float | ThresholdBy, BeforeValidator(_number_or_table)]


class Grade(Stored):
    name: str
    pd: float
    min_points: float | None = None
    """Null for a grade that takes all the lowest scores, and on a scale that has no points."""

    @property
    def is_default(self) -> bool:
        """Whether its obligors are already in default."""
        return self.pd == 1
