"""How many of each period's rows have labels."""

from typing import Self

from governance.analyses.base import Analysis, Observed, Result, Run
from governance.analyses.segments import Segments
from governance.record.monitoring import LabelCount


class Labels(Analysis):
    name = "labels"

    @classmethod
    def planned(cls, run: Run) -> Self | None:
        return cls() if run.plan.holdout.time else None

    def finish(self, collected: None, observed: Observed) -> Result:
        holdout, periods, counts = observed.holdout, (Segments.name, observed.run.plan.holdout.time), []
        if not holdout.unlabelled:
            return Result()
        for key in filter(lambda key: key[:2] == periods, holdout.tallies):
            subject = observed.subject(key)
            every, tally = subject.distribution, subject.tally
            counts.append(
                LabelCount(
                    period=key[2],
                    rows=every.rows,
                    labelled=tally.rows,
                    immature=every.immature_rows,
                    events=tally.event_rows,
                )
            )
        return Result(sorted(counts, key=lambda one: (one.period is None, one.period)))
