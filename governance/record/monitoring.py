"""What a run says of rows whose labels come late."""

from governance.record.base import Stored
from governance.record.results import Segment


class LabelCount(Stored):
    period: str | None
    """Null stands for the rows that have no time."""
    rows: int
    labelled: int
    """The rows whose outcome is known, and which the metrics that need labels are measured on."""
    immature: int
    events: int


class Estimates(Stored):
    """What the estimated metrics rest on. Their values are among the measurements."""

    reference_rows: int
    reference_events: int
    features: int
    """How many features could have weighted the reference."""
    weighted_by: list[str]
    """Those that did, for the whole holdout."""
    unmatched: list[str]
    """Those that have moved to where the reference has too few events."""


class Moved(Stored):
    """A segment or period that differs from the reference by more than chance, and by enough to matter."""

    segment: Segment
    score: bool
    features: list[str]
    """The first few, with the furthest moved first."""
