"""A bootstrap interval for a statistic of which nothing is known but its values."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from governance.stats.intervals import tail, z_score
from governance.stats.special import gammaincinv, stdtrit
from governance.stats.sums import Floats, Hashes, Indexes


def cluster_numbers(hashes: Hashes) -> Indexes:
    return np.unique(hashes, return_inverse=True)[1]


def resamples(clusters: Indexes, count: int, seed: int) -> Iterator[tuple[Indexes, Indexes]]:
    """Draw whole clusters with replacement. Yield the rows in order, and which copy each is, from 0."""
    random, size, rows = np.random.default_rng(seed), int(clusters.max()) + 1, np.arange(len(clusters))
    for _ in range(count):
        times = np.bincount(random.integers(size, size=size), minlength=size)[clusters]
        yield np.repeat(rows, times), np.arange(times.sum()) - np.repeat(times.cumsum() - times, times)


def bootstrap_ends(
    value: float, resampled: Floats, moves: Sequence[float], clusters: int, confidence: float
) -> tuple[float, float]:
    """Return a bootstrap interval.

    Each end allows for one more cluster like the one that `moves` it furthest.

    A bootstrap knows nothing of errors that the rows happen to lack, so alone it is too narrow where they are
    few. Here its variance counts as n steps, and the end is the exact Poisson limit for n. That is near
    Clopper–Pearson's for a rate, and tends to the normal interval. No end is inside the percentile's.

    For 29 of 30, Clopper–Pearson's lower end is 0.83, and the percentile's is 0.90:

    >>> rates = np.random.default_rng(0).binomial(30, 29 / 30, 5000) / 30
    >>> round(bootstrap_ends(29 / 30, rates, [29 / 31 - 29 / 30, 30 / 31 - 29 / 30], 5000, 0.95)[0], 2)
    0.82
    """
    level, centred = 1 - tail(confidence), resampled - resampled.mean()
    # Student's t allows for a variance that comes from few clusters, and from few resamples.
    freedom = 1 / (1 / (clusters - 1) + 1 / (len(resampled) - 1))
    spread = float(centred.std(ddof=1))
    error = (
        spread * math.sqrt(clusters / (clusters - 1)) * float(stdtrit(freedom, level)) / z_score(confidence)
    )
    # A clear skew shows the size of a step, even of a kind that `moves` did not try.
    skew = float(np.mean((centred / spread) ** 3))
    seen = skew * spread if abs(skew) > 2 * math.sqrt(6 / len(resampled)) else 0.0

    def reach(step: float) -> float:
        step = max(step, error * 1e-4)
        steps = (error / step) ** 2
        return step * (float(gammaincinv(steps + 1, level)) - steps)

    low, high = np.quantile(resampled, [1 - level, level])
    down, up = -min(*moves, seen, 0.0), max(*moves, seen, 0.0)
    return min(value - reach(down), float(low)), max(value + reach(up), float(high))
