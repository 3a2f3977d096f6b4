"""Which rows of the training table have an outcome, what each stands for, and which belong together."""

import numpy as np
import polars as pl

from governance.columns import Kind, Need
from governance.errors import InputError
from governance.models.base import Scores
from governance.record.models import TrainingSample
from governance.stats.sums import Hashes
from governance.tables import DECLINED, Reader, Table, actions
from governance.tables.declines import declined_condition
from governance.tables.table import quoted
from governance.tables.values.fields import is_text
from governance.training.config import TrainingData

LEAST_EXPECTED, MOST_FOUND = 3, 0.2
"""The events that rows marked as declined must promise, and the share of those that they may have."""
WEIGHT, PROPENSITY, CLUSTER = "weight", "propensity", "cluster"
_KINDS: dict[str, Kind] = {WEIGHT: "weight", PROPENSITY: "propensity", CLUSTER: "category"}


def sampling_needs(data: TrainingData) -> dict[str, Need]:
    return {
        role: Need(column, kind, nullable=role == CLUSTER, asked_by=f"data.{role}")
        for role, kind in _KINDS.items()
        if (column := getattr(data, role))
    }


def sampling_columns(table: Table, data: TrainingData) -> set[str | None]:
    """Return the columns that describe the sample, and so are features only if the config lists them."""
    named = {table.find(need.column) for need in sampling_needs(data).values()}
    deciding = set(declined_condition(table, data.declined).columns) if data.declined else set()
    return named | (deciding - {data.amount and table.find(data.amount)})


def training_weights(rows: pl.DataFrame) -> Scores | None:
    """Scale the weights so that a typical event has 1, which is what the members' penalties assume."""
    if WEIGHT not in rows and PROPENSITY not in rows:
        return None
    sampled, chances = (rows[role].to_numpy() if role in rows else 1.0 for role in (WEIGHT, PROPENSITY))
    weights, labels = np.asarray(sampled / chances), rows["label"].to_numpy()
    return weights / np.median(weights[labels]) if labels.any() else weights


def cluster_numbers(rows: pl.DataFrame) -> Hashes | None:
    """A row with no cluster is one of its own."""
    if CLUSTER not in rows:
        return None
    numbers = pl.col(CLUSTER).rank("dense").fill_null(pl.len() + 1 + pl.int_range(pl.len()))
    return rows.select(numbers.cast(pl.UInt64)).to_series().to_numpy()


def describe_sample(read: pl.DataFrame, data: TrainingData) -> TrainingSample | None:
    if not (data.declined or sampling_needs(data)):
        return None
    declined = read.filter(DECLINED) if data.declined else read.clear()
    return TrainingSample(
        **data.model_dump(include={"declined", *_KINDS}),
        declined_rows=declined.height,
        unknown_rows=int((declined[PROPENSITY] == 0).sum()) if PROPENSITY in declined else declined.height,
    )


def refuse_unnamed_declines(table: Table, labels: pl.Series) -> None:
    """Refuse a column of actions whose declined rows have hardly any events."""
    for name in filter(actions.may_log_actions, table.columns):
        kind = table.schema[name]
        if name in table.unreadable or not (kind.is_numeric() or kind == pl.Boolean or is_text(kind)):
            continue
        text = Reader(table, {"action": Need(name, "category")}).read_all()[0]["action"]
        values = [value for value in text.drop_nulls().unique() if actions.means_declined(name, value)]
        declined = text.is_in(values).fill_null(False)
        rest = labels.filter(~declined)
        expected = int(declined.sum()) * int(rest.sum()) / max(len(rest), 1)
        if expected > LEAST_EXPECTED and labels.filter(declined).sum() <= MOST_FOUND * expected:
            raise InputError(
                f"{table.name}: the column {quoted(name)} marks {int(declined.sum()):,} rows as declined, "
                f"and hardly any "
                "is an event. A model would learn that such rows are safe. Set data.declined to "
                f"{actions.condition_for(name, values)}, or to null if every row's outcome is known."
            )
