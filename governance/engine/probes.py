"""Question the model and the features on a sample: permute, blank, add noise, and try each feature alone."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import polars as pl

from governance.engine.aliases import LABEL
from governance.engine.executor import LocalExecutor
from governance.engine.scorer import Scorer
from governance.engine.tallying import Sampled
from governance.errors import InputError
from governance.metrics.influence import area_under_roc
from governance.metrics.paired import Pair
from governance.metrics.subject import Probes
from governance.metrics.sums import Flags, Floats, Indexes
from governance.metrics.tally import Tally
from governance.progress import Progress

LEAST_DISTINCT = 21
"""A numeric feature with fewer distinct values is taken for a code, and gets no noise."""


def probe(
    scorer: Scorer, sample: Sampled, noise: float, seed: int, executor: LocalExecutor, progress: Progress
) -> tuple[Probes, list[str]]:
    """Return the model's results after each change, and the features that were given noise."""
    features, labels, weights = scorer.features(sample.rows), sample.rows[LABEL].to_numpy(), sample.weights
    random = np.random.default_rng(seed)
    scores = scorer.predict(features)
    base = Tally.of(labels, scores, scorer.threshold, weights=weights)

    def paired(changed: list[pl.Series]) -> Pair:
        after = scorer.predict(features.with_columns(changed))
        tally = Tally.of(labels, after, scorer.threshold, weights=weights)
        return Pair.of(base, tally, (scores[~labels], after[~labels]), weights[~labels])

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
        found = {}
        for name, pair in zip(names, executor.results(change, iter(names)), strict=True):
            found[name] = pair
            progress(step, len(found), len(names))
        return found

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


def single_features(sample: Sampled, features: Mapping[str, str], seed: int) -> dict[str, Tally]:
    """Score the sample by each feature alone, in the way that separates the classes best."""
    labels, weights = sample.rows[LABEL].to_numpy(), sample.weights
    halves = np.random.default_rng(seed).permutation(len(labels)) % 2 == 0
    # With the classes balanced, a value that is new to one half scores in the middle.
    balanced = weights / np.where(labels, weights[labels].sum(), weights[~labels].sum())
    tallies = {}
    for name, alias in features.items():
        values = sample.rows[alias]
        codes = values.rank("dense").fill_null(0).to_numpy().astype(np.intp)
        candidates = [_cross_fitted(codes, labels, balanced, halves)]
        if values.dtype.is_numeric():
            top = codes.max() + 1
            for ranks in (codes, np.where(codes == 0, top, codes)):  # missing values first, then last
                candidates += [ranks / top, 1 - ranks / top]
        best = max(candidates, key=lambda scores: _area(scores, labels, weights))
        tallies[name] = Tally.of(labels, best, 0.5, weights=weights)
    return tallies


def _cross_fitted(codes: Indexes, labels: Flags, weights: Floats, halves: Flags) -> Floats:
    """Score each row by the event rate of its value in the other half of the sample."""
    scores, size = np.zeros(len(codes)), codes.max() + 1
    for half in (halves, ~halves):
        events = np.bincount(codes[half], weights[half] * labels[half], size)
        everything = np.bincount(codes[half], weights[half], size)
        scores[~half] = np.divide(events, everything, out=np.full(size, 0.5), where=everything > 0)[
            codes[~half]
        ]
    return scores


def _area(scores: Floats, labels: Flags, weights: Floats) -> float:
    tally = Tally.of(labels, scores, 0.5, weights=weights)
    return area_under_roc(tally.ranks).value if tally.event_rows and tally.other_rows else 0.0
