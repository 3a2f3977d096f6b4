"""The rows that the model in use declined, and those that it let through in their place."""

from governance.record.base import Stored
from governance.record.results import Measurement


class Declines(Stored):
    """Its counts are of the rows that are old enough to have an outcome, whatever their weights."""

    condition: str
    propensity: str | None = None
    """The column of each row's chance of not being declined."""
    rows: int
    unknown_rows: int
    """The declined rows that had no chance of being let through, so that no row stands for them."""
    alerts: float | None = None
    """The share of the declined rows that are alerts of the model."""
    let_through_rows: int = 0
    """The labelled rows with a propensity under 1."""
    let_through_events: int = 0
    least_propensity: float | None = None
    """Of the rows that were let through."""
    event_rate: Measurement | None = None
    """Of the declined rows for which they stand."""
