"""Write the example's made-up loans and their master scale beside this file, the same each time.

A behavioural scorecard rates each borrower in June, and a default is counted over the next twelve months.
It was built on 2018, and the review holds the seven years from 2019 to 2025. Each year's borrowers share an
economy, and 2020 is a recession. Analysts move some borrowers by one grade, on facts that the scorecard
lacks.

The scorecard is right until 2023. Then lenders raise card limits, so that the best borrowers, who use
little of their limit and have no arrears, become riskier than their points say.
"""

from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import ndtr, ndtri

HERE = Path(__file__).parent
GRADES = {"A1": 640, "A2": 625, "A3": 610, "B1": 595, "B2": 580, "B3": 565, "C1": 545, "C2": 520, "C3": None}
BORROWERS, LEAVING, CORRELATION = 8_000, 0.1, 0.05
ECONOMY = {2018: 0.0, 2019: 0.7, 2020: -1.6, 2021: 0.9, 2022: 0.4, 2023: -0.5, 2024: 0.1, 2025: 0.6}
"""Each year's factor, in standard deviations. A negative one is a bad year."""
LIMITS_RAISED = 2024
random = np.random.default_rng(0)


def probability(points: np.ndarray) -> np.ndarray:
    """600 points are odds of 50 to 1, and 20 more double them."""
    return 1 / (1 + 50 * 2 ** ((points - 600) / 20))


def rated(year: int, ids: np.ndarray, traits: np.ndarray, age: np.ndarray) -> pl.DataFrame:
    strain, lateness, loyalty = traits
    use = (1 / (1 + np.exp(0.6 - 1.1 * strain))).round(2)
    arrears = np.digitize(0.4 * strain + 0.9 * lateness, [1.1, 1.7, 2.3])
    months = np.ceil(np.exp(3.7 + 0.6 * loyalty + 0.008 * (age - 42)))
    points = np.rint(582 - 90 * use - 20 * arrears + 17 * np.log(months))
    override = random.choice([-1, 0, 1], len(ids), p=[0.02, 0.93, 0.05])
    places = (np.digitize(points, list(GRADES.values())[:-1]) + override).clip(0, len(GRADES) - 1)
    hidden = 15 * override + np.where(
        (year >= LIMITS_RAISED) & (use < 0.2) & (arrears == 0) & (points >= 625), 45, 0
    )
    shifted = ndtri(probability(points - hidden)) - CORRELATION**0.5 * ECONOMY[year]
    return pl.DataFrame(
        {
            "borrower": ids,
            "year": np.full(len(ids), year),
            "limit_used": use,
            "months_in_arrears": arrears,
            "months_on_book": months.astype(int),
            "age": age,
            "points": points.astype(np.int16),
            "grade": np.array(list(GRADES))[places],
            "ead": (random.lognormal(8.6, 0.7, len(ids)) * (0.5 + use)).round(-2),
            "default": (random.random(len(ids)) < ndtr(shifted / (1 - CORRELATION) ** 0.5)).astype(np.int8),
        }
    )


ids, traits = np.arange(1, BORROWERS + 1), random.standard_normal((3, BORROWERS))
ages, years = random.integers(21, 70, BORROWERS), []
for year in ECONOMY:
    years.append(rated(year, ids, traits, ages))
    # New borrowers take the places of those who defaulted or left.
    gone = (years[-1]["default"].to_numpy() == 1) | (random.random(BORROWERS) < LEAVING)
    kept = np.where(gone, 0, 0.9)
    traits = kept * traits + np.sqrt(1 - kept**2) * random.standard_normal(traits.shape)
    ages = np.where(gone, random.integers(21, 60, BORROWERS), ages + 1)
    ids = np.where(gone, ids.max() + gone.cumsum(), ids)

development, *reviewed = years
development.write_parquet(HERE / "development.parquet")
pl.concat(reviewed).sort("year", "borrower").write_parquet(HERE / "review.parquet")

# A grade's PD is the mean probability of the points in its band, at development.
floors, points = list(GRADES.values()), development["points"].to_numpy()
bands = np.digitize(points, floors[:-1])
pds = [round(float(probability(points[bands == band]).mean()), 4) for band in range(len(GRADES))]
pl.DataFrame({"grade": list(GRADES), "pd": pds, "min_points": floors}).write_csv(HERE / "master_scale.csv")
