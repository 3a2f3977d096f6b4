"""What the holdout held: its rows, its columns and its clusters."""

from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from governance.analyses.base import Analysis, Observed, Result
from governance.engine.aliases import CLUSTER, LABEL
from governance.engine.collector import Checked
from governance.record.exhibits import Clusters

UNSEEN = "so the results say nothing about new rows. Validate on rows that the model has not seen."


@dataclass(frozen=True)
class DataAnalysis(Analysis):
    name = "data"
    events_without_cluster: int = 0

    def inspect(self, rows: pl.DataFrame) -> int | None:
        """Count the events that have no cluster."""
        return (
            int((rows[CLUSTER].is_null() & rows[LABEL]).sum()) if CLUSTER in rows and LABEL in rows else None
        )

    def ready(self, checked: Checked, inspected: int | None) -> Self:
        return replace(self, events_without_cluster=inspected or 0)

    def finish(self, collected: None, observed: Observed) -> Result:
        table = observed.holdout.facts
        fields: dict[str, object] = {"holdout": table}
        if column := observed.run.plan.holdout.cluster:
            missing = next(facts.nulls for facts in table.columns if "holdout.cluster" in facts.used_by)
            fields["clusters"] = Clusters(
                column=column,
                event_clusters=observed.holdout.events[CLUSTER].n_unique(),
                missing_rows=missing,
            )
        return Result(
            fields=fields, inputs={"table": table, "events_without_cluster": self.events_without_cluster}
        )
