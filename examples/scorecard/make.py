"""Write the example's made-up loans and their master scale beside this file, the same each time.

A behavioural scorecard rates each borrower in June, and a default is counted over the next twelve months.
The scorecard is right in 2023. By 2025, lenders have raised card limits, so that borrowers with no arrears
who use little of their limit are riskier than their points say. That falls on the best grades.
"""

from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

HERE = Path(__file__).parent
GRADES = {"A1": 640, "A2": 625, "A3": 610, "B1": 595, "B2": 580, "B3": 565, "C1": 545, "C2": 520, "C3": None}
BORROWERS, LEAVERS = 20_000, 2_500
random = np.random.default_rng(0)


def probability(points: pl.Series) -> pl.Series:
    """600 points are odds of 50 to 1, and 20 more double them."""
    return 1 / (1 + 50 * 2 ** ((points - 600) / 20))


def rated(ids: np.ndarray, traits: np.ndarray, age: np.ndarray, on: date, *, drifted: bool) -> pl.DataFrame:
    strain, lateness, loyalty = traits
    use = (1 / (1 + np.exp(0.6 - 1.1 * strain))).round(2)
    arrears = np.digitize(0.4 * strain + 0.9 * lateness, [1.1, 1.7, 2.3])
    months = np.ceil(np.exp(3.7 + 0.6 * loyalty + 0.008 * (age - 42)))
    points = pl.Series(np.rint(582 - 90 * use - 20 * arrears + 17 * np.log(months))).cast(pl.Int16)
    hidden = np.where(drifted & (use < 0.2) & (arrears == 0), 30, 0)
    return pl.DataFrame(
        {
            "borrower": ids,
            "rated_on": [on] * len(ids),
            "limit_used": use,
            "months_in_arrears": arrears,
            "months_on_book": months.astype(int),
            "age": age,
            "points": points,
            "ead": (random.lognormal(8.6, 0.7, len(ids)) * (0.5 + use)).round(-1),
            "default": (random.random(len(ids)) < probability(points - hidden).to_numpy()).astype(np.int8),
        }
    )


ids, traits = np.arange(1, BORROWERS + 1), random.standard_normal((3, BORROWERS))
ages = random.integers(21, 70, BORROWERS)
before = rated(ids, traits, ages, date(2023, 6, 30), drifted=False)
before.write_parquet(HERE / "development.parquet")

# New borrowers take the places of those who defaulted or left.
gone = (before["default"].to_numpy() == 1) | (random.random(BORROWERS) < LEAVERS / BORROWERS)
kept = np.where(gone, 0, 0.9)
traits = kept * traits + np.sqrt(1 - kept**2) * random.standard_normal(traits.shape)
ages = np.where(gone, random.integers(21, 60, BORROWERS), ages + 2)
after = rated(np.where(gone, BORROWERS + gone.cumsum(), ids), traits, ages, date(2025, 6, 30), drifted=True)
after.sort("borrower").write_parquet(HERE / "review.parquet")

# A grade's PD is its borrowers' mean probability at development.
floors = list(GRADES.values())
places = pl.Series(np.digitize(before["points"], floors[:-1]))
pds = [round(probability(before["points"].filter(places == at)).mean(), 4) for at in range(len(GRADES))]
pl.DataFrame({"grade": list(GRADES), "pd": pds, "min_points": floors}).write_csv(HERE / "master_scale.csv")
