"""Choose the demo's members, parameters and sampling rate, without its holdout.

    python benchmarks/select_ensemble.py TRAIN.parquet VALIDATION.parquet [--threads N]

Every combination of the candidates is stacked as `governance train` would stack it, and scored by PR-AUC
out of fold on the training rows and on the validation rows. The two are averaged, weighted by their events.
Copies of a row share a fold, and validation rows that copy a training row are left out.
The last line printed is the best choice, as JSON.
"""

import argparse
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from sklearn.metrics import average_precision_score

from governance.models.base import Scores
from governance.models.bundle.encoding import Matrix
from governance.models.bundle.members import MemberName
from governance.training.config import Members
from governance.training.fitted import LabelArray
from governance.training.folds import assign_folds
from governance.training.members import Experiment, single_threaded, train_members
from governance.training.stacking import fit_stack

Candidates = Mapping[MemberName, list[dict[str, Any]]]

BOOSTERS = [{}, {"max_depth": 7, "n_estimators": 300}]
NETWORKS = [{}, {"hidden": [256], "dropout": 0, "weight_decay": 0.1, "epochs": 30}]
FORESTS = [
    {"splitter": "random"},
    {"splitter": "random", "max_features": 0.5, "min_samples_leaf": 3, "max_depth": 12},
]
CANDIDATES: dict[float, Candidates] = {
    0.1: {"xgboost": [{}], "focal_network": [{}], "random_forest": [{}]},
    0.4: {"xgboost": BOOSTERS, "focal_network": NETWORKS, "random_forest": FORESTS},
    # On all rows, a forest would take training past three minutes.
    1.0: {"xgboost": [{}], "focal_network": NETWORKS[1:]},
}


@dataclass(frozen=True)
class Member:
    name: MemberName
    parameters: dict[str, Any]
    out_of_fold: Scores
    validation: Scores


def read(train: Path, validation: Path) -> list[tuple[Matrix, LabelArray]]:
    first, second = (pl.read_parquet(path).drop("Time") for path in (train, validation))
    second = second.join(first, on=first.drop("Class").columns, how="anti", maintain_order="left")
    return [
        (rows.drop("Class").to_numpy(order="c").astype(np.float32), rows["Class"].to_numpy() == 1)
        for rows in (first, second)
    ]


def compare(
    experiment: Experiment, validation: tuple[Matrix, LabelArray], candidates: Candidates, threads: int
) -> Iterator[dict[str, Any]]:
    """Yield the figures of every ensemble that takes at most one candidate of each member."""

    def member(name: MemberName, parameters: dict[str, Any]) -> Member:
        trained = train_members(experiment, Members.model_validate({name: parameters}).chosen(), threads)
        return Member(
            name, parameters, trained.out_of_fold[name], trained.members[name].margins(validation[0])
        )

    options = [[None, *(member(name, each) for each in listed)] for name, listed in candidates.items()]
    labels, rate = experiment.labels, experiment.negative_sampling_rate
    for combination in product(*options):
        if chosen := [one for one in combination if one]:
            stack, margins = fit_stack({m.name: m.out_of_fold for m in chosen}, labels, experiment.fold, rate)
            pr_aucs = [
                average_precision_score(labels, margins),
                average_precision_score(validation[1], stack.margins({m.name: m.validation for m in chosen})),
            ]
            yield {
                "pr_auc": float(np.average(pr_aucs, weights=[labels.sum(), validation[1].sum()])),
                "out_of_fold": pr_aucs[0],
                "validation": pr_aucs[1],
                "negative_sampling_rate": rate,
                "members": {m.name: m.parameters for m in chosen},
            }


def select(train: Path, validation: Path, grid: Mapping[float, Candidates], threads: int) -> dict[str, Any]:
    (matrix, labels), held = read(train, validation)
    fold = assign_folds(matrix, labels, folds=5, seed=0)
    results = []
    with single_threaded(with_torch=any("focal_network" in candidates for candidates in grid.values())):
        for rate, candidates in grid.items():
            for result in compare(Experiment(matrix, labels, fold, rate, seed=0), held, candidates, threads):
                print(json.dumps(result), flush=True)
                results.append(result)
    return max(results, key=lambda result: result["pr_auc"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("train", type=Path)
    parser.add_argument("validation", type=Path)
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    print(json.dumps(select(arguments.train, arguments.validation, CANDIDATES, arguments.threads)))


if __name__ == "__main__":
    main()
