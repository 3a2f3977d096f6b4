"""The names under which a batch holds the columns that have a role."""

import polars as pl

from governance.stats.sums import Floats

LABEL, AMOUNT, WEIGHT, TIME, ID = "label", "amount", "weight", "time", "id"
CLUSTER = "cluster"
"""In the second pass, and on events, it holds a 64-bit hash of each row's cluster."""


def floats(rows: pl.DataFrame, alias: str) -> Floats | None:
    return rows[alias].to_numpy() if alias in rows else None
