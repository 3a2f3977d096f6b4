"""How many of each period's rows have labels."""

from typing import Self

from governance.analyses.base import Analysis, Observed, Result, Run
from governance.analyses.segments.analysis import SegmentsAnalysis
from governance.record.outcomes.labels import LabelCount


class LabelsAnalysis(Analysis):
    name = "labels"
    builds_on = ("segments",)

    @classmethod
    def planned(cls, run: Run) -> Self | None:
        return cls() if run.plan.holdout.time else None

    def finish(self, collected: None, observed: Observed) -> Result:
        holdout, periods = observed.holdout, (SegmentsAnalysis.name, observed.run.plan.holdout.time)
        subjects = {key[2]: observed.subject(key) for key in holdout.tallies if key[:2] == periods}
        counts = [
            LabelCount(
                period=name,
                rows=subject.distribution.rows,
                labelled=subject.tally.rows,
                immature=subject.distribution.immature_rows,
                events=subject.tally.event_rows,
            )
            for name, subject in sorted(subjects.items(), key=lambda item: (item[0] is None, item[0]))
        ]
        return Result(counts if holdout.unlabelled else None)
