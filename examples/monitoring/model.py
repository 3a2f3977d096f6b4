"""A small fraud model. It does not know the channel."""

import polars as pl


def predict(rows: pl.DataFrame) -> pl.Series:
    odds = -4.6 + 1.6 * rows["velocity"] - 0.6 * (rows["device_age"].log().fill_null(5) - 5)
    return 1 / (1 + (-odds).exp())
