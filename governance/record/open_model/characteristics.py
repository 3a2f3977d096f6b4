"""Each feature bin by bin, and the main figures, in each sample."""

from typing import Literal

from governance.record.base import Stored
from governance.record.results import Measurement


class BinFigures(Stored):
    bin: str
    sample: str
    """reference, holdout, or a name under the plan's `samples`."""
    share: float
    event_rate: float | None
    woe: float | None
    """ln(share of non-events / share of events). A class that the bin lacks counts as half a row."""
    points: float | None


class FeatureFigures(Stored):
    sample: str
    information_value: float | None
    reversals: int | None
    """Neighbouring bins whose event rates clearly run against their points, or the reference's."""
    psi: float | None
    """Against the reference, on these bins."""
    points_shift: float | None
    """The feature's mean points, less those in the reference."""


class Characteristic(Stored):
    name: str
    samples: list[FeatureFigures]
    bins: list[BinFigures]
    """Empty for a feature that is not among the 100 with the most information."""


class SimilarPair(Stored):
    first: str
    second: str
    correlation: float
    """Of their ranks, in a sample of the holdout. A category is ranked by its points or its event rate."""


class Characteristics(Stored):
    bins_of: Literal["points table", "reference"]
    features: list[Characteristic]
    """The highest information value in the holdout first."""
    similar: list[SimilarPair]


class SampleFigures(Stored):
    name: str
    role: Literal["model", "challenger", "baseline"]
    rows: int
    events: int
    measurements: list[Measurement]
