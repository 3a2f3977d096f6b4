"""From rows' contributions to each feature's share and the shape of its effect."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from governance.analyses.explain.samples import WeightedSample
from governance.formatting import shortened
from governance.personal import FEW_VALUES, has_personal_name, may_be_personal
from governance.record.explain import EffectBand
from governance.stats.intervals import Estimate, normal
from governance.stats.sums import Flags, Floats

BANDS = 10
FEWEST_ROWS = 5
"""A mean over fewer rows would come close to showing a row."""


def sizes(values: Floats, sample: WeightedSample) -> Floats:
    """Return each row's distance from the feature's mean contribution. A constant's is exactly 0."""
    return np.asarray(np.abs(values - sample.mean(values)) * (np.ptp(values, axis=0) > 1e-12))


def shares(distances: Floats, sample: WeightedSample, confidence: float) -> list[Estimate]:
    """Estimate each feature's part of the sum of the mean distances."""
    means = sample.mean(distances)
    if not means.any():
        return [Estimate(None, reason="Every sampled row has the same score.")] * len(means)
    parts = means / means.sum()
    variances = sample.variance_of_mean(distances - np.outer(distances.sum(axis=1), parts)) / means.sum() ** 2
    return [
        normal(float(part), float(variance), confidence, "delta")
        if 0 < part < 1
        else sample.share(np.full(len(distances), bool(part)), confidence)
        for part, variance in zip(parts, variances, strict=True)
    ]


def shape(feature: pl.Series, contributions: Floats, sample: WeightedSample) -> list[EffectBand]:
    """Return the mean contribution in up to ten bands of a number, or of the commonest categories."""
    if not (feature.dtype.is_numeric() or feature.dtype in (pl.String, pl.Boolean, pl.Categorical, pl.Enum)):
        return []
    if has_personal_name(feature.name) and feature.n_unique() > FEW_VALUES:
        return []
    centred, weights = contributions - sample.mean(contributions), sample.weights
    bands = _ranges(feature, weights) if feature.dtype.is_numeric() else _categories(feature.cast(pl.String))
    return [
        EffectBand(
            share=float(weights[inside].sum()),
            contribution=float(np.average(centred[inside], weights=weights[inside])),
            **description,
        )
        for description, inside in [*bands, ({"kind": "missing"}, feature.is_null().to_numpy())]
        if inside.sum() >= FEWEST_ROWS
    ]


def rounded(value: float, step: float) -> float:
    """Round to two digits of `step`, so that no row's own value is shown.

    >>> rounded(51234.56, 4000), rounded(2019, 1), rounded(0.73519, 0.04)
    (51200.0, 2019.0, 0.735)
    """
    return float(round(float(value), 1 - int(np.floor(np.log10(step))))) + 0.0


def _ranges(feature: pl.Series, weights: Floats) -> Iterator[tuple[dict[str, Any], Flags]]:
    numbers = feature.cast(pl.Float64).to_numpy()
    known = ~np.isnan(numbers)
    if not known.any():
        return
    cuts = np.unique(numbers[known])
    if len(cuts) > BANDS:
        levels = np.arange(BANDS) / BANDS
        deciles = np.quantile(numbers[known], levels, weights=weights[known], method="inverted_cdf")
        # A value that fills a band or more gets one to itself.
        tied = deciles[1:][np.diff(deciles) == 0]
        cuts = np.union1d(deciles, cuts[np.searchsorted(cuts, tied, side="right").clip(max=len(cuts) - 1)])
    edges, done = [], 0
    for cut, step in zip(cuts[1:], np.diff(cuts), strict=True):
        below = int((numbers < cut).sum())
        if min(below - done, known.sum() - below) >= FEWEST_ROWS:  # else the band joins its neighbour
            edges.append(rounded(cut, step))
            done = below
    # Edges take the column's own precision, so that a 32-bit 0.7 is not below the edge 0.7.
    stored = np.array(edges, np.float32 if feature.dtype == pl.Float32 else np.float64)
    places = np.searchsorted(stored, numbers, side="right")
    for place, (low, high) in enumerate(zip([None, *edges], [*edges, None], strict=True)):
        yield {"kind": "range", "at_least": low, "below": high}, known & (places == place)


def _categories(feature: pl.Series) -> Iterator[tuple[dict[str, Any], Flags]]:
    counts = (
        feature.rename("value").drop_nulls().value_counts().sort("count", "value", descending=[True, False])
    )
    shown = counts.filter(pl.col("count") >= FEWEST_ROWS, ~may_be_personal(counts["value"], counts.height))
    names = shown["value"].head(BANDS).to_list()
    for name in sorted(names):
        yield {"kind": "category", "category": shortened(name)}, feature.eq_missing(name).to_numpy()
    yield {"kind": "other"}, (~feature.is_in(names)).fill_null(False).to_numpy()
