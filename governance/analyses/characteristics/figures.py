"""Turn one feature's counts in each sample into its part of the record."""

import math
from collections.abc import Iterator, Mapping
from itertools import pairwise

import numpy as np

from governance.analyses.characteristics.binning import Binned
from governance.analyses.characteristics.counting import BinCounts
from governance.analyses.drift.histogram import Histogram
from governance.record.open_model.characteristics import BinFigures, Characteristic, FeatureFigures

REFERENCE, HOLDOUT = "reference", "holdout"
CLEAR = 2.576
"""Standard errors. Two bins of equal risk are this far out of order in 1 case of 200."""


def characteristic(feature: Binned, samples: Mapping[str, BinCounts], *, with_bins: bool) -> Characteristic:
    reference = samples.get(REFERENCE)
    summaries = []
    for name, counts in samples.items():
        before = None if counts is reference else reference
        summaries.append(
            FeatureFigures(
                sample=name,
                information_value=information(counts),
                reversals=_reversals(feature, counts, before),
                psi=_divergence(before.rows, counts.rows) if before else None,
                points_shift=float((counts.shares - before.shares) @ feature.points)
                if before and feature.points is not None
                else None,
            )
        )
    bins = list(_bins(feature, samples)) if with_bins else []
    return Characteristic(name=feature.name, samples=summaries, bins=bins)


def information(counts: BinCounts) -> float | None:
    return _divergence(counts.events, counts.non_events) if counts.has_both_classes else None


def _divergence(first: Histogram, second: Histogram) -> float:
    used = first.weights + second.weights > 0
    before, after = first.shares[used], second.shares[used]
    return float((after - before) @ np.log(after / before))


def _bins(feature: Binned, samples: Mapping[str, BinCounts]) -> Iterator[BinFigures]:
    for position, label in enumerate(feature.labels):
        if feature.points is None and not any(counts.shares[position] for counts in samples.values()):
            continue
        for name, counts in samples.items():
            yield BinFigures(
                bin=label,
                sample=name,
                share=counts.shares[position],
                event_rate=_known(counts.event_rates[position]),
                woe=_known(counts.woe[position]),
                points=None if feature.points is None else feature.points[position],
            )


def _known(value: float) -> float | None:
    return None if math.isnan(value) else value


def _reversals(feature: Binned, counts: BinCounts, reference: BinCounts | None) -> int | None:
    """Count the neighbours whose event rates clearly run against their points, or the reference's.

    A category's neighbours are those next to it in points, or in the reference's event rate.
    """
    if not counts.has_both_classes:
        return None
    if feature.risks is not None:
        risks, filled = feature.risks, counts.labelled > 0
    elif reference and reference.has_both_classes:
        risks, filled = reference.event_rates, (counts.labelled > 0) & (reference.labelled > 0)
    else:
        return None
    order = (int(position) for position in feature.ordered or np.argsort(risks) if filled[position])
    return sum(
        bool(np.sign(risks[second] - risks[first]) * counts.rise(first, second) < -CLEAR)
        for first, second in pairwise(order)
        if feature.risks is not None or (reference and abs(reference.rise(first, second)) > CLEAR)
    )
