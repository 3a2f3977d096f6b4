"""From a table's columns to the matrix of numbers that every member reads."""

import hashlib
from collections.abc import Sequence
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from governance.columns import Need
from governance.record.base import Stored

Matrix = NDArray[np.float32]

LARGEST = np.float32(1e30)
"""Numbers are held within ± this, so that none is infinite as a 32-bit float."""


class Feature(Stored):
    name: str
    kind: Literal["number", "category"]
    categories: tuple[str, ...] = ()
    """Each has an indicator of its own."""
    pooled: tuple[str, ...] = ()
    """Categories that were seen in training, but so rarely that they share one indicator."""
    salt: str | None = None
    """If there is one, the categories that may be a customer's are stored as their `digest`."""

    def digest(self, category: str) -> str:
        return "#" + hashlib.sha256(f"{self.salt}:{category}".encode()).hexdigest()[:12]

    def as_stored(self, values: pl.Series) -> pl.Series:
        """Replace by its digest each value that is not stored as it is."""
        if self.salt is None:
            return values
        unnamed = values.alias("value")  # polars would read some names as patterns.
        others = set(unnamed.drop_nulls().unique()) - {*self.categories, *self.pooled}
        return (
            unnamed.replace({value: self.digest(value) for value in others}).alias(values.name)
            if others
            else values
        )

    @property
    def width(self) -> int:
        return 1 if self.kind == "number" else len(self.categories) + bool(self.pooled)

    def need(self, *, refuse_unseen: bool) -> Need:
        closed = refuse_unseen and self.kind == "category" and self.salt is None
        known = self.categories + self.pooled
        return Need(self.name, self.kind, allowed=known if closed else None, known=known)


class Encoder:
    """Numbers come first, NaN where missing. A missing or unseen category sets none of its indicators."""

    def __init__(self, features: Sequence[Feature]) -> None:
        self._numbers = [feature.name for feature in features if feature.kind == "number"]
        self._indicators: dict[str, dict[str, int]] = {}
        self._digested = [feature for feature in features if feature.salt is not None]
        self.width = len(self._numbers)
        for feature in features:
            if feature.kind == "category":
                own = {name: self.width + place for place, name in enumerate(feature.categories)}
                self._indicators[feature.name] = own | dict.fromkeys(feature.pooled, self.width + len(own))
                self.width += feature.width

    def encode(self, rows: pl.DataFrame) -> Matrix:
        if self._digested:
            rows = rows.with_columns(
                feature.as_stored(rows.get_column(feature.name)) for feature in self._digested
            )
        matrix = np.zeros((rows.height, self.width), np.float32)
        with np.errstate(over="ignore"):
            if rows.height == 1:
                self._fill_one(matrix[0], rows.row(0, named=True))
            else:
                self._fill_many(matrix, rows)
        return matrix.clip(-LARGEST, LARGEST, out=matrix)

    def _fill_one(self, target: Matrix, row: dict[str, float | str | None]) -> None:
        """Encode one row with a single call to Polars. A call for each column would dominate the latency."""
        target[: len(self._numbers)] = [row[name] for name in self._numbers]
        for name, places in self._indicators.items():
            if isinstance(category := row[name], str) and category in places:
                target[places[category]] = 1

    def _fill_many(self, target: Matrix, rows: pl.DataFrame) -> None:
        for place, name in enumerate(self._numbers):
            target[:, place] = rows.get_column(name).to_numpy()
        for name, places in self._indicators.items():
            column = rows.get_column(name).alias("value")  # polars would read some names as patterns.
            positions = column.replace_strict(places, default=-1, return_dtype=pl.Int32).to_numpy()
            known = np.flatnonzero(positions >= 0)
            target[known, positions[known]] = 1
