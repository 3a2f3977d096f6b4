"""Test whether a feature acts in its expected direction, by moving it alone through its values.

Each tested row gives a curve of its risk (individual conditional expectation; Goldstein and others 2015). The
curves are turned so that they should never fall. Those of unconstrained trees jitter, so a fall is weighed
against the curve's whole movement, up and down.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view

from governance.analyses.explain.effects import rounded
from governance.analyses.explain.explainer import Explainer
from governance.analyses.explain.samples import WeightedSample
from governance.analyses.explain.shapley import in_chunks
from governance.record.explain import Direction, ExpectedDirection, Reversal
from governance.stats.intervals import Estimate
from governance.stats.sums import Flags, Floats

TESTED_ROWS = 1_000
QUANTILES, RISKY_QUANTILES, RARE_QUANTILES = 40, 10, 4
RISKY_SHARE = 0.01
"""The riskiest rows add values of their own, because a rare event's signal may lie far out in a tail."""
STEP = 4
"""A row's own value is first moved this many places along the grid: about a tenth of the rows."""
ROUNDING = 1e-4
"""A change below this share of the scores' standard deviation is none."""


@dataclass(frozen=True)
class Rule:
    """A reversal is clear if enough rows' curves fall far enough between the same two places."""

    window: int
    """The curves are first averaged over this many places of the grid."""
    rows: float
    of_movement: float
    """The least fall, as a share of the curve's whole movement."""
    of_spread: float
    """The least fall, in standard deviations of the score."""
    of_range: float = 0
    """The least fall of the mean curve, as a share of its range."""


RULES = (
    Rule(window=8, rows=0.5, of_movement=0.05, of_spread=0.002, of_range=0.75),  # over the whole range
    Rule(window=8, rows=0.2, of_movement=0.12, of_spread=0.1),  # over a part of it
    Rule(window=8, rows=0.03, of_movement=0.3, of_spread=0.25),  # for a few rows
)
WITHOUT_JITTER = Rule(window=1, rows=0.5, of_movement=0.1, of_spread=0.1)
"""For a points table or a linear model, in which one bin out of order is no accident."""
ANY_FALL = Rule(window=1, rows=0, of_movement=0, of_spread=ROUNDING)


def measure_direction(
    explainer: Explainer, sample: WeightedSample, name: str, expected: Direction, confidence: float
) -> tuple[ExpectedDirection, Estimate]:
    """Return where the feature acts most against the expectation, and the share of rows on which it does."""
    scorer = explainer.scorer
    alias = scorer.alias(name)
    has_value = sample.rows[alias].is_not_null()
    if scorer.spec.missing_value is not None:
        has_value &= sample.rows[alias].ne_missing(scorer.spec.missing_value)
    known = sample.where(has_value)
    if known.rows[alias].n_unique() < 2:
        reason = "The sampled rows have fewer than two values of it."
        return ExpectedDirection(name=name, expected=expected, rows=0), Estimate(None, reason=reason)
    grid, tested = _grid(known.rows[alias], known.rows[scorer.risk]).alias(name), known.head(TESTED_ROWS)
    features = scorer.features(tested.rows)
    sign = explainer.riskier * (1 if expected == "riskier" else -1)
    scores, curves = sign * explainer.score(features), sign * _curves(explainer, features, grid)
    spread = float(scores.std()) or float(curves.std()) or 1.0
    values, places = (column.cast(pl.Float64).to_numpy() for column in (features[name], grid))
    wrong = acts_wrongly(values, places, (curves - scores[:, None]) / spread)
    rules = RULES if explainer.jitters else (*RULES, WITHOUT_JITTER)
    reversal = worst_reversal(curves / spread, places, tested.weights, rules)
    if reversal:
        reversal = reversal.model_copy(update={"change": sign * spread * reversal.change})
    direction = ExpectedDirection(name=name, expected=expected, rows=features.height, reversal=reversal)
    return direction, tested.share(wrong, confidence)


