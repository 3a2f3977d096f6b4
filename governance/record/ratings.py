"""The record's sections on a rating system. Its tests and indexes are among the measurements."""

from typing import Literal

from pydantic import Field

from governance.record.base import Stored


class GradeRow(Stored):
    grade: str
    pd: float
    rows: int
    share: float
    """Of all rows, labelled or not. Shares and rates are weighted, and counts are not."""
    labelled: int
    events: int
    event_rate: float | None = None
    low: float | None = None
    high: float | None = None
    share_of_exposure: float | None = None
    reference_share: float | None = None
    reference_event_rate: float | None = None


class CapPoint(Stored):
    """The rows of this PD and above."""

    pd: float
    share_of_rows: float
    share_of_events: float


class Ratings(Stored):
    grades: list[GradeRow]
    """Every grade of the master scale, safest first."""
    mean_pd: float | None = None
    """Of the labelled rows, as is the event rate."""
    event_rate: float | None = None
    cap: list[CapPoint]
    """The cumulative accuracy profile, riskiest first. Empty without both classes."""
    reference_cap: list[CapPoint]
    exposure_herfindahl: float | None = None
    reference_herfindahl: float | None = None
    concentration_p: float | None = None
    """The ECB's test against the reference. A small one is evidence of more concentration."""


class Cohort(Stored):
    """The obligors that the reference has in one grade."""

    grade: str
    started: int
    defaulted: int
    """Events in the reference, whether or not the holdout has them."""
    left: int
    """Others that the holdout lacks."""


class Move(Stored):
    before: str
    after: str
    obligors: int
    p_value: float | None = None
    """The ECB's z-test. A small one shows more obligors here than in the next cell towards the diagonal."""


class PeriodMoves(Stored):
    """What became of one period's obligors by the next."""

    start: str
    end: str
    started: int
    upgraded: int
    unchanged: int
    downgraded: int
    defaulted: int
    left: int
    new: int
    upgrade_bandwidth: float | None = None
    downgrade_bandwidth: float | None = None


class Migration(Stored):
    cohorts: list[Cohort]
    moves: list[Move]
    """The cells of the matrix that have obligors or a test."""
    new: int
    """The holdout's obligors that the reference lacks."""
    labelled: bool
    """Whether the reference says who defaulted. If not, they count among those that moved or left."""
    periods: list[PeriodMoves] = Field(default_factory=list)
    """Of a panel. The other fields are then about the last of these, and not about the reference."""


class GradeInPeriod(Stored):
    grade: str
    labelled: int
    events: int
    event_rate: float
    jeffreys_p: float
    relative_grade_p: float
    """As a review of this period alone would give it."""


class PeriodGrades(Stored):
    period: str
    mean_pd: float
    event_rate: float
    grades: list[GradeInPeriod]
    """Those that have an obligor with a label."""


class LongRunRate(Stored):
    grade: str
    years: int
    event_rate: float
    """The mean of the yearly rates, over the years in which the grade had obligors."""


class SuggestedCorrelation(Stored):
    value: float
    low: float
    high: float


class BackTests(Stored):
    """What the back-tests that allow for the economy rest on. Their p-values are among the measurements."""

    asset_correlation: float
    correlation_stated: bool
    """Whether the plan gives it, or it is the default."""
    suggested_correlation: SuggestedCorrelation | None = None
    """By the swings of the years' default rates. It needs three years."""
    limit: float
    """The policy's limit on vasicek_p, or else the ready policy's."""
    turning_correlation: float | None = None
    """Where vasicek_p crosses that limit. Null if no lower one would fail it, or none up to 0.5 pass it."""
    years: int
    long_run: list[LongRunRate]
    long_run_event_rate: float
    periods: list[PeriodGrades]
    """The latest 120 that have labels, oldest first."""


class OverrideGroup(Stored):
    direction: Literal["upgraded", "unchanged", "downgraded"]
    rows: int
    share: float
    events: int
    event_rate: float | None = None
    """Of the labelled rows, as are the mean PDs."""
    low: float | None = None
    high: float | None = None
    mean_pd_before: float | None = None
    mean_pd: float | None = None


class Overrides(Stored):
    column: str | None = None
    """That of the model's own grades. Null if they were worked out from the scores."""
    groups: list[OverrideGroup]
