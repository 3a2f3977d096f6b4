"""Find the positions on one line of settings at which some limits hold, by Learn-then-Test.

Positions are tested in an order that is fixed beforehand, and testing stops at the first that fails
(Angelopoulos et al. 2021). A wrong pass then needs a wrong result at one particular position, the first that
truly fails, so no correction is needed however many are tried.
"""

from bisect import bisect_left
from collections.abc import Callable, Sequence

import numpy as np

from governance.stats.sums import Flags

STOPS = 33
"""A limit that is not monotone is tested at this many positions, and by bisection between two of them."""

Test = Callable[[int], bool]


def first_passing(passes: Test, positions: range) -> int | None:
    """For a test that goes on passing once it has passed, which makes bisection as good as a sequence."""
    if passes(positions[0]):
        return positions[0]
    place = bisect_left(positions, True, lo=1, key=passes)
    return positions[place] if place < len(positions) else None


def stops_between(low: int, high: int) -> list[int]:
    return sorted(set(np.linspace(low, high, STOPS).round().astype(int).tolist()))


def passing_runs(passes: Test, passes_clearly: Test, stops: Sequence[int], start: int, size: int) -> Flags:
    """Mark the runs of positions that pass, for a limit such as precision, which may fail at both ends.

    A sequence sets out both ways from `start`. Others set out from any stop that passes clearly, which is
    at a level that allows for all of them having been tried.
    """
    allowed = np.zeros(size, bool)
    stops = sorted({*stops, start})

    def end_of_run(place: int, step: int) -> int:
        while 0 <= place + step < len(stops) and passes(stops[place + step]):
            place += step
        if not 0 <= place + step < len(stops):
            return stops[place]
        between = range(stops[place], stops[place + step], step)
        return between[bisect_left(between, True, lo=1, key=lambda position: not passes(position)) - 1]

    for position, enters in [(start, passes), *((stop, passes_clearly) for stop in stops)]:
        if not allowed[position] and enters(position):
            place = stops.index(position)
            allowed[end_of_run(place, -1) : end_of_run(place, 1) + 1] = True
    return allowed


def run_around(allowed: Flags, position: int) -> tuple[int, int]:
    """Return the ends of the run of allowed positions that holds this one.

    >>> run_around(np.array([True, False, True, True, True]), 3)
    (2, 4)
    """
    gaps = np.flatnonzero(~allowed)
    before, after = gaps[gaps < position], gaps[gaps > position]
    return int(before.max(initial=-1)) + 1, int(after.min(initial=len(allowed))) - 1
