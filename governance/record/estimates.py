"""The basis of performance that was estimated without labels."""

from governance.record.base import Stored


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
