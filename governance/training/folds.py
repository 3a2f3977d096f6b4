"""Assign rows to cross-validation folds, and downsample the non-events."""

import numpy as np
from numpy.typing import NDArray

from governance.models.bundle.encoding import Matrix
from governance.stats.sums import Hashes
from governance.training.fitted import LabelArray

Indices = NDArray[np.intp]


def assign_folds(
    matrix: Matrix, labels: LabelArray, folds: int, seed: int, clusters: Hashes | None = None
) -> Indices:
    """Assign stratified folds. A cluster's rows share one or, with no clusters, duplicate rows do."""
    rows = np.ascontiguousarray(matrix + np.float32(0))  # Adding zero gives −0 the bytes of 0.
    _, group = np.unique(
        rows.view(f"V{rows[0].nbytes}").ravel() if clusters is None else clusters, return_inverse=True
    )
    events = np.bincount(group, weights=labels)
    shuffled = np.random.default_rng(seed).permutation(len(events))
    dealt = shuffled[np.argsort(-events[shuffled], kind="stable")]
    fold = np.empty(len(events), np.intp)
    fold[dealt] = np.arange(len(events)) % folds
    return fold[group]


def kept_count(non_events: int, rate: float) -> int:
    return max(round(non_events * rate), 1)


def downsample(rows: Indices, labels: LabelArray, rate: float, random: np.random.Generator) -> Indices:
    """Return every event among `rows`, and a share `rate` of the non-events."""
    non_events = rows[~labels[rows]]
    kept = random.choice(non_events, kept_count(len(non_events), rate), replace=False)
    return np.sort(np.concatenate([rows[labels[rows]], kept]))
