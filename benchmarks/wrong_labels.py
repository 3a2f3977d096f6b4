"""Show what each way of labelling gives, beside the truth: two tables of docs/hidden-outcomes.md."""

from dataclasses import replace

import numpy as np
import polars as pl

import governance
from benchmarks.payments import Attack, System
from governance.formatting import figure
from governance.record import Record

SYSTEM = System(days=182, per_day=3000)
DECLINES = {"declined": "action = 'decline'", "propensity": "propensity"}


def show(name: str, *records: Record) -> None:
    cells = []
    for record in records:
        finding = next(finding for finding in record.findings if not finding.built_in)
        m, unit = finding.checks[0].measurement, record.glossary[str(finding.metric)].unit
        interval = "" if m.low is None else f" ({figure(m.low, unit)} to {figure(m.high, unit)})"
        cells.append(figure(m.value, unit) + interval)
    stopped = {f"`{c.topic}`" for record in records for c in record.caveats if c.level == "block"}
    print(f"| {name} | {' | '.join(cells)} | {', '.join(sorted(stopped))} |")


def gain(rows: pl.DataFrame, **keys: str) -> Record:
    """Compare the worse candidate with the live model."""
    plan = {
        "model": {"score": "worse", "threshold": SYSTEM.threshold("worse")},
        "baseline": {"score": "live", "threshold": SYSTEM.threshold()},
        "holdout": {"label": "label"} | keys,
    }
    policy = {"requirements": [{"id": "gain", "metric": "recall_gain_at_budget", "at_least": 0}]}
    columns = ["label", "live", "worse", *(["action", "propensity"] if keys else [])]
    return governance.validate(plan, holdout=rows.select(columns), policy=policy)


def level(rows: pl.DataFrame, **keys: object) -> Record:
    """Measure the live model's observed / expected on the last eight weeks."""
    window = {"label": "label", "time": "paid_at", "as_of": SYSTEM.last_day, "window_days": 56}
    policy = {
        "requirements": [{"id": "level", "metric": "observed_expected", "at_least": 0.8, "at_most": 1.25}]
    }
    plan = {"model": {"score": "live"}, "holdout": window | keys}
    return governance.validate(
        plan, holdout=rows.select("label", "live", "paid_at", "arrived_at"), policy=policy
    )


def main() -> None:
    payments = SYSTEM.draw(np.random.default_rng(0))
    rows, none = payments.labelled(), replace(SYSTEM, let_through=0).draw(np.random.default_rng(0)).labelled()
    print("| the declined rows | gain in recall | what blocks |\n|---|---|---|")
    show("with their true labels, which nobody has", gain(payments.truth.rename({"fraud": "label"})))
    show("labelled 0, as `absent: 0` alone does", gain(none))
    show("dropped", gain(none.filter(action="approve")))
    show("marked, with none let through", gain(none, **DECLINES))
    show("marked, with 5% let through", gain(rows, **DECLINES))

    steady = replace(SYSTEM, decline_rate=0)
    attacked = replace(steady, attack=Attack(start=SYSTEM.days - 56))
    worlds = [system.draw(np.random.default_rng(1)) for system in (steady, attacked)]
    so_far = [world.labelled(SYSTEM.last_day) for world in worlds]
    print("\n| the last eight weeks | steady fraud | fraud has doubled | what blocks |\n|---|---|---|---|")
    show("with every label, 90 days later", *(level(world.labelled()) for world in worlds))
    show("with the labels so far", *map(level, so_far))
    show("`maturity_days: 21`", *(level(rows, maturity_days=21) for rows in so_far))
    show("`maturity_days: 90`", *(level(rows, maturity_days=90) for rows in so_far))
    show(
        "`maturity_days: 90` and `arrived`",
        *(level(rows, maturity_days=90, arrived="arrived_at") for rows in so_far),
    )


if __name__ == "__main__":
    main()
