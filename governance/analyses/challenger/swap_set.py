"""The swap set: the rows that two models treat differently when both alert on the same share."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np
import polars as pl

from governance.analyses.base import Analysis, Observed, Result, Run
from governance.analyses.challenger.analysis import RIVAL
from governance.engine.aliases import LABEL, WEIGHT, floats, outcome_weights
from governance.engine.collector import MODEL, Checked
from governance.engine.scorer import Scorer
from governance.record.cut_offs import SwapCell, SwapSet
from governance.stats.counting import Cuts
from governance.stats.operating import chances_of_alert
from governance.stats.sums import dot

MOST_HELD_ROWS, MOST_SCORES = 500_000, 300
"""A larger holdout is held only by where its rows lie among this many of each model's events' scores."""
_KEYS = ("model", "rival", "in use")
_SUMS = ("rows", "events", "labelled")


@dataclass(frozen=True)
class SwapSetAnalysis(Analysis):
    name = "swap_set"
    builds_on = ("challenger",)
    scorer: Scorer
    rival: Scorer
    cuts: tuple[Cuts, ...] = ()

    @classmethod
    def planned(cls, run: Run) -> Self | None:
        return cls(run.scorer, run.rival) if run.rival else None

    @property
    def _in_use(self) -> Scorer:
        """The model whose threshold sets the rate: the incumbent, unless only the other has one."""
        both = (self.rival, self.scorer)[:: 1 if self.rival.role == "baseline" else -1]
        return next((scorer for scorer in both if None in scorer.thresholds), both[0])

    def ready(self, checked: Checked, inspected: None) -> Self:
        if checked.facts.rows_used <= MOST_HELD_ROWS:
            return self
        scores = (checked.cuts[key].event_scores for key in (MODEL, RIVAL))
        return replace(self, cuts=tuple(Cuts(each[:: len(each) // MOST_SCORES + 1], None) for each in scores))

    def collect(self, rows: pl.DataFrame) -> list[pl.DataFrame]:
        risks = [rows[scorer.risk].to_numpy() for scorer in (self.scorer, self.rival)]
        if self.cuts:
            risks = [cuts.rank_cell(scores) for cuts, scores in zip(self.cuts, risks, strict=True)]
        weights, stands_for = (
            1.0 if each is None else each for each in (floats(rows, WEIGHT), outcome_weights(rows))
        )
        flags = (
            np.ones(rows.height),
            rows[LABEL].fill_null(False).to_numpy(),
            rows[LABEL].is_not_null().to_numpy(),
        )
        sums = (flag * weight for flag, weight in zip(flags, (weights, stands_for, stands_for), strict=True))
        table = pl.DataFrame(
            [*risks, self._in_use.alerted(rows).to_numpy(), *sums], [*_KEYS, *_SUMS], orient="col"
        )
        return [table.group_by(_KEYS).sum() if self.cuts else table]

    @staticmethod
    def merge(total: list[pl.DataFrame], more: list[pl.DataFrame]) -> list[pl.DataFrame]:
        tables = total + more
        return tables if len(tables) < 32 else [pl.concat(tables).group_by(_KEYS).sum()]

    def finish(self, collected: list[pl.DataFrame], observed: Observed) -> Result:
        table = pl.concat(collected).sort(pl.all())
        rows, events, labelled = (table[column].to_numpy() for column in _SUMS)
        in_use, whole = table["in use"].to_numpy().astype(float), float(rows.sum())
        has_threshold = 0 < dot(in_use, rows) < whole
        if not has_threshold and not events.any():
            return Result()
        alerts = dot(in_use, rows) if has_threshold else whole * float(events.sum() / labelled.sum())
        model, rival = (
            in_use
            if has_threshold and scorer is self._in_use
            else chances_of_alert(table[key].to_numpy(), rows, alerts)
            for scorer, key in ((self.scorer, "model"), (self.rival, "rival"))
        )
        cells = []
        for by_model, by_rival in product((True, False), repeat=2):
            inside = (model if by_model else 1 - model) * (rival if by_rival else 1 - rival)
            count, known = dot(inside, rows), dot(inside, labelled)
            cell = SwapCell(
                model_alerts=by_model,
                rival_alerts=by_rival,
                rows=count,
                share=count / whole,
                events=dot(inside, events),
                event_rate=dot(inside, events) / known if known else None,
            )
            cells.append(cell)
        return Result(SwapSet(alert_rate=alerts / whole, in_use=has_threshold, cells=cells))
