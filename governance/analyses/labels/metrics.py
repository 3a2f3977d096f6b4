"""Results that are too good to be true."""

from governance.metrics.registry import metric
from governance.stats.intervals import Estimate, exact
from governance.stats.tally import Tally


@metric("Labels that copy the score", "share", "lower", scope="whole")
def label_agreement(tally: Tally) -> Estimate:
    """Of the rows that are events or alerts, the share that are both, at the threshold where it is largest.

    Near 100%, the label was probably made from the score, or the score from the label.
    """
    tally.require_both_classes()
    ranks, events = tally.ranks, tally.event_count.total
    best = float((ranks.caught / (events + ranks.raised)).max())
    # A threshold for each value of a column is not one cut on the score.
    for confusion in (tally.at_threshold(name).confusion for name in tally.events.alerts):
        best = max(best, confusion.true_positives.total / (events + confusion.false_positives.total))
    return exact(min(best, 1))
