"""How obligors moved between grades, from the reference to the holdout."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np
import polars as pl

from governance.analyses.base import Analysis, Observed, Result, Run
from governance.analyses.ratings.statistics import Moves
from governance.engine.aliases import ID, LABEL, TIME
from governance.engine.collector import Collector
from governance.engine.grading import by_name
from governance.engine.scorer import Scorer
from governance.engine.tallying import Tallied
from governance.formatting import counted
from governance.metrics.subject import Absent, Subject
from governance.record.ratings import Cohort, Migration, Move
from governance.stats.sums import Flags, Hashes, Indexes

_GRADE = "grade"


@dataclass(frozen=True)
class _OfReference(Collector):
    name = "migration"
    scorer: Scorer

    def collect(self, rows: pl.DataFrame) -> list[pl.DataFrame]:
        rows = rows.drop_nulls(ID)
        grades = pl.Series(_GRADE, by_name(self.scorer.grades, rows[self.scorer.grade]), pl.Int16)
        times = [rows[TIME]] if TIME in rows else []
        return [pl.DataFrame([rows[ID].hash(), grades, rows[LABEL].fill_null(False), *times])]


@dataclass(frozen=True)
class _Start:
    """The reference's obligors, in the order of their ids' hashes."""

    ids: Hashes
    grades: Indexes
    defaulted: Flags


@dataclass(frozen=True)
class MigrationAnalysis(Analysis):
    name = "migration"
    scorer: Scorer
    start: _Start | Absent | None = None

    @classmethod
    def planned(cls, run: Run) -> Self | None:
        spec = run.plan.holdout
        if not (run.scorer.grades and spec.id and run.reference and run.reference.find(spec.id)):
            return None
        sampled = Absent("The rows are a weighted sample, so obligors cannot be followed.")
        return cls(run.scorer, sampled if spec.weight else None)

    def for_reference(self) -> Collector | None:
        return None if self.start else _OfReference(self.scorer)

    def with_reference(self, reference: Tallied) -> Self:
        """Take the obligors' starting grades from the reference.

        One that it holds several times starts from its latest.
        """
        if self.start:
            return self
        rows = pl.concat(reference.collected[self.name])
        if TIME in rows:
            rows = rows.filter(pl.col(TIME).eq_missing(pl.col(TIME).max().over(ID)))
        rows = rows.group_by(ID, _GRADE).agg(pl.col(LABEL).any()).sort(ID)
        if unclear := rows.filter(rows[ID].is_duplicated())[ID].n_unique():
            why = (
                f"The reference gives {counted(unclear, 'obligor')} several grades, "
                "and no column of holdout.time says which is the latest."
            )
            return replace(self, start=Absent(why))
        if rows.is_empty():
            return replace(self, start=Absent("No row of the reference has an id."))
        grades = rows[_GRADE].to_numpy().astype(np.intp)
        return replace(self, start=_Start(rows[ID].to_numpy(), grades, rows[LABEL].to_numpy()))

    def collect(self, rows: pl.DataFrame) -> Indexes | None:
        """Count by grade before and after. The two rows after the last are of defaulters and newcomers."""
        if not isinstance(start := self.start, _Start):
            return None
        size, ids = len(self.scorer.grades), rows[ID].hash().to_numpy()
        at = np.searchsorted(start.ids, ids).clip(max=len(start.ids) - 1)
        before = np.where(
            start.ids[at] == ids, np.where(start.defaulted[at], size, start.grades[at]), size + 1
        )
        after = by_name(self.scorer.grades, rows[self.scorer.grade])
        return np.bincount(before * size + after, minlength=(size + 2) * size).reshape(-1, size)

    def finish(self, collected: Indexes, observed: Observed) -> Result:
        if not isinstance(start := self.start, _Start):
            return Result(inputs={"moves": start})
        if not (counts := collected[:-2]).any():
            return Result(inputs={"moves": Absent("No obligor went on from the reference to the holdout.")})
        names = [grade.name for grade in self.scorer.grades]
        moves = Moves(counts, np.bincount(start.grades, minlength=len(names)))
        defaulted = np.bincount(start.grades[start.defaulted], minlength=len(names))
        left = moves.started - defaulted - counts.sum(axis=1)
        cells = ((i, j, moves.order_p(i, j)) for i, j in product(range(len(names)), repeat=2))
        section = Migration(
            cohorts=[
                Cohort(grade=name, started=moves.started[at], defaulted=defaulted[at], left=left[at])
                for at, name in enumerate(names)
            ],
            moves=[
                Move(before=names[i], after=names[j], obligors=counts[i, j], p_value=p)
                for i, j, p in cells
                if counts[i, j] or p is not None
            ],
            new=collected[-1].sum(),
            labelled=isinstance(observed.reference_subject(), Subject),
        )
        return Result(section, inputs={"moves": moves})
