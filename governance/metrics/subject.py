"""Everything that a metric may be measured from."""

from dataclasses import dataclass

from governance.metrics.paired import Pair
from governance.metrics.sums import Count, Floats
from governance.metrics.tally import Tally
from governance.record import Costs, TableFacts


@dataclass(frozen=True)
class Timing:
    one_row_ms: Floats
    """Rising."""
    rows_per_second: float
    batch_rows: int
    threads: int


@dataclass(frozen=True)
class Histogram:
    """One column's rows in bins that the reference set. The last bin holds the missing values."""

    weights: Floats
    squares: Floats

    def __add__(self, other: "Histogram") -> "Histogram":
        return Histogram(self.weights + other.weights, self.squares + other.squares)

    @property
    def whole(self) -> Count:
        total, squares = float(self.weights.sum()), float(self.squares.sum())
        return Count(total, squares, squares / total)

    def split(self, index: int) -> tuple[Count, Count]:
        """Return one bin, and all the others."""
        whole = self.whole
        inside = Count(float(self.weights[index]), float(self.squares[index]), whole.step)
        rest = [max(whole.total - inside.total, 0), max(whole.squares - inside.squares, 0)]
        return inside, Count(rest[0], rest[1], whole.step)


@dataclass(frozen=True)
class Shift:
    reference: Histogram
    holdout: Histogram
    categorical: bool = False
    """If so, the last bin but one holds the categories that the reference does not have."""


@dataclass(frozen=True)
class Drift:
    score: Shift
    alerts: Shift
    """Bin 1 holds the alerts."""
    features: dict[str, Shift]


@dataclass(frozen=True)
class Overlap:
    rows: int
    events: int
    without: Tally
    """The holdout without those rows."""


@dataclass(frozen=True)
class Probes:
    """The model on a sample, paired with itself after a change to the features."""

    permuted: dict[str, Pair]
    blanked: dict[str, Pair | None]
    """None where the model failed without the feature."""
    noisy: Pair | None


@dataclass(frozen=True)
class Subject:
    tally: Tally
    confidence: float = 0.95
    seed: int = 0
    costs: Costs | None = None
    table: TableFacts | None = None
    timing: Timing | None = None
    reference_group: Tally | None = None
    challenger: Pair | None = None
    drift: Drift | None = None
    overlap: Overlap | None = None
    shared_ids: int | None = None
    period_overlap: int | None = None
    single_features: dict[str, Tally] | None = None
    """A sample, scored by each feature alone."""
    probes: Probes | None = None

    @property
    def amounts(self) -> Floats | None:
        return self.tally.events.amounts


NEEDS = {
    "amounts": "holdout.amount",
    "costs": "costs",
    "table": "a holdout file",
    "timing": "a model to time (model.path)",
    "reference_group": "fairness",
    "challenger": "challenger",
    "drift": "reference",
    "overlap": "a reference that shares features with the holdout",
    "shared_ids": "holdout.id and a reference with that column",
    "period_overlap": "holdout.time and a reference with that column",
    "single_features": "reference or explain, and features",
    "probes": "explain",
}
"""The parts of a subject that may be absent, and what a plan must give to have them."""
