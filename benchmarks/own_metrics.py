"""How often the resampled 95% interval of a firm's own metric holds the true value.

python benchmarks/own_metrics.py [--runs 200]
"""

import argparse

import numpy as np
import polars as pl
from scipy.stats import norm

import governance

GAP, CUT = 3.0, 2.0
RECALL = norm.sf(CUT - GAP)
CASES = {
    "recall, 30 events": ("own_recall", 30, 1),
    "recall, 30 cards with 5 events each": ("own_recall", 30, 5),
    "share of a log-normal amount caught, 100 events": ("own_amount_caught", 100, 1),
}


@governance.metric("Recall", better="higher", unit="share")
def own_recall(rows):
    return rows["alert"].filter(rows["label"]).mean()


@governance.metric("Amount caught", better="higher", unit="share", columns=["amount"])
def own_amount_caught(rows):
    amounts = rows["amount"] * rows["label"]
    return amounts.filter(rows["alert"]).sum() / amounts.sum()


def holdout(seed, events, size):
    """Scores are normal, and a card's rows share 70% of their variance. The true value is RECALL."""
    random = np.random.default_rng(seed)
    cards = np.repeat(np.arange(5 * events), size)
    noise = 0.7**0.5 * random.standard_normal(5 * events)[cards] + 0.3**0.5 * random.standard_normal(
        len(cards)
    )
    labels, amounts = cards < events, random.lognormal(size=len(cards))
    return pl.DataFrame({"card": cards, "label": labels, "score": noise + GAP * labels, "amount": amounts})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    runs = parser.parse_args().runs
    for case, (name, events, size) in CASES.items():
        plan = {
            "model": {"score": "score", "scale": {"higher_is": "riskier"}, "threshold": CUT},
            "holdout": {"label": "label"} | ({"cluster": "card"} if size > 1 else {}),
            "metrics": [f"{__file__}:{name}"],
        }
        policy = {"requirements": [{"id": "own", "metric": name, "at_least": 0.5}]}
        over = under = none = 0
        for seed in range(runs):
            record = governance.validate(
                plan | {"seed": seed}, holdout=holdout(seed, events, size), policy=policy
            )
            found = next(one for one in record.measurements if one.metric == name)
            none += found.low is None
            over += found.low is not None and found.low > RECALL
            under += found.high is not None and found.high < RECALL
        print(f"{case}: of {runs} intervals, {over} are too high, {under} too low, {none} absent", flush=True)


if __name__ == "__main__":
    main()
