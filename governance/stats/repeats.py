"""How often a new row has the same features as a known one by chance."""

from dataclasses import dataclass

import numpy as np

from governance.stats.special import bdtrc
from governance.stats.sums import Flags, Hashes

COMMON_ROWS = 3
"""Features that this many non-events share, as dormant accounts do, are a kind of row and not one row."""
MARGIN, SIGNIFICANCE = 1.25, 1e-4


@dataclass(frozen=True)
class Repeats:
    """The fingerprints of some known rows, and the shares of new rows that would match one by chance.

    A new row matches about as often as a known row matches another known row (Good 1953).
    """

    uncommon: Hashes
    """Sorted."""
    row_chance: float
    event_chance: float

    @classmethod
    def of(cls, prints: Hashes, event_prints: Hashes) -> "Repeats":
        """Estimate the chance match rates. `prints` holds every row's fingerprint, including the events'."""
        distinct, rows = np.unique(prints, return_counts=True)
        events = np.bincount(np.searchsorted(distinct, event_prints), minlength=len(distinct))
        repeated: Flags = (rows > 1) & (rows - events <= COMMON_ROWS)
        # Three more allow for a chance too small to have shown itself.
        row_chance, event_chance = (
            (counts[repeated].sum() + 3) / (counts.sum() + 3) for counts in (rows, events)
        )
        return cls(distinct[rows - events < COMMON_ROWS], float(row_chance), float(event_chance))


def beyond_chance(matches: int, rows: int, chance: float) -> bool:
    """Whether clearly more rows match than chance explains, by a binomial test with a margin."""
    return matches > 0 and bool(bdtrc(matches - 1, rows, min(MARGIN * chance, 1)) < SIGNIFICANCE)
