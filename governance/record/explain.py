"""What each feature adds to the score, which way it acts, and the reasons that are given for alerts."""

from typing import Literal

from governance.record.base import Stored

ContributionMethod = Literal["own", "additive", "sampled"]
"""The model's own exact terms; exact terms that were found by scoring; or sampled Shapley values."""
Direction = Literal["riskier", "safer"]


class EffectBand(Stored):
    """The sampled rows whose feature lies in one range, has one category, or is missing."""

    kind: Literal["range", "category", "other", "missing"]
    """`other` pools the categories that are rare, or that could point to a customer."""
    at_least: float | None = None
    below: float | None = None
    category: str | None = None
    share: float
    contribution: float
    """Their mean, less the mean of all rows."""


class FeatureEffect(Stored):
    name: str
    share: float
    """Its part of the sum of all the features' sizes."""
    size: float
    """The mean distance of its contribution from its mean contribution."""
    standard_error: float | None = None
    """Of one row's sampled contribution: the root mean square."""
    shift: float | None = None
    """Its mean contribution in the holdout, less that in the reference."""
    shift_standard_error: float | None = None
    shape: list[EffectBand]


class Reversal(Stored):
    """Where a feature acts most against its expected direction."""

    start: float
    end: float
    change: float
    """In the score, as the feature rises from `start` to `end`: the mean over the rows that show it."""
    share: float
    """Of the tested rows: those that show it."""
    is_clear: bool
    """Whether it is too large and too widespread to be the jitter of a flexible model."""


class ExpectedDirection(Stored):
    name: str
    expected: Direction
    rows: int
    """Those that were tested: none, if the feature has fewer than two values."""
    reversal: Reversal | None = None


class ReasonCount(Stored):
    column: str | None = None
    group: str | None = None
    """Of a fairness attribute. With no `column`, the count is of all alerts."""
    feature: str
    alerts: int
    """The group's sampled alerts."""
    given: int
    """Those that have the feature among their reasons."""
    given_first: int
    share: float
    """`given` as a share, weighted if the rows are."""


class Explanation(Stored):
    method: ContributionMethod
    units: Literal["log_odds", "score"]
    rows: int
    """The sampled rows that were explained."""
    features: list[FeatureEffect]
    """The largest share first."""
    shift_standard_error: float | None = None
    """Of the sum of the features' shifts."""
    directions: list[ExpectedDirection]
    just_passed: int = 0
    """The rows that reasons were measured against."""
    reasons: list[ReasonCount]
    """Of all alerts and then of each group, the commonest first."""
    fall_without_reasons: float | None = None
    fall_without_others: float | None = None
    """The mean fall in risk when a row's top reasons are taken away, and when as many other features are."""
