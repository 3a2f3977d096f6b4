"""Compare each row's score with the one that production logged. It needs no labels."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from governance.analyses.base import Analysis, Observed, Result, Run
from governance.analyses.replication.comparing import LOGGED, Comparison, Precision
from governance.analyses.replication.locating import locate
from governance.analyses.replication.metrics import Mismatches
from governance.analyses.segments.segment_columns import segment_columns
from governance.columns import Need
from governance.engine.aliases import WEIGHT, floats
from governance.engine.collector import Checked
from governance.engine.sample import Reservoir
from governance.record.open_model.replication import MismatchPlace, Replication
from governance.stats.sums import Flags, Floats
from governance.tables import ROW

SAMPLE_ROWS, SAMPLE_CELLS = 20_000, 1_000_000
"""The most mismatches, and the most other rows, that are kept to find where they gather."""


@dataclass
class _Sums:
    rows: Floats
    weights: Floats
    """Both of the rows that were compared, those that differ, those that flip, those with no log, and those
    that only the log's rounding puts on the other side of a threshold.
    """
    largest_gap: float
    differing: Reservoir
    matching: Reservoir

    def __iadd__(self, other: "_Sums") -> Self:
        self.rows, self.weights = self.rows + other.rows, self.weights + other.weights
        self.largest_gap = max(self.largest_gap, other.largest_gap)
        self.differing += other.differing
        self.matching += other.matching
        return self


@dataclass(frozen=True)
class ReplicationAnalysis(Analysis):
    name = "replication"
    builds_on = ("segments",)
    comparison: Comparison
    searched: Mapping[str, str]
    """The name of each feature and segment column, by its alias."""
    seed: int

    @classmethod
    def planned(cls, run: Run) -> Self | None:
        scorer = run.scorer
        if not scorer.spec.logged_score:
            return None
        features = {**(scorer.needs if scorer.model else {}), **run.compared}
        searched = {alias: need.column for alias, need in features.items()}
        divisions = (column for column in segment_columns(run.plan, scorer) if not column.scorers_mark)
        searched |= {column.mark: column.column for column in divisions}
        return cls(Comparison(scorer), searched, run.plan.seed)

    def columns(self) -> dict[str, Need]:
        return self.comparison.columns

    def inspect(self, rows: pl.DataFrame) -> Precision:
        return Precision.of(rows[LOGGED])

    def ready(self, checked: Checked, inspected: Precision) -> Self:
        return replace(self, comparison=self.comparison.rounded_to(inspected))

    def collect(self, rows: pl.DataFrame) -> _Sums:
        own, logged = self.comparison.scores(rows)
        compared, differs = ~np.isnan(logged), self.comparison.differ(own, logged)
        flipped = compared & self.comparison.flipped(rows, logged)
        kinds = (compared, differs, differs & flipped, ~compared, flipped & ~differs)
        weights = floats(rows, WEIGHT) if WEIGHT in rows else np.ones(rows.height)
        assert weights is not None
        most = max(min(SAMPLE_ROWS, SAMPLE_CELLS // (len(self.searched) + 1)), 500)

        def sample(chosen: Flags) -> Reservoir:
            kept = rows.select(ROW, *self.searched, pl.Series(WEIGHT, weights)).filter(chosen)
            return Reservoir.of(kept, weights[chosen], most, self.seed)

        return _Sums(
            np.array([kind.sum() for kind in kinds], float),
            np.array([weights[kind].sum() for kind in kinds]),
            float(np.abs(own - logged)[compared].max(initial=0)),
            sample(differs),
            sample(compared & ~differs),
        )

    def finish(self, collected: _Sums, observed: Observed) -> Result:
        comparison, has_threshold = self.comparison, bool(self.comparison.scorer.thresholds)
        compared, mismatches, flips, unlogged, rounded_across = map(int, collected.rows)
        section = Replication(
            column=comparison.columns[LOGGED].column,
            rows=compared,
            unlogged_rows=unlogged,
            mismatches=mismatches,
            flips=flips if has_threshold else None,
            rounded_across=rounded_across,
            largest_gap=collected.largest_gap,
            tolerance=comparison.tolerance,
            decimals=comparison.decimals,
            places=self._places(collected) if mismatches else [],
        )
        whole, differing, flipped, *_ = map(float, collected.weights)
        shares = Mismatches(whole, differing, flipped if has_threshold else None)
        return Result(section, inputs={"mismatches": shares})

    def _places(self, collected: _Sums) -> list[MismatchPlace]:
        samples = (_drawn(collected.differing), _drawn(collected.matching))
        rows = pl.concat([sample for sample, _ in samples], how="vertical_relaxed")
        differs = np.arange(rows.height) < samples[0][0].height
        return locate(rows, differs, np.concatenate([weights for _, weights in samples]), self.searched)


def _drawn(sample: Reservoir) -> tuple[pl.DataFrame, Floats]:
    """Return the sampled rows, and the weight that each stands for."""
    rows, multiples = sample.drawn()
    return rows, multiples * rows[WEIGHT].to_numpy()