def acts_wrongly(values: Floats, grid: Floats, changes: Floats) -> Flags:
    """Mark the rows whose score first moves the wrong way as the feature rises or, if it never moves, falls.

    `changes` are each row's curve less its own score.
    """
    places = np.arange(len(grid))
    first_above = np.minimum(np.searchsorted(grid, values, "right") + STEP - 1, len(grid) - 1)
    first_below = np.maximum(np.searchsorted(grid, values, "left") - STEP, 0)
    moved = np.abs(changes) > ROUNDING
    rising = moved & (places >= first_above[:, None]) & (grid > values[:, None])
    falling = moved & (places <= first_below[:, None]) & (grid < values[:, None])
    rows = np.arange(len(values))
    on_rising = changes[rows, rising.argmax(axis=1)] < 0
    on_falling = changes[:, ::-1][rows, falling[:, ::-1].argmax(axis=1)] > 0
    return np.asarray(np.where(rising.any(axis=1), on_rising, falling.any(axis=1) & on_falling))


def worst_reversal(curves: Floats, grid: Floats, weights: Floats, rules: tuple[Rule, ...]) -> Reversal | None:
    """Find a fall that meets a rule, or else the largest of any. `curves` are in standard deviations."""
    for rule in (*rules, ANY_FALL):
        if (fall := _fall(curves, weights, rule)) is None:
            continue
        first, last, rows = fall
        # Narrow the stretch to the last peak and the first trough of these rows' own mean curve.
        mean = np.average(curves[rows, first : last + 1], axis=0, weights=weights[rows]).round(9)
        end = int((np.maximum.accumulate(mean) - mean).argmax())
        start = end - int(mean[end::-1].argmax())
        drops = curves[:, first + start] - curves[:, first + end]
        shown, step = drops > ROUNDING, grid[first + end] - grid[first + start]
        if step and shown.any():
            return Reversal(
                start=rounded(grid[first + start], step),
                end=rounded(grid[first + end], step),
                change=-float(np.average(drops[shown], weights=weights[shown])),
                share=float(weights[shown].sum().round(12)),
                is_clear=rule is not ANY_FALL,
            )
    return None


def _fall(curves: Floats, weights: Floats, rule: Rule) -> tuple[int, int, Flags] | None:
    """Return the first and last place of the largest fall that meets the rule, and the rows that show it."""
    smooth = sliding_window_view(curves, rule.window, axis=1).mean(axis=2)
    starts, ends = np.triu_indices(smooth.shape[1], 1)
    falls = smooth[:, starts] - smooth[:, ends]
    movements = np.abs(np.diff(curves)).sum(axis=1, keepdims=True)
    shows = falls >= np.maximum(rule.of_movement * movements, rule.of_spread)
    meets = shows.any(axis=0) & (np.einsum("i,ij->j", weights, shows) >= rule.rows)
    if rule.of_range:
        mean = np.einsum("i,ij->j", weights, smooth)
        meets &= mean[starts] - mean[ends] >= rule.of_range * np.ptp(mean)
    if not meets.any():
        return None
    worst = int((np.einsum("i,ij->j", weights, falls * shows) * meets).argmax())
    return int(starts[worst]), int(ends[worst]) + rule.window - 1, shows[:, worst]


def _grid(values: pl.Series, risks: pl.Series) -> pl.Series:
    """Return rising values that rows really have. A common one is repeated, so that it weighs more."""

    def quantiles(among: pl.Series, count: int) -> pl.Series:
        return among.sort().gather(((np.arange(count) + 0.5) / count * len(among)).astype(int))

    riskiest = risks.arg_sort(descending=True).head(max(round(RISKY_SHARE * len(risks)), RISKY_QUANTILES))
    grid = pl.concat([quantiles(values, QUANTILES), quantiles(values.gather(riskiest), RISKY_QUANTILES)])
    rare = values.filter(~values.is_in(grid.implode()))
    if len(rare) and grid.n_unique() < QUANTILES / 2:
        grid = pl.concat([grid, quantiles(rare, RARE_QUANTILES)])
    return grid.sort()


def _curves(explainer: Explainer, features: pl.DataFrame, grid: pl.Series) -> Floats:
    distinct, curves = grid.unique(maintain_order=True), []
    for chunk in in_chunks(features, len(distinct)):
        rows, places = np.divmod(np.arange(chunk.height * len(distinct)), len(distinct))
        made_up = chunk[rows].with_columns(distinct.gather(places))
        curves.append(explainer.score(made_up).reshape(chunk.height, -1))
    return np.concatenate(curves)[:, grid.rle_id().to_numpy()]
