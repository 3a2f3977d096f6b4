"""The plan's `model` and `challenger` sections."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from governance.plan.scoring import Scoring
from governance.yamlfile import Filled, Text


class ModelSpec(Scoring):
    name: Text | None = None
    """The name in the report. Default: the file's or the column's name."""
    version: Text | None = None
    """Kept as typed. A waiver applies to one version only."""
    path: Text | None = None
    """A bundle, a model file, or module:function."""
    files: tuple[Text, ...] = ()
    """For a function: the files and folders that it loads or imports. They count in the model's hash."""
    negative_sampling_rate: Annotated[float | None, Filled] = Field(None, gt=0, le=1)
    """The share of non-events that the model saw in training; its scores are corrected. Not for a bundle."""
    features: tuple[Text, ...] | None = Field(None, min_length=1)
    """The model's columns in its own order, for a model that does not name them."""
    output: Literal["probability", "margin"] | None = None
    """What the model gives, where its file does not say. A margin is log-odds."""
    event_class: Text | None = None
    """The model's class that stands for an event. Default: holdout.positive, else 1, true or yes."""
    unseen_categories: Literal["refuse", "missing"] = "refuse"
    """What to do with a category that the model was not trained on."""
    categories: dict[str, tuple[Text, ...]] = Field(default_factory=dict)
    """For a boosted model whose file does not say: each column's categories, in training order."""
    missing_value: float | None = None
    """For XGBoost: the number that stood for a missing value in training. null says that none did."""
    rounds: Literal["best", "all"] | None = None
    """For XGBoost with rounds after its best iteration: whether scoring stops there or uses them all."""
    base_margin: Text | None = None
    """For a booster: the column of log-odds that it was trained on top of. null says that there was none."""
    input: Literal["polars", "pandas", "numpy"] | None = None
    """What a function receives. Default: what its first parameter is annotated as, else a polars frame."""

    chosen_on: Annotated[str | None, Filled] = Field(None, pattern="^rows(-[0-9a-f]{10}){2}$")
    """The rows that the thresholds were chosen on, as `governance thresholds` printed them."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.path and self.score:
            raise ValueError(
                "has both 'path' and 'score'. Keep 'path' to score the rows, or 'score' to read them."
            )
        if self.features and len(set(self.features)) < len(self.features):
            raise ValueError("'features' names a column twice. List each once.")
        for column, values in self.categories.items():
            if not values or len(set(values)) < len(values):
                raise ValueError(f"'categories' must list each value of '{column}' once.")
        return self
