"""How fast the model scores."""

from dataclasses import dataclass

import numpy as np

from governance.metrics.registry import metric
from governance.stats.intervals import Estimate, tail
from governance.stats.special import bdtr
from governance.stats.sums import Floats


@dataclass(frozen=True)
class Timing:
    one_row_ms: Floats
    """Rising."""
    rows_per_second: float
    batch_rows: int
    threads: int


def _quantile(timing: Timing, level: float, confidence: float) -> Estimate:
    times = timing.one_row_ms
    value = float(np.quantile(times, level, method="inverted_cdf"))
    # below[k] is the chance that the true quantile lies below the call at position k.
    below = bdtr(np.arange(len(times)), len(times), level)
    lows, highs = times[below <= tail(confidence)], times[below >= 1 - tail(confidence)]
    if not len(lows) or not len(highs):
        return Estimate(value, reason=f"{len(times)} timed calls are too few to bound it.")
    return Estimate(value, float(lows[-1]), float(highs[0]), "order_statistics")


@metric("Latency, P50", "ms", "lower", timed=True)
def latency_p50_ms(timing: Timing, confidence: float) -> Estimate:
    """The median time of one row through the whole model, calibration included, warm, on one thread."""
    return _quantile(timing, 0.5, confidence)


@metric("Latency, P99", "ms", "lower", timed=True)
def latency_p99_ms(timing: Timing, confidence: float) -> Estimate:
    """The time that 99% of one-row calls stay within, measured as for P50."""
    return _quantile(timing, 0.99, confidence)


@metric("Throughput", "rows_per_second", "higher", timed=True)
def throughput(timing: Timing) -> Estimate:
    """Rows scored in a second, in batches, without reading or checking them."""
    return Estimate(timing.rows_per_second, reason="It is the median of a few timings, with no interval.")
