"""Judge one measurement against a lower and an upper limit."""

import math
from bisect import bisect_left
from dataclasses import dataclass

from governance.record import Measurement, Outcome
from governance.record.results import Evidence
from governance.stats.intervals import rate
from governance.stats.sums import Count

MOST_GROWTH = 10_000
"""An estimate that would need more than this many times the events is taken to sit on its limit."""


@dataclass(frozen=True)
class Limits:
    at_least: float | None
    at_most: float | None

    def outcome(self, low: float | None, high: float | None) -> Outcome:
        """Judge a range of unrounded values. The limit itself passes."""
        if low is None or high is None:
            return "inconclusive"
        least = -math.inf if self.at_least is None else self.at_least
        most = math.inf if self.at_most is None else self.at_most
        if least <= low and high <= most:
            return "pass"
        return "fail" if high < least or low > most else "inconclusive"

    def judge(self, measurement: Measurement, evidence: Evidence) -> Outcome:
        if measurement.bounds:  # it passes only if every outcome of the declined rows would
            on_bounds = self.outcome(*measurement.bounds)
            if evidence == "estimate" or (evidence == "not_rejected" and on_bounds == "pass"):
                return on_bounds
            return self.outcome(measurement.low, measurement.high)
        if evidence == "estimate" or measurement.value is None:
            return self.outcome(measurement.value, measurement.value)
        outcome = self.outcome(measurement.low, measurement.high)
        straddles = outcome == "inconclusive" and measurement.low is not None
        return "pass" if evidence == "not_rejected" and straddles else outcome


def growth_to_settle(measurement: Measurement, limits: Limits, confidence: float) -> float | None:
    """Return how many times more data would take the interval off the limits, if the estimate held."""
    value, low, high, trials = measurement.value, measurement.low, measurement.high, measurement.trials
    if value is None or low is None or high is None:
        return None

    def settled(percent: int) -> bool:
        growth = percent / 100
        if trials:
            hits, misses = value * trials * growth, (1 - value) * trials * growth
            estimate = rate(Count(hits, hits, 1), Count(misses, misses, 1), confidence, "")
            return limits.outcome(estimate.low, estimate.high) != "inconclusive"
        shrink = math.sqrt(growth)
        return (
            limits.outcome(value - (value - low) / shrink, value + (high - value) / shrink) != "inconclusive"
        )

    candidates = range(100, 100 * MOST_GROWTH)
    first = bisect_left(candidates, True, key=settled)
    return candidates[first] / 100 if first < len(candidates) else None
