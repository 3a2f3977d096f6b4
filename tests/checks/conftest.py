from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest


@pytest.fixture(scope="session")
def weekly():
    """Eight weeks from Monday 2026-01-05. `chance` gives each row's chance of an event from its score and
    week.
    """

    def make(chance=lambda scores, weeks: scores, seed=0, rows=24_000):
        random = np.random.default_rng(seed)
        days = np.arange(rows) % 56
        scores = random.beta(0.5, 20, rows)
        dates = [date(2026, 1, 5) + timedelta(days=int(day)) for day in days]
        return pl.DataFrame(
            {"score": scores, "label": random.random(rows) < chance(scores, days // 7), "day": dates}
        )

    return make
