"""Generate the synthetic rows that a bundle checks itself against."""

import numpy as np
import polars as pl

from governance.models.bundle.documents import Cells
from governance.models.bundle.encoding import LARGEST, Feature
from governance.training.fitted import LabelArray

_ROWS = 64
_MISSING_SHARE = 0.1


def synthetic_rows(
    frame: pl.DataFrame, labels: LabelArray, features: tuple[Feature, ...], seed: int
) -> Cells:
    """Draw each column on its own, so that no row is a customer's.

    Every category with an indicator appears. The last row has no values at all, and the rows
    just before it lack some.
    """
    random = np.random.default_rng(seed)
    count = max(_ROWS, *(feature.width for feature in features))
    rows: Cells = {}
    for feature in features:
        values: list[float | str | None] = []
        if feature.kind == "number":
            values += _numbers(frame.get_column(feature.name).to_numpy(), labels, count, random)
        else:
            names = feature.categories + feature.pooled[:1]
            values += [names[place % len(names)] for place in random.permutation(count)]
        gapped = [None if random.random() < _MISSING_SHARE else value for value in values[: _ROWS // 2]]
        rows[feature.name] = [*values, *gapped, None]
    return rows


def _numbers(column: np.ndarray, labels: LabelArray, count: int, random: np.random.Generator) -> list[float]:
    """Draw about the events' median and the non-events' in turn, to reach both ends of the score range."""
    column = column.clip(-LARGEST, LARGEST).astype(np.float64)
    present = ~np.isnan(column)
    classes = [
        column[present & side] if (present & side).any() else column[present] for side in (labels, ~labels)
    ]
    low, middle, high = np.resize([np.quantile(part, [0.25, 0.5, 0.75]) for part in classes], (count, 3)).T
    spread = np.where(high > low, (high - low) / 1.35, column[present].std())
    return [float(f"{value:.6g}") for value in random.normal(middle, spread)]
