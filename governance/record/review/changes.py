"""What has changed: since the previous run, by segment and period, and in the outcomes."""

from datetime import date
from typing import Literal

from pydantic import Field

from governance.record.base import Stored
from governance.record.results import Decision, Light, Segment

Remedy = Literal["recalibrate", "move_threshold", "retrain"]


class EarlierResult(Stored):
    value: float | None
    """That of the worst segment, if the requirement holds for each."""
    light: Light


class PreviousRun(Stored):
    record_sha256: str
    model: str
    day: date
    decision: Decision
    results: dict[str, EarlierResult] = Field(default_factory=dict)
    """Its results for the requirements that measure the same thing in this run, by id."""
    unjudged: list[str] = Field(default_factory=list)
    """Its unmet findings of which this run cannot say whether they are resolved."""


class GridCell(Stored):
    light: Light
    """The worst of its requirements'."""
    unmet: list[str] = Field(default_factory=list)
    """Their ids."""


class GridRow(Stored):
    segment: Segment | None
    """Null stands for all rows."""
    cells: list[GridCell | None]
    """One for each period. Null where nothing could be judged."""


class Grid(Stored):
    """The requirements that hold by period, applied to the last periods whether they decide or not."""

    periods: list[str]
    rows: list[GridRow]
    omitted_rows: int = 0


class Regain(Stored):
    """One figure with and without a remedy, on rows that the remedy was not fitted on."""

    remedy: Remedy
    metric: str
    without: float
    with_remedy: float


class Worsening(Stored):
    """How the outcomes have worsened where a review found them worst, and what could be regained."""

    segment: Segment | None
    events: int
    level_moved: bool
    ranking_moved: bool
    observed_expected: float | None
    roc_auc: float
    earlier_roc_auc: float | None
    """The reference's or, if it has no labels, that of the first periods."""
    threshold: float | None = None
    """The score that now carries the risk which the threshold stood for."""
    regains: list[Regain] = Field(default_factory=list)
