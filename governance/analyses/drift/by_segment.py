"""Measure drift by segment.

A segment is compared with the same one in the reference, in each period too, and a whole period with all of
it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from governance.analyses.base import Run
from governance.analyses.drift.divergence import Divergence
from governance.analyses.drift.histograms import SCORE, Bins, Counts
from governance.analyses.drift.metrics import MISSING, UNSEEN, Drift
from governance.analyses.segments.histograms import WHOLE
from governance.metrics.subject import Absent
from governance.record import Segment
from governance.record.drift import Moved
from governance.record.review.cells import is_cell, parts, split_off_period
from governance.stats.sums import Indexes

FEATURE_MEASUREMENTS = 600
"""The segments and periods share this many. Each gets its furthest features, however many there are."""
FALSE_MOVES = 0.001
"""The chance that noise alone makes anything in a run seem to have moved."""
LEAST_MOVE = 0.1
"""On the scale of PSI."""
NAMED = 5
LEADING = 3
"""The features with the largest PSI that a requirement on cells or on the latest periods is judged on."""
NOT_IN_REFERENCE = Absent("The reference has no rows of this segment to compare it with.")


@dataclass(frozen=True)
class SegmentDrift:
    bins: Bins
    reference: Counts
    holdout: Counts
    run: Run
    shared: Sequence[str]
    """The columns that divide the reference too."""

    def measure(self) -> tuple[dict[Segment, Drift | Absent], list[Moved]]:
        """Return what each segment's metrics need, and the segments that have moved, the furthest first."""
        drifts: dict[Segment, Drift | Absent] = {}
        moved, time = [], self.run.plan.holdout.time
        for place in sorted(self.holdout.segments, key=str):
            segment = Segment(column=place[0], value=place[1])
            timeless, _ = split_off_period(segment, time)
            own = timeless and (timeless.column, timeless.value)
            against = own if own and own in self.reference.segments else WHOLE
            # A segment may always have differed from the whole, and that must raise no alarm.
            if own and against == WHOLE and (is_cell(segment) or self.run.policy.purpose == "review"):
                drifts[segment] = NOT_IN_REFERENCE
                continue
            starts, sides = self.bins.starts, ((self.reference, against), (self.holdout, place))
            apart = Divergence(
                self.reference.shares(against, self.bins), self.holdout.shares(place, self.bins), starts
            )
            features = self._features(segment)
            columns = {*range(self.bins.first_feature), *self._leading(apart, features, segment)}
            drifts[segment] = self.bins.drift(
                *(
                    {column: counts.histogram(at, column, self.bins.span(column)) for column in columns}
                    for counts, at in sides
                )
            )
            if timeless is None or timeless.column in self.shared:
                moved += self._moved(apart, features, segment)
        return drifts, [segment for _, segment in sorted(moved, key=lambda pair: -pair[0])]

    def _features(self, segment: Segment) -> Indexes:
        """Return the features to compare. For periods, leave out the time column."""
        time = self.run.plan.holdout.time
        return (
            self._every[[name != time for name in self.bins.features]]
            if time in self.bins.features and any(part.column == time for part in parts(segment))
            else self._every
        )

    @cached_property
    def _every(self) -> Indexes:
        return np.array([*self.bins.names], np.intp)

    def _leading(self, apart: Divergence, own: Indexes, segment: Segment) -> list[int]:
        """Choose the features to record: those that lead on each metric, and those that the policy needs."""
        rules = [
            requirement
            for requirement in self.run.policy.requirements
            if requirement.definition.per_feature and segment.column in requirement.columns
        ]
        named = {requirement.parameters.get("feature") for requirement in rules}
        # Any feature could set an end of the largest value's interval.
        exhaustive = (
            rule.evidence == "interval"
            or (rule.evidence == "not_rejected" and not (rule.latest or is_cell(segment)))
            for rule in rules
            if not rule.parameters
        )
        if not len(own) or any(exhaustive):
            return [*own.tolist()]
        most = max(FEATURE_MEASUREMENTS // len(self.holdout.segments), LEADING if rules else 1)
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
