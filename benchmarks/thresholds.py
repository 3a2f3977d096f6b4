"""How often chosen thresholds break a limit, and how often one is found. Run as a module:

    python -m benchmarks.thresholds --holdouts 1000 --seed 1
    python -m benchmarks.thresholds --mapie PYTHON    # an interpreter that has MAPIE

Scores are binormal, so the true value of every metric is known at any threshold. The search is the
command's own, on rows that are held in memory.
"""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from numpy.random import Generator
from scipy.special import expit, logit, ndtr

from governance.analyses import REGISTRY
from governance.analyses.operations.daily_alerts import summed_by
from governance.engine.scorer import Scorer
from governance.metrics.subject import Subject
from governance.plan import ModelSpec
from governance.policy import Measured, Policy
from governance.record import Division, Segment
from governance.record.scoring import ThresholdBy
from governance.stats.clusters import groups_of
from governance.stats.ladder import Ladder, fine_thresholds
from governance.stats.rows import Rows
from governance.stats.sums import Flags, Floats
from governance.stats.tally import Tally
from governance.threshold_search.cells import CELL, GROUP, market_mark
from governance.threshold_search.choosing import choose
from governance.threshold_search.holdout import MovableHoldout, Part, Placed

Limits = dict[str, float]
CARD_ROWS, CARD_SHARE, FRAUD_ON_STOLEN_CARD = 5, 0.5, 0.6


@dataclass(frozen=True)
class World:
    rows: int = 15_000
    event_rate: float = 0.02
    shift: float = 2.5
    """How many standard deviations higher an event's signal is."""
    clustered: bool = False
    """Events then come on stolen cards, and a card's rows share half the variance of their signal."""
    ceiling: float | None = None
    """The most that a row's true probability may be, so that precision has a plateau."""
    markets: int = 1

    def draw(self, random: Generator) -> tuple[Flags, Rows]:
        cards, signal = np.arange(self.rows) // CARD_ROWS, random.standard_normal(self.rows)
        labels = random.random(self.rows) < self.event_rate
        if self.clustered:
            stolen = random.random(self.rows) < self.event_rate / FRAUD_ON_STOLEN_CARD
            labels = stolen[cards] & (random.random(self.rows) < FRAUD_ON_STOLEN_CARD)
            signal = (
                CARD_SHARE**0.5 * random.standard_normal(self.rows)[cards] + (1 - CARD_SHARE) ** 0.5 * signal
            )
        scores = expit(self._log_odds(signal + self.shift * labels))
        if self.ceiling:
            labels = random.random(self.rows) < np.minimum(scores, self.ceiling)
        return labels, Rows(
            scores, {None: scores >= 0.5}, clusters=cards.astype(np.uint64) if self.clustered else None
        )

    def _log_odds(self, signal: Floats) -> Floats:
        return np.asarray(logit(self.event_rate) + self.shift * signal - self.shift**2 / 2)

    def truth(self, thresholds: Floats) -> dict[str, float]:
        """Return the true values, with one threshold for each of some markets that are alike."""
        cuts = (logit(thresholds) - self._log_odds(np.zeros(1))) / self.shift
        recall, false = float(ndtr(self.shift - cuts).mean()), float(ndtr(-cuts).mean())
        precision = 1 / (1 + (1 - self.event_rate) * false / max(self.event_rate * recall, 1e-300))
        return {"recall": recall, "false_alert_rate": false, "precision": min(precision, self.ceiling or 1)}

    def three_errors_inside(self, threshold: float, *metrics: str) -> Limits:
        """Return the limits that this threshold meets by exactly three standard errors."""
        random, values = np.random.default_rng(0), []
        for _ in range(1000):
            labels, rows = self.draw(random)
            alerts = rows.scores >= threshold
            values.append([alerts[labels].mean(), labels[alerts].mean(), -alerts[~labels].mean()])
        errors = dict(zip(("recall", "precision", "false_alert_rate"), np.std(values, axis=0), strict=True))
        truth = self.truth(np.array([threshold]))
        return {
            name: truth[name] + 3 * errors[name] * (1 if name == "false_alert_rate" else -1)
            for name in metrics
        }


def policy_of(limits: Limits, *, by_market: bool = False) -> Policy:
    requirements = [
        {"id": name, "metric": name, "at_most" if name == "false_alert_rate" else "at_least": limit}
        | ({"segment": "market"} if by_market else {})
        for name, limit in limits.items()
    ]
    return Policy.model_validate({"requirements": requirements}, context=REGISTRY)


