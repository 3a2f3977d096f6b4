"""Keep each day's highest-scoring rows or clusters, and review the first k of them."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from governance.analyses.base import Analysis, Observed, Result, Run
from governance.analyses.operations.daily_alerts import DAY
from governance.engine.aliases import CLUSTER, LABEL, PROPENSITY, TIME, WEIGHT
from governance.engine.collector import MODEL, Checked
from governance.engine.scorer import Scorer
from governance.errors import InputError
from governance.stats.operating import chances_of_alert
from governance.stats.sums import Floats, Hashes, dot
from governance.tables import DECLINED, IMMATURE

RISK, STANDS_FOR, SQUARES = "risk", "stands for", "squares"
UNLABELLED, UNKNOWN = "unlabelled", "unknown"
"""A row has no label yet, or it was declined and no other row stands for it."""
_FLAGS, _SUMS = (LABEL, UNLABELLED, UNKNOWN), (WEIGHT, STANDS_FOR, SQUARES)


class Reviews(NamedTuple):
    """Sums over the reviewed rows or clusters, for each day."""

    places: Floats
    stand_for: Floats
    """The same as `places`, but for chance in which rows were let through."""
    squares: Floats
    events: Floats
    unlabelled: Floats
    unknown: Floats


@dataclass(frozen=True)
class DailyTop:
    units: pl.DataFrame
    """A line for each cluster on each day or, without clusters, for the rows that are alike."""

    def reviewed(self, k: int) -> Reviews:
        """Review each day's first k.

        A cluster that was found to have an event is left out on later days. If it was tied for the last
        place, it is left out by its chance of having been found.
        """
        numbered = (pl.col(CLUSTER).rank("dense") - 1) if CLUSTER in self.units else pl.int_range(pl.len())
        units, waiting = self.units.with_columns(numbered.alias(CLUSTER)), np.ones(self.units.height)
        days = []
        for day in units.partition_by(DAY):
            names, risks = day[CLUSTER].to_numpy(), day[RISK].to_numpy()
            events, unlabelled, unknown = (day[flag].to_numpy() for flag in _FLAGS)
            weights, stands_for, squares = (day[column].to_numpy() * waiting[names] for column in _SUMS)
            chances = chances_of_alert(risks, weights, k)
            waiting[names] *= 1 - chances * events
            kinds = (stands_for * kind for kind in (events, unlabelled & ~events, unknown & ~events))
            days.append([dot(chances, layer) for layer in (weights, stands_for, squares, *kinds)])
        return Reviews(*np.array(days, float).reshape(-1, len(Reviews._fields)).T)


@dataclass(frozen=True)
class _Leaders:
    units: pl.DataFrame
    places: int
    event_clusters: Hashes | None

    def __add__(self, other: "_Leaders") -> "_Leaders":
        return replace(self, units=pl.concat([self.units, other.units])).pruned()

    def pruned(self) -> "_Leaders":
        """Drop what can never be reviewed. A cluster with an event stays, and takes up no place."""
        if self.event_clusters is None:
            units = self.units.group_by(DAY, RISK, *_FLAGS).agg(pl.col(_SUMS).sum())
            stays = pl.lit(False)
        else:
            units = self.units.group_by(DAY, CLUSTER).agg(pl.col(RISK, *_FLAGS, *_SUMS).max())
            stays = pl.col(CLUSTER).is_in(pl.Series(self.event_clusters).implode())
        filled = pl.when(stays).then(0).otherwise(pl.col(WEIGHT)).cum_sum() >= self.places
        last_risk = pl.col(RISK).filter(filled).max().over(DAY)
        units = units.sort(RISK, descending=True).filter(stays | (pl.col(RISK) >= last_risk).fill_null(True))
        return replace(self, units=units.select(self.units.columns))


@dataclass(frozen=True)
class DailyTopAnalysis(Analysis):
    name = "daily_top"
    scorer: Scorer
    places: int
    event_clusters: Hashes | None = None

    @classmethod
    def planned(cls, run: Run) -> Self | None:
        asking = [rule for rule in run.policy.requirements if cls.name in rule.definition.needs]
        for requirement in asking:
            if "k" not in requirement.parameters:
                raise InputError(
                    f"The requirement '{requirement.id}' limits {requirement.metric}, but gives no k.",
                    "Say how many can be reviewed in a day, as in parameters: {k: 100}.",
                )
        return cls(run.scorer, max(rule.parameters["k"] for rule in asking)) if asking else None

    def ready(self, checked: Checked, inspected: None) -> Self:
        clusters = checked.events[MODEL].clusters
        return replace(self, event_clusters=None if clusters is None else np.unique(clusters))

    def collect(self, rows: pl.DataFrame) -> _Leaders:
        due = rows.filter(~pl.col(IMMATURE)) if IMMATURE in rows else rows
        weight = pl.col(WEIGHT) if WEIGHT in rows else pl.lit(1.0)
        stands_for, unknown = weight, pl.col(DECLINED) if DECLINED in rows else pl.lit(False)
        unlabelled = pl.col(LABEL).is_null() & ~unknown
        if PROPENSITY in rows and CLUSTER not in rows:  # a row that was let through stands for no cluster
            chance = pl.col(PROPENSITY)
            stands_for = pl.when(chance == 0).then(weight).when(unknown).then(0.0).otherwise(weight / chance)
            unknown &= chance == 0
        units = due.select(
            pl.col(TIME).dt.date().alias(DAY),
            pl.col(self.scorer.risk).alias(RISK),
            pl.col(LABEL).fill_null(False),
            unlabelled.alias(UNLABELLED),
            unknown.alias(UNKNOWN),
            weight.alias(WEIGHT),
            stands_for.alias(STANDS_FOR),
            (stands_for**2).alias(SQUARES),
            *([CLUSTER] if CLUSTER in rows else []),
        )
        return _Leaders(units.drop_nulls(DAY), self.places, self.event_clusters).pruned()

    def finish(self, collected: _Leaders, observed: Observed) -> Result:
        return Result(inputs={self.name: DailyTop(collected.units.sort(pl.all()))})
