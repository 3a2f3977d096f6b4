"""Measure the verdicts on payments whose declined rows have no outcome. It prints the tables of
docs/declined.md.

    python -m benchmarks.declined intervals    wrong passes and widths, against the simulator's truth
    python -m benchmarks.declined verdicts     whole runs of a worse and a better candidate
    python -m benchmarks.declined speed        ten million rows, with the keys and without

It exits 1 if a target is missed.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import governance
from benchmarks.payments import System
from governance.analyses import REGISTRY
from governance.checks.running import MissingFactsError
from governance.metrics.subject import Subject
from governance.record import Costs
from governance.stats.counting import Cuts
from governance.stats.declined import Declined
from governance.stats.intervals import Estimate, Undefined
from governance.stats.paired import Pair
from governance.stats.rows import Rows
from governance.stats.sums import Floats

LET_THROUGHS = (0.01, 0.05, 0.2)
LEVELS = ("recall", "precision", "specificity", "pr_auc", "observed_expected", "net_utility")
GAINS = ("recall_gain_at_budget", "recall_gain_at_fpr", "roc_auc_gain", "pr_auc_gain", "net_utility_gain")
CANDIDATES = ("worse", "better")
COSTS = Costs(false_alert=5)
KEYS = {"declined": "action = 'decline'", "propensity": "propensity"}
TRUTH_ROWS = 4_000_000
MOST_WRONG, MOST_WIDTH, LEAST_POWER, MOST_SLOWDOWN = 0.05, 1.5, 0.8, 1.5


def estimates(
    truth: pl.DataFrame, cuts: dict[str, float], chances: Floats, luck: Floats, *, clusters: bool
) -> dict[tuple[str, str], Estimate]:
    """Measure each model on the rows that were let through, by metric and model."""
    kept, fraud = luck < chances, truth["fraud"].to_numpy() > 0
    cards = truth["card"].to_numpy().astype(np.uint64) if clusters else None
    amounts = truth["amount"].to_numpy()
    scores = {model: truth[model].to_numpy() for model in cuts}
    rows = {
        model: Rows(
            scores[model], {None: scores[model] >= cut}, 1 / chances, amounts, cards, propensities=chances
        )
        for model, cut in cuts.items()
    }
    seen = {model: own[kept] for model, own in rows.items()}
    declined = {model: Declined.of(own[~kept], Cuts.of(own[kept & fraud])) for model, own in rows.items()}
    measured = {}
    for candidate in CANDIDATES:
        pair = Pair.of(fraud[kept], seen["live"], seen[candidate])
        live, second = (
            replace(pair.first, declined=declined["live"]),
            replace(pair.second, declined=declined[candidate]),
        )
        subject = Subject.of(second, costs=COSTS, challenger=Pair(live, second, pair.others))
        measured |= {(name, candidate): _estimate(name, subject) for name in (*LEVELS, *GAINS)}
    return measured | {(name, "live"): _estimate(name, Subject.of(live, costs=COSTS)) for name in LEVELS}


def _estimate(name: str, subject: Subject) -> Estimate:
    try:
        return REGISTRY[name].estimate(subject)
    except Undefined:
        return Estimate(None)


def intervals(args: argparse.Namespace) -> bool:
    """A limit at the truth is passed wrongly if the interval lies wholly on one side of it."""
    system = System(days=100, per_day=args.rows / 100, fraud_rate=args.fraud_rate, let_through=0.5)
    system = system if args.clusters else replace(system, payments_per_card=1)
    cuts = {model: system.threshold(model) for model in ("live", *CANDIDATES)}
    random = np.random.default_rng(args.seed)
    population = replace(system, per_day=TRUTH_ROWS / 100).draw(random).truth
    every = np.ones(population.height)
    truths = {
        (name, model): estimate.ends[1] * (args.rows / population.height if REGISTRY[name].is_total else 1)
        for (name, model), estimate in estimates(population, cuts, every, 0 * every, clusters=False).items()
    }
    ends = defaultdict(list)
    for _ in range(args.holdouts):
        truth = system.draw(random).truth
        risky, luck = truth["propensity"].to_numpy() < 1, random.random(truth.height)
        for share in LET_THROUGHS:
            measured = estimates(truth, cuts, np.where(risky, share, 1), luck, clusters=args.clusters)
            for (name, model), estimate in measured.items():
                ends[name, model, share].append((estimate.low, estimate.value, estimate.high))

    def cell(name: str, model: str, share: float) -> tuple[float, float]:
        low, value, high = np.array(ends[name, model, share], float).T
        wrong = max((low > truths[name, model]).mean(), (high < truths[name, model]).mean())
        spread = np.diff(np.nanquantile(value, [0.025, 0.975]))[0]
        return float(wrong), float(np.nanmedian(high - low) / spread)

    allowed, met = MOST_WRONG + 2 * math.sqrt(MOST_WRONG * (1 - MOST_WRONG) / args.holdouts), True
    print("| metric | wrong passes at 1% | at 5% | at 20% | width / spread at 20% |\n|---|---|---|---|---|")
    for name in (*LEVELS, *GAINS):
        models = [model for model in cuts if (name, model) in truths]
        wrong = [max(cell(name, model, share)[0] for model in models) for share in LET_THROUGHS]
        width = max(cell(name, model, LET_THROUGHS[-1])[1] for model in models)
        print(f"| `{name}` | {' | '.join(f'{share:.1%}' for share in wrong)} | {width:.2f} |")
        met &= max(wrong) <= allowed and width <= MOST_WIDTH
    return met


def _plan(system: System, candidate: str, **holdout: object) -> dict[str, Any]:
    return {
        "model": {"score": candidate, "threshold": system.threshold(candidate)},
        "baseline": {"score": "live", "threshold": system.threshold()},
        "holdout": {"label": "label", "cluster": None, **holdout},
    }


def _goes(plan: dict[str, Any], table: pl.DataFrame) -> bool:
    policy = {"requirements": [{"id": "gain", "metric": "recall_gain_at_budget", "at_least": 0}]}
    try:
        return bool(governance.validate(plan, holdout=table, policy=policy, threads=1))
    except MissingFactsError:
        return False


def verdicts(args: argparse.Namespace) -> bool:
    random, goes = np.random.default_rng(args.seed), defaultdict(list)
    for _ in range(args.holdouts):
        for share in (0, 0.05, 0.2):
            system = System(days=100, per_day=args.rows / 100, let_through=share, payments_per_card=1)
            logged = (
                system.draw(random).labelled().select("label", "live", *CANDIDATES, "action", "propensity")
            )
            bare = logged.drop("action", "propensity")
            ways = {
                "worse, with the keys": (_plan(system, "worse", **KEYS), logged),
                "worse, declines labelled 0": (_plan(system, "worse"), bare),
                "worse, declines dropped": (
                    _plan(system, "worse"),
                    bare.filter(logged["action"] != "decline"),
                ),
                "better, with the keys": (_plan(system, "better", **KEYS), logged),
            }
            for way, (plan, table) in ways.items():
                goes[way].append(_goes(plan, table))
    shares = {way: np.reshape(results, (-1, 3)).mean(axis=0) for way, results in goes.items()}
    print("| candidate and holdout | goes with no let-through | at 5% | at 20% |\n|---|---|---|---|")
    for way, own in shares.items():
        print(f"| {way} | {' | '.join(f'{share:.0%}' for share in own)} |")
    wrong = any(own.any() for way, own in shares.items() if way.startswith("worse"))
    return not wrong and shares["better, with the keys"][-1] >= LEAST_POWER


def speed(args: argparse.Namespace) -> bool:
    """Take the best of three CPU times of each command, in turn."""
    system, random = System(days=100, per_day=10_000, fraud_rate=0.002), np.random.default_rng(args.seed)
    policy = {"requirements": [{"id": "recall", "metric": "recall", "at_least": 0.1}]}
    seconds = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        for part in range(10):
            table = system.draw(random).labelled().select("label", "better", "amount", "action", "propensity")
            table.write_parquet(Path(folder, f"{part}.parquet"))
        Path(folder, "policy.yaml").write_text(json.dumps(policy))
        for _ in range(3):
            for way, keys in (("without", dict.fromkeys(KEYS)), ("with", KEYS)):
                holdout = {"path": "*.parquet", "label": "label", "amount": "amount", **keys}
                plan = {
                    "model": {"score": "better", "threshold": 0.1},
                    "holdout": holdout,
                    "policy": "policy.yaml",
                }
                Path(folder, "plan.yaml").write_text(json.dumps(plan))
                command = [
                    sys.executable,
                    "-m",
                    "governance",
                    "validate",
                    "plan.yaml",
                    "--format",
                    "json",
                    "--out",
                    "out",
                    "--force",
                ]
                before = sum(os.times()[2:4])
                done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
                seconds[way].append(sum(os.times()[2:4]) - before)
                assert done.returncode < 2, done.stderr
    without, with_keys = min(seconds["without"]), min(seconds["with"])
    print(
        f"{without:.2f} s without the keys and {with_keys:.2f} s with them: {with_keys / without:.2f} times"
    )
    return with_keys <= MOST_SLOWDOWN * without


def main() -> int:
    parts = {part.__name__: part for part in (intervals, verdicts, speed)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--holdouts", type=int, default=1000, help="for each cell")
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--fraud-rate", type=float, default=0.01)
    parser.add_argument(
        "--clusters", action="store_true", help="give cards eight payments each, and allow for that"
    )
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    return not parts[args.part](args)


if __name__ == "__main__":
    sys.exit(main())
