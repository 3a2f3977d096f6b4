"""What a policy can limit about the logged scores."""

from dataclasses import dataclass
from functools import partial

from governance.metrics.registry import metric
from governance.stats.distribution import NO_THRESHOLD
from governance.stats.intervals import Estimate, Undefined, exact


@dataclass(frozen=True)
class Mismatches:
    """The weight of the rows that have a logged score, and of those among them that differ or flip."""

    compared: float
    differing: float
    flipped: float | None

    def share(self, weight: float) -> Estimate:
        if not self.compared:
            raise Undefined("No row has a logged score.")
        return exact(weight / self.compared)


_replication = partial(metric, needs_labels=False, grows_with_events=False, requires="model.logged_score")


@_replication("Scores that differ from the log", "share", "lower")
def score_mismatch_share(mismatches: Mismatches) -> Estimate:
    """The share of logged scores that differ from the model's by more than the tolerance."""
    return mismatches.share(mismatches.differing)


@_replication("Decisions that differ from the log", "share", "lower")
def decision_flip_share(mismatches: Mismatches) -> Estimate:
    """The share of logged scores that differ from the model's and lie on the other side of a threshold."""
    if mismatches.flipped is None:
        raise Undefined(NO_THRESHOLD)
    return mismatches.share(mismatches.flipped)
