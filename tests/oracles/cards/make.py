"""Build a scorecard on the Taiwan data with scorecardpy or optbinning, and keep what that library gives.

    python make.py scorecardpy
    python make.py optbinning

Each runs in an environment that has the library. It writes the card as the library exports it, and the
library's own WoE, IV and scores. The tests read the same rows through `taiwan` in __init__.py.
"""

import json
import sys
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd

HERE = Path(__file__).parent
SCORED_ROWS = 500
EDUCATION = {1: "graduate school", 2: "university", 3: "high school"}
MARRIAGE = {1: "married", 2: "single"}

source = pd.read_csv(HERE.parents[2] / "examples/credit-review/taiwan_credit_default.csv").head(10_000)
features = source[["LIMIT_BAL", "AGE", "PAY_0", "PAY_3", "PAY_AMT1"]].assign(
    EDUCATION=source["EDUCATION"].map(EDUCATION).fillna("other").astype(object),
    MARRIAGE=source["MARRIAGE"].map(MARRIAGE).fillna("other").astype(object),
    PAY_AMT2=source["PAY_AMT2"].where(source["ID"] % 11 != 0),
)
labels = source["default.payment.next.month"]


def with_scorecardpy():
    import scorecardpy as sc
    from sklearn.linear_model import LogisticRegression

    # No special values, because its scoring never matches the bin 0.0 that its binning writes for one.
    rows = features.assign(bad=labels)
    bins = sc.woebin(rows, y="bad", no_cores=1)
    coded = sc.woebin_ply(features, bins, no_cores=1)
    card = sc.scorecard(bins, LogisticRegression().fit(coded, labels), coded.columns)
    return (
        pd.concat(card),
        sc.scorecard_ply(features, card)["score"],
        {name: table["woe"].tolist() for name, table in bins.items()},
        {name: table["total_iv"].iloc[0] for name, table in bins.items()},
    )


def with_optbinning():
    from optbinning import BinningProcess, Scorecard
    from sklearn.linear_model import LogisticRegression

    card = Scorecard(
        BinningProcess(list(features), max_n_bins=6),
        LogisticRegression(),
        scaling_method="pdo_odds",
        scaling_method_params={"pdo": 20, "odds": 50, "scorecard_points": 600},
    ).fit(features, labels, metric_missing="empirical")
    detailed = card.table(style="detailed")
    detailed.to_csv(HERE / "optbinning-detailed.csv")
    by_feature = detailed[detailed["Count"] > 0].groupby("Variable")
    return (
        card.table(style="summary"),
        card.score(features),
        by_feature["WoE"].agg(list).to_dict(),
        by_feature["IV"].sum().to_dict(),
    )


library = sys.argv[1]
table, scores, woe, iv = {"scorecardpy": with_scorecardpy, "optbinning": with_optbinning}[library]()
table.to_csv(HERE / f"{library}.csv")
expected = {
    "versions": {name: version(name) for name in (library, "pandas", "scikit-learn")},
    "woe": woe,
    "iv": iv,
    "sum_of_scores": float(np.sum(scores)),
    "first_scores": np.round(np.asarray(scores)[:SCORED_ROWS], 8).tolist(),
}
(HERE / f"{library}.expected.json").write_text(json.dumps(expected) + "\n")
