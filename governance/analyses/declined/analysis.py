"""How many rows were declined and let through, and whether the propensities account for that."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from governance.analyses.base import Analysis, Observed, Result, Run
from governance.engine.aliases import CLUSTER, LABEL, PROPENSITY, WEIGHT, floats
from governance.record import Measurement
from governance.record.outcomes.declined import Declines
from governance.stats.clusters import Clustering
from governance.stats.intervals import rate
from governance.stats.sums import Count, dot
from governance.stats.tally import NO_ROWS, Tally
from governance.tables import DECLINED

MOST_ERRORS, MOST_GAP = 5, 0.1
"""How far the declined rows may be from what the propensities imply: in standard errors, and as a share."""


@dataclass(frozen=True)
class LetThrough:
    """Sums over the rows that could have been declined. One let through stands for 1 / p − 1 others."""

    declined_rows: int
    declined: float
    """The weight of the declined rows that had a chance."""
    gap: Count
    """The weight that the let-through rows stand for, less that."""
    variance: float
    """Of the gap, if the propensities are true and the rows independent."""
    events: Count
    others: Count
    """Both are of the labelled rows, by the weight that they stand for."""
    rows: int
    event_rows: int
    least: float

    def __add__(self, other: "LetThrough") -> "LetThrough":
        sums = {name: value + getattr(other, name) for name, value in vars(self).items()}
        return replace(LetThrough(**sums), least=min(self.least, other.least))

    @property
    def implied(self) -> float:
        return max(self.declined + self.gap.total, 0)

    @property
    def disagrees(self) -> bool:
        error = math.sqrt(max(self.variance, self.gap.variance))
        return abs(self.gap.total) > max(MOST_ERRORS * error, MOST_GAP * self.declined)


@dataclass(frozen=True)
class DeclinedAnalysis(Analysis):
    name = "declined"
    condition: str

    @classmethod
    def planned(cls, run: Run) -> Self | None:
        holdout = run.plan.holdout
        return cls(holdout.declined) if holdout.declined and holdout.label else None

    def collect(self, rows: pl.DataFrame) -> LetThrough:
        declined_rows = int(rows[DECLINED].sum())
        rows = rows.select(name for name in (DECLINED, LABEL, PROPENSITY, WEIGHT, CLUSTER) if name in rows)
        if PROPENSITY not in rows:
            rows = rows.clear().with_columns(pl.Series(PROPENSITY, [], pl.Float64))
        chances = rows[PROPENSITY].to_numpy()
        rows = rows[np.flatnonzero((chances > 0) & (chances < 1))]
        chances, declined, sampled = (
            rows[PROPENSITY].to_numpy(),
            rows[DECLINED].to_numpy(),
            floats(rows, WEIGHT),
        )
        weights = np.ones(rows.height) if sampled is None else sampled
        stands_for = weights * (1 / chances - 1)
        clustering = Clustering.of(rows[CLUSTER].to_numpy() if CLUSTER in rows else None)
        labelled, events = rows[LABEL].is_not_null().to_numpy(), rows[LABEL].fill_null(False).to_numpy()
        return LetThrough(
            declined_rows,
            float(weights[declined].sum()),
            clustering.count(np.where(declined, -weights, stands_for), np.ones(rows.height, bool)),
            dot(weights, stands_for),
            clustering.count(stands_for, events),
            clustering.count(stands_for, labelled & ~events),
            int(labelled.sum()),
            int(events.sum()),
            float(chances[labelled].min(initial=1)),
        )

    def finish(self, collected: LetThrough, observed: Observed) -> Result:
        subject = observed.subject()
        section = Declines(
            condition=self.condition,
            propensity=observed.run.plan.holdout.propensity,
            rows=observed.holdout.facts.declined_rows,
            unknown_rows=subject.tally.unknown_rows,
            alerts=_alert_share(subject.tally),
            let_through_rows=collected.rows,
            let_through_events=collected.event_rows,
            least_propensity=collected.least if collected.rows else None,
            event_rate=_event_rate(collected, subject.confidence) if collected.rows else None,
        )
        return Result(section, inputs={"let_through": collected})


def _alert_share(tally: Tally) -> float | None:
    if tally.declined is None or None not in tally.declined.sides:
        return None
    alerts, quiet = (side.represented + side.unknown.total for side in tally.declined.split(None))
    return alerts / (alerts + quiet)


def _event_rate(sums: LetThrough, confidence: float) -> Measurement:
    step = (sums.events + sums.others).scale
    estimate = rate(sums.events.stepping(step), sums.others.stepping(step), confidence, NO_ROWS)
    return Measurement(metric="event_rate", value=estimate.value, low=estimate.low, high=estimate.high)
