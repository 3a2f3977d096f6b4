"""Hold the labelled rows in memory, for the metrics that a firm wrote."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from governance.analyses.base import Analysis, Observed, Result, Run
from governance.analyses.own_metrics.functions import ALERT, RISK, SCORE, FirmsMetric, OwnRows, own_alias
from governance.analyses.segments.analysis import SegmentsAnalysis
from governance.analyses.segments.segment_columns import segment_columns
from governance.columns import Need
from governance.engine.aliases import CLUSTER, LABEL
from governance.engine.collector import Checked
from governance.engine.scorer import Scorer
from governance.errors import InputError
from governance.record import Segment
from governance.record.own_metrics import OwnMetric
from governance.tables import ROW

MOST_ROWS = 5_000_000


@dataclass(frozen=True)
class OwnMetricsAnalysis(Analysis):
    name = "own_metrics"
    builds_on = ("segments",)
    sees_set_aside = True
    scorer: Scorer
    table: str
    needs: Mapping[str, Need]
    marks: Mapping[str, str]
    """For each column that divides the rows: the column of a batch that names a row's segment."""
    checked: bool = False

    @classmethod
    def planned(cls, run: Run) -> Self | None:
        if not (metrics := _metrics(run)):
            return None
        _check_size(run.table.name, run.table.rows or 0)
        needs = {
            own_alias(column): Need(
                column,
                "time" if _is(run, column, run.plan.holdout.time) else "any",
                asked_by=f"the metric {metric.name}",
                integer_gaps=True,
            )
            for metric in metrics
            for column in metric.columns
        }
        marks = {column.column: column.mark for column in segment_columns(run.plan, run.scorer, run.policy)}
        return cls(run.scorer, run.table.name, needs, marks)

    def columns(self) -> dict[str, Need]:
        return dict(self.needs)

    def ready(self, checked: Checked, inspected: None) -> Self:
        _check_size(self.table, checked.facts.rows_read)
        return replace(self, checked=True)

    def collect(self, rows: pl.DataFrame) -> list[pl.DataFrame]:
        scorer = self.scorer
        if not self.checked:  # Rows that were set aside: a pass must stand even if their alerts are false.
            rows = rows.filter(scorer.alerted(rows)).with_columns(pl.lit(False).alias(LABEL))
        names = {LABEL: LABEL, ALERT: scorer.alert(), SCORE: scorer.own, RISK: scorer.risk}
        names |= {alias: alias for alias in (ROW, CLUSTER, *self.needs, *self.marks.values())}
        kept = pl.DataFrame({name: rows[alias] for name, alias in names.items() if alias in rows})
        return [kept.drop_nulls(LABEL)]

    def finish(self, collected: list[pl.DataFrame], observed: Observed) -> Result:
        run, spec, metrics = observed.run, observed.run.plan.holdout, _metrics(observed.run)
        columns = (column for metric in metrics for column in metric.columns)
        lacking = {
            metric.name: column
            for column in filter(None, (spec.weight, spec.propensity))
            for metric in metrics
            if not any(_is(run, name, column) for name in metric.columns)
        }
        whole = OwnRows(
            pl.concat(collected, how="vertical_relaxed", rechunk=True).sort(ROW),
            frozenset(name for name in columns if _is(run, name, spec.cluster) or _is(run, name, spec.id)),
            lacking,
        )
        collected[:] = [whole.table]
        segments = {
            Segment(column=str(key[1]), value=key[2]): replace(
                whole, segment=(self.marks[str(key[1])], key[2])
            )
            for key in observed.holdout.tallies
            if key[0] == SegmentsAnalysis.name
        }
        return Result(
            [
                OwnMetric(name=metric.name, source=metric.source, columns=list(metric.columns))
                for metric in metrics
            ],
            inputs={"own_rows": whole},
            segment_inputs={segment: {"own_rows": rows} for segment, rows in segments.items()},
        )


def _metrics(run: Run) -> list[FirmsMetric]:
    return [metric for metric in run.registry.given() if isinstance(metric, FirmsMetric)]


def _is(run: Run, column: str, role: str | None) -> bool:
    return role is not None and run.table.find(column) == run.table.find(role)


def _check_size(table: str, rows: int) -> None:
    if rows > MOST_ROWS:
        raise InputError(
            f"has {rows:,} rows. A firm's own metric needs them in memory, so the limit is {MOST_ROWS:,}.",
            "Choose fewer with holdout.where, or remove 'metrics' from the plan.",
            place=table,
            key="metrics",
        )
