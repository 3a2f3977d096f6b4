"""The rows that make.py gives to scorecardpy and optbinning."""

from functools import cache
from pathlib import Path

import polars as pl

CARDS = Path(__file__).parent
EDUCATION = {1: "graduate school", 2: "university", 3: "high school"}
MARRIAGE = {1: "married", 2: "single"}


@cache
def taiwan():
    file = CARDS.parents[2] / "examples/credit-review/taiwan_credit_default.csv"
    return pl.read_csv(file, n_rows=10_000, infer_schema_length=None).select(
        *("LIMIT_BAL", "AGE", "PAY_0", "PAY_3", "PAY_AMT1"),
        pl.col("EDUCATION").replace_strict(EDUCATION, default="other"),
        pl.col("MARRIAGE").replace_strict(MARRIAGE, default="other"),
        pl.when(pl.col("ID") % 11 != 0).then("PAY_AMT2"),
        default="default.payment.next.month",
    )
