"""Measure how often intervals and tests are right, on the holdouts of worlds.py.

It covers every metric that has an interval, prints the tables of docs/metrics.md, and exits 1 if a target is
missed. A wrong pass is an interval wholly on one side of the truth, so that a limit between them would pass.
"""

import argparse
import json
import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
from scipy.special import ndtri

from benchmarks.worlds import AMOUNT, CREDIT, FRAUD, HIDDEN, SIGNAL, Holdout, World
from governance.analyses import REGISTRY
from governance.analyses.drift.histogram import Histogram, Shift
from governance.analyses.drift.metrics import Drift
from governance.analyses.explain.metrics import Probes
from governance.analyses.latency.metrics import Timing
from governance.metrics import Subject, Tally
from governance.record import Costs, Measurement, Parameters
from governance.stats.paired import Pair

SIX = ("recall", "precision", "pr_auc", "roc_auc", "observed_expected", "net_utility")
TESTS = ("jeffreys_p", "binomial_p", "spiegelhalter_p", "kuiper_p")
DRIFT_ROWS = 3000


@dataclass(frozen=True)
class Case:
    title: str
    world: World
    events: int
    most_wrong: float = 0.05
    widest: float | None = None
    """The most that the median width of each of `SIX` may be, over the spread."""
    drift: bool = False
    """Whether to measure drift and latency too, and the metrics that only apply another to other rows."""
    unique: bool = False
    """Whether to measure again with a cluster column that differs on every row."""
    only: tuple[str, ...] = ()
    """If any, it measures no others but `SIX`: other cases cover the rest."""


GAINS = ("roc_auc_gain", "pr_auc_gain", "recall_gain_at_fpr", "recall_gain_at_budget", "net_utility_gain")
MONEY = ("caught_amount", "missed_amount", "amount_recall", "break_even_cost", "net_utility_gain")
SLOPE = ("calibration_slope",)
BLIND = replace(FRAUD, rival_shift=1, rival_correlation=1, rival_blind=0.05)
CASES = (
    Case("fraud, 20 events", FRAUD, 20, unique=True),
    Case("fraud, 74 events", FRAUD, 74, only=SLOPE),
    Case("fraud, 2% look normal, 74 events", replace(FRAUD, hidden=0.02), 74),
    Case("fraud, 2% look normal, 150 events", replace(FRAUD, hidden=0.02), 150, only=SLOPE),
    Case("fraud, 10% look normal, 20 events", HIDDEN, 20),
    Case("fraud, 10% look normal, 300 events", HIDDEN, 300, only=SLOPE),
    Case("fraud, rival blind to 5%, 74 events", BLIND, 74, only=GAINS),
    Case("fraud, amounts with σ = 2, 74 events", replace(HIDDEN, amount_sigma=2), 74, only=MONEY),
    Case("fraud, 1 non-event in 10 weighted, 74 events", replace(HIDDEN, kept=0.1), 74, drift=True),
    Case("credit, 20 events", CREDIT, 20),
    Case("credit, 300 events", CREDIT, 300, drift=True, unique=True),
    Case("credit, ten grades, 100 events", replace(CREDIT, grades=10), 100),
    Case(
        "credit, 20% events, wider and overstated, 100",
        replace(CREDIT, prevalence=0.2, threshold=0.4, spread=1.6, odds=2),
        100,
    ),
    Case("74 events on 15 cards", replace(HIDDEN, clusters="cards"), 74, widest=1.45, drift=True),
    Case("100 events on 20 cards, weighted", replace(HIDDEN, clusters="cards", kept=0.2), 100),
    Case("300 events on 60 cards", replace(HIDDEN, clusters="cards"), 300, widest=1.45, only=SLOPE),
    Case("20 defaulters, monthly rows, ten grades", replace(CREDIT, clusters="months", grades=10), 130),
    Case("50 defaulters, monthly rows", replace(CREDIT, clusters="months"), 325, widest=1.45, drift=True),
    Case("150 events, half in about 4 rings", replace(HIDDEN, clusters="rings"), 150, 0.08, 1.45),
)


