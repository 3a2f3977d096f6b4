"""A batch of scored rows, as every tally takes it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from governance.stats.sums import Flags, Floats, Hashes, Indexes


@dataclass(frozen=True)
class Rows:
    scores: Floats
    """Higher is riskier."""
    alerts: Mapping[str | None, Flags]
    """By threshold, from the loosest to the strictest: None is the main one, and names are further ones.
    Empty if there is none.
    """
    weights: Floats | None = None
    amounts: Floats | None = None
    clusters: Hashes | None = None
    probability: bool = True
    """Whether the scores are probabilities. If not, they only rank."""
    immature: Flags | None = None
    """Which rows are too recent for their labels to be final."""
    propensities: Floats | None = None
    """Each row's chance of not being declined. The weights are already divided by those above 0."""
    ages: Indexes | None = None
    """In days, where the plan dates the labels."""

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, chosen: Flags | Indexes | slice) -> "Rows":
        arrays = {name: array[chosen] for name, array in vars(self).items() if hasattr(array, "ndim")}
        return replace(self, alerts={name: flags[chosen] for name, flags in self.alerts.items()}, **arrays)
