"""Each feature's bins: a points table's own, or else those that the reference sets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
import polars as pl

from governance.analyses.drift.binning import NAMED_CATEGORIES, NumberBins
from governance.analyses.drift.compared_columns import TypedColumns
from governance.engine.scorer import Scorer
from governance.stats.sums import Floats, Indexes
from governance.tables.disclosure import shown_label
from governance.tables.table import quoted

LEAST_CATEGORY_ROWS = 10
"""A rarer category could point to a customer, and goes among the others."""


@dataclass(frozen=True)
class Binned:
    name: str
    alias: str
    labels: Sequence[str]
    index: Callable[[pl.DataFrame], Indexes]
    """From a batch to each row's place in `labels`."""
    ordered: Sequence[int]
    """The bins that are ranges, rising. A category has none."""
    points: Floats | None = None
    risks: Floats | None = None
    """The points, signed so that a higher one is riskier."""


def of_points_table(scorer: Scorer) -> tuple[Binned, ...]:
    assert scorer.model
    return tuple(
        Binned(
            variable.name,
            scorer.alias(variable.name),
            variable.labels,
            partial(_in_points_table, scorer, position),
            variable.rising,
            variable.points,
            -variable.points if scorer.scale.safer else variable.points,
        )
        for position, variable in enumerate(scorer.model.variables)
    )


def _in_points_table(scorer: Scorer, position: int, rows: pl.DataFrame) -> Indexes:
    assert scorer.model
    variable = scorer.model.variables[position]
    values = rows[scorer.alias(variable.name)]
    spellings = scorer.spellings.get(variable.name)
    return variable.index(values.replace(spellings) if spellings else values)


def of_reference(typed: TypedColumns, sample: pl.DataFrame) -> tuple[Binned, ...]:
    return tuple(
        (_of_categories if values.dtype == pl.String else _of_numbers)(typed, values)
        for values in typed.columns(sample)
        if values.name not in typed.ids
    )


def _of_numbers(typed: TypedColumns, values: pl.Series) -> Binned:
    bins = NumberBins.of(values)
    ends = ["-inf", *(f"{float(f'{edge:.6g}'):.12g}" for edge in bins.edges), "inf"]
    labels = [low if low == high else f"[{low},{high})" for low, high in pairwise(ends)]
    index = partial(_among_edges, typed, values.name, bins)
    return Binned(values.name, typed.aliases[values.name], [*labels, "missing"], index, range(len(labels)))


def _among_edges(typed: TypedColumns, name: str, bins: NumberBins, rows: pl.DataFrame) -> Indexes:
    return bins.index(typed.column(rows, name))


def _of_categories(typed: TypedColumns, values: pl.Series) -> Binned:
    counts = values.drop_nulls().alias("value").value_counts().sort("count", "value", descending=True)
    common = counts.filter(pl.col("count") >= LEAST_CATEGORY_ROWS).head(NAMED_CATEGORIES)
    labels = [
        value if shown_label(value, values.name, rows) == quoted(value) else f"(value {number})"
        for number, (value, rows) in enumerate(common.rows(), 1)
    ]
    index = partial(_among_categories, typed, values.name, common["value"].to_list())
    return Binned(values.name, typed.aliases[values.name], [*labels, "(others)", "missing"], index, ())


def _among_categories(typed: TypedColumns, name: str, named: Sequence[str], rows: pl.DataFrame) -> Indexes:
    values, others = typed.column(rows, name), len(named)
    index = np.full(len(values), others)
    if named:
        index[:] = values.replace_strict(
            named, range(others), default=others, return_dtype=pl.Int64
        ).to_numpy()
    index[values.is_null().to_numpy()] = others + 1
    return index
