"""The curves and tables that a report draws. None holds a row of the holdout."""

from typing import Literal

from pydantic import Field

from governance.record.base import Stored
from governance.record.drift import Moved
from governance.record.models import ModelFacts
from governance.record.results import Measurement
from governance.record.tables import TableFacts


class PrecisionRecall(Stored):
    """Points of a step curve, by rising recall: each precision holds from the recall before it."""

    recall: list[float]
    precision: list[float]


class RocCurve(Stored):
    """Points from (0, 0) to (1, 1), joined by straight lines. Tied scores make a diagonal."""

    false_alert_rate: list[float]
    recall: list[float]


class DeLong(Stored):
    """ROC-AUC's normal interval as pROC's `ci.auc` gives it, for independent rows. No verdict uses it."""

    low: float
    high: float
    standard_error: float


class Band(Stored):
    """The rows whose scores lie from `start` up to `end`."""

    start: float
    end: float
    rows: int
    events: int
    expected_events: float
    """What the scores predict for these rows; with weights, for the population."""
    mean_score: float
    event_rate: float
    low: float
    high: float
    jeffreys_p: float
    """Small when the band's risk is understated, and near 1 when it is overstated."""


class Calibration(Stored):
    bands: list[Band]
    ece_noise: float
    """The mean ECE of a perfectly calibrated model with these scores."""
    ece_noise_high: float
    """What that model stays under, at the policy's confidence."""
    ece_all_zero: float
    """The ECE of a model that scores every row 0."""
    implied_sampling_rate: Measurement | None = None
    """Present when the scores are too high by a constant shift in log-odds."""


class ThresholdCurve(Stored):
    """Values at rising thresholds."""

    thresholds: list[float]
    net_benefit: list[float]
    """Per row: true alerts − false alerts × t / (1 − t). Alerting on no row gives 0."""
    net_benefit_all: list[float]
    """The same for alerting on every row."""
    net_utility: list[float] | None = None


class Hindsight(Stored):
    """The threshold that would have been best on this holdout. No verdict uses it."""

    metric: Literal["net_utility", "f1"]
    threshold: float | None
    """None if it would have been best to raise no alert."""
    value: float


class ScoreBand(Stored):
    """The rows between two of the model's thresholds."""

    alert_at: list[str | None]
    """The thresholds at which they are alerts, by name. Null is the main one."""
    rows: int
    share: float
    share_of_events: float | None
    event_amount: float | None
    events: int
    event_rate: float | None
    """Among its labelled rows."""


class Clusters(Stored):
    """The rows that share a value of this column were taken together, as one independent draw."""

    column: str
    event_clusters: int
    """Those that have an event."""
    missing_rows: int
    """The rows with no value, each of which is its own cluster."""


class Latency(Stored):
    calls: int
    quantiles: list[float]
    milliseconds: list[float]
    batch_rows: int
    batch_threads: int
    code: str | None = None
    """What single rows were timed on, in words, if not the code that scored the holdout."""
    checked_rows: int = 0
    """The timed rows whose scores were found to equal their scores in a batch."""


class View(Stored):
    """Scores other than the final ones: a member's, or those before a calibration step."""

    kind: Literal["member", "stage"]
    name: str
    """In words. Stages are in the order in which they happen, and the final scores follow the last."""
    measurements: list[Measurement]
    bands: list[Band]


class Division(Stored):
    """A column that divides the rows. The measurements carry its name and values as their segment."""

    column: str
    kind: Literal["values", "bands", "grades", "day", "week", "month", "quarter", "year"]
    values: list[str | None]
    """In the order in which to show them."""
    empty: list[str] = Field(default_factory=list)
    """The bands, or the periods between the first and the last, that have no rows."""
    reference_group: str | None = None
    """Set on the fairness attribute."""

    @property
    def is_time(self) -> bool:
        """Whether its values are periods."""
        return self.kind not in ("values", "bands", "grades")


class Challenger(Stored):
    model: ModelFacts
    baseline: bool = False
    """Whether it is the model in use, so that gains are the validated model's figures minus its."""
    measurements: list[Measurement]
    precision_recall: PrecisionRecall | None = None
    roc: RocCurve | None = None


class Reference(Stored):
    table: TableFacts
    features: list[str]
    """The columns that drift and overlap were measured on."""
    score_edges: list[float]
    """The cuts between the score bins; one fewer than the shares."""
    reference_shares: list[float]
    holdout_shares: list[float]
    segment_columns: list[str] = Field(default_factory=list)
    """Those that divide the reference too, so that each segment is compared with its own rows there."""
    moved: list[Moved] = Field(default_factory=list)
    """The furthest first."""


class Sample(Stored):
    """The rows that importance, stability and single-feature leakage were measured on."""

    rows: int
    events: int
    noise: float | None = None
    noisy_features: list[str] = Field(default_factory=list)