def chosen_thresholds(labels: Flags, rows: Rows, policy: Policy, markets: int = 1) -> Floats | None:
    rows = replace(rows, probability=False)  # no calibration grid is needed
    ladder = Ladder.of([*fine_thresholds(rows.scores[labels], probability=True), 0.5], safer=False)
    table, names = pl.DataFrame({CELL: ladder.cells(rows.scores)}), [str(market) for market in range(markets)]
    subjects: dict[Segment | None, Subject] = {None: Subject.of(Tally.of(labels, rows))}
    cut: float | ThresholdBy = 0.5
    if rows.clusters is not None:
        table = table.with_columns(pl.Series(GROUP, groups_of(rows.clusters)))
    if markets > 1:
        market, cut = (
            np.arange(len(rows)) % markets,
            ThresholdBy(by="market", values=dict.fromkeys(names, 0.5)),
        )
        table = table.with_columns(
            pl.Series(market_mark(None), market), market=pl.Series(market).cast(pl.String)
        )
        for place, name in enumerate(names):
            tally = Tally.of(labels[market == place], rows[market == place])
            subjects[Segment(column="market", value=name)] = Subject.of(tally)
    whole = Part(Placed(table.filter(labels)), Placed(summed_by(table.filter(~labels), None)))
    measured = Measured(subjects, [Division(column="market", kind="values", values=[*names])])
    holdout = MovableHoldout(measured, whole, {"market": "market"}, Scorer("model", ModelSpec(), {}), None)
    setting = choose(holdout, ladder, policy, {None: cut}).setting
    return None if setting is None else ladder.thresholds[list(setting[None])]


def breaks(truth: dict[str, float], limits: Limits) -> bool:
    return any(
        truth[name] > limit if name == "false_alert_rate" else truth[name] < limit
        for name, limit in limits.items()
    )


def cells() -> Iterator[tuple[str, World, Callable[[], Limits]]]:
    for rows, world in (("independent", World()), ("clustered", World(clustered=True))):
        yield f"recall, {rows}", world, lambda: {"recall": 0.7}
        yield f"precision, {rows}", world, lambda: {"precision": 0.5}
        yield f"false alerts, {rows}", world, lambda: {"false_alert_rate": 0.01}
        for other in ("precision", "false_alert_rate"):
            yield (
                f"recall and {other} by 3 errors, {rows}",
                world,
                partial(world.three_errors_inside, 0.15, "recall", other),
            )
    yield "precision on a plateau just below its limit", World(ceiling=0.499), lambda: {"precision": 0.5}
    yield "false alerts over 6 markets", World(markets=6), lambda: {"false_alert_rate": 0.01}
    yield "false alerts in each of 6 markets", World(markets=6), lambda: {"false_alert_rate": 0.02}


def report_errors(holdouts: int, seed: int, only: str) -> None:
    print("| limits | found | broke a limit | true recall |\n|---|---|---|---|")
    for number, (title, world, make_limits) in enumerate(cells()):
        if only not in title:
            continue
        random, limits, each = np.random.default_rng([seed, number]), make_limits(), "in each" in title
        policy, recalls, broken = policy_of(limits, by_market=each), [], 0
        for _ in range(holdouts):
            if (cuts := chosen_thresholds(*world.draw(random), policy, world.markets)) is not None:
                recalls.append(world.truth(cuts)["recall"])
                broken += any(
                    breaks(world.truth(part), limits) for part in (cuts[:, None] if each else [cuts])
                )
        recall = f"{np.mean(recalls):.1%}" if recalls and not world.ceiling else ""
        print(f"| {title} | {len(recalls) / holdouts:.1%} | {broken / holdouts:.1%} | {recall} |", flush=True)


def report_mapie(python: str, holdouts: int, seed: int) -> None:
    """A holdout on which nothing is found counts as a recall of 0."""
    world, random = World(), np.random.default_rng([seed, 100])
    drawn = [world.draw(random) for _ in range(holdouts)]
    print("| limit | method | found | broke it | true recall | ms |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        file, script = Path(folder) / "holdouts.npz", Path(__file__).parent / "peers" / "mapie_thresholds.py"
        np.savez(file, labels=[labels for labels, _ in drawn], scores=[rows.scores for _, rows in drawn])
        for name, limit in (("precision", 0.5), ("false_alert_rate", 0.01)):
            start, policy = time.process_time(), policy_of({name: limit})
            ours = [chosen_thresholds(labels, rows, policy) for labels, rows in drawn]
            results = {
                "governance": (
                    [cuts if cuts is None else cuts[0] for cuts in ours],
                    time.process_time() - start,
                )
            }
            results |= json.loads(subprocess.check_output([python, script, file, name, str(limit)]))
            for method, (cuts, seconds) in results.items():
                truths = [world.truth(np.array([cut])) for cut in cuts if cut is not None]
                counts = (
                    len(truths),
                    sum(breaks(truth, {name: limit}) for truth in truths),
                    sum(truth["recall"] for truth in truths),
                )
                shares = " | ".join(f"{count / holdouts:.1%}" for count in counts)
                print(
                    f"| {name} {limit} | {method} | {shares} | {1000 * seconds / holdouts:.0f} |", flush=True
                )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--holdouts", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", default="", help="Only the cells whose title has this text.")
    parser.add_argument("--mapie", metavar="PYTHON")
    arguments = parser.parse_args()
    if arguments.mapie:
        report_mapie(arguments.mapie, arguments.holdouts, arguments.seed)
    else:
        report_errors(arguments.holdouts, arguments.seed, arguments.only)
