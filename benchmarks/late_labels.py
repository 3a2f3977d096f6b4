"""Hold the metrics of the last eight weeks to the simulator's truth: a table of docs/hidden-outcomes.md.

It exits 1 if observed / expected is over 5% from the truth on average, or its interval covers under 92%.
It works on tallies, which is many times quicker than a whole run.
"""

import argparse
import sys
from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl

from benchmarks.payments import Attack, System
from governance.analyses import REGISTRY
from governance.analyses.late_labels.corrections import LabelsSoFar
from governance.analyses.late_labels.delays import Delays
from governance.metrics.subject import Subject
from governance.stats.declined import Declined
from governance.stats.delay import AgeSums
from governance.stats.rows import Rows
from governance.stats.tally import Tally
from governance.tables.dating.as_of import delay_curve

WINDOW, MATURITY, ALERT_RATE = 56, 90, 0.03
METRICS = ("observed_expected", "precision", "recall", "specificity", "roc_auc")
STEADY = System(days=154, per_day=150, fraud_rate=0.05, decline_rate=0)
THRESHOLD, FIRST_DAY = STEADY.threshold(alert_rate=ALERT_RATE), STEADY.days - WINDOW
WORLDS = {
    "steady": STEADY,
    "doubled": replace(STEADY, attack=Attack(FIRST_DAY, seen=True)),
    "doubled, unseen by the scores": replace(STEADY, attack=Attack(FIRST_DAY)),
    "steady, with a 20% let-through": replace(STEADY, decline_rate=ALERT_RATE, let_through=0.2),
}


def truth(system: System) -> dict[str, float]:
    """Count a large draw of the window's days, with the labels that nobody has."""
    attack = system.attack and replace(system.attack, start=0)
    rows = replace(system, days=WINDOW, per_day=20_000, attack=attack).draw(np.random.default_rng(0)).truth
    fraud, scores = rows["fraud"].to_numpy() == 1, rows["live"].to_numpy()
    alerts = scores >= THRESHOLD
    outranked = np.searchsorted(np.sort(scores[~fraud]), scores[fraud]).mean() / (~fraud).sum()
    values = fraud.sum() / scores.sum(), fraud[alerts].mean(), alerts[fraud].mean(), 1 - alerts[~fraud].mean()
    return dict(zip(METRICS, (*values, outranked), strict=True))


def last_weeks(system: System, random: np.random.Generator) -> tuple[LabelsSoFar, Delays]:
    table = system.draw(random).truth
    paid, arrived = (table[name].to_physical().to_numpy() for name in ("paid_at", "arrived_at"))
    today = pl.Series([system.last_day]).to_physical()[0]
    ages, events, scores = (today - paid).astype(np.intp), arrived <= today, table["live"].to_numpy()
    delays = np.where(events, arrived - paid, 0).astype(np.intp)
    curve = delay_curve(ages[events], delays[events], MATURITY)[0]
    assert curve
    rows = Rows(
        scores, {None: scores >= THRESHOLD}, clusters=table["card"].to_numpy().astype(np.uint64), ages=ages
    )
    window, declined = ages < WINDOW, (table["action"] == "decline").to_numpy()
    if system.decline_rate:
        chances = table["propensity"].to_numpy()
        rows = replace(rows, weights=1 / chances, propensities=chances)
    known, seen = window & ~declined, window & events
    tally = Tally.of(events[known], rows[known])
    if system.decline_rate:
        tally = replace(tally, declined=Declined.of(rows[window & declined]))
    effect, length = tally.event_count.cluster_rows, len(curve.shares)
    checked = Delays(ages[events], delays[events], ages[seen], delays[seen], scores[seen], length - 1, effect)
    return LabelsSoFar(tally, AgeSums.of(rows[known], length), curve, effect), checked


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--holdouts", type=int, default=1000, help="for each world")
    parser.add_argument("--seed", type=int, default=1)
    args, missed = parser.parse_args(), False
    print(f"| fraud | {' | '.join(METRICS)} | a check on the delay fires |\n|{'---|' * (len(METRICS) + 2)}")
    for number, (name, system) in enumerate(WORLDS.items()):
        random, true = np.random.default_rng([args.seed, number]), truth(system)
        ratios, covered, alarms = Counter[str](), Counter[str](), 0
        for _ in range(args.holdouts):
            so_far, delays = last_weeks(system, random)
            alarms += bool(delays.change() or delays.by_score() or delays.silence(so_far))
            subject = Subject.of(so_far.tally, so_far=so_far)
            for metric in METRICS:
                low, value, high = REGISTRY[metric].estimate(subject).ends
                ratios[metric] += value / true[metric] / args.holdouts
                covered[metric] += (low <= true[metric] <= high) / args.holdouts
        cells = " | ".join(f"{ratios[metric] - 1:+.1%} ({covered[metric]:.1%})" for metric in METRICS)
        print(f"| {name} | {cells} | {alarms / args.holdouts:.1%} |", flush=True)
        missed |= abs(ratios["observed_expected"] - 1) > 0.05 or covered["observed_expected"] < 0.92
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
