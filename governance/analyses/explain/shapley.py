"""Shapley values for a model that can only be asked for scores.

A feature that is left out takes a background row's value (interventional Shapley values, as in Štrumbelj and
Kononenko 2014). The background and the orders are fixed by the seed, so a row's values do not depend on the
rows that it is explained with.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from governance.models.contributions import Contributions
from governance.stats.sums import Flags, Floats, Indexes

ScoreFunction = Callable[[pl.DataFrame], Floats]

CELLS_AT_ONCE = 2_000_000
"""The most values in one frame of made-up rows."""
SCORINGS_PER_ROW = 640
FEWEST_PATHS, MOST_PATHS = 8, 48
FEWEST_CENTRING_ROWS, MOST_CENTRING_ROWS = 30, 400
CENTRING_CELLS, ADDITIVE_CELLS = 10_000_000, 100_000_000
"""The made-up values that centring may cost, for sampled paths and for additive terms."""
ADDITIVE_TOLERANCE = 1e-7
"""Of a score's size, or of 1 if it is smaller. It allows for rounding in 64-bit floats."""


def mixed_rows(pool: pl.DataFrame, own: Indexes, donors: Indexes, keeps: Flags) -> pl.DataFrame:
    """Make rows from two rows of the pool each. A feature is the `own` row's where its last axis in `keeps`
    is true, and else the donor's. The three arrays broadcast.
    """
    return pl.DataFrame(
        [column.gather(np.where(keeps[..., at], own, donors).ravel()) for at, column in enumerate(pool)]
    )


def stacked(*frames: pl.DataFrame) -> pl.DataFrame:
    return pl.concat(frames, how="vertical_relaxed", rechunk=True)


def in_chunks(rows: pl.DataFrame, scorings_per_row: int) -> Iterator[pl.DataFrame]:
    return rows.iter_slices(max(CELLS_AT_ONCE // (scorings_per_row * rows.width), 1))


@dataclass(frozen=True)
class AdditiveTerms:
    """Exact Shapley values for a score that is a sum of one term for each feature, as a linear model's is."""

    score: ScoreFunction
    background: pl.DataFrame

    def holds(self, rows: pl.DataFrame) -> bool:
        terms = Contributions(self._terms(rows), np.full(rows.height, self._anchor_score))
        return bool(adds_up(terms, self.score(rows)).all())

    def contributions(self, rows: pl.DataFrame) -> Contributions:
        base = float(self._anchor_score + self._means.sum())
        return Contributions(self._terms(rows) - self._means, np.full(rows.height, base))

    @cached_property
    def _anchor(self) -> pl.DataFrame:
        """The row of the median score, which is the least likely to push a probability to 0 or 1."""
        order = np.argsort(self.score(self.background), kind="stable")
        return self.background[int(order[len(order) // 2])]

    @cached_property
    def _anchor_score(self) -> float:
        return float(self.score(self._anchor)[0])

    @cached_property
    def _means(self) -> Floats:
        rows = self.background.head(max(ADDITIVE_CELLS // self.background.width**2, FEWEST_CENTRING_ROWS))
        return np.asarray(self._terms(rows).mean(axis=0))

    def _terms(self, rows: pl.DataFrame) -> Floats:
        """Give the anchor each row's value of one feature at a time."""
        terms = []
        for chunk in in_chunks(rows, rows.width):
            own, keeps = np.arange(chunk.height)[:, None], np.eye(rows.width, dtype=bool)
            made_up = mixed_rows(stacked(chunk, self._anchor), own, np.array(chunk.height), keeps)
            terms.append(self.score(made_up).reshape(chunk.shape) - self._anchor_score)
        return np.concatenate(terms)


def adds_up(contributions: Contributions, scores: Floats, tolerance: float = ADDITIVE_TOLERANCE) -> Flags:
    return np.asarray(np.abs(contributions.total - scores) <= tolerance * np.maximum(np.abs(scores), 1))


@dataclass(frozen=True)
class SampledPaths:
    """Walks from a few background rows to a row, a feature at a time, in a random order and in its reverse.

    Each walk's steps add up to the difference of two scores, so the values add up exactly. The two orders
    together are exact for interactions of two features.
    """

    score: ScoreFunction
    background: pl.DataFrame
    """In random order."""
    seed: int

    @property
    def scorings_per_row(self) -> int:
        return self._paths * 2 * max(self.background.width - 1, 1)

    def contributions(self, rows: pl.DataFrame) -> Contributions:
        offsets, offset_variances = self._centring
        values, variances = [], []
        for steps in self._steps(rows):
            steps -= offsets
            values.append(steps.mean(axis=1))
            variances.append(steps.var(axis=1, ddof=1) / self._paths + offset_variances)
        base = float(self._start_scores.mean() + offsets.mean(axis=0).sum())
        errors = np.sqrt(np.concatenate(variances))
        return Contributions(np.concatenate(values), np.full(rows.height, base), errors)

    @cached_property
    def _paths(self) -> int:
        return int(np.clip(SCORINGS_PER_ROW // (2 * self.background.width), FEWEST_PATHS, MOST_PATHS))

    @cached_property
    def _starts(self) -> pl.DataFrame:
        return self.background[np.arange(self._paths) % self.background.height]

    @cached_property
    def _start_scores(self) -> Floats:
        return self.score(self._starts)

    @cached_property
    def _turns(self) -> Indexes:
        """By path, direction and feature: the step at which the feature takes the row's own value."""
        width, random = self.background.width, np.random.default_rng(self.seed)
        forwards = random.permuted(np.tile(np.arange(width), (self._paths, 1)), axis=1)
        return np.stack([forwards, width - 1 - forwards], axis=1)

    @cached_property
    def _centring(self) -> tuple[Floats, Floats]:
        """Each path's mean steps over many background rows, and the variance of the mean over the paths.

        True Shapley values average 0 over the background. So these means are what the few starting rows
        happen to add to every row, and taking them off leaves only the error that interactions cause.
        """
        affordable = CENTRING_CELLS // (self.scorings_per_row * self.background.width)
        rows = self.background.head(int(np.clip(affordable, FEWEST_CENTRING_ROWS, MOST_CENTRING_ROWS)))
        steps = np.concatenate(list(self._steps(rows)))
        return steps.mean(axis=0), steps.mean(axis=1).var(axis=0, ddof=1) / rows.height

    def _steps(self, rows: pl.DataFrame) -> Iterator[Floats]:
        """Yield, by row, path and feature, the feature's step, averaged over the two directions."""
        keeps = self._turns[:, :, None, :] < np.arange(1, rows.width)[:, None]
        for chunk in in_chunks(rows, self.scorings_per_row):
            own = np.arange(chunk.height)[:, None, None, None]
            starts = chunk.height + np.arange(self._paths)[:, None, None]
            walks = np.empty((chunk.height, self._paths, 2, rows.width + 1))
            walks[..., 0] = self._start_scores[:, None]
            walks[..., -1] = self.score(chunk)[:, None, None]
            between = self.score(mixed_rows(stacked(chunk, self._starts), own, starts, keeps))
            walks[..., 1:-1] = between.reshape(walks[..., 1:-1].shape)
            yield np.take_along_axis(np.diff(walks), self._turns[None], axis=-1).mean(axis=2)
