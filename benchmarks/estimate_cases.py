"""Seeded pairs of a labelled reference and later rows, for `simulate_estimates.py`.

Each reference has about 300 events. Between the two tables only the features' distribution changes, so
the chance of an event given the features stays as it was, except in the last case.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit

Pair = tuple[pl.DataFrame, pl.DataFrame, float]
"""The reference, the later rows with the labels that they will get, and the threshold."""
LATER_ROWS = 40_000
TAIWAN = Path(__file__).parent.parent / "examples" / "credit-review" / "taiwan_credit_default.csv"


def linear(rng, rows, means=(0, 0, 0, 0), unseen=0.0, signal=1.0):
    """3% events and a ROC-AUC of 0.78. The model reads x0 and x1, and is overconfident. x2 may matter too."""
    x = rng.standard_normal((rows, 4)) + means
    seen = 0.9 * x[:, 0] + 0.6 * x[:, 1]
    label = rng.random(rows) < expit(-4 + signal * seen + unseen * x[:, 2] - unseen**2 / 2)
    return pl.DataFrame(x, schema=["x0", "x1", "x2", "x3"]).with_columns(
        label=label.astype(np.int8), score=expit(-3.5 + 1.3 * seen)
    )


def channels(rng, rows, online, *, blind=False):
    """Online rows are three times as risky as the model thinks or, if `blind`, it ranks them poorly."""
    x, web = rng.standard_normal(rows), rng.random(rows) < online
    odds = -4.1 + np.where(web, 0.3 * x + 0.7 if blind else 1.2 * x + 1.1, 1.2 * x) - 0.3 * (not blind)
    label = (rng.random(rows) < expit(odds)).astype(np.int8)
    channel = np.where(web, "online", "shop")
    return pl.DataFrame({"x": x, "channel": channel, "label": label, "score": expit(-4 + 1.2 * x)})


def fraud(rng, rows, tilt=0.0):
    """0.3% events, of which a tenth look normal. `tilt` draws more rows with a high signal."""
    label = rng.random(4 * rows if tilt else rows) < 0.003
    x = rng.standard_normal(len(label)) + 3.5 * label * (rng.random(len(label)) > 0.1)
    table = pl.DataFrame({"x": x, "label": label.astype(np.int8), "score": expit(3.5 * (x - 1.75) - 5.8)})
    return table.filter(rng.random(len(x)) < expit(tilt * (x - 1.5))) if tilt else table


def cards(rng, rows, shift):
    """Five rows to a card, which share most of their signal and their outcome."""
    card = np.arange(rows) // 5
    x = rng.standard_normal(rows // 5) + shift
    label = (rng.random(len(x)) < expit(-4 + 1.1 * x))[card].astype(np.int8)
    score = expit(-4 + 1.1 * (x[card] + 0.2 * rng.standard_normal(rows)))
    return pl.DataFrame({"card": card + rng.integers(1 << 40), "label": label, "score": score})


def thinned(rng, table):
    """Keep every event and one non-event in five."""
    kept = table.filter(table["label"].cast(bool) | pl.Series(rng.random(table.height) < 0.2))
    return kept.with_columns(weight=5.0 - 4 * pl.col("label"))


@cache
def _taiwan() -> pl.DataFrame:
    """The 20,000 rows that a small boosted model, which is not shown the credit limit, was not fitted on."""
    from xgboost import XGBClassifier

    table = pl.read_csv(TAIWAN, infer_schema_length=None).sample(fraction=1, shuffle=True, seed=0)
    table = table.rename({table.columns[-1]: "label"}).drop("ID", strict=False)
    x = table.drop("label", "LIMIT_BAL").to_numpy()
    model = XGBClassifier(n_estimators=60, max_depth=3, learning_rate=0.1, n_jobs=1)
    model.fit(x[:10_000], table["label"][:10_000].to_numpy())
    return table[10_000:].with_columns(score=model.predict_proba(x[10_000:])[:, 1].astype(float))


def taiwan(rng) -> Pair:
    table = _taiwan()[rng.permutation(20_000)]
    later = table[1_360:]
    keep = 1 - later["LIMIT_BAL"].rank().to_numpy() / later.height
    return table[:1_360], later.filter(rng.random(later.height) < keep**1.5), 0.4


CASES: dict[str, Callable[[np.random.Generator], Pair]] = {
    "no shift": lambda r: (linear(r, 10_000), linear(r, LATER_ROWS), 0.1),
    "a shift that the score sees": lambda r: (
        linear(r, 10_000),
        linear(r, LATER_ROWS, (0.7, 0.3, 0, 0)),
        0.1,
    ),
    "the same, and an idle feature moves": lambda r: (
        linear(r, 10_000),
        linear(r, LATER_ROWS, (0.7, 0, 0, 0.8)),
        0.1,
    ),
    "a number that the score misses": lambda r: (
        linear(r, 10_000, unseen=0.6),
        linear(r, LATER_ROWS, (0, 0, 0.8, 0), unseen=0.6),
        0.1,
    ),
    "a riskier channel grows": lambda r: (channels(r, 10_000, 0.2), channels(r, LATER_ROWS, 0.6), 0.06),
    "a badly ranked channel grows": lambda r: (
        channels(r, 10_000, 0.3, blind=True),
        channels(r, LATER_ROWS, 0.7, blind=True),
        0.06,
    ),
    "fraud, drawn towards high scores": lambda r: (fraud(r, 100_000), fraud(r, 100_000, 1.0), 0.3),
    "Taiwan, drawn towards low limits": taiwan,
    "sampled reference": lambda r: (
        thinned(r, linear(r, 10_000)),
        linear(r, LATER_ROWS, (0.7, 0.3, 0, 0)).with_columns(weight=1.0),
        0.1,
    ),
    "300 events on 60 cards": lambda r: (cards(r, 10_000, 0), cards(r, LATER_ROWS, 0.5), 0.06),
    "the signal halves": lambda r: (linear(r, 10_000), linear(r, LATER_ROWS, signal=0.5), 0.1),
}
