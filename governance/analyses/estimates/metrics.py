"""What the labels are expected to show, judging by a labelled reference."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

from governance.analyses.estimates import estimation
from governance.analyses.estimates.estimation import Curve, Scored, Statistic
from governance.metrics.registry import metric
from governance.stats.intervals import Estimate

OUTCOMES = {f"estimated_{name}": name for name in ("roc_auc", "pr_auc", "precision", "recall")}
"""The metric that each of these estimates."""
NO_CLUSTERS = "The reference lacks the cluster column, so no interval can allow for clusters."


@dataclass(frozen=True)
class Resembling:
    """The reference, weighted to resemble some rows."""

    curve: Curve | None
    """None if no feature has moved."""
    features: list[str]
    unmatched: list[str]


@dataclass(frozen=True)
class ExpectedOutcomes:
    rows: Mapping[str | None, Scored]
    """With the alerts at each threshold."""
    plain: Curve
    resembling: Callable[[], Resembling]
    lacks_clusters: bool = False
    warning: str | None = None
    threshold: str | None = None

    def at_threshold(self, name: str) -> "ExpectedOutcomes":
        return replace(self, threshold=name)

    def of(self, statistic: Statistic, confidence: float) -> Estimate:
        weighted = self.resembling()
        estimate = estimation.forecast(
            statistic, self.rows[self.threshold], self.plain, weighted.curve, confidence
        )
        unmatched = ", ".join(weighted.unmatched[:3])
        note = self.warning or (
            f"The reference has too little like these rows in {unmatched}." if unmatched else None
        )
        return replace(
            Estimate(estimate.value, reason=NO_CLUSTERS) if self.lacks_clusters else estimate, note=note
        )


_estimated = partial(
    metric,
    better="higher",
    bounds=(0, 1),
    scope="any",
    main=True,
    estimated=True,
    needs_labels=False,
    grows_with_events=False,
    requires="a labelled reference",
)


@_estimated("Estimated ROC-AUC", "number")
def estimated_roc_auc(forecast: ExpectedOutcomes, confidence: float) -> Estimate:
    """The ROC-AUC that the labels will give, if like rows turn out as they did in the reference."""
    return forecast.of(estimation.roc_auc, confidence)


@_estimated("Estimated PR-AUC", "number")
def estimated_pr_auc(forecast: ExpectedOutcomes, confidence: float) -> Estimate:
    """The PR-AUC that the labels will give, if like rows turn out as they did in the reference."""
    return forecast.of(estimation.pr_auc, confidence)


@_estimated("Estimated precision", "share", needs_threshold=True)
def estimated_precision(forecast: ExpectedOutcomes, confidence: float) -> Estimate:
    """The precision that the labels will give, if like rows turn out as they did in the reference."""
    return forecast.of(estimation.precision, confidence)


@_estimated("Estimated recall", "share", needs_threshold=True)
def estimated_recall(forecast: ExpectedOutcomes, confidence: float) -> Estimate:
    """The recall that the labels will give, if like rows turn out as they did in the reference."""
    return forecast.of(estimation.recall, confidence)
