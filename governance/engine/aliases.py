"""The names under which a batch holds the columns that have a role."""

import numpy as np
import polars as pl

from governance.stats.sums import Floats
from governance.tables import DELAY

LABEL, AMOUNT, WEIGHT, TIME, ID = "label", "amount", "weight", "time", "id"
PROPENSITY = "propensity"
CLUSTER = "cluster"
"""In the second pass, and on events, it holds a 64-bit hash of each row's cluster."""


def floats(rows: pl.DataFrame, alias: str) -> Floats | None:
    return rows[alias].to_numpy() if alias in rows else None


def events_so_far(rows: pl.DataFrame) -> pl.Series:
    """Mark the events, with the young ones whose labels have arrived."""
    if DELAY in rows:
        return rows[DELAY].is_not_null()
    return rows[LABEL].fill_null(False) if LABEL in rows else pl.repeat(False, rows.height, eager=True)


def outcome_weights(rows: pl.DataFrame) -> Floats | None:
    """Return the weights for whatever uses labels: a row that was let through stands for the declined too."""
    weights, chances = floats(rows, WEIGHT), floats(rows, PROPENSITY)
    if chances is None:
        return weights
    return np.asarray((1 if weights is None else weights) / np.where(chances > 0, chances, 1))


def with_outcome_weights(rows: pl.DataFrame) -> pl.DataFrame:
    """Return the rows with those weights as WEIGHT."""
    if PROPENSITY not in rows:
        return rows
    return rows.with_columns(pl.Series(WEIGHT, outcome_weights(rows))).drop(PROPENSITY)
