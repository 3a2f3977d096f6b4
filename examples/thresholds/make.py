"""Write two months of made-up payments beside this file. Run it from the project's folder:

PYTHONPATH=. python examples/thresholds/make.py
"""

from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.payments import System

for seed, (name, start) in enumerate({"february": date(2026, 2, 1), "march": date(2026, 3, 1)}.items()):
    payments = System(days=28, per_day=1500, start=start).draw(np.random.default_rng(seed)).truth
    scores = pl.col("better").round(4).alias("score"), pl.col("live").round(4)
    rows = payments.select("paid_at", "card", "market", pl.col("amount").round(), *scores, "fraud")
    rows.write_parquet(Path(__file__).parent / f"{name}.parquet", compression_level=19)
