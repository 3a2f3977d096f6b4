"""Score rows with a points table: the base points, and those of each variable's bin."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from governance.columns import Need, Range
from governance.models.base import Model, Scores
from governance.models.contributions import Contributions
from governance.models.points_table.bins import Variable
from governance.models.points_table.reading import read_points_table
from governance.models.request import Request
from governance.stats.sums import Floats

DECIMALS = 9
"""Sums are rounded to these, so that 0.1 and 0.7 points reach a cut-off of 0.8."""


class PointsTable(Model):
    kind = "points table"
    contribution_units = "score"

    def __init__(self, path: Path, request: Request) -> None:
        self._request = request
        self._base, variables = read_points_table(path)
        self.variables = tuple(variables)
        self.features = tuple(map(self._need, variables))
        request.columns([variable.name for variable in variables], None)

    def predict(self, rows: pl.DataFrame) -> Scores:
        total = np.full(rows.height, self._base)
        for variable in self.variables:
            total += self._points(variable, rows)
        return total.round(DECIMALS)

    def contributions(self, rows: pl.DataFrame) -> Contributions:
        points = np.column_stack([self._points(variable, rows) for variable in self.variables])
        return Contributions(points, np.full(rows.height, self._base))

    def _points(self, variable: Variable, rows: pl.DataFrame) -> Floats:
        index = variable.index(rows[variable.name])
        if index.min(initial=0) < 0:
            raise self._request.refusal(
                f"has no bin for a missing or unseen value of '{variable.name}'. Add one, written as missing."
            )
        return variable.points.take(index)

    def _need(self, variable: Variable) -> Need:
        known = None if variable.ranges else list(variable.categories)
        need = replace(
            self._request.need(variable.name, "number" if variable.ranges else "category", known),
            nullable=variable.missing is not None,
            or_else="give the points table a bin for them",
        )
        if variable.otherwise is not None:
            return replace(need, allowed=None)
        if variable.ranges:
            singles = (Range(value, value, "both") for value in variable.special)
            return replace(need, ranges=(*(span for span, _ in variable.ranges), *singles))
        return need if need.nullable else replace(need, allowed=need.known)
