"""Measure drift by segment.

A segment is compared with the same one in the reference, a period with all of it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from governance.analyses.base import Run
from governance.analyses.drift.divergence import Divergence
from governance.analyses.drift.histograms import SCORE, Bins, Counts
from governance.analyses.drift.metrics import MISSING, UNSEEN, Drift
from governance.analyses.segments.histograms import WHOLE, SegmentKey
from governance.record import Segment
from governance.record.drift import Moved
from governance.stats.sums import Indexes

FEATURE_MEASUREMENTS = 600
"""The segments and periods share this many. Each gets its furthest features, however many there are."""
FALSE_MOVES = 0.001
"""The chance that noise alone makes anything in a run seem to have moved."""
LEAST_MOVE = 0.1
"""On the scale of PSI."""
NAMED = 5


@dataclass(frozen=True)
class SegmentDrift:
    bins: Bins
    reference: Counts
    holdout: Counts
    run: Run
    shared: Sequence[str]
    """The columns that divide the reference too."""

    def measure(self) -> tuple[dict[Segment, Drift], list[Moved]]:
        """Return what each segment's metrics need, and the segments that have moved, the furthest first."""
        drifts, moved = {}, []
        for place in sorted(self.holdout.segments, key=str):
            against = place if place in self.reference.segments else WHOLE
            starts, sides = self.bins.starts, ((self.reference, against), (self.holdout, place))
            apart = Divergence(
                self.reference.shares(against, starts), self.holdout.shares(place, starts), starts
            )
            segment, features = Segment(column=place[0], value=place[1]), self._features(place)
            columns = {*range(self.bins.first_feature), *self._leading(apart, features, place[0])}
            drifts[segment] = self.bins.drift(
                *(
                    {column: counts.histogram(at, column, self.bins.span(column)) for column in columns}
                    for counts, at in sides
                )
            )
            # A segment that the reference cannot be divided by may always have differed from the whole.
            if place[0] in (*self.shared, self.run.plan.holdout.time):
                moved += self._moved(apart, features, segment)
        return drifts, [segment for _, segment in sorted(moved, key=lambda pair: -pair[0])]

    def _features(self, place: SegmentKey) -> Indexes:
        """Return the features to compare. For periods, leave out the time column."""
        time = self.run.plan.holdout.time
        return (
            self._every[[name != time for name in self.bins.features]]
            if place[0] == time and time in self.bins.features
            else self._every
        )

    @cached_property
    def _every(self) -> Indexes:
        return np.array([*self.bins.names], np.intp)

    def _leading(self, apart: Divergence, own: Indexes, column: str) -> list[int]:
        """Choose the features to record: those that lead on each metric, and those that the policy needs."""
        rules = [
            requirement
            for requirement in self.run.policy.requirements
            if requirement.definition.per_feature
            and requirement.segment
            and requirement.segment.column == column
        ]
        named = {requirement.parameters.get("feature") for requirement in rules}
        # Any feature could set an end of the largest value's interval.
        if not len(own) or any(
            requirement.evidence != "estimate" and not requirement.parameters for requirement in rules
        ):
            return [*own.tolist()]
        most = max(FEATURE_MEASUREMENTS // len(self.holdout.segments), 1)
        chosen = own[np.argsort(-apart.psi()[own], kind="stable")[:most]].tolist()
        for candidates, last in ((own, MISSING), (own[self.bins.categorical[own]], UNSEEN)):
            if len(candidates):
                chosen.append(int(candidates[apart.gaps(self.bins.ends[candidates] + last).argmax()]))
        return [*chosen, *(at for at in own.tolist() if self.bins.names[at] in named)]

    def _moved(self, apart: Divergence, own: Indexes, segment: Segment) -> list[tuple[float, Moved]]:
        level = FALSE_MOVES / (len(own) + 1) / len(self.holdout.segments)
        far = apart.beyond(LEAST_MOVE, level)
        features = [at for at in own[np.argsort(-far[own], kind="stable")][:NAMED] if far[at] > 0]
        movement = Moved(
            segment=segment, score=bool(far[SCORE] > 0), features=[self.bins.names[at] for at in features]
        )
        return [(float(far[[SCORE, *features]].max()), movement)] if movement.score or features else []
