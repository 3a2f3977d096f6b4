"""How long labels take to arrive, estimated from events of which the slowest have not been seen yet.

An event of age a is in the table only if its delay is at most a. The chain ladder allows for that: each
day's growth is taken from the events that are old enough to have shown it. It is the product-limit
estimator for right-truncated data. Ages and delays are whole days.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from governance.stats.rows import Rows
from governance.stats.sums import Flags, Floats, Indexes, dot, ratio


@dataclass(frozen=True)
class DelayCurve:
    arrivals: Floats
    """For each delay, the events that had it."""
    at_risk: Floats
    """For each delay, the events that are at least that old, and had arrived by then."""

    @classmethod
    def of(cls, ages: Indexes, delays: Indexes, longest: int, sizes: Floats | None = None) -> "DelayCurve":
        """Estimate it among the events whose delay is at most `longest`. `sizes` lets one stand for many.

        >>> DelayCurve.of(np.array([2, 2, 2, 2, 1, 1]), np.array([0, 1, 1, 2, 0, 1]), 2).shares.round(2)
        array([0.3 , 0.75, 1.  ])
        """
        counted = (delays <= longest) * (1.0 if sizes is None else sizes)
        arrivals = np.bincount(delays.clip(max=longest), counted, longest + 1).astype(float)
        aged_out = np.bincount(ages.clip(max=longest) + 1, counted, longest + 2)[:-1]
        return cls(arrivals, np.cumsum(arrivals - aged_out))

    @cached_property
    def shares(self) -> Floats:
        """For each age, the share of events that have arrived by then."""
        kept = 1 - ratio(self.arrivals, self.at_risk)
        return np.append(np.cumprod(kept[:0:-1])[::-1], 1.0)

    def age_at(self, share: float) -> int:
        """Return the first age by which this share has arrived."""
        return int(np.argmax(self.shares >= share))

    def due(self, by_age: Floats) -> tuple[float, float]:
        """Return the mean share that has arrived, for rows of these weights by age, and its log's variance.

        The variance is Greenwood's, with room for one more event that has the longest delay.
        """
        due = by_age * self.shares
        if due.sum() <= 0:
            return 0.0, 0.0
        younger = (np.cumsum(due) - due) / due.sum()
        return float(due.sum() / by_age.sum()), dot(younger**2, self._log_variances)

    @cached_property
    def log_variances(self) -> Floats:
        """For each age, the variance of the log of its share."""
        return np.append(np.cumsum(self._log_variances[:0:-1])[::-1], 0.0)

    @cached_property
    def _log_variances(self) -> Floats:
        steps = ratio(self.arrivals, self.at_risk * (self.at_risk - self.arrivals))
        steps[-1] += 1 / max(self.at_risk[-1], 1) ** 2
        return steps


@dataclass(frozen=True)
class DelayContrast:
    """A log-rank test in reversed time, of some events' delays against the others'."""

    z: float
    hazard_ratio: float
    """Above 1, the chosen events' labels take longer."""

    @classmethod
    def of(cls, ages: Indexes, delays: Indexes, longest: int, chosen: Flags) -> "DelayContrast":
        every, own = (
            DelayCurve.of(ages, delays, longest),
            DelayCurve.of(ages[chosen], delays[chosen], longest),
        )
        share = ratio(own.at_risk, every.at_risk)
        ties = ratio(every.at_risk - every.arrivals, every.at_risk - 1)
        variance = dot(every.arrivals * ties, share * (1 - share))
        if variance <= 0:
            return cls(0.0, 1.0)
        excess = float(own.arrivals.sum()) - dot(every.arrivals, share)
        return cls(excess / math.sqrt(variance), math.exp(min(excess / variance, 50)))  # Peto's estimate


@dataclass(frozen=True)
class AgeSums:
    """The rows by age in days. The last age stands for every later one."""

    rows: Floats
    scores: Floats
    alerts: dict[str | None, Floats]
    """By threshold."""

    @classmethod
    def of(cls, rows: Rows, length: int) -> "AgeSums":
        assert rows.ages is not None
        ages, weights = rows.ages.astype(np.intp), rows.weights

        def summed(values: Floats | None, chosen: Flags | slice = slice(None)) -> Floats:
            return np.bincount(ages[chosen], None if values is None else values[chosen], length).astype(float)

        alerts = {name: summed(weights, alerted) for name, alerted in rows.alerts.items()}
        return cls(summed(weights), summed(rows.scores if weights is None else weights * rows.scores), alerts)

    def __add__(self, other: "AgeSums") -> "AgeSums":
        alerts = {name: weights + other.alerts[name] for name, weights in self.alerts.items()}
        return AgeSums(self.rows + other.rows, self.scores + other.scores, alerts)
