"""What a model is, and how it was trained."""

from typing import Literal

from pydantic import Field, JsonValue

from governance.record.base import Stored
from governance.record.scoring import Grade, ScoreScale, ThresholdBy


class TrainingSample(Stored):
    """The config's keys that describe how the training rows came to be, and the rows that they left out."""

    declined: str | None = None
    propensity: str | None = None
    weight: str | None = None
    cluster: str | None = None
    declined_rows: int = 0
    unknown_rows: int = 0
    """The declined rows for which no training row stands."""


class Training(Stored):
    """How a bundle was trained."""

    data_sha256: str
    rows: int
    events: int
    label: str
    positive: str | None = None
    amount: str | None = None
    members: dict[str, dict[str, JsonValue]]
    """Each member's parameters."""
    negative_sampling_rate: float
    """The share of non-events that was really kept."""
    folds: int
    seed: int
    threshold_rule: str
    """In words."""
    costs: dict[str, JsonValue] | None = None
    out_of_fold: dict[str, float] = Field(default_factory=dict)
    """Values on the training rows, out of fold, by metric name."""
    libraries: dict[str, str] = Field(default_factory=dict)
    sample: TrainingSample | None = Field(None, exclude_if=lambda sample: sample is None)


class ModelFile(Stored):
    """A file or folder that a function loads."""

    path: str
    """From the folder of the function's source; for an installed module, from the plan's."""
    sha256: str
    size: int


class ModelFacts(Stored):
    name: str
    version: str | None = None
    kind: str
    """bundle, xgboost, lightgbm, catboost, scikit-learn, onnx, function or scores."""
    threshold: float | None
    """In the score's own units. Null if there is none, or one for each value of a column."""
    threshold_source: Literal["plan", "bundle", "estimator"]
    """An estimator's is the cut of its own predict method."""
    negative_sampling_rate: float | None = None
    """The rate that the plan asked the scores to be corrected for."""
    score_column: str | None = None
    output: Literal["probability", "margin"] | None = None
    event_class: str | None = None
    rounds: Literal["best", "all"] | None = None
    missing_value: float | None = None
    base_margin: str | None = None
    """The column of log-odds that the trees were added to."""
    unseen_categories: Literal["refuse", "missing"] = "refuse"
    features: list[str] = Field(default_factory=list)
    training: Training | None = None
    files: list[ModelFile] = Field(default_factory=list)
    """What a function's hash covers beside its source."""
    threshold_by: ThresholdBy | None = None
    thresholds: dict[str, float | ThresholdBy] = Field(default_factory=dict)
    """The further ones, by name."""
    scale: ScoreScale | None = None
    """Null if the score is a probability."""
    master_scale: list[Grade] = Field(default_factory=list)
    grade_column: str | None = None

    @property
    def source_only(self) -> bool:
        """Whether the model is a function whose hash, if it has one, covers nothing that it loads."""
        return self.kind == "function" and not self.files
