"""Performance that is estimated from a labelled reference. It never looks at the holdout's labels.

So every row is estimated, and an estimate stays the same when the labels arrive.
"""

from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Self

import numpy as np
import polars as pl

from governance.analyses.base import Analysis, Observed, Result, Run
from governance.analyses.estimates.estimation import Curve, Scored
from governance.analyses.estimates.metrics import ExpectedOutcomes
from governance.analyses.estimates.reference_outcomes import LEAST_OF_A_CLASS, ReferenceOutcomes, ScoreCells
from governance.analyses.estimates.reweighting import Weigher
from governance.analyses.segments.analysis import SegmentsAnalysis
from governance.analyses.segments.histograms import WHOLE, BySegment, SegmentCounter, SegmentKey, add_counts
from governance.analyses.segments.segment_columns import segment_columns
from governance.engine.aliases import WEIGHT, floats
from governance.engine.collector import MODEL, Collector
from governance.engine.tallying import Tallied
from governance.metrics.subject import Absent
from governance.record import Segment
from governance.record.estimates import Estimates
from governance.stats.sums import Floats

UNASKED_PERIODS = 60
"""With more, a run that has all its labels estimates by period only if its policy asks."""
TOO_FEW = f"The reference needs at least {LEAST_OF_A_CLASS} events and as many non-events."
DECLINED_UNKNOWN = (
    "The reference let none of its declined rows through, so it does not show how such rows end."
)
IN_SAMPLE = "The model was trained on the reference, so the estimates flatter it."


@dataclass(frozen=True)
class EstimatesAnalysis(Analysis):
    name = "estimates"
    builds_on = ("segments", "drift")
    sees_set_aside = True
    own: ReferenceOutcomes
    asked: frozenset[str | None]
    """The columns by which the policy limits an estimate. None is the whole holdout."""

    @classmethod
    def planned(cls, run: Run) -> Self | None:
        if run.reference is None:
            return None
        limited = (requirement for requirement in run.policy.requirements if requirement.definition.estimated)
        asked = frozenset(column for requirement in limited for column in requirement.columns or (None,))
        wanted = {*asked, run.plan.holdout.time}
        columns = tuple(
            column for column in segment_columns(run.plan, run.scorer, run.policy) if column.column in wanted
        )
        return cls(ReferenceOutcomes(run.scorer, tuple(run.compared), columns, run.plan.seed), asked)

    def for_reference(self) -> Collector:
        return self.own

    def with_reference(self, reference: Tallied) -> Self:
        return replace(self, own=reference.collector(ReferenceOutcomes))

    def collect(self, rows: pl.DataFrame) -> BySegment | None:
        """Count each cell's rows, and then its alerts at each threshold."""
        cells, scorer = self.own.cells, self.own.scorer
        if cells is None:
            return None
        names = {column.column: rows[column.mark] for column in self.own.segment_columns}
        sizes = [len(cells) + 1] * (1 + len(scorer.thresholds))
        counter = SegmentCounter(names, sizes, floats(rows, WEIGHT), whole=True)
        index = cells.index(rows[scorer.risk])
        counter.add(0, index)
        for column, name in enumerate(scorer.thresholds, 1):
            counter.add(column, np.where(rows[scorer.alert(name)].to_numpy(), index, len(cells)))
        return counter.counts

    merge = staticmethod(add_counts)

    def finish(self, collected: BySegment, observed: Observed) -> Result:
        known, cells, plan = observed.reference_subject(), self.own.cells, observed.run.plan
        if known is None or observed.reference is None:
            return Result()
        if not isinstance(known, Absent) and known.tally.unknown_rows:
            known = Absent(DECLINED_UNKNOWN)
        if cells is None or isinstance(known, Absent):
            absent = {"forecast": known if isinstance(known, Absent) else Absent(TOO_FEW)}
            asked = (
                key
                for key in observed.holdout.tallies
                if key[0] == SegmentsAnalysis.name and key[1] in self.asked
            )
            by_segment = {Segment(column=str(key[1]), value=key[2]): absent for key in asked}
            return Result(inputs=absent, segment_inputs=by_segment)
        sample, outcomes = self.own.drawn(observed.reference.collected[self.name])
        plain, warning = Curve.of(outcomes), IN_SAMPLE if _trained_on_reference(observed.run) else None
        weigher, unclustered = (
            Weigher(observed, sample, plain),
            bool(plan.holdout.cluster) and outcomes.clusters is None,
        )

        def forecast(place: SegmentKey) -> ExpectedOutcomes:
            rows = self._scored(collected[place], cells)
            return ExpectedOutcomes(
                rows, plain, cache(partial(weigher.resembling, place)), unclustered, warning
            )

        waiting = MODEL in observed.holdout.unlabelled
        periods = sum(column == plan.holdout.time for column, _ in collected)
        columns = self.asked | ({plan.holdout.time} if waiting or periods <= UNASKED_PERIODS else set())
        whole = forecast(WHOLE)
        forecasts = {
            Segment(column=column, value=value): {"forecast": forecast((column, value))}
            for column, value in collected
            if column in columns
        }
        result = Result(
            inputs={"forecast": whole, "trained_on_reference": warning is not None}, segment_inputs=forecasts
        )
        # A release gate has the outcomes themselves, and no use for a section on estimates.
        if not (waiting or self.asked or plan.holdout.labels or plan.holdout.unlabelled == "keep"):
            return result
        section = Estimates(
            reference_rows=known.tally.rows,
            reference_events=known.tally.event_rows,
            features=len(self.own.features),
            weighted_by=whole.resembling().features,
            unmatched=whole.resembling().unmatched,
        )
        return replace(result, section=section)

    def _scored(self, sums: Floats, cells: ScoreCells) -> dict[str | None, Scored]:
        weights, squares = sums[[0, -1]].reshape(2, -1, len(cells) + 1)[:, :, :-1]
        all_rows = Scored(weights[0], squares[0], 0 * weights[0], 0 * squares[0], cells.tied)
        named = enumerate(self.own.scorer.thresholds, 1)
        return {None: all_rows} | {
            name: replace(all_rows, alerts=weights[at], alert_squares=squares[at]) for at, name in named
        }


def _trained_on_reference(run: Run) -> bool:
    training = run.scorer.model.training if run.scorer.model else None
    return training is not None and training.data_sha256 == run.inputs["reference"].sha256
