"""Time the characteristics of a points table on two large samples, and count the wrong edges located.

python benchmarks/characteristics.py DIR        writes the samples, and prints our figures
python benchmarks/peers/optbinning_monitoring.py DIR
"""

import argparse
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit

import governance
from governance.analyses.characteristics import binning
from governance.analyses.characteristics.counting import count
from governance.analyses.characteristics.figures import characteristic
from governance.engine.scorer import Scorer
from governance.models import load_model
from governance.plan import ModelSpec

FEATURES = [f"x{number}" for number in range(30)]
EDGES = [-np.inf, -1.3, -0.8, -0.4, 0.0, 0.4, 0.8, 1.3, np.inf]
POLICY = {"requirements": [{"id": "gini", "metric": "gini", "at_least": 0.1}]}


def loans(rows: int, seed: int) -> pl.DataFrame:
    random = np.random.default_rng(seed)
    values = random.standard_normal((len(FEATURES), rows))
    label = random.random(rows) < expit(-3.5 + 0.2 * values.sum(axis=0))
    return pl.DataFrame(dict(zip(FEATURES, values, strict=True)) | {"label": label})


def write_card(path: Path) -> None:
    bins = [
        (name, f"[{low},{high})", 30 - 3 * step)
        for name in FEATURES
        for step, (low, high) in enumerate(pairwise(EDGES))
    ]
    pl.DataFrame(bins, ["variable", "bin", "points"], orient="row").write_csv(path)


def time_characteristics(folder: Path, rows: int) -> None:
    samples = {"reference": loans(rows, 1), "holdout": loans(rows, 2)}
    for name, sample in samples.items():
        sample.write_parquet(folder / f"{name}.parquet")
    spec = ModelSpec(path="card.csv")
    scorer = Scorer("model", spec, {}, load_model(spec, folder))
    features, aliases = binning.of_points_table(scorer), {name: scorer.alias(name) for name in FEATURES}
    start = time.process_time()
    counts = {name: count(sample.rename(aliases), features) for name, sample in samples.items()}
    for position, feature in enumerate(features):
        characteristic(feature, {name: own[position] for name, own in counts.items()}, with_bins=True)
    print(f"characteristics of both samples, in memory: {time.process_time() - start:.2f} CPU seconds")
    start = time.process_time()
    plan = {
        "model": {"path": str(folder / "card.csv")},
        "holdout": {"path": str(folder / "holdout.parquet"), "label": "label"},
        "reference": {"path": str(folder / "reference.parquet")},
    }
    governance.validate(plan, policy=POLICY, threads=1)
    print(f"the whole validation, from the files: {time.process_time() - start:.2f} CPU seconds")


def locate_wrong_edges(folder: Path, trials: int) -> None:
    """Move one edge of one feature past 1% of 4,000 rows."""
    located = 0
    for seed in range(trials):
        rows, random = loans(4_000, 100 + seed), np.random.default_rng(seed)
        name, edge = random.choice(FEATURES), random.choice(EDGES[1:-1])
        wrong_edge = rows[name].filter(rows[name] >= edge).sort()[40]
        points = load_model(ModelSpec(path="card.csv"), folder).predict(rows)
        served = points + 3 * rows[name].is_between(edge, wrong_edge, "left").to_numpy()
        plan = {
            "model": {"path": str(folder / "card.csv"), "logged_score": "served"},
            "holdout": {"label": "label"},
        }
        record = governance.validate(plan, holdout=rows.with_columns(served=served), policy=POLICY)
        assert record.replication
        places = [(place.column, place.at_least, place.at_most) for place in record.replication.places]
        is_there = len(places) == 1 and places[0][0] == name
        located += (
            record.decision == "no_go"
            and is_there
            and np.allclose(places[0][1:], (edge, wrong_edge), atol=0.01)
        )
    print(f"wrong edges blocked and located: {located} of {trials}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--trials", type=int, default=20)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    write_card(arguments.folder / "card.csv")
    time_characteristics(arguments.folder, arguments.rows)
    locate_wrong_edges(arguments.folder, arguments.trials)
