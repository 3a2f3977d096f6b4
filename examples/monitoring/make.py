"""Write the example's made-up payments beside this file. The same seed gives the same rows.

Run it from the project's folder, as `python -m examples.monitoring.make`.

The live model declines its riskiest 2% of payments, but lets one in twenty of those through. Over the 26
weeks, two things happen:

- from 9 February 2026, fraud doubles. The new frauds look honest, so only the chargebacks can show them;
- from 23 March 2026, Brazil's feed of device ages is empty.
"""

from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.payments import MODELS, Attack, DeadFeed, System

HERE = Path(__file__).parent
QUIET = System(per_day=600, start=date(2025, 10, 6), first_id=100_001, fraud_rate=0.02, decline_rate=0.02)
LIVE = replace(QUIET, attack=Attack(start=126), dead_feed=DeadFeed(start=168))
EARLIER = replace(QUIET, days=56, start=date(2025, 8, 11), first_id=1)


def save(rows: pl.DataFrame, name: str) -> None:
    """Leave the scores out, because model.py gives them."""
    rows.drop(*MODELS).write_parquet(HERE / name, compression_level=19)


if __name__ == "__main__":
    random = np.random.default_rng(0)
    live = LIVE.draw(random)
    save(live.log(), "payments.parquet")
    live.chargebacks(LIVE.last_day).sort("arrived_at", "payment").write_csv(HERE / "chargebacks.csv")
    earlier = EARLIER.draw(random).labelled()
    save(earlier.drop("arrived_at").rename({"label": "fraud"}), "reference.parquet")
