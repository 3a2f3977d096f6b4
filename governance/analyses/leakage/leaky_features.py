"""Find the features that leak the label."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from governance.analyses.base import Observed
from governance.analyses.leakage.single_features import value_codes
from governance.engine.aliases import CLUSTER, LABEL, WEIGHT
from governance.metrics.ranking import roc_auc
from governance.stats.tally import Tally

NEAR_PERFECT, SURELY_ABOVE = 0.99, 0.975
"""A ROC-AUC, and the lower end of its interval."""
FEWEST_EVENTS, LUCKY_EVENTS = 15, 450
"""With n events, a strong honest feature comes within (n / 450)³ of a ROC-AUC of 1 in 1 holdout of 200."""
MARKED_EVENTS, MARKED_SHARE, MARKED_PRECISION = 30, 0.25, 0.99
LEAST_CORRELATION = 0.3


@dataclass(frozen=True)
class Leak:
    feature: str
    roc_auc: float
    marked_share: float | None
    """If it doesn't rank well enough to show: the share of the events with values that only events have."""
    used: bool
    """Whether the model reads it or, where nobody says what it reads, the scores move with it."""


def leaks(
    sample: pl.DataFrame, features: Mapping[str, str], alone: Mapping[str, Tally], observed: Observed
) -> Iterator[Leak]:
    run = observed.run
    read = (
        [need.column for need in run.scorer.needs.values()] if run.scorer.model else run.plan.model.features
    )
    for name, tally in alone.items():
        if min(tally.event_clusters, tally.other_rows) < FEWEST_EVENTS:
            return
        values, ranking = sample[features[name]], roc_auc(tally, run.policy.confidence)
        area, luck = ranking.value or 0, (tally.event_clusters / LUCKY_EVENTS) ** 3
        ranks = area >= max(NEAR_PERFECT, 1 - luck) or (ranking.low or 0) >= SURELY_ABOVE
        share = None if ranks else _marked_share(values, sample)
        if ranks or share:
            used = name in read if read else _moves_with(values, sample[run.scorer.risk], sample[LABEL])
            yield Leak(name, area, share, used)


def _marked_share(values: pl.Series, sample: pl.DataFrame) -> float | None:
    """Look for a column that is filled in only after an event, and for one that an event wipes or resets."""
    labels, weights = sample[LABEL].to_numpy(), sample[WEIGHT].to_numpy()
    if weights[labels].sum() > 0.8 * weights.sum():  # almost any value is then an event's
        return None
    codes = np.arange(len(values)) if _never_repeats(values) else value_codes(values)
    of_events, of_others = (np.bincount(codes[side], weights[side]).argmax() for side in (labels, ~labels))
    units = sample[CLUSTER].to_numpy() if CLUSTER in sample else np.arange(len(labels))
    for marked in (codes != of_others, codes == of_events):
        events = weights[marked & labels].sum()
        share = float(events / weights[labels].sum())
        pure = events >= MARKED_PRECISION * weights[marked].sum()
        if pure and share >= MARKED_SHARE and len(np.unique(units[marked & labels])) >= MARKED_EVENTS:
            return share
    return None


def _never_repeats(values: pl.Series) -> bool:
    """Whether it is floats that all differ. Sorting tells that far sooner than ranking does."""
    if not values.dtype.is_float() or values.has_nulls():
        return False
    ordered = np.sort(values.to_numpy())
    return bool((ordered[1:] > ordered[:-1]).all())


def _moves_with(values: pl.Series, risks: pl.Series, labels: pl.Series) -> bool:
    """Whether it is clearly rank-correlated with the score among the rows of one class."""
    pairs = pl.DataFrame({"value": values.rank().fill_null(0), "risk": risks, "label": labels})
    correlation = pl.corr("value", "risk", method="spearman").abs().fill_nan(0)
    clear = (correlation >= LEAST_CORRELATION) & (correlation * pl.len().sqrt() >= 4)
    return pairs.group_by("label").agg(clear=clear)["clear"].any()
