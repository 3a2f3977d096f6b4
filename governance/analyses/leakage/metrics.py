"""Signs that the holdout overlaps the development data, or that a feature gives the label away."""

from dataclasses import dataclass, replace

from governance.metrics.confusion import precision, recall
from governance.metrics.ranking import pr_auc, roc_auc
from governance.metrics.registry import Metric, metric
from governance.metrics.subject import Subject
from governance.stats.intervals import Estimate, Undefined, exact
from governance.stats.tally import Tally


@dataclass(frozen=True)
class Overlap:
    rows: int
    events: int
    share: float


@metric("Overlapping rows", "count", "lower")
def overlap_rows(overlap: Overlap) -> Estimate:
    """Holdout rows whose features all equal those of a reference row, at the coarser table's precision."""
    return exact(overlap.rows)


@metric("Overlapping events", "count", "lower", needs_labels=True)
def overlap_events(overlap: Overlap) -> Estimate:
    """Events among the overlapping rows."""
    return exact(overlap.events)


@metric("Overlapping share", "share", "lower")
def overlap_share(overlap: Overlap) -> Estimate:
    """The share of holdout rows that overlap the reference, by weight if there are weights."""
    return exact(overlap.share)


def _without_overlap(ordinary: Metric) -> Metric:
    def function(without_overlap: Subject, confidence: float) -> Estimate:
        if not without_overlap.distribution.rows:
            raise Undefined("Every row overlaps the reference.")
        return ordinary.estimate(without_overlap.with_(confidence=confidence))

    return replace(
        ordinary,
        function=function,
        name=f"{ordinary.name}_without_overlap",
        title=f"{ordinary.title} without overlap",
        definition=f"{ordinary.title} on the rows that do not overlap the reference.",
        subset="without_overlap",
        scope="whole",
        main=False,
        for_views=False,
    )


pr_auc_without_overlap = _without_overlap(pr_auc)
roc_auc_without_overlap = _without_overlap(roc_auc)
precision_without_overlap = _without_overlap(precision)
recall_without_overlap = _without_overlap(recall)


@metric("Shared ids", "count", "lower")
def shared_ids(shared_ids: int) -> Estimate:
    """Holdout rows whose id is also in the reference."""
    return exact(shared_ids)


@metric("Rows in the reference's period", "count", "lower")
def period_overlap_rows(period_overlap: int) -> Estimate:
    """Holdout rows dated from the reference's first row to its last."""
    return exact(period_overlap)


@metric("Single-feature ROC-AUC", "number", "lower", bounds=(0, 1), per_feature=True, grows_with_events=False)
def single_feature_auc(single_features: dict[str, Tally], confidence: float) -> dict[str, Estimate]:
    """The ROC-AUC of one feature alone, on a sample.

    Near 1, it probably leaks the label. By default, the largest.
    """
    return {name: roc_auc(tally, confidence) for name, tally in single_features.items()}
