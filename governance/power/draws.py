"""One requirement's measurements on many holdouts of one size, and what they would be at another."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from governance.metrics.registry import Metric
from governance.metrics.subject import Subject
from governance.policy import Requirement
from governance.record import Judgement
from governance.stats.intervals import z_score
from governance.stats.special import ndtr, ndtri
from governance.stats.sums import Flags, Floats

Figures = tuple[float | None, float | None, float | None, int, int]
"""Low, value, high, what `min_events` counts, and the rows."""


def is_p_value(metric: Metric) -> bool:
    """Whether the metric is a back-test's one-sided p-value, which maps to a normal error.

    Its bound on a PD does not.
    """
    return metric.back_test and metric.better == "higher"


def figures(requirement: Requirement, check: Judgement, subject: Subject) -> Figures:
    """Measure a check of the holdout again, on other rows."""
    metric, counts = requirement.definition, (requirement.definition.support(subject), subject.tally.rows)
    if metric.unjudgeable(subject):
        return None, None, None, *counts
    level = check.confidence or subject.confidence
    measurement = metric.measure(subject.with_(confidence=level), requirement.parameters)[0]
    return measurement.low, measurement.value, measurement.high, *counts


@dataclass(frozen=True)
class Draws:
    """One requirement's simulated measurements, with a row for each holdout and a column for each check.

    No value is NaN.
    """

    requirement: Requirement
    size: float
    """As a multiple of the plan's holdout."""
    truth: Floats
    """The values on the plan's holdout."""
    low: Floats
    value: Floats
    high: Floats
    support: Floats
    present: Flags
    """Whether the segment has any row."""

    @classmethod
    def of(
        cls,
        requirement: Requirement,
        checks: Sequence[Judgement],
        size: float,
        holdouts: Floats,
    ) -> "Draws":
        """`holdouts` has the `Figures` of each check of each holdout."""
        low, value, high, support, rows = np.moveaxis(holdouts, -1, 0)
        truth = np.array([check.measurement.value for check in checks], float)
        return cls(requirement, size, truth, low, value, high, support, rows > 0)

    @classmethod
    def normal(
        cls, requirement: Requirement, checks: Sequence[Judgement], subjects: Sequence[Subject], luck: Floats
    ) -> "Draws":
        """Approximate draws by shifting the holdout's intervals by `luck` standard errors.

        A value with no interval stays.

        The pilot and a new holdout of its size both err, which doubles the variance.
        """
        luck = luck * math.sqrt(2)
        metric, measurements = requirement.definition, [check.measurement for check in checks]
        low, truth, high, error = np.array(
            [(x.low, x.value, x.high, x.standard_error) for x in measurements], float
        ).T
        z = np.array([z_score(check.confidence or subjects[0].confidence) for check in checks])
        error = np.nan_to_num(np.where(np.isnan(error), (high - low) / (2 * z), error))
        moved = luck * (0 if metric.timed else error)
        value = ndtr(_probit(truth) + luck) if is_p_value(metric) else truth + moved
        support = np.ones(luck.shape) * [metric.support(subject) for subject in subjects]
        return cls(
            requirement, 1, truth, low + moved, value, high + moved, support, np.ones(luck.shape, bool)
        )

    def resized(self, size: float) -> "Draws":
        """Rescale the draws to another size.

        A holdout's error and its intervals shrink with the root of its size, but the pilot's error stays.

        Totals grow with the size itself.
        """
        metric, growth = self.requirement.definition, size / self.size
        if growth == 1:
            return self
        counted = replace(self, size=size, support=self.support * growth)
        narrowing = math.sqrt((1 + 1 / size) / (1 + 1 / self.size))
        if is_p_value(metric) and metric.grows_with_events:
            pilot = _probit(self.truth)
            error = _probit(self.value) / math.sqrt(self.size) - pilot
            return replace(counted, value=ndtr(math.sqrt(size) * (pilot + narrowing * error)))
        if not metric.grows_with_events or (np.isnan(self.low).all() and not metric.is_total):
            return counted
        centre, scale = (self.truth * self.size, growth) if metric.is_total else (self.truth, 1)
        middle = centre + narrowing * (self.value - centre)
        low, value, high = (
            np.clip(scale * (middle + (end - self.value) / math.sqrt(growth)), *metric.bounds)
            for end in (self.low, self.value, self.high)
        )
        return replace(counted, low=low, value=value, high=high)

    def outcomes(self) -> tuple[Flags, Flags]:
        """Return which holdouts pass and which fail, by the rules of `policy.judge`."""
        requirement = self.requirement
        least = -math.inf if requirement.at_least is None else requirement.at_least
        most = math.inf if requirement.at_most is None else requirement.at_most
        low, high = (self.value, self.value) if requirement.judged_on == "estimate" else (self.low, self.high)
        fails = (high < least) | (low > most)
        passes = (least <= low) & (high <= most)
        if requirement.judged_on == "not_rejected":
            passes = ~fails & ~np.isnan(low)
        if requirement.interval_by_default:
            fails |= (self.value < least) | (self.value > most)
        judged = (self.support >= requirement.least_events) | (self.high < least) | (self.low > most)
        # A segment that is not there is not checked, unless the requirement names it.
        named = requirement.segment is not None and not requirement.segment.each
        skipped = ~self.present & self.present.any(axis=1, keepdims=True) & (not named)
        passed, failed = (passes & judged) | skipped, fails & judged & ~skipped
        return np.asarray(passed.all(axis=1)), np.asarray(failed.any(axis=1))

    def clears(self) -> Flags:
        """Return which holdouts a blocking requirement lets through."""
        passes, fails = self.outcomes()
        return ~fails if self.requirement.if_inconclusive == "advisory" else passes


def _probit(p: Floats) -> Floats:
    return np.asarray(ndtri(np.clip(p, 1e-300, 1 - 1e-16)))
