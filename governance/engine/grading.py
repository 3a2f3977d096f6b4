"""Each row's grade on a master scale."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from governance.errors import InputError
from governance.record.scoring import Grade
from governance.stats.sums import Floats, Indexes


def by_name(scale: Sequence[Grade], grades: pl.Series) -> Indexes:
    names = [grade.name for grade in scale]
    return np.asarray(grades.replace_strict(names, range(len(names)), return_dtype=pl.Int64).to_numpy())


def on_edge(scores: Floats, edge: Floats | float) -> Floats:
    """Snap scores to a grade's edge if they miss it only by rounding, as 0.7 does in 32 bits."""
    narrowed = np.asarray(edge, np.float32).astype(float)
    short = (narrowed < edge) & (narrowed != 0)
    return np.where(short & (scores == narrowed), edge, scores) if short.any() else scores


def by_points(scale: Sequence[Grade], points: Floats, place: str) -> Indexes:
    """Give each row the grade with the highest min_points that it reaches."""
    floors = np.array([-np.inf if grade.min_points is None else grade.min_points for grade in scale])
    order = np.argsort(floors)
    next_up = np.searchsorted(floors[order], points, side="right").clip(max=len(scale) - 1)
    points = on_edge(points, floors[order][next_up])
    reached = np.searchsorted(floors[order], points, side="right")
    if not reached.all():
        raise InputError(
            f"a score of {points.min():g} is below every min_points, so it has no grade.",
            f"Leave min_points empty for '{scale[order[0]].name}' to give it all lower scores.",
            place=place,
        )
    return order[reached - 1]
