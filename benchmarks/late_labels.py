"""Hold the metrics of the last eight weeks to the simulator's truth. It prints a table of
docs/hidden-outcomes.md.

It exits 1 if observed / expected is over 5% from the truth on average, or its interval covers under 92%.
"""

import argparse
import sys
from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl

import governance
from benchmarks.payments import Attack, System
from governance.record import Record

WINDOW, ALERT_RATE = 56, 0.02
METRICS = ("observed_expected", "precision", "recall", "specificity", "roc_auc")
STEADY = System(days=154, per_day=250, fraud_rate=0.04, decline_rate=0)
FIRST_DAY = STEADY.days - WINDOW
WORLDS = {
    "steady": STEADY,
    "fraud has doubled": replace(STEADY, attack=Attack(FIRST_DAY, seen=True)),
    "doubled, unseen by the scores": replace(STEADY, attack=Attack(FIRST_DAY)),
    "steady, with a 20% let-through": replace(STEADY, decline_rate=ALERT_RATE, let_through=0.2),
}


def judged(system: System, rows: pl.DataFrame, **keys: object) -> Record:
    model = {"score": "live", "threshold": system.threshold(alert_rate=ALERT_RATE)}
    policy = {"requirements": [{"id": "level", "metric": "observed_expected", "at_most": 1.5}]}
    plan = {"model": model, "holdout": {"label": "label", "declined": None, "cluster": None} | keys}
    return governance.validate(plan, holdout=rows, policy=policy, threads=1)


def truth(system: System) -> dict[str, float]:
    """Measure a large draw of the window's days, with the labels that nobody has."""
    attack = system.attack and replace(system.attack, start=0)
    large = replace(system, days=WINDOW, per_day=30_000, attack=attack).draw(np.random.default_rng(0))
    record = judged(system, large.truth.select("live", label="fraud"))
    return {m.metric: m.value or 0 for m in record.measurements if m.metric in METRICS and not m.parameters}


def last_weeks(system: System, random: np.random.Generator) -> Record:
    keys = {
        "time": "paid_at",
        "period": "year",
        "arrived": "arrived_at",
        "maturity_days": 90,
        "cluster": "card",
    }
    if system.decline_rate:
        keys |= {"declined": "action = 'decline'", "propensity": "propensity"}
    rows = system.draw(random).labelled(system.last_day)
    rows = rows.select("live", "label", "paid_at", "arrived_at", "card", "action", "propensity")
    return judged(system, rows, as_of=system.last_day, window_days=WINDOW, **keys)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--holdouts", type=int, default=1000, help="for each world")
    parser.add_argument("--seed", type=int, default=1)
    args, missed = parser.parse_args(), False
    print(f"| world | {' | '.join(METRICS)} | a check on the delay fires |\n|{'---|' * (len(METRICS) + 2)}")
    for number, (name, system) in enumerate(WORLDS.items()):
        random, true = np.random.default_rng([args.seed, number]), truth(system)
        sums, covered, alarms = Counter[str](), Counter[str](), 0
        for _ in range(args.holdouts):
            record = last_weeks(system, random)
            alarms += any(caveat.topic.startswith("delay_") for caveat in record.caveats)
            for metric in METRICS:
                m = record.measurement(metric)
                assert m and m.value is not None and m.low is not None and m.high is not None, m
                sums[metric] += m.value / true[metric] / args.holdouts
                covered[metric] += (m.low <= true[metric] <= m.high) / args.holdouts
        cells = " | ".join(f"{sums[metric] - 1:+.1%} ({covered[metric]:.0%})" for metric in METRICS)
        print(f"| {name} | {cells} | {alarms / args.holdouts:.1%} |", flush=True)
        missed |= abs(sums["observed_expected"] - 1) > 0.05 or covered["observed_expected"] < 0.92
    return missed


if __name__ == "__main__":
    sys.exit(main())
