"""The column of log-odds that a booster's trees were trained on top of, which no library saves."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from governance.columns import Need
from governance.models.base import Scores
from governance.models.contributions import Contributions
from governance.models.request import Request


class BaseMargin:
    """Adds the plan's column to a booster's features, and takes it out of each batch again."""

    def __init__(self, request: Request, own: Sequence[Need], *, gives_log_odds: bool) -> None:
        column, key = request.spec.base_margin, request.key("base_margin")
        self.features, self._count = tuple(own), len(own)
        self._place: int | None = None
        if column is None:
            return
        if not gives_log_odds:
            raise request.refusal(
                f"is not a binary classifier of log-odds, so {key} cannot be added. Score it in a function."
            )
        names = [need.column for need in own]
        self._place = names.index(column) if column in names else len(names)
        need = replace(request.need(column, "number"), nullable=False)
        if column not in names:
            need = replace(need, asked_by=key)
        elif own[self._place].kind != "number":
            raise request.refusal(f"takes '{column}' as a category, so {key} cannot name it.")
        self.features = (*own[: self._place], need, *own[self._place + 1 :])

    def added_to(self, trees: Contributions, margins: Scores | None) -> Contributions:
        """Count the margins as their column's contribution."""
        if margins is None:
            return trees
        values = np.pad(trees.values, [(0, 0), (0, len(self.features) - self._count)])
        values[:, self._place] += margins
        return Contributions(values, trees.base)

    def split(self, rows: pl.DataFrame) -> tuple[pl.DataFrame, Scores | None]:
        """Return the booster's own columns, and the margins if there are any."""
        if self._place is None:
            return rows, None
        return rows[:, : self._count], rows.to_series(self._place).to_numpy().astype(np.float64)