@dataclass(frozen=True)
class Result:
    too_high: float
    """The share of holdouts that wrongly pass `at_least`."""
    too_low: float
    width: float
    """The median width over the spread, which is the width of the middle 95% of the estimates."""
    power: float
    """The share that pass `at_least` when the truth is 2.8 standard deviations inside it."""
    median_width: float
    unique: float | None
    """The median of its width with a cluster for every row, over its width with none."""

    @classmethod
    def of(cls, found: list[Measurement], truth: float, unique: list[Measurement]) -> "Result":
        low, value, high = np.array([(one.low, one.value, one.high) for one in found], float).T
        widths = np.diff(np.array([(one.low, one.high) for one in unique], float)).ravel()
        spread, slack = np.ptp(np.nanquantile(value, [0.025, 0.975])), 1e-9 * abs(truth)
        return cls(
            float(np.mean(low > truth + slack)),
            float(np.mean(high < truth - slack)),
            float(np.nanmedian(high - low) / spread) if spread else np.inf,
            float(np.mean(low >= truth - 2.8 * np.nanstd(value))),
            float(np.nanmedian(high - low)),
            float(np.nanmedian(widths / (high - low))) if unique else None,
        )

    @property
    def wrong(self) -> float:
        return max(self.too_high, self.too_low)


def parameters(world: World, name: str) -> Parameters:
    """Operating points that the world's model can reach."""
    fraud = world.prevalence < 0.01
    points = {
        "precision": 0.8 if fraud else 2.5 * world.prevalence,
        "alert_rate": 0.003 if fraud else 0.1,
        "fpr": 0.001 if fraud else 0.1,
    }
    return {key: value for key, value in points.items() if key in REGISTRY[name].defaults}


def drift(holdout: Holdout, reference: Holdout, rows: int | None) -> Drift:
    """The score's top 0.1% grows to 3%, and a feature's missing values from 0.2% to 7%."""

    def shift(column: int, before: list[float], after: list[float]) -> Shift:
        def count(one: Holdout, shares: list[float]) -> Histogram:
            chosen = np.flatnonzero(~one.labels)[:rows]
            index = np.searchsorted(ndtri(shares), one.normals[column, chosen])
            weights, clusters = (None if x is None else x[chosen] for x in (one.weights, one.clusters))
            return Histogram.of(index, len(shares) + 1, weights, clusters)

        return Shift(count(reference, before), count(holdout, after), categorical=True)

    deciles = list(np.arange(1, 10) / 10)
    score = shift(SIGNAL, [*deciles, 0.95, 0.99, 0.999], [*deciles, 0.93, 0.95, 0.97])
    feature = shift(AMOUNT, [0.3, 0.6, 0.99, 0.998], [0.3, 0.6, 0.91, 0.93])
    return Drift(score, shift(SIGNAL, [0.97], [0.95]), {"feature": feature})


def own_subject(holdout: Holdout, milliseconds: np.ndarray | None, *, paired: bool = True) -> Subject:
    if not paired:
        return Subject.of(Tally.of(holdout.labels, holdout.rows(holdout.scores)), costs=Costs(false_alert=10))
    order = np.argsort(holdout.scores)  # sorted rows are tallied faster
    rows = (holdout.rows(one)[order] for one in (holdout.scores, holdout.rival))
    pair = Pair.of(holdout.labels[order], *rows)
    subject = Subject.of(pair.first, costs=Costs(false_alert=10), challenger=pair)
    if holdout.world.prevalence >= 0.01:  # loans, whose amounts are exposures
        weights = holdout.amounts * (1 if holdout.weights is None else holdout.weights)
        exposed = replace(holdout.rows(holdout.scores), weights=weights, alerts={})
        subject = subject.with_(by_exposure=Tally.of(holdout.labels, exposed))
    if milliseconds is None:
        return subject
    return subject.with_(
        without_overlap=Subject.of(pair.first),
        single_features={"feature": pair.second},
        probes=Probes({"feature": pair}, {"feature": pair}, pair),
        timing=Timing(np.sort(milliseconds), 1, 1, 1),
    )


def measure(world: World, subject: Subject, names: list[str]) -> dict[str, Measurement]:
    return {name: REGISTRY[name].measure(subject, parameters(world, name))[0] for name in names}


