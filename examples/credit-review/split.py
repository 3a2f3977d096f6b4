"""Split the Taiwan data at random: 70% for development and 30% for review."""

from pathlib import Path

import numpy as np
import polars as pl

HERE = Path(__file__).parent
NAMES = {
    "SEX": {1: "male", 2: "female"},
    "EDUCATION": {1: "graduate school", 2: "university", 3: "high school"},
    "MARRIAGE": {1: "married", 2: "single"},
}

clients = (
    pl.read_csv(HERE / "taiwan_credit_default.csv", infer_schema_length=None)
    .cast(pl.Int32)
    .rename({"default.payment.next.month": "default"})
    .with_columns(pl.col(name).replace_strict(codes, default="other") for name, codes in NAMES.items())
)
review = pl.Series(np.random.default_rng(0).permutation(clients.height) < 0.3 * clients.height)
clients.filter(~review).write_parquet(HERE / "development.parquet")
clients.filter(review).write_parquet(HERE / "review.parquet")
