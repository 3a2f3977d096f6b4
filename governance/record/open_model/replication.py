"""The model's own scores against those that production logged."""

from governance.record.base import Stored


class MismatchPlace(Stored):
    """A range or some values of one column, in which the scores that differ gather."""

    column: str
    where: str
    """In words."""
    at_least: float | None = None
    at_most: float | None = None
    """For a number: the ends of the range, rounded outwards."""
    share_of_mismatches: float
    mismatch_share: float
    """Of the rows there. In a large holdout, both shares come from a sample."""


class Replication(Stored):
    column: str
    rows: int
    """Those that have a logged score."""
    unlogged_rows: int
    mismatches: int
    flips: int | None
    """The mismatches that are on the other side of a threshold. Null without one."""
    rounded_across: int = 0
    """The rows that match within the tolerance, and yet are on the other side of a threshold in the log."""
    largest_gap: float
    """In the score's own units, rounding included."""
    tolerance: float
    decimals: int | None = None
    """Those that the log was rounded to, if the tolerance follows from them."""
    places: list[MismatchPlace]
    """The one that best parts the mismatches from the other rows comes first."""
