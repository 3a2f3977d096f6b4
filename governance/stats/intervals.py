"""Two-sided intervals that hold their coverage with few events.

Most follow the logic of Clopper–Pearson: each end allows for one more row than was seen, of the
kind that would move the value towards that end. That keeps them honest when the sample shows no
error at all, and fades as events grow. None changes when all weights are multiplied by a constant.
With clusters, the one more row is one more cluster.
"""

import math
from dataclasses import dataclass, replace

from governance.stats.special import betaincinv, gammaincinv, ndtri
from governance.stats.sums import ByCluster, Count


class Undefined(Exception):
    """Raised when a metric has no value. The message is the reason, as a sentence."""


@dataclass(frozen=True)
class Estimate:
    value: float | None
    low: float | None = None
    high: float | None = None
    method: str | None = None
    standard_error: float | None = None
    trials: int | None = None
    reason: str | None = None
    note: str | None = None
    bounds: tuple[float, float] | None = None
    compared: tuple[float, float] | None = None

    @property
    def ends(self) -> tuple[float, float, float]:
        """Return low, value and high, for an estimate that another is built from."""
        if self.low is None or self.value is None or self.high is None:
            raise Undefined(self.reason)
        return self.low, self.value, self.high

    def rounded(self, digits: int = 3) -> tuple[float, ...]:
        return tuple(round(float(end), digits) for end in self.ends)

    def negated(self) -> "Estimate":
        value, low, high = (None if end is None else 0.0 - end for end in (self.value, self.high, self.low))
        return replace(self, value=value, low=low, high=high)


def exact(value: float) -> Estimate:
    return Estimate(value, reason="It is a fact about these rows, not an estimate, so it has no interval.")


def statistic(value: float) -> Estimate:
    return Estimate(value, reason="It is a test's result, so it has no interval.")


def tail(confidence: float) -> float:
    return (1 - confidence) / 2


def z_score(confidence: float) -> float:
    return float(-ndtri(tail(confidence)))


def rate(hits: Count, misses: Count, confidence: float, empty: str) -> Estimate:
    """Estimate hits / (hits + misses). With equal weights the interval is Clopper and Pearson's (1934).

    For h hits and m misses, the lower end is the α/2 quantile of Beta(h, m + 1); the upper mirrors it.
    With weights, h and m are effective counts (Kish 1965), and the quantile is weighed back.
    With clusters, they are divided by the design effect (Korn and Graubard 1998), and the 1 is one cluster.

    >>> rate(Count(60, 60, 1), Count(14, 14, 1), 0.95, "No rows.").rounded()
    (0.703, 0.811, 0.893)
    """
    total = hits.total + misses.total
    if total == 0:
        raise Undefined(empty)

    def lowest(these: Count, those: Count) -> float:
        if these.total == 0:
            return 0.0
        those = those.one_more()
        x = float(betaincinv(these.effective, those.effective, tail(confidence)))
        return these.scale * x / (these.scale * x + those.scale * (1 - x))

    plain = all(
        count.step == 1 and count.total == count.squares and not count.by_cluster for count in (hits, misses)
    )
    if hits.by_cluster or misses.by_cluster:
        residuals = hits.times(misses.total / total) + misses.times(-hits.total / total)
        effect = (hits + misses).design_effect(residuals.squares, residuals.by_cluster, confidence)
        hits, misses = hits.deflated(effect), misses.deflated(effect)
    return Estimate(
        hits.total / total,
        lowest(hits, misses),
        1 - lowest(misses, hits),
        "clopper_pearson" if plain else "weighted_clopper_pearson",
        trials=round(total) if plain else None,
    )


def share_of(share: float, whole: Count, confidence: float, sums: ByCluster | None = None) -> Estimate:
    """Estimate a share of a class, whose rows are taken to have typical weights. `sums` are the share's."""

    def part(fraction: float, by_cluster: ByCluster | None) -> Count:
        fraction = min(max(fraction, 0.0), 1.0)
        return Count(whole.total * fraction, whole.squares * fraction, whole.step, by_cluster)

    rest = sums and sums.times(-1) + whole.by_cluster
    return rate(part(share, sums), part(1 - share, rest), confidence, "There are no rows.")


