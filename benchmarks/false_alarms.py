"""Measure how often the checks speak up on healthy holdouts. It prints the table of docs/checks.md.

It exits 1 if more than 1% are blocked or refused, or more than 5% get a condition.
"""

import argparse
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.random import Generator
from scipy.special import expit, logit

import governance
from benchmarks.payments import System
from benchmarks.worlds import CREDIT, FRAUD, HIDDEN, World
from governance.checks.running import MissingFactsError

Case = tuple[pl.DataFrame, dict[str, Any]]
"""A holdout, and the keys that it adds to the least plan."""

RANKING = {"id": "ranking", "metric": "roc_auc", "at_least": 0.6}
RECALL = {"id": "recall", "metric": "recall", "at_least": 0.2}
LEVEL = {"id": "level", "metric": "observed_expected", "at_least": 0.5, "at_most": 2}


def _drawn(world: World, random: Generator, events: tuple[int, int], **holdout: object) -> Case:
    table = world.draw(random, random.integers(*events)).table()
    return table, {"model": {"score": "score", "threshold": world.threshold}, "holdout": holdout}


def _loans(random: Generator, rows: int, shift: np.ndarray | float = 0.0) -> pl.DataFrame:
    """Logistic outcomes on skewed and coarse features, unlike the normal signals of the worlds."""
    usage, arrears = random.beta(2, 3, rows), random.poisson(0.4, rows)
    income = random.lognormal(10, 0.5, rows).round(-2)
    score = expit(-4.4 + 3.5 * usage + 0.7 * arrears - 0.6 * np.log(income / 22_000) + shift)
    groups = {"region": random.choice(list("NESW"), rows), "sex": random.choice(list("FM"), rows)}
    features = {"usage": usage.round(3), "arrears": arrears, "income": income}
    return pl.DataFrame({"score": score, "label": random.random(rows) < score, **features, **groups})


def _dated(table: pl.DataFrame, days: np.ndarray) -> pl.DataFrame:
    return table.with_columns(day=pl.Series(np.datetime64("2024-01-01") + days))


def rare_fraud(random: Generator, folder: Path) -> Case:
    table, keys = _drawn(
        HIDDEN if random.random() < 0.5 else FRAUD, random, (30, 150), time="day", amount="amount"
    )
    keys["model"]["threshold"] = random.choice([0.02, 0.1, 0.5])
    return _dated(table, random.integers(90, size=table.height)), keys


def credit(random: Generator, folder: Path) -> Case:
    keys = {"model": {"score": "score", "threshold": 0.15}, "holdout": {"segments": ["region"]}}
    _loans(random, 5000).write_parquet(folder / "past.parquet")
    keys |= {
        "fairness": {"attribute": "sex", "reference_group": "M"},
        "reference": {"path": folder / "past.parquet"},
    }
    return _loans(random, random.integers(800, 12_000)), keys


def grades(random: Generator, folder: Path) -> Case:
    pds = np.geomspace(0.001, 0.25, random.integers(7, 21)).round(5)
    names = np.array([f"G{number}" for number in range(len(pds))])
    pl.DataFrame({"grade": names, "pd": pds}).write_csv(folder / "scale.csv", float_scientific=False)
    places = random.binomial(len(pds) - 1, 0.5, random.integers(2000, 20_000))
    table = pl.DataFrame({"grade": names[places], "label": random.random(len(places)) < pds[places]})
    return table, {"model": {"grade": "grade", "master_scale": folder / "scale.csv", "threshold": 0.03}}


def coarse_points(random: Generator, folder: Path) -> Case:
    table, step = _loans(random, random.integers(1000, 15_000)), random.choice([5, 20, 40])
    points = np.round((500 - 40 * logit(table["score"].to_numpy())) / step) * step
    model = {"score": "score", "scale": {"higher_is": "safer"}, "threshold": random.choice([570, 610, 650])}
    table = _dated(table.select("label", score=points), random.integers(365, size=table.height))
    return table, {"model": model, "holdout": {"time": "day"}}


def clusters(random: Generator, folder: Path) -> Case:
    """Half of the plans leave the cluster for the run to find."""
    world = replace(CREDIT, prevalence=0.05, clusters=random.choice(["cards", "months", "rings"]))
    table, keys = _drawn(world, random, (300, 900), time="day")
    ids = table["cluster"].rank("dense").to_numpy()
    days = random.integers(300, size=ids.max() + 1)[ids] + random.integers(30, size=len(ids))
    keys["holdout"] |= {"cluster": "card_id"} if random.random() < 0.5 else {}
    return _dated(table.drop("cluster").with_columns(card_id=ids), days), keys


def weights(random: Generator, folder: Path) -> Case:
    world = replace(FRAUD if random.random() < 0.5 else CREDIT, kept=random.choice([0.02, 0.1, 0.3]))
    table, keys = _drawn(world, random, (60, 300), weight="weight", time="day")
    return _dated(table, random.integers(180, size=table.height)), keys


