"""Hold the estimated metrics to what the labels later give, and print the table of docs/estimates.md.

Each cell is the mean absolute error, with the 95% interval's coverage. Given the Python of NannyML's
environment (see peers/setup.sh), it also runs peers/nannyml_estimate.py on the first few of the same pairs.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import average_precision_score, roc_auc_score

import governance
from benchmarks.estimate_cases import CASES, Pair

METRICS = ("roc_auc", "pr_auc", "precision", "recall")
POLICY = {"name": "any", "requirements": [{"id": "drift", "metric": "score_psi", "at_most": 0.25}]}
# One process serves every pair, because NannyML takes seconds to import.
PEER = """
import json, sys, nannyml_estimate
for sys.argv[1:] in json.load(sys.stdin):
    nannyml_estimate.main()
"""


def outcomes(later: pl.DataFrame, threshold: float) -> list[float]:
    labels, scores = later["label"].to_numpy(), later["score"].to_numpy()
    caught = labels[scores >= threshold]
    areas = (area(labels, scores) for area in (roc_auc_score, average_precision_score))
    return [*areas, caught.mean(), caught.sum() / labels.sum()]


def estimates(pair: Pair, folder: Path) -> list[tuple[float, float, float]]:
    reference, later, threshold = pair
    reference.write_parquet(folder / "reference.parquet")
    later.drop("label").write_parquet(folder / "later.parquet")
    roles = {role: column for role, column in (("weight", "weight"), ("cluster", "card")) if column in later}
    plan = {
        "model": {"score": "score", "threshold": threshold},
        "holdout": {"path": "later.parquet", **roles},
        "reference": {"path": "reference.parquet", "label": "label"},
        "policy": "policy.yaml",
    }
    for name, content in (("plan", plan), ("policy", POLICY)):
        (folder / f"{name}.yaml").write_text(json.dumps(content))
    record = governance.validate(folder / "plan.yaml", threads=1)
    return [
        (one.value, one.low, one.high)
        for one in (record.measurement(f"estimated_{name}") for name in METRICS)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=200, help="for each case")
    parser.add_argument("--seed", type=int, default=1_000, help="the method was chosen on seeds below 100")
    parser.add_argument("--nannyml", metavar="PYTHON", type=Path)
    parser.add_argument("--peer-pairs", type=int, default=30)
    args = parser.parse_args()
    print("| case | by | pairs | ROC-AUC | PR-AUC | precision | recall |\n" + "|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as work:
        ours, truths, calls = {}, {}, []
        for name, case in CASES.items():
            found, truth = [], []
            for seed in range(args.pairs):
                pair = case(np.random.default_rng(args.seed + seed))
                kept = args.nannyml and seed < args.peer_pairs and "weight" not in pair[0]
                folder = Path(work, str(len(calls)) if kept else "other")
                folder.mkdir(exist_ok=True)
                found.append(estimates(pair, folder))
                truth.append(outcomes(*pair[1:]))
                if kept:
                    calls.append(
                        (
                            name,
                            [
                                f"{folder}/reference.parquet",
                                f"{folder}/later.parquet",
                                f"--threshold={pair[2]}",
                            ],
                        )
                    )
            (value, low, high), truths[name] = np.array(found).transpose(2, 0, 1), np.array(truth)
            ours[name], covered = abs(value - truths[name]), (low <= truths[name]) & (truths[name] <= high)
            cells = (
                f"{error:.3f} ({share:.0%})"
                for error, share in zip(ours[name].mean(0), covered.mean(0), strict=True)
            )
            print(f"| {name} | ours | {args.pairs} | {' | '.join(cells)} |", flush=True)
        if calls:
            given = json.dumps([arguments for _, arguments in calls])
            peers = Path(__file__).parent / "peers"
            lines = subprocess.check_output(
                [args.nannyml.absolute(), "-c", PEER], input=given, text=True, cwd=peers
            )
            theirs = np.array([[*json.loads(line).values()] for line in lines.splitlines()])
            for name in dict(calls):
                own = theirs[[case == name for case, _ in calls]]
                for by, errors in (
                    ("ours", ours[name][: len(own)]),
                    ("NannyML", abs(own - truths[name][: len(own)])),
                ):
                    means = " | ".join(f"{one:.3f}" for one in errors.mean(0))
                    print(f"| {name} | {by} | {len(own)} | {means} |")


if __name__ == "__main__":
    main()
