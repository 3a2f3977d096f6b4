"""Perturb the model's features on a sample: permute one, blank it, or add noise to all."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from governance.analyses.base import Observed
from governance.analyses.explain.metrics import Probes
from governance.engine.aliases import LABEL, WEIGHT
from governance.errors import InputError
from governance.stats.paired import Pair
from governance.stats.rows import Rows
from governance.stats.sums import Floats

LEAST_DISTINCT = 21
"""A numeric feature with fewer distinct values is taken for a code, and gets no noise."""


def perturb(sample: pl.DataFrame, noise: float, observed: Observed) -> tuple[Probes, list[str]]:
    """Return the model's results after each change, and the features that were given noise."""
    scorer, progress = observed.run.scorer, observed.run.progress
    features, labels, weights = scorer.features(sample), sample[LABEL].to_numpy(), sample[WEIGHT].to_numpy()
    random = np.random.default_rng(observed.run.plan.seed)

    def scored(changed: list[pl.Series]) -> Rows:
        rows = sample.with_columns(values.alias(scorer.alias(values.name)) for values in changed)
        return scorer.rows(rows.with_columns(scorer.score(rows)))

    base = scored([])

    def paired(changed: list[pl.Series]) -> Pair:
        return Pair.of(labels, base, scored(changed))

    # The sample is rich in events, so donors are drawn by weight to look like the whole holdout.
    donors = random.choice(len(weights), len(weights), p=weights / weights.sum())
    nullable = [need.column for need in scorer.needs.values() if need.nullable]
    noisy = [_noisy(values, weights, noise, random) for values in features if _is_continuous(values)]

    def permuted(name: str) -> Pair:
        return paired([features[name].gather(donors)])

    def blanked(name: str) -> Pair | None:
        try:
            return paired([features[name].clear(features.height)])
        except InputError:  # a function cannot say beforehand that it takes no missing values
            return None

    def each(step: str, change: Callable[[str], Any], names: list[str]) -> dict[str, Any]:
        results = {}
        for name, pair in zip(names, observed.executor.results(change, iter(names)), strict=True):
            results[name] = pair
            progress(step, len(results), len(names))
        return results

    probes = Probes(
        each("Permuting features", permuted, features.columns),
        each("Blanking features", blanked, nullable),
        paired(noisy) if noisy else None,
    )
    return probes, [values.name for values in noisy]


def _is_continuous(values: pl.Series) -> bool:
    return values.dtype.is_numeric() and values.drop_nulls().n_unique() >= LEAST_DISTINCT


def _noisy(values: pl.Series, weights: Floats, noise: float, random: np.random.Generator) -> pl.Series:
    """Add Gaussian noise, keeping values within the range seen and whole numbers whole."""
    numbers = values.cast(pl.Float64).to_numpy()
    known = ~np.isnan(numbers)
    seen = numbers[known]
    spread = np.sqrt(
        np.average((seen - np.average(seen, weights=weights[known])) ** 2, weights=weights[known])
    )
    moved = np.clip(numbers + random.normal(0, noise * spread, len(numbers)), seen.min(), seen.max())
    whole = np.array_equal(seen, seen.round())
    return pl.Series(values.name, moved.round() if whole else moved, nan_to_null=True).cast(values.dtype)
