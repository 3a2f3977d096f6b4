"""Write the points table of the scorecard's next version, and the scores that a trial run of it logged.

Run make.py first. The card is a logistic regression on the weights of evidence of the development sample.
The trial scored the borrowers of 2025, and has one fault: its code puts a bin's edge at 0.41, not at 0.4.
"""

from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression

HERE = Path(__file__).parent
EDGES = {"limit_used": [0.2, 0.4, 0.6], "months_in_arrears": [1, 2], "months_on_book": [24, 60]}
SERVED_EDGES = EDGES | {"limit_used": [0.2, 0.41, 0.6]}
POINTS_PER_LOG_ODDS = 20 / np.log(2)

development = pl.read_parquet(HERE / "development.parquet")
defaults = development["default"].to_numpy()
bins = {name: np.digitize(development[name], edges) for name, edges in EDGES.items()}
woe = {
    name: np.log(
        np.bincount(index, 1 - defaults)
        / np.bincount(index, defaults)
        * defaults.sum()
        / (1 - defaults).sum()
    )
    for name, index in bins.items()
}
fitted = LogisticRegression(C=np.inf).fit(
    np.column_stack([woe[name][bins[name]] for name in EDGES]), defaults
)

# 600 points are odds of 50 to 1, and 20 more double them.
base = round(600 - POINTS_PER_LOG_ODDS * (np.log(50) + fitted.intercept_[0]))
points = {
    name: np.rint(-POINTS_PER_LOG_ODDS * weight * woe[name]).astype(int)
    for name, weight in zip(EDGES, fitted.coef_[0], strict=True)
}
card = [("basepoints", None, base)]
for name, edges in EDGES.items():
    ranges = pairwise([-np.inf, *edges, np.inf])
    card += [
        (name, f"[{low},{high})", int(own)) for (low, high), own in zip(ranges, points[name], strict=True)
    ]
pl.DataFrame(card, ["variable", "bin", "points"], orient="row").write_csv(HERE / "card.csv")

trial = pl.read_parquet(HERE / "review.parquet").filter(year=2025).select(*EDGES, "points", "default")
served = base + sum(points[name][np.digitize(trial[name], edges)] for name, edges in SERVED_EDGES.items())
trial.with_columns(served=served).write_parquet(HERE / "trial.parquet")
