"""Measure when weekly monitoring pages. It prints the figures of docs/monitoring-method.md.

Each world has about 300 frauds in 15,000 payments a week. The live model declines 2%, and lets 5% of those
through.
"""

import argparse
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.payments import Attack, DeadFeed, Spell, System
from benchmarks.weekly_runs import Weeks, first_plan
from governance.metrics.subject import Subject
from governance.policy import Measured, Policy, decide, judge
from governance.stats.rows import Rows
from governance.stats.tally import Tally

HISTORY = 18
"""The weeks of log before the first run, which show how long chargebacks take."""
USUAL = System(per_day=2143, fraud_rate=0.02, decline_rate=0.02, seasons=True)
WORLDS = {
    "quiet": replace(USUAL, days=7 * (HISTORY + 52), sale=Spell(7 * 46, 7 * 48)),
    "feed": replace(USUAL, days=7 * (HISTORY + 4), dead_feed=DeadFeed(7 * HISTORY, 7 * (HISTORY + 2))),
    "attack": replace(USUAL, days=7 * (HISTORY + 10), attack=Attack(7 * HISTORY)),
}
REFERENCE = replace(USUAL, days=56, seasons=False, first_id=10**9, start=USUAL.date_of(-56))


def worlds(name: str, policy: Policy, seed: int, count: int) -> Iterator[Weeks]:
    for number in range(count):
        random = np.random.default_rng([seed, list(WORLDS).index(name), number])
        yield Weeks(WORLDS[name], WORLDS[name].draw(random), REFERENCE.draw(random), policy)


def quiet(years: Iterator[Weeks]) -> Iterator[str]:
    decisions, unmet, paged = Counter[str](), Counter[str](), 0
    for count, year in enumerate(years, 1):
        verdicts = [year.run(week) for week in range(HISTORY, HISTORY + 52)]
        decisions.update(verdict.decision for verdict in verdicts)
        unmet.update(finding.id for verdict in verdicts for finding in verdict.unmet)
        paged += any(verdict.decision == "no_go" for verdict in verdicts)
        yield f"{paged} of {count} years paged; weeks: {dict(decisions)}; unmet: {dict(unmet)}"


def feed(trials: Iterator[Weeks]) -> Iterator[str]:
    named = resolved = 0
    for count, trial in enumerate(trials, 1):
        pages = [finding.explanation for finding in trial.run(HISTORY).unmet if finding.blocks]
        named += any("market is BR" in text and "device_age" in text for text in pages)
        resolved += trial.run(HISTORY + 2).decision == "go"
        yield f"of {count}: {named} paged at once, naming BR and device_age; {resolved} clear a week after"


def attack(trials: Iterator[Weeks]) -> Iterator[str]:
    delays = []
    for trial in trials:
        paging = (weeks for weeks in range(1, 11) if trial.run(HISTORY + weeks - 1).decision == "no_go")
        delays.append(next(paging, np.inf))
        caught = sum(delay <= 8 for delay in delays)
        yield f"{caught} of {len(delays)} paged within 8 weeks; median {np.median(delays):g} weeks"


def retried(seed: int, years: int) -> Iterator[str]:
    """Try a release each week on a growing table, with true recall at its limit and 30 events a week."""
    rule = {"id": "recall", "metric": "recall", "at_least": 0.7}
    policies = {looks: Policy.model_validate({"looks": looks, "requirements": [rule]}) for looks in (1, 52)}
    random, passed = np.random.default_rng([seed, len(WORLDS)]), Counter[int]()
    for count in range(1, years + 1):
        sizes = np.cumsum(random.poisson(30, 52))
        caught = random.random(sizes[-1]) < 0.7
        # An estimate that misses the limit fails whatever its interval.
        tallies = [
            Tally.of(np.ones(size, bool), Rows(caught[:size] * 0.5, {None: caught[:size]}, probability=False))
            for size in sizes
            if caught[:size].mean() >= 0.7
        ]
        for looks, policy in policies.items():
            passed[looks] += any(
                decide(judge(policy, Measured({None: Subject.of(own)}))) == "go" for own in tallies
            )
        yield f"of {count} years, passed wrongly by looks: {dict(passed)}"


def confirmed(keys: dict[str, object], policy: Policy, folder: Path, seed: int, count: int) -> Iterator[str]:
    """Compare whole runs, with every check, against the quick ones."""
    weeks = {"quiet": (2, 14, 28, 29, 40, 51), "feed": (0, 2), "attack": (2, 3, 4)}
    pairs = Counter[tuple[str, ...]]()
    for name, offsets in weeks.items():
        for world in worlds(name, policy, seed, count):
            world.save(folder)
            for week in (HISTORY + offset for offset in offsets):
                record = world.whole_run(keys, week)
                checks = (finding.id for finding in record.findings if finding.built_in)
                pairs[name, world.run(week).decision, record.decision, *checks] += 1
                yield f"world, quick, whole: {dict(pairs)}"


def nannyml(python: str, policy: Policy, folder: Path, seed: int, count: int) -> Iterator[str]:
    files = []
    for name in WORLDS:
        for number, world in enumerate(worlds(name, policy, seed, count)):
            files.append(folder / f"{name}-{number}.parquet")
            world.payments.truth.write_parquet(files[-1])
            world.reference.truth.write_parquet(files[-1].with_suffix(".reference"))
    command = [python, Path(__file__).parent / "peers" / "nannyml_weekly.py", str(HISTORY), *files]
    yield subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=[*WORLDS, "retried", "confirmed", "nannyml"])
    parser.add_argument("--count", type=int, default=200, help="years, or trials of each world")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--nannyml", metavar="PYTHON", help="a Python that has NannyML")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, size = Path(name), (given.seed, given.count)
        keys, policy = first_plan(USUAL, folder)
        parts = {
            "quiet": quiet(worlds("quiet", policy, *size)),
            "feed": feed(worlds("feed", policy, *size)),
            "attack": attack(worlds("attack", policy, *size)),
            "retried": retried(*size),
            "confirmed": confirmed(keys, policy, folder, *size),
            "nannyml": nannyml(given.nannyml, policy, folder, *size),
        }
        for part in given.parts:
            for so_far in parts[part]:
                print(f"\r{part}: {so_far}", end="", flush=True)
            print()


if __name__ == "__main__":
    main()
