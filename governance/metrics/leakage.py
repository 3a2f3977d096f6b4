"""Signs that the holdout overlaps the development data, or that a feature gives the label away."""

from collections.abc import Callable

from governance.metrics.confusion import precision, recall
from governance.metrics.intervals import Estimate, Undefined, exact
from governance.metrics.ranking import pr_auc, roc_auc
from governance.metrics.registry import metric
from governance.metrics.subject import Overlap
from governance.metrics.tally import Tally


@metric("Overlapping rows", "count", "lower")
def overlap_rows(overlap: Overlap) -> Estimate:
    """Holdout rows whose features all equal those of a reference row, compared as 32-bit numbers."""
    return exact(overlap.rows)


@metric("Overlapping events", "count", "lower")
def overlap_events(overlap: Overlap) -> Estimate:
    """Events among the overlapping rows."""
    return exact(overlap.events)


@metric("Overlapping share", "share", "lower")
def overlap_share(tally: Tally, overlap: Overlap) -> Estimate:
    """The share of holdout rows that overlap the reference, by weight if there are weights."""
    if not tally.weighted or not overlap.rows:
        return exact(overlap.rows / tally.rows)
    return exact(max(1 - overlap.without.weight / tally.weight, 0))


def _without(overlap: Overlap, confidence: float, measure: Callable[[Tally, float], Estimate]) -> Estimate:
    if not overlap.without.rows:
        raise Undefined("Every row overlaps the reference.")
    return measure(overlap.without, confidence)


@metric("PR-AUC without overlap", "number", "higher", bounds=(0, 1))
def pr_auc_without_overlap(overlap: Overlap, confidence: float) -> Estimate:
    """PR-AUC on the rows that do not overlap the reference."""
    return _without(overlap, confidence, pr_auc)


@metric("ROC-AUC without overlap", "number", "higher", bounds=(0, 1))
def roc_auc_without_overlap(overlap: Overlap, confidence: float) -> Estimate:
    """ROC-AUC on the rows that do not overlap the reference."""
    return _without(overlap, confidence, roc_auc)


@metric("Precision without overlap", "share", "higher")
def precision_without_overlap(overlap: Overlap, confidence: float) -> Estimate:
    """Precision on the rows that do not overlap the reference."""
    return _without(overlap, confidence, precision)


@metric("Recall without overlap", "share", "higher")
def recall_without_overlap(overlap: Overlap, confidence: float) -> Estimate:
    """Recall on the rows that do not overlap the reference."""
    return _without(overlap, confidence, recall)


@metric("Shared ids", "count", "lower")
def shared_ids(shared_ids: int) -> Estimate:
    """Holdout rows whose id is also in the reference."""
    return exact(shared_ids)


@metric("Rows in the reference's period", "count", "lower")
def period_overlap_rows(period_overlap: int) -> Estimate:
    """Holdout rows dated from the reference's first row to its last."""
    return exact(period_overlap)


@metric("Single-feature ROC-AUC", "number", "lower", bounds=(0, 1), per_feature=True)
def single_feature_auc(single_features: dict[str, Tally], confidence: float) -> dict[str, Estimate]:
    """The ROC-AUC of one feature alone, on a sample.

    Near 1, it probably leaks the label. By default, the largest.
    """
    return {name: roc_auc(tally, confidence) for name, tally in single_features.items()}
