"""Compare `governance power`, given one large pilot, with the pass rates on new holdouts of the same world.

It prints the table of docs/power.md, and exits 1 if a chance is more than 10 points out.
"""

import argparse
import sys
from dataclasses import replace

import numpy as np

from benchmarks.policies import GOOD, subject
from benchmarks.worlds import HIDDEN, World
from governance.commands.power import power
from governance.policy import Measured, Policy, decide, judge

SHOWN = {"evidence": "interval"}
CREDIT = [
    {"metric": "roc_auc", "at_least": 0.69} | SHOWN,
    {"metric": "ks", "at_least": 0.36},
    {"metric": "observed_expected", "at_least": 0.75, "at_most": 1.33} | SHOWN,
    {"metric": "calibration_slope", "at_least": 0.9, "evidence": "not_rejected", "min_events": 90},
]
FRAUD = [
    {"metric": "recall", "at_least": 0.55} | SHOWN,
    {"metric": "precision", "at_least": 0.75} | SHOWN,
    {"metric": "pr_auc", "at_least": 0.6} | SHOWN,
    {"metric": "net_utility", "at_least": 3000} | SHOWN,
]
COMMONER = replace(HIDDEN, prevalence=0.01)
CASES = (
    ("credit", GOOD, CREDIT, 100),
    ("credit, monthly rows", replace(GOOD, clusters="months"), CREDIT, 400),
    ("fraud", COMMONER, FRAUD, 50),
    ("fraud on cards", replace(COMMONER, clusters="cards"), FRAUD, 200),
)
EVENTS_PER_CLUSTER = {None: 1, "months": 6.5, "cards": 5}


def pass_rates(
    world: World, policy: Policy, events: int, holdouts: int, random: np.random.Generator
) -> np.ndarray:
    """Return each requirement's, and last the policy's."""
    passes = []
    for _ in range(holdouts):
        findings = judge(policy, Measured({None: subject(world.draw(random, events))}))
        passes.append([*(one.status == "pass" for one in findings), decide(findings) != "no_go"])
    return np.mean(passes, axis=0)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--holdouts", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--pilot", type=int, default=20_000, help="its events, or its clusters with one")
    args = parser.parse_args()
    worst = 0.0
    print(
        "| holdout | events | chance of a go | simulated | largest gap of a requirement "
        f"| events for 80% | simulated there |\n{'|---' * 7}|"
    )
    for place, (title, world, requirements, events) in enumerate(CASES):
        random = np.random.default_rng([args.seed, place])
        rules = {"requirements": [one | {"id": one["metric"]} for one in requirements]}
        plan = {
            "model": {"score": "score", "threshold": world.threshold},
            "holdout": {"label": "label", "amount": "amount"}
            | ({"cluster": "cluster"} if world.clusters else {}),
            "costs": {"false_alert": 10},
        }
        pilot = world.draw(random, args.pilot * EVENTS_PER_CLUSTER[world.clusters]).table()
        found = power(plan, holdout=pilot, policy=rules, events=events, threads=1)
        policy = Policy.model_validate(rules)
        rates = pass_rates(world, policy, events, args.holdouts, random)
        there = pass_rates(world, policy, found.events_needed, args.holdouts, random)[-1]
        gaps = np.abs(rates - [*(one.chance for one in found.requirements), found.chance])
        worst = max(worst, *gaps, abs(there - 0.8))
        print(
            f"| {title} | {events} | {found.chance:.0%} | {rates[-1]:.0%} "
            f"| {100 * gaps[:-1].max():.0f} points | {found.events_needed:,} | {there:.0%} |",
            flush=True,
        )
    print(f"\nThe largest gap is {100 * worst:.1f} points, against a target of 10.")
    return int(worst > 0.1)


if __name__ == "__main__":
    sys.exit(main())
