"""The variance of a statistic, from how much each row moves it."""

from governance.stats.influence import Influence
from governance.stats.sums import dot
from governance.stats.tally import Tally


def of_classes(tally: Tally, from_events: float, from_others: float) -> float:
    """Add the classes' sums of squared influence, each with the n / (n − 1) of a sample variance."""
    parts = [(from_events, tally.event_rows), (from_others, tally.other_rows)]
    return sum(part * rows / max(rows - 1, 1) for part, rows in parts)


def of_ranks(tally: Tally, influence: Influence) -> float:
    ranks = tally.ranks
    from_events = dot(ranks.event_squares, influence.of_events**2)
    return of_classes(tally, from_events, dot(ranks.other_squares, influence.of_others**2))
