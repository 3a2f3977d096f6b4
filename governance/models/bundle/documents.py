"""The bundle's JSON documents."""

import polars as pl
from pydantic import Field

from governance.models.bundle.encoding import Feature
from governance.models.bundle.members import MemberName
from governance.models.bundle.stack import Stack
from governance.record import Training
from governance.record.base import Stored

Cells = dict[str, list[float | str | None]]
"""A table's values, by column."""


class Ensemble(Stored):
    features: tuple[Feature, ...] = Field(min_length=1)
    stack: Stack
    threshold: float = Field(ge=0, le=1)
    training: Training


class ReferenceRows(Stored):
    """Synthetic rows, with what XGBoost, torch and scikit-learn made of them when the bundle was trained."""

    rows: Cells
    member_margins: dict[MemberName, list[float]]
    final_margins: list[float] = Field(min_length=1)
    threshold: float
    """A second copy, because no score would show that the first had been edited."""


def as_frame(rows: Cells, features: tuple[Feature, ...]) -> pl.DataFrame:
    types = {feature.name: pl.Float64 if feature.kind == "number" else pl.String for feature in features}
    return pl.DataFrame(rows, schema=types)
