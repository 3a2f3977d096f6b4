"""Measure how often intervals and verdicts are right, on simulated holdouts whose truth is known.

Scores come from peers/make_scored.py and are the true probabilities. The number of events in a
holdout is left to chance, around 20, 74 or 500. Amounts are drawn from the ULB training frauds.
It prints the tables of docs/metrics.md, and exits 1 if a target is missed.
"""

import argparse
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from peers.make_scored import PREVALENCE, SHIFT, make_chunk
from scipy import integrate, special, stats

from governance.metrics import REGISTRY, Subject, Tally
from governance.policy import judge, load_policy, ready_policies
from governance.policy.verdict import Limits
from governance.record import Costs, Measurement
from governance.stats.paired import Pair
from governance.stats.rows import Rows
from governance.stats.sums import Flags, Floats

SIZES = (20, 74, 500)
METRICS = ("precision", "recall", "specificity", "pr_auc", "roc_auc", "observed_expected", "net_utility")
CALIBRATION = ("ece", "observed_expected", "calibration_", "kuiper", "spiegelhalter")
THRESHOLD = 0.5
COSTS = Costs(false_alert=50)
PRIOR = special.logit(PREVALENCE)


def at_threshold(scores: Floats, weights: Floats | None = None, amounts: Floats | None = None) -> Rows:
    return Rows(scores, {None: scores >= THRESHOLD}, weights, amounts)


@dataclass(frozen=True)
class Draws:
    count: int
    seed: int


@dataclass(frozen=True)
class World:
    title: str
    kept: float = 1
    """The share of non-events that the holdout samples."""
    hidden: float = 0
    """The share of events whose signal is like a non-event's."""

    def holdouts(self, events: int, draws: Draws, amounts: Floats) -> Iterator[tuple[Flags, Floats, Tally]]:
        random, rows = np.random.default_rng(draws.seed + events), round(events / PREVALENCE)
        for _ in range(draws.count):
            table = make_chunk(random, 0, rows, rows)
            labels, scores = table["label"].to_numpy() == 1, table["score"].to_numpy().copy()
            hide = np.flatnonzero(labels)[random.random(labels.sum()) < self.hidden]
            scores[hide] = special.expit(PRIOR + SHIFT * (random.standard_normal(len(hide)) - SHIFT / 2))
            weights = None
            if self.kept < 1:
                keep = labels | (random.random(rows) < self.kept)
                labels, scores = labels[keep], scores[keep]
                weights = np.where(labels, 1, 1 / self.kept)
            money = np.zeros(len(labels))
            money[labels] = random.choice(amounts, labels.sum())
            yield labels, scores, Tally.of(labels, at_threshold(scores, weights, money))

    def truth(self, events: int, amounts: Floats) -> dict[str, float]:
        """Derive each value from the two normal distributions of the signal."""
        normal, seen, rows = stats.norm, 1 - self.hidden, round(events / PREVALENCE)

        def recall(cut: float) -> float:
            return seen * normal.sf(cut - SHIFT) + self.hidden * normal.sf(cut)

        def precision(cut: float) -> float:
            return 1 / (1 + (1 - PREVALENCE) * normal.sf(cut) / (PREVALENCE * recall(cut)))

        def over_events(function: Callable[[float], float]) -> float:
            def density(x: float) -> float:
                return seen * normal.pdf(x - SHIFT) + self.hidden * normal.pdf(x)

            return integrate.quad(lambda x: function(x) * density(x), -8, 13, limit=200)[0]

        def score(x: float) -> float:
            return special.expit(PRIOR + SHIFT * (x - SHIFT / 2))

        cut = (special.logit(THRESHOLD) - PRIOR) / SHIFT + SHIFT / 2
        others = integrate.quad(lambda x: score(x) * normal.pdf(x), -8, 13, limit=200)[0]
        gain = (
            PREVALENCE * recall(cut) * amounts.mean() - (1 - PREVALENCE) * normal.sf(cut) * COSTS.false_alert
        )
        return {
            "precision": precision(cut),
            "recall": recall(cut),
            "specificity": normal.cdf(cut),
            "pr_auc": over_events(precision),
            "roc_auc": over_events(normal.cdf),
            "observed_expected": PREVALENCE / (PREVALENCE * over_events(score) + (1 - PREVALENCE) * others),
            "net_utility": rows * gain,
        }


PLAIN = World("True probabilities")
OTHERS = (
    World("One non-event in ten, weighted", kept=0.1),
    World("One event in ten looks normal", hidden=0.1),
)


def summarise(found: list[Measurement], truth: float) -> tuple[float, ...]:
    """Return coverage, mean width, the width of the estimates' own middle 95%, and wrong passes each way."""
    known = [one for one in found if one.low is not None and one.high is not None]
    low, value, high = np.array([(one.low, one.value, one.high) for one in known]).T
    just_wrong = Limits(np.nextafter(truth, np.inf), None), Limits(None, np.nextafter(truth, -np.inf))
    passes = [np.mean([limits.judge(one, "interval") == "pass" for one in found]) for limits in just_wrong]
    covered = np.sum((low <= truth) & (truth <= high))
    return covered / len(found), np.mean(high - low), np.ptp(np.quantile(value, [0.025, 0.975])), *passes


