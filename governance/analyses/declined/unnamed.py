"""Columns that log declines or propensities, where the plan names none."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import polars as pl

from governance.analyses.base import Analysis, Observed, Result, Run
from governance.columns import Need
from governance.engine.aliases import LABEL, WEIGHT, events_so_far
from governance.engine.scorer import Scorer
from governance.tables import DELAY, IMMATURE, actions

MOST_CANDIDATES, MOST_VALUES = 4, 200
LEAST_EXPECTED, MOST_FOUND = 3, 0.2
"""The events that the declined rows must promise, and the share of those that they may have."""

Sums = Counter[tuple[str, str, str]]
"""By column, value and what is summed. Values that do not mean a decline are not kept."""
_WHOLE = ("", "")


@dataclass(frozen=True)
class UnnamedDeclines:
    column: str
    condition: str
    rows: int
    events: int


@dataclass(frozen=True)
class UnnamedDeclinesAnalysis(Analysis):
    name = "unnamed_declines"
    scorer: Scorer
    actions: Mapping[str, str]
    propensities: Mapping[str, str]
    """Both give each candidate column's alias."""

    @classmethod
    def planned(cls, run: Run) -> Self | None:
        holdout, table = run.plan.holdout, run.table
        if not holdout.label:
            return None
        scorers = filter(None, (run.scorer, run.rival))
        taken = {need.column.casefold() for scorer in scorers for need in scorer.columns.values()}
        free = [
            name
            for name, kind in table.schema.items()
            if kind.is_numeric() or kind in (pl.String, pl.Boolean, pl.Categorical, pl.Enum)
            if name not in table.unreadable and name.casefold() not in {*taken, holdout.label.casefold()}
        ]
        stated = holdout.model_fields_set
        logs = [] if "declined" in stated else [*filter(actions.may_log_actions, free)]
        is_settled = "propensity" in stated or holdout.weight
        chances = [] if is_settled else [*filter(actions.may_log_propensities, free)]
        aliases = ({name: f"action:{name}" for name in names[:MOST_CANDIDATES]} for names in (logs, chances))
        return cls(run.scorer, *aliases) if logs or chances else None

    def columns(self) -> dict[str, Need]:
        candidates = {**self.actions, **self.propensities}.items()
        return {
            alias: Need(name, "category", asked_by="the search for declines") for name, alias in candidates
        }

    def collect(self, rows: pl.DataFrame) -> Sums:
        weight = pl.col(WEIGHT) if WEIGHT in rows else pl.repeat(1.0, pl.len())
        forecast = weight if self.scorer.risk_scale.ranks else weight * pl.col(self.scorer.risk)
        due = rows.lazy().with_columns(events_so_far(rows).alias(LABEL))
        if IMMATURE in rows and DELAY not in rows:
            due = due.filter(~pl.col(IMMATURE))
        due = due.with_columns(weight.alias("action weight"), forecast.alias("action forecast"))
        totals = {
            "rows": pl.len(),
            "event_rows": pl.col(LABEL).sum(),
            "events": pl.col("action weight").filter(LABEL).sum(),
            "weight": pl.col("action weight").sum(),
            "forecast": pl.col("action forecast").sum(),
        }
        whole = due.select(**totals).collect().row(0, named=True)
        sums: Sums = Counter({(*_WHOLE, name): total for name, total in whole.items()})
        for column, alias in self.actions.items():
            by_value = (
                due.group_by(value=alias).agg(**totals).drop_nulls("value").top_k(MOST_VALUES, by="rows")
            )
            for group in by_value.collect().iter_rows(named=True):
                if actions.means_declined(column, value := group.pop("value")):
                    sums.update({(column, value, name): total for name, total in group.items()})
        for column, alias in self.propensities.items():
            chances = rows[alias].cast(pl.Float64, strict=False)
            sums[column, "", "certain"] = int((chances == 1).sum())
            sums[column, "", "uncertain"] = int(((chances > 0) & (chances < 1)).sum())
            sums[column, "", "impossible"] = int(((chances < 0) | (chances > 1)).sum())
        return sums

    def finish(self, collected: Sums, observed: Observed) -> Result:
        declines = (_without_outcomes(column, collected) for column in self.actions)
        propensities = (
            column
            for column in self.propensities
            if 0 < collected[column, "", "uncertain"] <= collected[column, "", "certain"]
            if not collected[column, "", "impossible"]
        )
        inputs = {"unnamed_declined": next(filter(None, declines), None)}
        return Result(inputs=inputs | {"unnamed_propensity": next(propensities, None)})


def _without_outcomes(column: str, sums: Sums) -> UnnamedDeclines | None:
    """Return the column's declined rows, if they have far fewer events than the other rows promise."""
    values = {value for name, value, _ in sums if name == column and value}

    def total(name: str) -> float:
        return sum(sums[column, value, name] for value in values)

    def rest(name: str) -> float:
        return sums[*_WHOLE, name] - total(name)

    expected = max(
        (rest("events") * total(by) / rest(by) for by in ("weight", "forecast") if rest(by) > 0), default=0
    )
    event_weight = rest("events") / max(rest("event_rows"), 1)
    if not values or expected <= LEAST_EXPECTED * event_weight or total("events") > MOST_FOUND * expected:
        return None
    condition = actions.condition_for(column, values)
    return UnnamedDeclines(column, condition, int(total("rows")), int(total("event_rows")))
