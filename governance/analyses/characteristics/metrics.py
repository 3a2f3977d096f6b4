"""What a policy can limit about the features."""

from collections.abc import Mapping

from governance.analyses.characteristics.counting import BinCounts
from governance.metrics.registry import metric
from governance.stats.intervals import Estimate, Undefined


@metric(
    "Information value",
    "number",
    "neither",
    per_feature=True,
    grows_with_events=False,
    requires="a points table or a reference",
)
def information_value(binned_features: Mapping[str, BinCounts], confidence: float) -> dict[str, Estimate]:
    """How far a feature's bins part events from non-events: Σ (g − b)·ln(g / b), for a bin's shares g of the
    non-events and b of the events. The bins are the points table's, or else the reference's. By default, the
    largest.

    Interval: as for PSI, between the two classes.
    """
    if not all(counts.has_both_classes for counts in binned_features.values()):
        raise Undefined("It needs both events and non-events.")
    return {name: counts.information_value(confidence) for name, counts in binned_features.items()}
