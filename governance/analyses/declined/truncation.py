"""Find a score above which the rows themselves vanish, as when a table holds only the approved."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from governance.analyses.base import Analysis, Observed, Result, Run
from governance.engine.aliases import LABEL, WEIGHT, floats
from governance.engine.collector import Checked
from governance.engine.scorer import Scorer
from governance.record.scoring import ThresholdBy
from governance.stats.grid import EPSILON
from governance.stats.special import logit
from governance.stats.sums import Floats
from governance.tables import ROW

SAMPLE_ROWS = 200_000
WINDOW_ROWS = (80, 320, 1280)
MOST_FOUND = 0.3
"""The share of the expected rows that may lie beyond the edge: some declines are overridden."""
LEAST_WINDOW_SCORES, LEAST_SEARCHED_SCORES = 3, 50
"""Distinct scores. A few grades end abruptly by design, so only a threshold can show their edge."""
SCAN_ROWS = 30
MOST_BEYOND = 0.03
"""The share of all rows that may lie beyond an edge that is not a threshold."""
CROWDED_END = 0.02
"""The share of all rows that the last twentieth of the scores' range must hold."""


@dataclass(frozen=True)
class Truncation:
    whose: str
    at_threshold: bool
    found: float
    expected: float
    """Both are rows in the band just beyond the edge."""


@dataclass(frozen=True)
class Density:
    """A sample's distinct scores in rising order, as log-odds if they are probabilities."""

    scores: Floats
    weights: Floats
    events: Floats
    unit: float
    """The weight of one independent row."""

    @cached_property
    def _below(self) -> Floats:
        return np.concatenate([[0], np.cumsum(self.weights)])

    @cached_property
    def _is_lattice(self) -> bool:
        """Whether the scores go in equal steps, as a scorecard's points do."""
        gaps = np.diff(self.scores)
        return len(gaps) >= 5 and bool(np.quantile(gaps, 0.7) < 1.01 * gaps.min())

    def drop_after(self, last: int) -> tuple[float, float] | None:
        """Return the rows found and expected beyond a score, if every usable window shows a steep drop."""
        drops = [drop for rows in WINDOW_ROWS if (drop := self._window(last, rows * self.unit))]
        return drops[0] if drops and all(found < MOST_FOUND * expected for found, expected in drops) else None

    def ends_crowded(self, last: int) -> tuple[float, float] | None:
        """Return no rows found and those expected, if this score is the last and rows are common near it.

        A scorecard's points are too lumpy for `drop_after`, but they seldom end on the cut-off by chance.
        """
        if last != len(self.scores) - 1 or len(self.scores) < LEAST_SEARCHED_SCORES:
            return None
        band = (self.scores[-1] - self.scores[0]) / 20
        near = float(self.weights[self.scores > self.scores[-1] - band].sum())
        return (0.0, near) if near >= max(CROWDED_END * self._below[-1], SCAN_ROWS * self.unit) else None

    def _window(self, last: int, weight: float) -> tuple[float, float] | None:
        """Continue the density through three windows up to a score into three beyond, if it is smooth."""
        first = int(np.searchsorted(self._below, self._below[last + 1] - weight, "right")) - 1
        first = min(first, last + 1 - (1 if self._is_lattice else LEAST_WINDOW_SCORES))
        if first < 1:
            return None
        gaps = np.diff(self.scores[first - 1 : last + 1])
        edge, width = self.scores[last] + gaps.min() / 2, gaps.sum()
        places = np.searchsorted(self.scores, edge + width * np.arange(-3, 4))
        far, middle, near, *beyond = np.diff(self._below[places])
        if not (0.6 * middle <= near <= 1.6 * middle and 0.5 * far <= middle <= 2 * far):
            return None
        if not self._is_even(slice(places[1], places[3])):
            return None
        nearest = self._below[last + 1] - self._below[np.searchsorted(self.scores, edge - width / 3)]
        if last - first > 5 and nearest < 0.22 * near:  # the rows were already running out
            return None
        inside, outside = self.events[places[2] : places[3]].sum(), self.events[places[3] : places[6]].sum()
        scale_ends_soon = edge < self.scores[-1] < edge + width
        # Rows that were let through may be mostly events too, but then the events thin out with the rest.
        only_non_events_end = outside > max(0.5, 3 * inside / near) * sum(beyond) and outside > inside
        has_other_cause = scale_ends_soon or only_non_events_end
        return float(near if has_other_cause else max(beyond)), float(near * min(near / middle, 1))

    def _is_even(self, chosen: slice) -> bool:
        """Whether the scores are many and light, or are steps of like weight. A tree's leaves are neither."""
        weights, gaps = self.weights[chosen], np.diff(self.scores[chosen])
        if weights.max() <= 0.03 * weights.sum():
            return True
        noise = 4 * np.sqrt(weights.mean() * self.unit)
        alike = np.abs(np.diff(weights)).max() <= 0.4 * weights.mean() + noise
        return bool(alike and gaps.max() <= 1.6 * gaps.min())

    def edges(self) -> list[int]:
        """Return where the rows end, and where they thin out most, if their density is falling there."""
        whole, reach = self._below[-1], SCAN_ROWS * self.unit
        if len(self.scores) < LEAST_SEARCHED_SCORES or whole < 20 * reach:
            return []

        def score_at(below: Floats) -> Floats:
            return np.asarray(np.interp(below, self._below[1:] - self.weights / 2, self.scores))

        def falls_over(share: float, last: int) -> bool:
            """Whether the last share of the rows spans clearly more scores than the share before it."""
            earlier, latest = np.diff(score_at(self._below[last + 1] - whole * share * np.array([2, 1, 0])))
            return bool(1 + 3 * np.sqrt(2 * self.unit / (share * whole)) < latest / earlier)

        def is_falling(last: int) -> bool:
            return falls_over(0.05, last) or falls_over(0.2, last)

        safest, next_safest = np.diff(score_at(whole * np.array([0, 0.05, 0.1])))
        if (
            safest < 1.5 * next_safest
        ):  # the scores end abruptly on the safe side too, as bounded features make them
            return []
        beyond = whole - self._below[1:]
        inner = np.flatnonzero((beyond > reach) & (beyond < MOST_BEYOND * whole))
        below = self._below[inner + 1]
        thinning = (score_at(below + reach) - score_at(below)) / (score_at(below) - score_at(below - reach))
        return [*filter(is_falling, [*inner[np.argsort(-thinning)[:1]].tolist(), len(self.scores) - 1])]


