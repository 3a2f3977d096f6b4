"""Measure the model's ranking on a labelled reference, for comparison with the holdout."""

from typing import Self

from governance.analyses.base import Analysis, Observed, Result, Run


class DevelopmentAnalysis(Analysis):
    name = "development"

    @classmethod
    def planned(cls, run: Run) -> Self | None:
        return cls() if run.reference else None

    def finish(self, collected: None, observed: Observed) -> Result:
        return Result(inputs={"labelled_reference": observed.reference_subject()})
