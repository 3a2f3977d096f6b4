"""Contributions, expected directions and reasons, on seeded samples of the holdout. It needs no labels."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import polars as pl

from governance.analyses.base import Analysis, Observed, Result, Run
from governance.analyses.segments.segment_columns import segment_columns
from governance.engine.collector import Collector
from governance.engine.scorer import Scorer
from governance.errors import InputError, suggest
from governance.plan import Explain

if TYPE_CHECKING:
    from governance.analyses.explain.collecting import Samples


@dataclass(frozen=True)
class ContributionsAnalysis(Analysis):
    name = "contributions"
    builds_on = ("segments",)
    scorer: Scorer
    settings: Explain
    groups: Mapping[str, str]
    """For each fairness attribute, the column of scored rows that names a row's group."""
    seed: int
    of_reference: bool = False

    @classmethod
    def planned(cls, run: Run) -> Self | None:
        if run.plan.explain is None or run.scorer.model is None:
            return None
        kinds = {need.column: need.kind for need in run.scorer.model.features}
        for name in run.plan.explain.expect:
            if name not in kinds:
                raise _refusal(name, f"is not a feature of the model. {suggest(name, kinds)}")
            if kinds[name] == "category":
                raise _refusal(name, _HAS_NO_ORDER)
        groups = {
            column.column: column.mark
            for column in segment_columns(run.plan, run.scorer)
            if column.reference_group
        }
        return cls(run.scorer, run.plan.explain, groups, run.plan.seed)

    def for_reference(self) -> Collector:
        return replace(self, groups={}, of_reference=True)

    def inspect(self, rows: pl.DataFrame) -> None:
        """A function does not say which of its features are categories, so the rows must."""
        for name in self.settings.expect:
            values = rows[self.scorer.alias(name)]
            if values.count() and not (values.dtype.is_numeric() or values.dtype == pl.Boolean):
                raise _refusal(name, _HAS_NO_ORDER)

    def collect(self, rows: pl.DataFrame) -> "Samples":
        from governance.analyses.explain.collecting import Samples

        with_reasons = None in self.scorer.thresholds and not self.of_reference
        marks = self.groups.values()
        return Samples.of(rows, self.scorer, marks, self.settings.rows, self.seed, with_reasons=with_reasons)

    def finish(self, collected: "Samples", observed: Observed) -> Result:
        from governance.analyses.explain.measuring import Measuring

        reference = observed.reference.collected.get(self.name) if observed.reference else None
        return Measuring(observed, self.settings, self.groups, collected, reference).result()


_HAS_NO_ORDER = "is a category, or otherwise not a number, so it cannot rise or fall. Remove it."


def _refusal(feature: str, text: str) -> InputError:
    return InputError(f"'{feature}' {text}", place="explain.expect", key=f"explain.expect.{feature}")
