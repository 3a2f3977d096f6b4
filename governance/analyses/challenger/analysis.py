"""A second model on the same rows, tallied in pairs with the first."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from governance import record
from governance.analyses.base import Analysis, Observed, Result, Run
from governance.columns import Need
from governance.engine.aliases import AMOUNT, LABEL
from governance.engine.collector import MODEL, Checked, Slice
from governance.engine.scorer import Scorer
from governance.metrics import exhibits
from governance.policy.measured import measure
from governance.stats.paired import Pair, PairedNonEvents, Side
from governance.stats.rows import Rows

RIVAL: Slice = ("challenger",)


@dataclass(frozen=True)
class ChallengerAnalysis(Analysis):
    name = "challenger"
    scorer: Scorer
    rival: Scorer
    sides: tuple[Side, ...] = ()

    @classmethod
    def planned(cls, run: Run) -> Self | None:
        return cls(run.scorer, run.rival) if run.rival else None

    def columns(self) -> dict[str, Need]:
        return self.rival.columns

    def mark(self, rows: pl.DataFrame) -> list[pl.Series]:
        return self.rival.score(rows)

    def slices(self, scored: pl.DataFrame) -> Iterator[tuple[Slice, Rows]]:
        yield RIVAL, self.rival.rows(scored)

    @property
    def _order(self) -> int:
        """Order the two models so that a gain is the second's figure minus the first's."""
        return -1 if self.rival.role == "baseline" else 1

    def ready(self, checked: Checked, inspected: None) -> Self:
        return replace(
            self,
            sides=tuple(Side.of(checked.events[k], checked.cuts[k]) for k in (MODEL, RIVAL)[:: self._order]),
        )

    def collect(self, rows: pl.DataFrame) -> PairedNonEvents:
        columns = {*self.scorer.tallied_columns(rows), *self.rival.tallied_columns(rows)} - {AMOUNT}
        others, (first, second) = rows.select(columns).filter(~rows[LABEL]), self.sides
        first_rows, second_rows = (
            scorer.rows(others) for scorer in (self.scorer, self.rival)[:: self._order]
        )
        return PairedNonEvents.count((first, second), (first_rows, second_rows))

    def finish(self, collected: PairedNonEvents, observed: Observed) -> Result:
        subject, tallies = observed.subject(RIVAL), observed.holdout.tallies
        section = record.Challenger(
            model=self.rival.facts(),
            baseline=self.rival.role == "baseline",
            measurements=measure(subject, observed.run.registry.values()),
            precision_recall=exhibits.precision_recall(subject.tally),
            roc=exhibits.roc(subject.tally),
        )
        first, second = (MODEL, RIVAL)[:: self._order]
        pair = Pair(tallies[first], tallies[second], collected)
        return Result(section, inputs={"challenger": pair}, measurements=section.measurements)
