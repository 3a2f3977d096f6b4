"""Write the example's made-up payments beside this file. The same seed gives the same rows.

Over the twelve weeks, three things happen:

- more payments are made online, where fraud is likelier than the model thinks;
- from week 6, fraudsters learn to keep their velocity low, which only the chargebacks can show;
- from week 11, Brazil's feed of device ages is empty.
"""

from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

HERE = Path(__file__).parent
random = np.random.default_rng(0)


def payments(rows: int, first_id: int, start: date, *, eventful: bool) -> pl.DataFrame:
    day = np.sort(random.integers(84, size=rows))
    week = (day // 7 + 1) * eventful
    velocity, device_age = random.standard_normal(rows), random.lognormal(5, 1, rows)
    online = random.random(rows) < 0.2 + 0.015 * week
    market = random.choice(["BR", "DE", "FR", "MX", "UK", "US"], rows)
    odds = (
        -4.9
        + np.where(week >= 6, 0.6 * velocity + 1, 1.6 * velocity)
        - 0.6 * (np.log(device_age) - 5)
        + online
    )
    return pl.DataFrame(
        {
            "payment": first_id + np.arange(rows),
            "paid_at": np.datetime64(start) + day,
            "market": market,
            "channel": np.where(online, "online", "shop"),
            "velocity": velocity.astype(np.float32),
            "device_age": pl.Series(
                np.where((week >= 11) & (market == "BR"), np.nan, np.ceil(device_age)), nan_to_null=True
            ),
            "fraud": (random.random(rows) < 1 / (1 + np.exp(-odds))).astype(np.int8),
        }
    )


payments(30_000, 1, date(2025, 10, 13), eventful=False).write_parquet(HERE / "reference.parquet")
live = payments(48_000, 100_001, date(2026, 1, 5), eventful=True)
live.drop("fraud").write_parquet(HERE / "payments.parquet")
live.filter(pl.col("fraud") == 1).select("payment").write_csv(HERE / "chargebacks.csv")
