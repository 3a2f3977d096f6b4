"""Drift by segment and period."""

from governance.record.base import Stored
from governance.record.results import Segment


class Moved(Stored):
    """A segment or period that differs from the reference by more than chance, and by enough to matter."""

    segment: Segment
    score: bool
    features: list[str]
    """The first few, with the furthest moved first."""
