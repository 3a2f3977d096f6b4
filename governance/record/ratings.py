"""The record's sections on a rating system. Its tests and indexes are among the measurements."""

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


class Migration(Stored):
    cohorts: list[Cohort]
    moves: list[Move]
    """The cells of the matrix that have obligors or a test."""
    new: int
    """The holdout's obligors that the reference lacks."""
    labelled: bool
    """Whether the reference says who defaulted. If not, they count among those that moved or left."""
