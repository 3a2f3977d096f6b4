"""Sum a holdout's rows by their place on a fine ladder of thresholds, so that any of them can be tried."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from governance.analyses.base import Analysis, Observed, Result, Run
from governance.analyses.operations.daily_alerts import DAY, regrouped, summed_by
from governance.analyses.segments.marks import segment_marks
from governance.engine.aliases import AMOUNT, CLUSTER, LABEL, PROPENSITY, TIME, WEIGHT, with_outcome_weights
from governance.engine.collector import Checked
from governance.engine.scorer import Scorer
from governance.errors import InputError
from governance.record.scoring import ThresholdBy
from governance.stats.clusters import groups_of
from governance.stats.ladder import Ladder, fine_thresholds
from governance.tables import DECLINED, IMMATURE

CELL, GROUP = "cell", "group"
LOOSE_PIECES = 16


def market_mark(threshold: str | None) -> str:
    """The column that numbers each row's market: its place among the threshold's values, or the last."""
    return f"market of threshold:{threshold or ''}"


@dataclass(frozen=True)
class Sums:
    """Tables that `summed_by` gave. They are added up only now and then, because each may be large."""

    pieces: tuple[pl.DataFrame, ...] = ()

    def __add__(self, other: "Sums") -> "Sums":
        pieces = self.pieces + other.pieces
        return Sums(pieces if len(pieces) < LOOSE_PIECES else (regrouped(*pieces),))

    def table(self) -> pl.DataFrame | None:
        return regrouped(*self.pieces).sort(pl.all()) if self.pieces else None


@dataclass(frozen=True)
class Cells:
    others: Sums
    """The non-events, weighted as the tallies are."""
    unlabelled: Sums
    every_row: Sums
    """Only with propensities."""
    daily: Sums
    declined: tuple[pl.DataFrame, ...]
    """These rows are held whole."""

    def __add__(self, other: "Cells") -> "Cells":
        return Cells(*(mine + vars(other)[name] for name, mine in vars(self).items()))


@dataclass(frozen=True)
class CellsAnalysis(Analysis):
    name = "threshold_cells"
    scorer: Scorer
    rival: Scorer | None
    marks: Mapping[str, str]
    """By each column whose segments a requirement is about."""
    is_daily: bool
    table: str
    ladder: Ladder | None = None

    @classmethod
    def planned(cls, run: Run) -> Self:
        rules = run.policy.requirements
        needs = {name for rule in rules for name in rule.definition.needs}
        rival = run.rival if "challenger" in needs else None
        return cls(run.scorer, rival, segment_marks(run, rules), "daily_alerts" in needs, run.table.name)

    @property
    def _by_market(self) -> dict[str | None, ThresholdBy]:
        return {name: cut for name, cut in self.scorer.thresholds.items() if isinstance(cut, ThresholdBy)}

    def mark(self, rows: pl.DataFrame) -> list[pl.Series]:
        return [
            rows[self.scorer.by(name)]
            .replace_strict(
                list(cut.values), range(len(cut.values)), default=len(cut.values), return_dtype=pl.Int32
            )
            .alias(market_mark(name))
            for name, cut in self._by_market.items()
        ]

    def ready(self, checked: Checked, inspected: None) -> Self:
        scores, scorer = checked.scored_events[self.scorer.own].to_numpy(), self.scorer
        if not len(scores):
            raise InputError(
                f"{self.table}: has no events, so no threshold can be chosen on it.",
                "Give rows that have labels of both kinds, and name their column as holdout.label.",
            )
        cuts = scorer.thresholds.values()
        in_plan = [value for cut in cuts for value in (cut.cuts if isinstance(cut, ThresholdBy) else [cut])]
        fine = fine_thresholds(scores, probability=scorer.spec.is_probability)
        ladder = Ladder.of([*fine, *in_plan], safer=scorer.scale.safer)
        return replace(self, ladder=ladder)

    def placed(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Return what decides whether each row is an alert, and which segments it is in."""
        assert self.ladder
        cells = pl.Series(CELL, self.ladder.cells(rows[self.scorer.own].to_numpy()), pl.Int32)
        rival_alerts = map(self.rival.alert, self.rival.thresholds) if self.rival else ()
        return rows.select(cells, *map(market_mark, self._by_market), *self.marks.values(), *rival_alerts)

    def collect(self, rows: pl.DataFrame) -> Cells:
        placed = grouped = self.placed(rows)
        if CLUSTER in rows:
            grouped = placed.with_columns(pl.Series(GROUP, groups_of(rows[CLUSTER].to_numpy()), pl.Int16))
        weights, is_other = rows.get_column(WEIGHT, default=None), ~rows[LABEL]
        of_others = with_outcome_weights(rows).get_column(WEIGHT, default=None)
        others = summed_by(
            grouped.filter(is_other), None if of_others is None else of_others.filter(is_other)
        )
        unlabelled = every_row = daily = Sums()
        if (lacks_label := rows[LABEL].is_null()).any():
            of_unlabelled = None if weights is None else weights.filter(lacks_label)
            unlabelled = Sums((summed_by(grouped.filter(lacks_label), of_unlabelled),))
        if PROPENSITY in rows:
            every_row = Sums((summed_by(grouped, weights),))
        if self.is_daily:
            daily = Sums((summed_by(placed.with_columns(rows[TIME].dt.date().alias(DAY)), weights),))
        declined: tuple[pl.DataFrame, ...] = ()
        if DECLINED in rows:
            due = rows[DECLINED] & ~rows[IMMATURE] if IMMATURE in rows else rows[DECLINED]
            kept = {*self.scorer.tallied_columns(rows), *([AMOUNT] if AMOUNT in rows else [])}
            declined = (placed.with_columns(rows.select(sorted(kept))).filter(due),)
        return Cells(Sums((others,)), unlabelled, every_row, daily, declined)

    def finish(self, collected: Cells, observed: Observed) -> Result:
        return Result()
