"""Find the pairs of features that are nearly the same."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from governance.analyses.characteristics.binning import Binned
from governance.analyses.characteristics.counting import BinCounts
from governance.record.open_model.characteristics import SimilarPair
from governance.stats.sums import Floats

NEARLY_THE_SAME = 0.95
LEAST_ROWS = 30
"""Of each feature's rows, so many must differ from its commonest value, or one row could make the pair."""
MOST_PAIRS = 50


def similar_pairs(sample: pl.DataFrame, features: Sequence[tuple[Binned, BinCounts]]) -> list[SimilarPair]:
    ranks = {feature.name: _ranks(sample, feature, counts) for feature, counts in features}
    ranks = {name: rank for name, rank in ranks.items() if (rank != np.median(rank)).sum() >= LEAST_ROWS}
    if len(ranks) < 2:
        return []
    names, correlations = list(ranks), np.triu(np.corrcoef(list(ranks.values())), 1).round(6)
    pairs = [
        SimilarPair(first=names[first], second=names[second], correlation=correlations[first, second])
        for first, second in np.argwhere(np.abs(correlations) >= NEARLY_THE_SAME)
    ]
    return sorted(pairs, key=lambda pair: -abs(pair.correlation))[:MOST_PAIRS]


def _ranks(sample: pl.DataFrame, feature: Binned, counts: BinCounts) -> Floats:
    """A missing number takes the middle rank, so that gaps in the same rows do not make a pair."""
    values = sample[feature.alias]
    if not (feature.ordered and values.dtype.is_numeric()):
        by_outcome = np.nan_to_num(counts.event_rates) if counts.has_both_classes else counts.shares
        values = pl.Series((by_outcome if feature.risks is None else feature.risks)[feature.index(sample)])
    return np.asarray(values.rank().fill_null((values.count() + 1) / 2).to_numpy())
