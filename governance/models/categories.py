"""Categories as the reader spells them, and as the numbers that a booster was trained on."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl
from numpy.typing import NDArray

from governance.columns import Need
from governance.errors import suggest
from governance.models.request import Request

Categories = Mapping[str, Sequence[str]]
"""Each categorical column's values, in the order of their codes."""
GAP_SPELLINGS = ("nan", "None", "")
"""What a missing text becomes in a model that takes only text."""


def declared_categories(request: Request, columns: Sequence[str]) -> Categories:
    for column in request.spec.categories:
        if column not in columns:
            raise request.refusal(
                f"has no column '{column}', which {request.key('categories')} names. "
                f"{suggest(column, columns)}"
            )
    return request.spec.categories


def coded_needs(request: Request, columns: Sequence[str], categories: Categories) -> tuple[Need, ...]:
    return tuple(
        request.need(column, "category" if column in categories else "number", categories.get(column))
        for column in columns
    )


def coded_matrix(
    rows: pl.DataFrame, categories: Categories, dtype: type[pl.Float32 | pl.Float64]
) -> NDArray[Any]:
    """Return the rows with each category as its code in training. Missing and unseen values are NaN."""
    columns = (
        column.cast(pl.Enum(categories[column.name]), strict=False).to_physical()
        if column.name in categories
        else column
        for column in rows
    )
    return pl.DataFrame([column.cast(dtype) for column in columns]).to_numpy(order="c")
