"""The keys that say where a row's score is, what it means, and what makes it an alert."""

from collections.abc import Iterator
from typing import Annotated, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from governance.record.scoring import ScoreScale, Threshold, ThresholdBy
from governance.yamlfile import Filled, Section, Text


class Scoring(Section):
    score: Text | None = None
    """For a holdout that is already scored: the column that holds the scores."""
    scale: Annotated[ScoreScale | None, Filled] = None
    """For a score that is not a probability: its direction, or how its points map to one."""
    master_scale: Annotated[Text | None, Filled] = None
    """A rating system's table of grades, safest first, with the columns grade, pd and optionally min_points.
    A row's probability is then its grade's PD.
    """
    grade: Annotated[Text | None, Filled] = None
    """The column of grades. Without it, the score's points give the grade."""
    grade_before_override: Annotated[Text | None, Filled] = None
    """The column of the model's own grades, where `grade` may be overridden. An empty cell means that the
    grade was not overridden.
    """
    asset_correlation: float = Field(0.05, ge=0, lt=1)
    """With a master scale: how strongly one year's defaults move together with the economy. Basel's values
    run from 0.03 to 0.24.
    """
    threshold: Threshold | None = None
    """The score at which a row becomes an alert, in the score's own units. A row is an alert at or above it
    or, where higher is safer, below it. Default: the model's own, if it carries one.
    """
    thresholds: dict[Text, Threshold] = Field(default_factory=dict, max_length=20)
    """Further thresholds, by name. A requirement picks one with parameters: {threshold: NAME}."""

    @property
    def is_probability(self) -> bool:
        """Whether the score's own units are probabilities. A grade alone stands for its PD."""
        return self.scale is None and (self.master_scale is None or self.grade is not None)

    @property
    def cuts(self) -> list[float]:
        """Every threshold value."""
        return [*_cuts(self.threshold), *_cuts(self.thresholds)]

    @field_validator("threshold", "thresholds")
    @classmethod
    def _in_units(cls, given: object, info: ValidationInfo) -> object:
        if not {"score", "scale", "master_scale", "grade"} <= set(info.data):
            return given
        known = cls.model_construct(**info.data)
        if known.grade:
            return given  # Beside grades, the scores may turn out to be points.
        if known.is_probability and (odd := [cut for cut in _cuts(given) if not 0 <= cut <= 1]):
            bound = "less than or equal to 1" if odd[0] > 1 else "greater than or equal to 0"
            remedy = "For a score in points, add 'scale'."
            raise ValueError(f"should be {bound}, but is {odd[0]:g}. {remedy}")
        return given

    @model_validator(mode="after")
    def _graded(self) -> Self:
        if self.grade and not self.master_scale:
            raise ValueError("'grade' needs 'master_scale', the table that gives each grade's PD.")
        if self.grade_before_override and not self.grade:
            raise ValueError("'grade_before_override' needs 'grade', the column of the final grades.")
        if "asset_correlation" in self.model_fields_set and not self.master_scale:
            raise ValueError(
                "'asset_correlation' has no effect without 'master_scale'. Add that, or remove it."
            )
        return self


def _cuts(given: object) -> Iterator[float]:
    for threshold in given.values() if isinstance(given, dict) else [given]:
        yield from (
            threshold.cuts
            if isinstance(threshold, ThresholdBy)
            else [threshold]
            if isinstance(threshold, float)
            else []
        )
