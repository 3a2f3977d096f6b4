"""How many of each period's rows have labels, and whether the latest seem still to be coming."""

from collections.abc import Iterator
from functools import reduce
from math import sqrt
from operator import add
from typing import Self

from governance.analyses.base import Analysis, Observed, Result, Run
from governance.analyses.segments import Segments
from governance.policy.caveats import Gravity, Said
from governance.record.monitoring import LabelCount
from governance.stats.intervals import rate
from governance.stats.tally import NO_ROWS, Tally

SURE = 0.99
MOST_LATE = 30
"""The latest periods that are compared with those before them."""


class Labels(Analysis):
    name = "labels"

    @classmethod
    def planned(cls, run: Run) -> Self | None:
        return cls() if run.plan.holdout.time else None

    def finish(self, collected: None, observed: Observed) -> Result:
        holdout, periods = observed.holdout, (Segments.name, observed.run.plan.holdout.time)
        subjects = {key[2]: observed.subject(key) for key in holdout.tallies if key[:2] == periods}
        counts = [
            LabelCount(
                period=name,
                rows=one.distribution.rows,
                labelled=one.tally.rows,
                immature=one.distribution.immature_rows,
                events=one.tally.event_rows,
            )
            for name, one in sorted(subjects.items(), key=lambda item: (item[0] is None, item[0]))
        ]
        labelled = {one.period: subjects[one.period].tally for one in counts if one.period and one.labelled}
        return Result(counts if holdout.unlabelled else None, caveats=list(_still_coming(labelled)))


def _still_coming(periods: dict[str, Tally]) -> Iterator[Said]:
    """An outcome that has not come yet looks like a non-event, so the latest periods seem too safe."""

    def ends(tallies: list[Tally]) -> tuple[float, float, float]:
        # Each period numbers its clusters anew, so its own design effect is taken before they are added.
        events, others = (
            reduce(add, (count.deflated(count.cluster_rows) for count in counts))
            for counts in ([one.event_count for one in tallies], [one.other_count for one in tallies])
        )
        return rate(events, others, SURE, NO_ROWS).ends

    names, tallies = list(periods), list(periods.values())[-4 * MOST_LATE :]
    falls = {}
    for late in range(1, min(len(names) // 2, MOST_LATE) + 1):
        (usual, before, _), (_, after, most) = ends(tallies[:-late]), ends(tallies[-late:])
        if most < usual / 2:
            # The change lies where the two sides differ most, on the scale that steadies a count's variance.
            falls[names[-late]] = (sqrt(before) - sqrt(after)) * sqrt(late * (len(tallies) - late))
    if falls:
        start = max(falls, key=falls.__getitem__)
        text = (
            f"From {start} on, events are under half as common as before. If their labels have not all come, "
            "the figures that need labels mislead: export the labels again, or set or raise "
            "holdout.maturity_days."
        )
        yield Said(Gravity.GRAVE, "labels_still_coming", text)
