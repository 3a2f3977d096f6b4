"""Reasons for an alert: the features on which a row fell furthest behind the rows that just passed."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from governance.analyses.explain.explainer import Explainer
from governance.analyses.explain.shapley import in_chunks, mixed_rows, stacked
from governance.engine.scorer import Scorer
from governance.stats.sums import Floats, Indexes
from governance.tables import ROW

NO_REASON = -1
JUST_PASSED_SHARE = 0.05
FEWEST_JUST_PASSED, MOST_JUST_PASSED = 20, 500
BENCHMARK_SCORINGS = 160_000
ROUNDING = 1e-6
"""A gap below this share of a row's largest is rounding, and no reason."""
DONORS = 8
"""The rows that just passed whose values each tested row is given."""

_DISTANCE = "explain:distance"


@dataclass
class JustPassed:
    """The rows that are nearest to the threshold without being alerts. It adds across batches."""

    nearest: pl.DataFrame
    passed: int

    @classmethod
    def of(cls, scored: pl.DataFrame, scorer: Scorer) -> "JustPassed":
        passed = scored.filter(~scorer.alerted(scored))
        scores, cuts = passed[scorer.own].to_numpy(), scorer.cuts(None, passed)
        distances = np.abs(scores - cuts)
        if scorer.spec.is_probability:  # thresholds that go by a column may differ by orders of magnitude
            distances = distances / cuts
        kept = passed.select(*scorer.needs, ROW).with_columns(pl.Series(_DISTANCE, distances))
        return cls(_nearest(kept, MOST_JUST_PASSED), passed.height)

    def __iadd__(self, other: "JustPassed") -> Self:
        self.nearest = _nearest(stacked(self.nearest, other.nearest), MOST_JUST_PASSED)
        self.passed += other.passed
        return self

    @property
    def rows(self) -> pl.DataFrame:
        return self.nearest.head(max(round(self.passed * JUST_PASSED_SHARE), FEWEST_JUST_PASSED))


def _nearest(rows: pl.DataFrame, most: int) -> pl.DataFrame:
    return rows.bottom_k(most, by=[_DISTANCE, ROW]).sort(_DISTANCE, ROW)


def benchmark_of(explainer: Explainer, passed: pl.DataFrame) -> Floats:
    """Return each feature's mean contribution among the rows that just passed."""
    if explainer.method == "sampled":
        affordable = max(BENCHMARK_SCORINGS // explainer.scorings_per_row, FEWEST_JUST_PASSED)
        passed = passed.gather_every(math.ceil(passed.height / affordable))
    return np.asarray(explainer.contributions(passed).values.mean(axis=0))


def ranked_reasons(values: Floats, benchmark: Floats, riskier: int, most: int) -> Indexes:
    """Return each row's features by place, gravest first. A feature that did it no harm is no reason.

    >>> ranked_reasons(np.array([[30.0, 10.0, 5.0]]), np.array([20.0, 15.0, 25.0]), -1, 4).tolist()
    [[2, 1, -1, -1]]
    """
    gaps = riskier * (values - benchmark)
    order = np.argsort(-gaps, axis=1, kind="stable")[:, :most]
    harms = np.take_along_axis(gaps, order, axis=1) > ROUNDING * np.abs(gaps).max(axis=1, keepdims=True)
    reasons = np.full((len(values), most), NO_REASON)
    reasons[:, : order.shape[1]] = np.where(harms, order, NO_REASON)
    return reasons


def falls_in_risk(
    explainer: Explainer, rows: pl.DataFrame, reasons: Indexes, passed: pl.DataFrame
) -> tuple[Floats, Floats]:
    """Return how far each row's risk falls without its reasons, and without as many other features.

    A feature is taken away by giving it the value of a row that just passed. Where a row has fewer
    other features than reasons, only that many of its gravest reasons are taken away.
    """
    random = np.random.default_rng(explainer.seed)
    falls, done = [], 0
    for chunk in in_chunks(rows, 2 * DONORS):
        by_rank = reasons[done : done + chunk.height, :, None] == np.arange(rows.width)
        done += chunk.height
        is_reason = by_rank.any(axis=1)
        counts = np.minimum(is_reason.sum(axis=1), (~is_reason).sum(axis=1))[:, None, None]
        is_top = (by_rank & (np.arange(reasons.shape[1])[:, None] < counts)).any(axis=1)
        draws = random.random((chunk.height, DONORS, rows.width)) + is_reason[:, None]
        is_other = draws.argsort().argsort() < counts
        taken = np.stack([np.broadcast_to(is_top[:, None], is_other.shape), is_other], axis=1)
        donors = chunk.height + random.integers(passed.height, size=(chunk.height, 1, DONORS))
        made_up = mixed_rows(stacked(chunk, passed), np.arange(chunk.height)[:, None, None], donors, ~taken)
        after = explainer.score(made_up).reshape(chunk.height, 2, DONORS).mean(axis=2)
        falls.append(explainer.riskier * (explainer.score(chunk)[:, None] - after))
    without_reasons, without_others = np.concatenate(falls).T
    return without_reasons, without_others
