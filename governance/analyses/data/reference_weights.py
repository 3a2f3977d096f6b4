"""A column of sampling weights that only the reference has, and that the plan does not name."""

from dataclasses import dataclass
from typing import Self

from governance.analyses.base import Analysis, Observed, Result, Run
from governance.analyses.data.unnamed_columns import UnnamedColumnsAnalysis
from governance.engine.collector import Collector


@dataclass(frozen=True)
class ReferenceWeightsAnalysis(Analysis):
    name = "reference_weights"
    search: UnnamedColumnsAnalysis

    @classmethod
    def planned(cls, run: Run) -> Self | None:
        table, usual = run.reference, run.plan.holdout.weight
        if table is None or run.plan.reference is None or "weight" in run.plan.reference.model_fields_set:
            return None
        if usual and table.find(usual):
            return None
        search = UnnamedColumnsAnalysis.for_weights(table, but=run.table.columns)
        return cls(search) if search.weights else None

    def for_reference(self) -> Collector:
        return self.search

    def finish(self, collected: None, observed: Observed) -> Result:
        assert observed.reference
        unused = observed.reference.collector(UnnamedColumnsAnalysis).finish(None, observed).inputs
        return Result(inputs={"unused_reference_weight": unused.get("unused_weight")})
