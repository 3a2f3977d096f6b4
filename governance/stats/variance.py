"""The variance of a statistic, from each row's influence on it.

With independent rows it is the sum of the rows' squared influence. With clusters, influence is summed by
cluster before it is squared (Liang and Zeger 1986; for ROC-AUC, Obuchowski 1997): see `Count.widen`.
"""

from governance.stats.influence import Influence
from governance.stats.sums import dot
from governance.stats.tally import Tally


def of_classes(tally: Tally, from_events: float, from_others: float) -> float:
    """Add the classes' sums of squared influence, each with the n / (n − 1) of a sample variance."""
    parts = [(from_events, tally.event_rows), (from_others, tally.other_rows)]
    return sum(part * rows / max(rows - 1, 1) for part, rows in parts)


def of_rows(tally: Tally, influence: Influence) -> float:
    """Return the variance for independent rows."""
    ranks = tally.ranks
    from_events = dot(ranks.event_squares, influence.of_events**2)
    return of_classes(tally, from_events, dot(ranks.other_squares, influence.of_others**2))


def of_ranks(tally: Tally, influence: Influence, confidence: float) -> tuple[float, float]:
    """Return the variance, and the same widened for an interval."""
    independent, sums = of_rows(tally, influence), tally.by_rank(influence.of_events, influence.of_others)
    return tally.event_count.widen(independent, sums), tally.event_count.widen(independent, sums, confidence)