def simulate(
    case: Case, holdouts: int, seed: int, only: Sequence[str] = ()
) -> tuple[dict[str, Result], dict[str, float]]:
    """Return each interval's result, and how often each test rejects at 5%."""
    world, random = case.world, np.random.default_rng([seed, CASES.index(case)])
    everyone, more = world.population(case.events), case.drift or None
    whole = own_subject(everyone, more and np.exp(ndtri((np.arange(10**6) + 0.5) / 10**6)))
    whole = whole.with_(
        reference_group=whole, labelled_reference=whole, drift=more and drift(everyone, everyone, None)
    )
    asked = dict.fromkeys([*SIX, *only]) if only else REGISTRY
    names = [name for name in asked if not REGISTRY[name].lacks(whole)]
    paired = case.drift or any("challenger" in REGISTRY[name].needs for name in names)
    truth, found, unique = measure(world, whole, names), defaultdict(list), defaultdict(list)

    def draw() -> list[tuple[Holdout, Subject]]:
        holdout, timing = world.draw(random, case.events), more and random.lognormal(size=1000)
        forms = [holdout]
        if case.unique:
            forms.append(replace(holdout, clusters=np.arange(len(holdout.labels), dtype=np.uint64)))
        return [(one, own_subject(one, timing, paired=paired)) for one in forms]

    earlier = draw()  # the holdout before serves as the reference, and as the reference group
    for _ in range(holdouts):
        later = draw()
        for (holdout, own), (before, group), into in zip(later, earlier, (found, unique), strict=False):
            subject = own.with_(
                reference_group=group,
                labelled_reference=group,
                drift=more and drift(holdout, before, DRIFT_ROWS),
            )
            for name, one in measure(world, subject, names).items():
                into[name].append(one)
        earlier = later
    results = {
        name: Result.of(each, truth[name].value or 0, unique[name])
        for name, each in found.items()
        if any(one.low is not None for one in each)
    }
    rejected = {name: [(one.value or 0) < 0.05 for one in found[name]] for name in TESTS if name in found}
    return results, {name: float(np.mean(each)) for name, each in rejected.items()}


def misses(case: Case, results: dict[str, Result], holdouts: int) -> list[str]:
    """A rate may be two standard errors of simulation above its target."""
    missed = []
    for name, result in results.items():
        most = 0.025 if name == "roc_auc" and not case.world.clusters else case.most_wrong
        if result.wrong > most + 2 * np.sqrt(most * (1 - most) / holdouts):
            side = "at_least" if result.too_high > result.too_low else "at_most"
            missed.append(f"{case.title}: `{name}` wrongly passes `{side}` {result.wrong:.1%} of the time.")
        if name in SIX and case.widest and result.width > case.widest:
            missed.append(f"{case.title}: `{name}` is {result.width:.2f} times as wide as its spread.")
        if result.unique and abs(result.unique - 1) > 0.15:
            missed.append(f"{case.title}: unique clusters make `{name}` {result.unique:.2f} times as wide.")
    return missed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--holdouts", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cases", type=int, nargs="+", help="their places in the table, from 0")
    parser.add_argument("--metrics", nargs="+", default=[], help="measure only these, beside the table's six")
    parser.add_argument("--out", type=Path, help="a JSON file for every metric's figures")
    args = parser.parse_args()
    missed, everything, tests = [], {}, []
    print(f"| holdout | {' | '.join(f'`{name}`' for name in SIX)} | worst of all |\n{'|---' * 8}|")
    for case in [CASES[place] for place in args.cases] if args.cases else CASES:
        results, rejected = simulate(case, args.holdouts, args.seed, args.metrics or case.only)
        cells = [f"{100 * results[name].wrong:.1f} ({results[name].width:.2f})" for name in SIX]
        worst = max(results, key=lambda name: results[name].wrong)
        print(
            f"| {case.title} | {' | '.join(cells)} | {100 * results[worst].wrong:.1f} `{worst}` |", flush=True
        )
        missed += misses(case, results, args.holdouts)
        if rejected and not case.world.hidden and case.world.odds == case.world.spread == 1:
            tests.append(f"| {case.title} | {' | '.join(f'{100 * one:.1f}' for one in rejected.values())} |")
        everything[case.title] = {name: asdict(one) for name, one in results.items()}
        if args.out:
            args.out.write_text(json.dumps(everything, indent=1))
    print(
        f"\n| true probabilities | {' | '.join(f'`{name}`' for name in TESTS)} |\n{'|---' * 5}|",
        *tests,
        sep="\n",
    )
    print("", *missed or ["Every target is met."], sep="\n")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
