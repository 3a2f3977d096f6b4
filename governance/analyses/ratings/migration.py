"""How obligors moved between grades: from period to period in a panel, or else from the reference."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np
import polars as pl

from governance.analyses.base import Analysis, Observed, Result, Run
from governance.analyses.ratings.panel import GRADE, PERIOD, Start, Step, steps
from governance.analyses.segments.segment_columns import SegmentColumn
from governance.engine.aliases import ID, LABEL, TIME
from governance.engine.collector import Collector
from governance.engine.grading import by_name
from governance.engine.scorer import Scorer
from governance.engine.tallying import Tallied
from governance.formatting import counted
from governance.metrics.subject import Absent, Subject
from governance.record.ratings import Cohort, Migration, Move, PeriodMoves


def _obligors(scorer: Scorer, rows: pl.DataFrame) -> pl.DataFrame:
    grades = pl.Series(GRADE, by_name(scorer.grades, rows[scorer.grade]), pl.Int16)
    times = [rows[TIME]] if TIME in rows else []
    return pl.DataFrame([rows[ID].hash(), grades, rows[LABEL].fill_null(False), *times])


@dataclass(frozen=True)
class _OfReference(Collector):
    name = "migration"
    scorer: Scorer

    def collect(self, rows: pl.DataFrame) -> list[pl.DataFrame]:
        return [_obligors(self.scorer, rows.drop_nulls(ID))]


@dataclass(frozen=True)
class MigrationAnalysis(Analysis):
    name = "migration"
    builds_on = ("segments",)
    scorer: Scorer
    periods: SegmentColumn | None
    follows_reference: bool
    start: Start | Absent | None = None
    """The reference's obligors, or why they cannot be followed."""

    @classmethod
    def planned(cls, run: Run) -> Self | None:
        spec = run.plan.holdout
        follows_reference = bool(spec.id and run.reference and run.reference.find(spec.id))
        if not (run.scorer.grades and spec.id and (spec.time or follows_reference)):
            return None
        if spec.weight:
            sampled = Absent("The rows are a weighted sample, so obligors cannot be followed.")
            return cls(run.scorer, None, False, sampled)
        return cls(
            run.scorer, SegmentColumn(spec.time, spec.period) if spec.time else None, follows_reference
        )

    def for_reference(self) -> Collector | None:
        return _OfReference(self.scorer) if self.follows_reference else None

    def with_reference(self, reference: Tallied) -> Self:
        """Take the obligors' starting grades from the reference.

        One that it holds several times starts from its latest.
        """
        if not self.follows_reference:
            return self
        rows = pl.concat(reference.collected[self.name])
        if TIME in rows:
            rows = rows.filter(pl.col(TIME).eq_missing(pl.col(TIME).max().over(ID)))
        rows = rows.group_by(ID, GRADE).agg(pl.col(LABEL).any())
        if unclear := rows.filter(rows[ID].is_duplicated())[ID].n_unique():
            why = (
                f"The reference gives {counted(unclear, 'obligor')} several grades, "
                "and no column of holdout.time says which is the latest."
            )
            return replace(self, start=Absent(why))
        if rows.is_empty():
            return replace(self, start=Absent("No row of the reference has an id."))
        return replace(self, start=Start.of(rows))

    def collect(self, rows: pl.DataFrame) -> list[pl.DataFrame] | None:
        if self.periods:
            return [_obligors(self.scorer, rows).with_columns(rows[self.periods.mark].alias(PERIOD))]
        return [_obligors(self.scorer, rows)] if isinstance(self.start, Start) else None

    def finish(self, collected: list[pl.DataFrame] | None, observed: Observed) -> Result:
        if not collected:
            return Result(inputs={"moves": self.start})
        rows, size = pl.concat(collected), len(self.scorer.grades)
        if self.periods and rows[ID].is_duplicated().any():
            labelled = bool(observed.subject().tally.rows)
            return self._result(list(steps(rows, size)), labelled, "one period to the next")
        if not isinstance(self.start, Start):
            return Result(inputs={"moves": self.start})
        counts = self.start.count(rows[ID].to_numpy(), rows[GRADE].to_numpy().astype(np.intp), size)
        return self._result(
            [Step.of(self.start, counts)] if counts[:-2].any() else [],
            isinstance(observed.reference_subject(), Subject),
            "the reference to the holdout",
        )

    def _result(self, taken: list[Step], labelled: bool, between: str) -> Result:
        """The matrix and the bandwidths are those of the last step."""
        if not taken:
            return Result(inputs={"moves": Absent(f"No obligor went on from {between}.")})
        last, names = taken[-1], [grade.name for grade in self.scorer.grades]
        moves = last.moves
        cells = ((i, j, moves.order_p(i, j)) for i, j in product(range(len(names)), repeat=2))
        section = Migration(
            cohorts=[
                Cohort(grade=name, started=started, defaulted=defaulted, left=left)
                for name, started, defaulted, left in zip(
                    names, moves.started, last.defaulted, last.left, strict=True
                )
            ],
            moves=[
                Move(before=names[i], after=names[j], obligors=moves.counts[i, j], p_value=p)
                for i, j, p in cells
                if moves.counts[i, j] or p is not None
            ],
            new=last.new,
            labelled=labelled,
            periods=[_summary(step, *step.periods) for step in taken if step.periods],
        )
        return Result(section, inputs={"moves": moves})


def _summary(step: Step, start: str, end: str) -> PeriodMoves:
    counts = step.moves.counts
    return PeriodMoves(
        start=start,
        end=end,
        started=step.moves.started.sum(),
        upgraded=np.tril(counts, -1).sum(),
        unchanged=np.trace(counts),
        downgraded=np.triu(counts, 1).sum(),
        defaulted=step.defaulted.sum(),
        left=step.left.sum(),
        new=step.new,
        upgrade_bandwidth=step.moves.bandwidth(down=False),
        downgrade_bandwidth=step.moves.bandwidth(down=True),
    )
