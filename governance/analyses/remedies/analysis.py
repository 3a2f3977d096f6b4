"""Keep a weighted sample of the rows that have outcomes, to try remedies on if a review asks for action."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from governance.analyses.base import Analysis, Observed, Result, Run
from governance.analyses.segments.segment_columns import segment_columns
from governance.columns import Need
from governance.engine.aliases import LABEL
from governance.engine.cluster_hashes import mixed
from governance.engine.collector import MODEL, Checked
from governance.engine.scorer import Scorer
from governance.metrics.subject import Subject
from governance.tables import DECLINED, DELAY, IMMATURE, ROW

KEPT_ROWS, KEPT_CELLS = 60_000, 3_000_000
"""The most non-events, and the most of their values, that are kept whatever their scores."""
RIVALS = 5
"""About this many further non-events are kept for each event, in proportion to their scores."""
CHANCE = "__kept__"
"""The column of each row's chance of being kept."""


@dataclass(frozen=True)
class KeptRows:
    rows: pl.DataFrame
    """In the table's order. A young row is an event if its label has arrived."""
    analysis: "RemediesAnalysis"
    reference: Subject | None


@dataclass(frozen=True)
class RemediesAnalysis(Analysis):
    name = "remedies"
    builds_on = ("segments",)
    scorer: Scorer
    features: Mapping[str, Need]
    marks: Mapping[str, str]
    """By the column that divides the rows."""
    event_share: float = 1
    other_share: float = 1

    @classmethod
    def planned(cls, run: Run) -> Self | None:
        judges_outcomes = any(rule.definition.needs_labels for rule in run.policy.requirements)
        if (
            run.policy.purpose != "review"
            or not (run.plan.holdout.label and judges_outcomes)
            or run.scorer.grades
        ):
            return None
        columns = segment_columns(run.plan, run.scorer, run.policy)
        marks = {column.column: column.mark for column in columns if not column.parts}
        # Columns that were only guessed to be features may be known after the outcome, and so promise too
        # much.
        guessed = run.comparing is None or run.comparing.guessed
        return cls(run.scorer, run.scorer.needs if guessed else run.compared, marks)

    def ready(self, checked: Checked, inspected: None) -> Self:
        budget = min(KEPT_ROWS, KEPT_CELLS / (len(self.features) + 1))
        return replace(
            self,
            event_share=min(budget / RIVALS / max(len(checked.events[MODEL]), 1), 1),
            other_share=min(budget / max(checked.facts.rows_used, 1), 1),
        )

    def collect(self, rows: pl.DataFrame) -> list[pl.DataFrame]:
        labels = rows[LABEL]
        if DELAY in rows:
            labels = rows[DELAY].is_not_null().zip_with(rows[IMMATURE], labels)
        if DECLINED in rows:
            labels = labels.set(rows[DECLINED], None)
        risks = 0 if self.scorer.risk_scale.ranks else rows[self.scorer.risk].to_numpy()
        of_others = np.minimum(self.other_share + RIVALS * self.event_share * risks, 1)
        chances = np.where(labels.fill_null(False).to_numpy(), self.event_share, of_others)
        drawn = mixed(rows[ROW].to_numpy().astype(np.uint64)) / 2.0**64 <= chances
        names = dict.fromkeys([ROW, *self.scorer.tallied_columns(rows), *self.marks.values(), *self.features])
        kept = rows.select(*names, labels.alias(LABEL), pl.Series(CHANCE, chances))
        return [kept.filter(labels.is_not_null() & pl.Series(drawn))]

    def finish(self, collected: list[pl.DataFrame] | None, observed: Observed) -> Result:
        if not collected:
            return Result()
        reference = observed.reference_subject()
        rows = pl.concat(collected, how="vertical_relaxed").sort(ROW)
        kept = KeptRows(rows, self, reference if isinstance(reference, Subject) else None)
        return Result(inputs={"kept_rows": kept})
