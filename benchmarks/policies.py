"""Measure how often each ready policy releases a good model and a faulty one, on the holdouts of worlds.py.

It prints the tables of docs/ready-policies.md, and exits 1 if a target is missed. Limits on latency are left
out, because there is no model to time.
"""

import argparse
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from benchmarks.worlds import FRAUD, HIDDEN, Holdout, World
from governance.analyses import REGISTRY
from governance.metrics import Subject, Tally
from governance.plan import Plan
from governance.policy import Measured, Policy, decide, judge, load_policy, ready_policies
from governance.record import Costs, Division, Segment
from governance.stats.rows import Rows

GOOD = World.with_auc(0.75, prevalence=0.05, threshold=0.1)
WEAK = World.with_auc(0.60, prevalence=0.05, threshold=0.1)
BLIND = World.with_auc(0.50, prevalence=0.05, threshold=0.1)


@dataclass(frozen=True)
class Model:
    title: str
    world: World
    targets: dict[int, tuple[float, float]] = field(default_factory=dict)
    """By events: the least and the most that it may be released."""


@dataclass(frozen=True)
class Table:
    events: tuple[int, ...]
    models: tuple[Model, ...]


RARELY = dict.fromkeys((100, 300, 600), (0.0, 0.05))
TABLES = {
    "credit-review@2": Table(
        (100, 300, 600),
        (
            Model("calibrated, ROC-AUC 0.75", GOOD, {300: (0.85, 1)}),
            Model("the same, 20% events", replace(GOOD, prevalence=0.2), {300: (0.85, 1)}),
            Model("half the odds", replace(GOOD, odds=0.5), RARELY),
            Model("twice the odds", replace(GOOD, odds=2), RARELY),
            Model("calibrated, ROC-AUC 0.60", WEAK, RARELY),
        ),
    ),
    "fraud-release@2": Table(
        (40, 74, 150),
        (
            Model("calibrated, recall 76%", FRAUD),
            Model("one event in ten looks normal", HIDDEN),
            Model("calibrated, recall 51%", replace(FRAUD, shift=3.45)),
            Model("five times the odds", replace(FRAUD, odds=5)),
        ),
    ),
}
SEGMENTS = {"id": "each", "metric": "roc_auc", "segment": "part", "at_least": 0.65}


def ready(name: str) -> Policy:
    plan = Plan.model_validate({"model": {"score": "score"}, "holdout": {"label": "label"}})
    policy = load_policy(ready_policies()[name], REGISTRY).content.for_plan(plan)
    kept = [one for one in policy.requirements if one.severity == "blocking" and not one.definition.timed]
    return policy.model_copy(update={"requirements": kept})


def subject(holdout: Holdout) -> Subject:
    return Subject.of(Tally.of(holdout.labels, holdout.rows(holdout.scores)), costs=Costs(false_alert=10))


def released(name: str, world: World, events: int, holdouts: int, random: np.random.Generator) -> float:
    """Return the share of decisions that are not a no-go."""
    policy, goes = ready(name), 0
    each = [policy.model_copy(update={"requirements": [one]}) for one in policy.requirements]
    for _ in range(holdouts):
        measured = Measured({None: subject(world.draw(random, events))})
        blocker = next((one for one in each if decide(judge(one, measured)) == "no_go"), None)
        goes += blocker is None
        each.sort(key=lambda one: one is not blocker)  # it is the likeliest to block the next too
    return goes / holdouts


def _ranked(holdout: Holdout) -> Subject:
    return Subject.of(Tally.of(holdout.labels, Rows(holdout.scores, {}, probability=False)))


def twelve_segments(holdouts: int, random: np.random.Generator) -> Iterator[tuple[str, float, float, float]]:
    """Yield how often twelve segments of 100 events pass, with the least and the most that is allowed."""
    policy = Policy.model_validate({"requirements": [SEGMENTS | {"evidence": "not_rejected"}]})
    at_limit = World.with_auc(0.65, 0.05, 0.1)
    parts = [Segment(column="part", value=str(place)) for place in range(12)]
    division = Division(column="part", kind="values", values=[one.value for one in parts])
    for title, worlds, least, most in (
        ("all 0.75", [GOOD] * 12, 0.95, 1),
        ("all exactly at the limit", [at_limit] * 12, 0.95, 1),
        ("one is blind, at 0.50", [BLIND] + [GOOD] * 11, 0, 0.1),
    ):
        passes = 0
        for _ in range(holdouts):
            each = [_ranked(world.draw(random, 100)) for world in worlds]
            measured = Measured({None: each[0], **dict(zip(parts, each, strict=True))}, [division])
            passes += judge(policy, measured)[0].status == "pass"
        yield title, passes / holdouts, least, most


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--holdouts", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--tables", nargs="+", choices=[*TABLES, "segments"], default=[*TABLES, "segments"])
    args = parser.parse_args()
    missed = []
    for name in args.tables:
        random = np.random.default_rng([args.seed, *name.encode()])
        if name == "segments":
            print("\n| twelve segments | passes |\n|---|---|")
            for title, rate, least, most in twelve_segments(args.holdouts, random):
                print(f"| {title} | {rate:.1%} |", flush=True)
                missed += [] if least <= rate <= most else [f"Twelve segments, {title}: {rate:.1%} pass."]
            continue
        table = TABLES[name]
        heads = " | ".join(f"{events:,} events" for events in table.events)
        print(f"\n| `{name}` | {heads} |\n{'|---' * (len(table.events) + 1)}|")
        for model in table.models:
            cells = []
            for events in table.events:
                rate = released(name, model.world, events, args.holdouts, random)
                cells.append(f"{rate:.1%}")
                least, most = model.targets.get(events, (0, 1))
                if not least <= rate <= most:
                    missed.append(f"{name}, {model.title}, {events} events: released {rate:.1%} of the time.")
            print(f"| {model.title} | {' | '.join(cells)} |", flush=True)
    print("", *missed or ["Every target is met."], sep="\n")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
