"""The plan's `model` and `challenger` sections."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from governance.plan.scoring import Scoring
from governance.record.scoring import ScoreScale
from governance.yamlfile import Filled, Text

POINTS = ScoreScale(higher_is="safer")
"""The scale of a points table whose plan gives none."""


def is_points_table(path: object) -> bool:
    return isinstance(path, str) and path.lower().endswith((".csv", ".tsv", ".xlsx", ".xlsm"))


class ModelSpec(Scoring):
    name: Text | None = None
    """The name in the report. Default: the file's or the column's name."""
    version: Text | None = None
    """The model's version, kept as typed and printed in the report. A waiver needs it. It is dropped if
    --model replaces the model with another.
    """
    path: Text | None = None
    """The model to run: a bundle, a model file, an MLflow folder, a points table, or module:function."""
    files: tuple[Text, ...] = ()
    """For a function: the files and folders that it loads or imports. They count in the model's hash."""
    negative_sampling_rate: Annotated[float | None, Filled] = Field(None, gt=0, le=1)
    """The share of non-events that the model saw in training. Its probabilities are corrected for it. A
    bundle corrects its own, and does not take this key.
    """
    features: tuple[Text, ...] | None = Field(None, min_length=1)
    """The model's columns in its own order, for a function or a model that was fitted on a bare array."""
    output: Literal["probability", "margin"] | None = None
    """What the model returns, where its file does not say. A margin is log-odds. If there is a margin for
    each class, softmax turns them into probabilities.
    """
    event_class: Text | None = None
    """The model's class that stands for an event. Default: holdout.positive, else 1, true or yes."""
    unseen_categories: Literal["refuse", "missing"] = "refuse"
    """What to do with a category that the model was not trained on: stop the run, or score it as a missing
    value. It does not apply to a function.
    """
    categories: dict[str, tuple[Text, ...]] = Field(default_factory=dict)
    """For a boosted model whose file does not say: each column's categories, in training order."""
    missing_value: float | None = None
    """For XGBoost: the number that stood for a missing value in training, such as -999, or 0 for a sparse
    matrix. Write null if none did.
    """
    rounds: Literal["best", "all"] | None = None
    """For XGBoost with rounds after its best iteration: whether scoring stops there or uses them all."""
    base_margin: Text | None = None
    """For a booster: the column of log-odds that it was trained on top of. That is XGBoost's base_margin,
    LightGBM's init_score or CatBoost's baseline. Write null if production adds none.
    """
    input: Literal["polars", "pandas", "numpy"] | None = None
    """What a function receives. Default: what its first parameter is annotated as, else a polars frame."""

    chosen_on: Annotated[str | None, Filled] = Field(None, pattern="^rows(-[0-9a-f]{10}){2}$")
    """A fingerprint of the rows that the thresholds were chosen on, as `governance thresholds` printed it."""

    logged_score: Annotated[Text | None, Filled] = None
    """The column of the scores that production gave, to compare with the model's."""
    tolerance: Annotated[float | None, Filled] = Field(None, ge=0)
    """How far a logged score may be off, in the score's units. Default: 1e-6, or the log's rounding."""

    @model_validator(mode="before")
    @classmethod
    def _points_are_safer(cls, given: object) -> object:
        if isinstance(given, dict) and is_points_table(given.get("path")):
            return {"scale": POINTS} | given
        return given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.path and self.score:
            raise ValueError(
                "has both 'path' and 'score'. Keep 'path' to score the rows, or 'score' to read them."
            )
        if self.tolerance is not None and not self.logged_score:
            raise ValueError("'tolerance' has no effect without 'logged_score'. Add that, or remove it.")
        if self.logged_score and self.logged_score == self.score:
            raise ValueError("'logged_score' is the same column as 'score'. Give the model as 'path'.")
        if self.features and len(set(self.features)) < len(self.features):
            raise ValueError("'features' names a column twice. List each once.")
        for column, values in self.categories.items():
            if not values or len(set(values)) < len(values):
                raise ValueError(f"'categories' must list each value of '{column}' once.")
        return self