def intervals(world: World, draws: Draws, amounts: Floats) -> dict[tuple[str, int], tuple[float, ...]]:
    results = {}
    for events in SIZES:
        found = defaultdict(list)
        for _, _, tally in world.holdouts(events, draws, amounts):
            for name in METRICS:
                found[name] += REGISTRY[name].measure(Subject.of(tally, costs=COSTS))
        truth = world.truth(events, amounts)
        results |= {(name, events): summarise(found[name], truth[name]) for name in METRICS}
    return results


def calibration_gate(draws: Draws, amounts: Floats) -> dict[str, float]:
    """Return how often each model passes all the calibration requirements of the ready fraud policy."""
    policy = load_policy(ready_policies()["fraud-release"]).content
    wanted = tuple(one for one in policy.requirements if one.metric.startswith(CALIBRATION))
    policy = policy.model_copy(update={"requirements": wanted})
    passes: dict[str, float] = defaultdict(float)
    for labels, scores, _ in PLAIN.holdouts(74, draws, amounts):
        for name, odds in {"true probabilities": 1, "odds × 5": 5, "odds ÷ 5": 0.2, "all zero": 0}.items():
            subject = Subject.of(Tally.of(labels, at_threshold(odds * scores / (odds * scores + 1 - scores))))
            found = [
                REGISTRY[metric].measure(subject)[0] for metric in ("events", *(one.metric for one in wanted))
            ]
            findings = judge(policy, found)
            # The true model must pass every one. A wrong model counts as passing unless it is blocked.
            counted = (one for one in findings if odds == 1 or one.severity == "blocking")
            passes[name] += all(one.status == "pass" for one in counted) / draws.count
    return passes


def blind_challenger(events: int, blind: float, draws: Draws) -> list[float]:
    """Return how often each gain passes a limit just above its truth."""
    random, passes = np.random.default_rng(draws.seed + events), np.zeros(2)
    before, after = (World("", hidden=share).truth(events, np.ones(1)) for share in (0, blind))
    for labels, scores, first in PLAIN.holdouts(events, draws, np.ones(1)):
        hidden = labels & (random.random(len(labels)) < blind)
        rival = scores.copy()
        rival[hidden] = random.choice(scores[~labels], hidden.sum())
        pair = Pair.of(labels, at_threshold(scores), at_threshold(rival))
        for index, name in enumerate(("roc_auc", "pr_auc")):
            (found,) = REGISTRY[f"{name}_gain"].measure(Subject.of(first, challenger=pair))
            passes[index] += (
                Limits(after[name] - before[name] + 1e-12, None).judge(found, "interval") == "pass"
            )
    return list(passes / draws.count)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path, help="the ULB train split; docs/training.md shows how to make it")
    parser.add_argument("--holdouts", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    draws = Draws(args.holdouts, args.seed)
    amounts = pl.read_parquet(args.train).filter(pl.col("Class") == 1)["Amount"].to_numpy()

    results = intervals(PLAIN, draws, amounts)
    print(
        "| metric | events | coverage | mean width | spread | wrong pass, `at_least` | wrong pass, "
        "`at_most` |"
    )
    print("|---" * 7 + "|")
    for name in METRICS:
        for events in SIZES:
            coverage, *widths, floor, ceiling = results[name, events]
            shown = " | ".join(f"{width:,.0f}" if width > 100 else f"{width:.2g}" for width in widths)
            print(f"| `{name}` | {events} | {coverage:.1%} | {shown} | {floor:.1%} | {ceiling:.1%} |")
    met = all(max(row[3:]) <= 0.05 and (row[0] >= 0.93 or n == 20) for (_, n), row in results.items())

    harder = [intervals(world, draws, amounts) for world in OTHERS]
    print(
        f"\n| coverage at 20, 74 and 500 events | {' | '.join(world.title for world in OTHERS)} "
        "|\n|---|---|---|"
    )
    for name in METRICS:
        cells = (", ".join(f"{found[name, events][0]:.1%}" for events in SIZES) for found in harder)
        print(f"| `{name}` | {' | '.join(cells)} |")

    print("\n| model | passes |\n|---|---|")
    for name, share in calibration_gate(draws, amounts).items():
        print(f"| {name} | {share:.1%} |")
        met &= share >= 0.90 if name == "true probabilities" else share <= 0.05

    print("\n| events | share ranked at random | `roc_auc_gain` | `pr_auc_gain` |\n|---|---|---|---|")
    for events, blind in ((74, 0.02), (74, 0.05), (74, 0.1), (500, 0.02)):
        roc, precision = blind_challenger(events, blind, draws)
        print(f"| {events} | {blind:.0%} | {roc:.1%} | {precision:.1%} |")
    print("\nEvery target is met." if met else "\nA target is missed.")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
