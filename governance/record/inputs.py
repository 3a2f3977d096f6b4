"""What was read: files, tables, models and the machine."""

from datetime import date, datetime
from typing import Literal

from pydantic import Field, JsonValue

from governance.record.base import Part

Role = Literal["plan", "policy", "waivers", "holdout", "reference", "model", "challenger"]


class Input(Part):
    role: Role
    path: str
    """As it was typed, or a description of an object that was passed from Python."""
    sha256: str | None
    """Null only for a model that was passed as an object and has no bytes to hash."""
    size: int | None = None


class ColumnFacts(Part):
    name: str
    type: str
    used_by: list[str]
    rules: list[str]
    """Each rule that was checked, in words."""
    nulls: int = 0


class Breach(Part):
    """A rule that the rows set aside had broken."""

    column: str
    rule: str
    rows: int


class TableFacts(Part):
    reading: dict[str, str]
    """How the file was read: format, encoding, separator and so on, in words."""
    rows_read: int
    rows_used: int
    empty_rows: int = 0
    """Rows with no value at all, which are skipped and not among the rows read."""
    columns: list[ColumnFacts]
    event_label: str | None = None
    set_aside_rows: int = 0
    set_aside_events: int = 0
    set_aside_unlabelled: int = 0
    breaches: list[Breach] = Field(default_factory=list)
    immature_rows: int = 0
    immature_events: int = 0
    mature_until: date | None = None
    """The last day whose rows count."""
    first_time: datetime | None = None
    last_time: datetime | None = None


class Training(Part):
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


class ModelFacts(Part):
    name: str
    version: str | None = None
    kind: str
    """bundle, xgboost, lightgbm, scikit-learn, onnx, function or scores."""
    threshold: float
    threshold_source: Literal["plan", "bundle"]
    negative_sampling_rate: float | None = None
    """The rate that the plan asked the scores to be corrected for."""
    score_column: str | None = None
    output: Literal["probability", "margin"] | None = None
    event_class: str | None = None
    rounds: Literal["best", "all"] | None = None
    missing_value: float | None = None
    unseen_categories: Literal["refuse", "missing"] = "refuse"
    features: list[str] = Field(default_factory=list)
    training: Training | None = None


class Environment(Part):
    governance: str
    python: str
    platform: str
    processor: str
    cores: int
    threads: int
    workers: int | None = None
    """The cluster's workers, if one was used."""
    libraries: dict[str, str]


class Look(Part):
    """The firm's own marks, kept so that the report can be redrawn from the record alone."""

    organisation: str | None = None
    logo: str | None = Field(None, pattern=r"^data:image/(png|jpeg);base64,[A-Za-z0-9+/=]+$")
    colour: str | None = Field(None, pattern="^#[0-9a-fA-F]{6}$")
    paper: Literal["A4", "Letter"] = "A4"
    templates: dict[str, str] = Field(default_factory=dict)
    """The text of each replaced template, by name."""