@dataclass(frozen=True)
class TruncationAnalysis(Analysis):
    name = "truncation"
    builds_on = ("challenger",)
    scorers: tuple[Scorer, ...]
    every: int = 1

    @classmethod
    def planned(cls, run: Run) -> Self | None:
        scorers = tuple(scorer for scorer in (run.scorer, run.rival) if scorer and not scorer.grades)
        return cls(scorers) if scorers and (run.scorer.thresholds or run.rival) else None

    def ready(self, checked: Checked, inspected: None) -> Self:
        return replace(self, every=checked.facts.rows_read // SAMPLE_ROWS | 1)

    def collect(self, rows: pl.DataFrame) -> list[pl.DataFrame]:
        names = [ROW, LABEL, *(scorer.risk for scorer in self.scorers), *([WEIGHT] if WEIGHT in rows else [])]
        numbers = rows[ROW].to_numpy()
        if len(numbers) and numbers[-1] - numbers[0] + 1 == len(numbers):  # No row was left out.
            return [rows.select(names)[np.arange(-numbers[0] % self.every, len(numbers), self.every)]]
        return [rows.select(names).filter(numbers % self.every == 0)]

    def finish(self, collected: list[pl.DataFrame], observed: Observed) -> Result:
        sample = pl.concat(collected).sort(ROW)
        cluster_rows = observed.subject().distribution.whole.cluster_rows
        for scorer in self.scorers if sample.height else ():
            density, cuts = _density(sample, scorer, cluster_rows), _cuts(scorer)
            margin = 1e-9 if scorer.scale.safer else -1e-9  # Points at the cut-off are approved.
            at_cuts = [int(np.searchsorted(density.scores, cut + margin)) - 1 for cut in cuts]
            # A threshold beyond the last score is its edge only if it is within a step of it.
            step = np.diff(density.scores[-SCAN_ROWS:]).max(initial=0)
            at_cuts = [
                last for last, cut in zip(at_cuts, cuts, strict=True) if cut <= density.scores[-1] + 3 * step
            ]
            for last in (*at_cuts, *density.edges()):
                if drop := density.drop_after(last) or (last in at_cuts and density.ends_crowded(last)):
                    found, expected = (rows * self.every for rows in drop)
                    return Result(
                        inputs={"truncation": Truncation(scorer.role, last in at_cuts, found, expected)}
                    )
        return Result()


def _spread_out(risks: Floats, scorer: Scorer) -> Floats:
    return risks if scorer.risk_scale.ranks else logit(np.clip(risks, EPSILON, 1 - EPSILON))


def _cuts(scorer: Scorer) -> Floats:
    fixed = [cut for cut in scorer.thresholds.values() if not isinstance(cut, ThresholdBy)]
    return _spread_out(scorer.scale.risk(np.array(fixed, float)), scorer)


def _density(sample: pl.DataFrame, scorer: Scorer, cluster_rows: float) -> Density:
    scores, places = np.unique(_spread_out(sample[scorer.risk].to_numpy(), scorer), return_inverse=True)
    given = floats(sample, WEIGHT)
    weights = np.ones(sample.height) if given is None else given
    events = np.bincount(places, weights * sample[LABEL].fill_null(False).to_numpy()).astype(float)
    unit = float(weights.max()) * min(cluster_rows, sample.height / len(scores))
    return Density(scores, np.bincount(places, weights).astype(float), events, unit)