def beta_ends(
    value: float, variance: float, down: float, up: float, confidence: float
) -> tuple[float, float]:
    """Return a beta interval for a value between 0 and 1, which one more row could move `down` or `up`.

    Each end is a quantile of the beta distribution with mean value + shift and variance `variance` + shift².
    It is `gamma_ends` for a share, and for a binomial it is close to Clopper–Pearson:

    >>> [round(end, 2) for end in beta_ends(60 / 74, 60 * 14 / 74**3, 60 / 74 / 75, 14 / 74 / 75, 0.95)]
    [0.7, 0.89]
    """

    def quantile(shift: float, level: float) -> float:
        mean = value + shift
        if not 0 < mean < 1:
            return min(max(mean, 0.0), 1.0)
        size = max(mean * (1 - mean) / (variance + shift**2) - 1, 2.0)
        return float(betaincinv(mean * size, (1 - mean) * size, level))

    return min(quantile(-down, tail(confidence)), value), max(quantile(up, 1 - tail(confidence)), value)


def gamma_ends(
    value: float, variance: float, down: float, up: float, confidence: float
) -> tuple[float, float]:
    """Return a gamma interval for a non-negative value, which one more row could move `down` or `up`.

    Each end is a quantile of the gamma distribution with mean value + shift and variance `variance` + shift²
    (Fay and Feuer 1997).
    """

    def quantile(shift: float, level: float) -> float:
        mean, spread = value + shift, variance + shift**2
        if mean <= 0 or spread == 0:
            return max(mean, 0.0)
        return float(gammaincinv(max(mean**2 / spread, 1e-3), level)) * spread / mean

    return min(quantile(-down, tail(confidence)), value), max(quantile(up, 1 - tail(confidence)), value)


def total(count: Count, confidence: float) -> Estimate:
    """Estimate a sum over a random number of rows.

    It is `gamma_ends` with the variance Σx², and for a count it is exact Poisson (Garwood 1936):

    >>> total(Count(5, 5, 1), 0.95).rounded(2)
    (1.62, 5.0, 11.67)
    """
    return Estimate(count.total, *gamma_ends(count.total, count.variance, 0, count.step, confidence), "gamma")


def normal(value: float, variance: float, confidence: float, method: str) -> Estimate:
    """Return value ± z·√variance (Wald)."""
    error = math.sqrt(variance)
    reach = z_score(confidence) * error
    return Estimate(value, value - reach, value + reach, method, standard_error=error)


def difference(first: Estimate, second: Estimate, method: str = "mover") -> Estimate:
    """Estimate first − second, for independent estimates, by MOVER (Zou and Donner 2008).

    The lower end lies √((v₁ − low₁)² + (high₂ − v₂)²) below the value; the upper mirrors it.

    >>> difference(Estimate(10, 7, 13), Estimate(4, 0, 8)).rounded()
    (1.0, 6.0, 11.0)
    """
    (low_1, value_1, high_1), (low_2, value_2, high_2) = first.ends, second.ends
    value = value_1 - value_2
    below, above = (
        math.hypot(value_1 - low_1, high_2 - value_2),
        math.hypot(high_1 - value_1, value_2 - low_2),
    )
    return Estimate(value, value - below, value + above, method)


def quotient(first: Estimate, second: Estimate, zero: str, method: str = "mover") -> Estimate:
    """Estimate first / second, for independent estimates that are never negative.

    It is `difference` on their logarithms.

    >>> quotient(Estimate(6, 3, 12), Estimate(2, 2, 2), "It is 0.").rounded()
    (1.5, 3.0, 6.0)
    """
    (low_1, value_1, high_1), (low_2, value_2, high_2) = first.ends, second.ends
    if value_2 == 0:
        raise Undefined(zero)
    value = value_1 / value_2
    if low_2 == 0:
        return Estimate(value, reason="The divisor could be 0, so there is no interval.")
    if value_1 == 0:
        return Estimate(value, 0.0, high_1 / low_2, method)
    below = math.hypot(math.log(value_1 / low_1), math.log(high_2 / value_2)) if low_1 else math.inf
    above = math.hypot(math.log(high_1 / value_1), math.log(value_2 / low_2))
    return Estimate(
        value, value * math.exp(-below), min(value * math.exp(min(above, 700)), high_1 / low_2), method
    )
