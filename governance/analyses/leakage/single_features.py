"""Score a sample by each feature alone, in the way that separates the classes best."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from governance.analyses.base import Observed
from governance.engine.aliases import CLUSTER, LABEL, WEIGHT
from governance.stats.rows import Rows
from governance.stats.sums import Flags, Floats, Indexes
from governance.stats.tally import Tally


def lone_features(sample: pl.DataFrame, features: Mapping[str, str], observed: Observed) -> dict[str, Tally]:
    labels, weights = sample[LABEL].to_numpy(), sample[WEIGHT].to_numpy()
    clusters = sample[CLUSTER].to_numpy() if CLUSTER in sample else None
    # A cluster stays in one half. Otherwise any feature that tells cards apart would seem to leak the label.
    units = np.arange(len(labels)) if clusters is None else np.unique(clusters, return_inverse=True)[1]
    halves = np.random.default_rng(observed.run.plan.seed).permutation(len(labels))[units] % 2 == 0
    # With the classes balanced, a value that is new to one half scores in the middle.
    balanced = weights / np.where(labels, weights[labels].sum(), weights[~labels].sum())

    of_events, of_others = balanced[labels], balanced * ~labels

    def area(ranks: Indexes) -> float:
        others = np.bincount(ranks, of_others)
        return float((of_events * (np.cumsum(others) - others / 2)[ranks[labels]]).sum())

    def best(alias: str) -> Tally:
        values = sample[alias]
        codes = value_codes(values)
        top, candidates = codes.max() + 1, []
        if top <= len(codes) or not values.dtype.is_numeric():  # with no repeats, every rate is the same
            rates = _cross_fitted(codes, labels, balanced, halves)
            candidates.append((area(_ranks(rates)), rates))
        if values.dtype.is_numeric():
            # Missing values first, then last.
            for ranks in (codes, np.where(codes == 0, top, codes)) if values.has_nulls() else (codes,):
                rising = area(ranks)
                candidates.append((rising, ranks / top) if rising >= 0.5 else (1 - rising, 1 - ranks / top))
        _, scores = max(candidates, key=lambda candidate: candidate[0])
        return Tally.of(
            labels, Rows(scores, {None: scores >= 0.5}, weights, clusters=clusters, probability=False)
        )

    return dict(zip(features, observed.executor.results(best, iter(features.values())), strict=True))


def value_codes(values: pl.Series) -> Indexes:
    """Number the distinct values in order from 1, with 0 for a missing one."""
    if values.dtype.is_float() and not values.has_nulls():
        return _ranks(values.to_numpy())
    return np.asarray(values.rank("dense").fill_null(0).to_numpy().astype(np.intp))


def _ranks(values: Floats) -> Indexes:
    return np.asarray(np.unique(values, return_inverse=True)[1] + 1)


def _cross_fitted(codes: Indexes, labels: Flags, weights: Floats, halves: Flags) -> Floats:
    """Score each row by the event rate of its value in the other half of the sample."""
    size = codes.max() + 1
    events, everything = (
        np.bincount(codes + size * halves, layer, 2 * size) for layer in (weights * labels, weights)
    )
    rates = np.divide(events, everything, out=np.full(2 * size, 0.5), where=everything > 0)
    return np.asarray(rates[codes + size * ~halves])
