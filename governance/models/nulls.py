"""Probe a model for the columns in which it cannot take a missing value."""

import warnings
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from governance.columns import Need
from governance.models.base import Model


def probe_nulls(model: Model, examples: Mapping[str, str]) -> tuple[Need, ...]:
    """Return the model's needs, with gaps forbidden where one stops it from scoring a made-up row.

    `examples` holds a known value of each categorical column.
    """

    def scores(blank: Collection[str]) -> bool:
        row = pl.DataFrame(
            pl.Series(
                need.column,
                [None if need.column in blank else examples.get(need.column, 1.0)],
                pl.String if need.column in examples else pl.Float64,
            )
            for need in model.features
        )
        try:
            with warnings.catch_warnings(action="ignore"):
                return bool(np.isfinite(model.predict(row)).all())
        except Exception:
            return False

    if scores({need.column for need in model.features}) or not scores(()):
        return model.features
    return tuple(replace(need, nullable=need.nullable and scores({need.column})) for need in model.features)