def seasons(random: Generator, folder: Path) -> Case:
    """The scores foresee odds that swing threefold, and miss a further swing of a fifth either way."""
    rows = random.integers(4000, 20_000)
    days = random.integers(365, size=rows)
    foreseen, missed = (np.sin(2 * np.pi * (days / 365 + random.random())) for _ in range(2))
    table = _loans(random, rows, 0.55 * foreseen + 0.2 * missed)
    table = table.with_columns(score=expit(logit(table["score"].to_numpy()) - 0.2 * missed))
    return _dated(table, days), {"model": {"score": "score", "threshold": 0.1}, "holdout": {"time": "day"}}


def awaited_labels(random: Generator, folder: Path) -> Case:
    """The last month has no labels yet, nor has a random tenth of the rest."""
    table = _loans(random, random.integers(3000, 12_000))
    days = random.integers(180, size=table.height)
    known = pl.Series((days < 150) & (random.random(table.height) < 0.9))
    holdout = {"time": "day", "period": "week", "maturity_days": 30, "unlabelled": "keep"}
    keys = {"model": {"score": "score", "threshold": 0.15}, "holdout": holdout}
    return _dated(table.with_columns(label=pl.when(known).then("label")), days), keys


def let_through(random: Generator, folder: Path) -> Case:
    """The plan names the declined rows, and any let-through."""
    share = random.choice([0, 0.01, 0.05, 0.2])
    system = System(days=60, per_day=random.integers(150, 600), let_through=share, decline_rate=0.02)
    holdout = {
        "declined": "action = 'decline'",
        "propensity": "propensity",
        "time": "paid_at",
        "cluster": "card",
    }
    keys = {
        "model": {"score": "better", "threshold": system.threshold("better")},
        "baseline": {"score": "live", "threshold": system.threshold()},
        "holdout": holdout,
    }
    return system.draw(random).labelled().drop("arrived_at"), keys


def few_leaves(random: Generator, folder: Path) -> Case:
    """A tree's scores, which are lumpy, and a column of the declines that it would have made."""
    leaves, rows = random.integers(10, 300), random.integers(2000, 30_000)
    places = random.choice(leaves, rows, p=random.dirichlet(np.ones(leaves)))
    score = expit(-3 + 1.3 * random.standard_normal(leaves))[places]
    threshold = np.quantile(score, random.uniform(0.7, 0.95))
    action = np.where(score >= threshold, "decline", "approve")
    table = pl.DataFrame({"score": score, "label": random.random(rows) < score, "action": action})
    return table, {"model": {"score": "score", "threshold": threshold}}


def late_labels(random: Generator, folder: Path) -> Case:
    """Chargebacks are dated, and half of the plans judge a window in which no row is mature."""
    system = System(days=int(random.integers(125, 200)), per_day=random.integers(60, 200), fraud_rate=0.03)
    system = replace(system, decline_rate=0, seasons=True)
    table = system.draw(random).labelled(system.last_day)
    holdout = {"time": "paid_at", "arrived": "arrived_at", "maturity_days": 90, "cluster": "card"}
    holdout |= {"window_days": 56} if random.random() < 0.5 else {}
    keys = {"model": {"score": "score", "threshold": 0.2}, "holdout": holdout}
    return table.select("label", "paid_at", "arrived_at", "card", score="live"), keys


GENERATORS: list[Callable[[Generator, Path], Case]] = [
    rare_fraud,
    credit,
    grades,
    coarse_points,
    clusters,
    weights,
    seasons,
    awaited_labels,
    late_labels,
    let_through,
    few_leaves,
]


def raised(table: pl.DataFrame, keys: dict[str, Any]) -> set[tuple[str, str]]:
    """Return the level and id of each check that is more than a note."""
    plan = keys | {"holdout": {"label": "label"} | keys.get("holdout", {})}
    requirements = [RANKING, RECALL] + ([] if "scale" in plan["model"] else [LEVEL])
    try:
        record = governance.validate(plan, holdout=table, policy={"requirements": requirements}, threads=1)
    except MissingFactsError as refusal:
        return {("block", name) for name in refusal.checks}
    return {(caveat.level, caveat.topic) for caveat in record.caveats if caveat.level != "note"}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--holdouts", type=int, default=130, help="for each generator")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    totals: Counter[str] = Counter()
    print("| healthy holdouts | blocked or refused | with a condition | by |\n|---|---|---|---|")
    for generator in GENERATORS:
        random = np.random.default_rng([args.seed, *generator.__name__.encode()])
        with tempfile.TemporaryDirectory() as folder:
            runs = [raised(*generator(random, Path(folder))) for _ in range(args.holdouts)]
        levels = Counter(level for run in runs for level in {level for level, _ in run})
        causes = Counter(name for run in runs for _, name in run)
        totals += levels
        by = ", ".join(f"`{name}` {count}" for name, count in causes.most_common())
        print(
            f"| {generator.__name__.replace('_', ' ')} | {levels['block']} | {levels['condition']} | {by} |",
            flush=True,
        )
    runs_in_all = args.holdouts * len(GENERATORS)
    blocked, conditional = totals["block"] / runs_in_all, totals["condition"] / runs_in_all
    print(f"| all {runs_in_all:,} | {blocked:.1%} | {conditional:.1%} | |")
    return blocked > 0.01 or conditional > 0.05


if __name__ == "__main__":
    sys.exit(main())
