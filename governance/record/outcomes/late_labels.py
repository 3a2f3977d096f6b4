"""How long labels take to arrive, and how many of the young rows' events are due."""

from pydantic import Field

from governance.record.base import Stored


class DelayPoint(Stored):
    days: int
    share: float
    """Of all events, those whose label has arrived by this age."""
    low: float
    high: float


class DuePeriod(Stored):
    period: str
    rows: int
    """Those that were not declined."""
    share_due: float
    is_due: bool
    """Whether that share is enough for a requirement on each period to judge it."""
    events: int
    """So far."""


class LateLabels(Stored):
    maturity_days: int
    """The age at which rows counted as mature."""
    dated_events: int
    """The events that the curve rests on, which include those of rows before the window."""
    ignored_events: int
    """The events whose labels arrived after as_of."""
    reason: str | None = None
    """Why there is no curve. Young rows were then not used."""
    curve: list[DelayPoint] = Field(default_factory=list)
    median_days: int | None = None
    corrected: list[str] = Field(default_factory=list)
    """The metrics that were measured on young and mature rows together."""
    events: int = 0
    """So far, among those rows."""
    share_due: float | None = None
    periods: list[DuePeriod] = Field(default_factory=list)
    """Those that have young rows."""
