"""How often the intervals of the rating metrics hold the true value."""

import numpy as np

from governance.analyses.ratings.metrics import exposure_observed_expected, gini_change
from governance.metrics import Subject
from governance.stats.grid import grid_edges
from governance.stats.rows import Rows
from governance.stats.tally import Tally

RUNS = 2_000
random, edges = np.random.default_rng(1), grid_edges([], [])


def portfolio(obligors: int, spread: float | None = None) -> Tally:
    pds = random.choice([0.002, 0.008, 0.025, 0.08], obligors)
    exposures = random.lognormal(9, spread, obligors) if spread else None
    return Tally.of(random.random(obligors) < pds, Rows(pds, {}, exposures), edges)


unweighted = portfolio(100)
for obligors, spread in ((1_000, 1.0), (1_000, 2.0), (5_000, 1.5)):
    ends = [
        exposure_observed_expected(portfolio(obligors, spread), unweighted, 0.95).ends for _ in range(RUNS)
    ]
    covered = np.mean([low <= 1 <= high for low, _, high in ends])
    print(
        f"exposure_observed_expected, {obligors:,} obligors, log exposures' SD {spread}: covers {covered:.1%}"
    )

ends = [gini_change(portfolio(1_500), Subject.of(portfolio(3_000)), 0.95).ends for _ in range(RUNS)]
print(f"gini_change: covers {np.mean([low <= 0 <= high for low, _, high in ends]):.1%}")
