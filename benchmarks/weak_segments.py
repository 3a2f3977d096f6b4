"""How often the search names a planted blind spot first, and how often it reports one that is not there.

    python benchmarks/weak_segments.py [--runs 200] [--first-seed 0] [--world taiwan] [CASE ...]

The search was worked out on the synthetic world. The other has real columns, with simulated labels.
Each holdout goes through `governance.validate` with `diagnose: {}`. A spot counts as named if the first weak
segment has its two columns and no other, and the two share at least half of the rows that are in either.
"""

import argparse
import sys
import time
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from scipy.optimize import brentq
from scipy.special import expit, ndtri
from sklearn.linear_model import LogisticRegression

import governance
from governance.analyses.weak_segments import confirming as weak_segments

ROWS, EVENTS, PLANTED = 40_000, 400, 100
CASES = {
    "added": "100 more events that look like any row of the spot",
    "scrambled": "the spot's 100 events, with its scores shuffled",
    "fitted": "no spot; a logistic regression fitted to another draw of the labels",
    "clustered": "no spot; about four rows to a card share their features and outcome",
}
PLAN = {"model": {"score": "score", "threshold": 0.1}, "holdout": {"label": "label"}, "diagnose": {}}
POLICY = {"requirements": [{"id": "ranking", "metric": "roc_auc", "at_least": 0.5}]}
TAIWAN = Path(__file__).parent.parent / "examples/credit-review/taiwan_credit_default.csv"
SHARES = {"market": [0.3, 0.25, 0.15, 0.12, 0.1, 0.08], "channel": [0.5, 0.3, 0.2]}


def features(random):
    """Return 14 columns: correlated, skewed, whole, categorical and with gaps. The second is the design."""
    z = 0.5 * random.standard_normal((ROWS, 1)) + 0.87 * random.standard_normal((ROWS, 12))
    codes = {name: random.choice(len(shares), ROWS, p=shares) for name, shares in SHARES.items()}
    table = pl.DataFrame(
        {
            **{f"v{index}": z[:, index] for index in range(8)},
            "amount": np.exp(4 + 1.2 * z[:, 8]).round(2),
            "age": (18 + 60 * expit(z[:, 9])).astype(int),
            "visits": random.poisson(np.exp(0.7 + 0.5 * z[:, 10])),
            "income": pl.Series(np.where(random.random(ROWS) < 0.1, np.nan, np.exp(z[:, 11]))).fill_nan(None),
            **{name: np.char.add(name[0], code.astype(str)) for name, code in codes.items()},
        }
    )
    return table, np.column_stack([z[:, :10], codes["market"] == 2, codes["channel"] == 1])


@cache
def clients():
    """Return the Taiwan clients' real columns, and as the design 12 of them, ranked and made normal."""
    table = pl.read_csv(TAIWAN, infer_schema_length=None).drop("ID", "default.payment.next.month")
    table = table.with_columns(pl.col("SEX", "EDUCATION", "MARRIAGE").cast(pl.String))
    ranks = table.select(pl.exclude(pl.String).rank() / (len(table) + 1)).to_numpy()
    return table, ndtri(ranks[:, [0, 1, 2, 3, 5, 7, 8, 11, 14, 15, 17, 19]])


def condition(random, column):
    """Return a mask of one category or one tail."""
    if column.dtype == pl.String:
        return (column == random.choice(column.unique().sort().to_numpy())).to_numpy()
    values, share = column.to_numpy(), random.uniform(0.1, 0.33)
    if random.random() < 0.5:
        return values <= np.nanquantile(values, share)
    return values >= np.nanquantile(values, 1 - share)


def any_spot(random, table):
    """Return two columns, and 400 to 4,000 rows that it takes both of them to describe."""
    while True:
        columns = random.choice(table.columns, 2, replace=False)
        masks = [condition(random, table[name]) for name in columns]
        size = (spot := np.logical_and(*masks)).sum()
        if 400 <= size <= 4000 and all(size <= mask.sum() / 2 for mask in masks):
            return set(columns), spot


def holdout(case, seed, world="taiwan"):
    """Return the rows, and any spot's columns and mask."""
    random = np.random.default_rng([seed, list(CASES).index(case)])
    table, design = clients() if world == "taiwan" else features(random)
    effects = random.standard_normal(design.shape[1]) * (random.random(design.shape[1]) < 0.7)
    effects *= random.uniform(1.5, 2.5) / (design @ effects).std()
    risk = design @ effects
    shift = brentq(lambda shift: expit(risk + shift).sum() - EVENTS, -30, 10)
    scores = expit(risk + shift)
    labels = random.random(len(table)) < scores
    columns, spot = any_spot(random, table)
    if case == "added":
        labels[random.choice(np.flatnonzero(spot & ~labels), PLANTED, replace=False)] = True
    elif case == "scrambled":
        # The model knows that the spot is risky, and is calibrated there, but cannot rank within it.
        own = brentq(lambda shift: expit(risk[spot] + shift).sum() - PLANTED, -30, 30)
        scores[spot], labels[spot] = expit(risk[spot] + own), False
        labels[random.choice(np.flatnonzero(spot), PLANTED, replace=False)] = True
    elif case == "fitted":
        model = LogisticRegression().fit(design, random.random(len(table)) < scores)
        scores = model.predict_proba(design)[:, 1]
    table = table.with_columns(score=scores, label=labels)
    if case == "clustered":
        cards = np.repeat(np.arange(len(table) // 3), random.geometric(0.25, len(table) // 3))
        table = table[cards].with_columns(card=cards)
    return table, columns, spot


def is_named(found, table, columns, spot):
    if {one.column for one in found.conditions} != columns:
        return False
    inside = np.ones(len(table), dtype=bool)
    for one in found.conditions:
        column = table[one.column]
        if one.values is not None:
            met = column.cast(pl.String).is_in(one.values, nulls_equal=True)
        else:
            low, high = (
                -np.inf if one.at_least is None else one.at_least,
                np.inf if one.below is None else one.below,
            )
            met = column.is_between(low, high, closed="left")
        inside &= met.fill_null(False).to_numpy()
    return (inside & spot).sum() >= (inside | spot).sum() / 2


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--world", choices=["taiwan", "synthetic"], default="taiwan")
    arguments = parser.parse_args()
    weak_segments.MOST_PLACES = 1  # only the first is judged, and later ones cannot change it
    for case in arguments.cases:
        reported = named = 0
        began = time.process_time()
        for seed in range(arguments.first_seed, arguments.first_seed + arguments.runs):
            table, columns, spot = holdout(case, seed, arguments.world)
            roles = PLAN["holdout"] | ({"cluster": "card"} if "card" in table else {})
            record = governance.validate(
                PLAN | {"holdout": roles, "seed": seed}, holdout=table, policy=POLICY
            )
            if found := record.weak_segments:
                reported += 1
                named += case in ("added", "scrambled") and is_named(found[0], table, columns, spot)
            print(seed, reported, named, end="\r", file=sys.stderr)
        each = (time.process_time() - began) / arguments.runs
        print(f"{case} ({CASES[case]}): of {arguments.runs} runs,", end=" ")
        print(
            f"{reported} report a segment and {named} name the spot first; {each:.1f} s of CPU each",
            flush=True,
        )


if __name__ == "__main__":
    main()
