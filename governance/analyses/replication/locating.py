"""Find where the scores that differ gather: for each column, the values that best part them from the rest."""

import math
from collections.abc import Mapping
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

import numpy as np
import polars as pl

from governance.formatting import listed
from governance.record.open_model.replication import MismatchPlace
from governance.stats.sums import Flags, Floats
from governance.tables.disclosure import shown_label

LEAST_MISMATCHES = 5
LEAST_EXCESS = 0.25
"""How far a place's share of the mismatches must exceed its share of the other rows."""
CHANCE = 2.5
"""Kuiper's statistic, times the root of the rows, exceeds this by chance in about 1 of 5,000 columns."""
MOST_PLACES, MOST_VALUES, DIGITS = 5, 5, 4


def locate(
    rows: pl.DataFrame, differs: Flags, weights: Floats, columns: Mapping[str, str]
) -> list[MismatchPlace]:
    """`columns` gives the user's name for each alias in `rows`."""
    mismatches, matches = int(differs.sum()), int((~differs).sum())
    if min(mismatches, matches) < LEAST_MISMATCHES:
        return []
    excess = np.where(differs, weights / weights[differs].sum(), -weights / weights[~differs].sum())
    noise = math.sqrt(1 / mismatches + 1 / matches)
    places: dict[str, tuple[float, MismatchPlace]] = {}
    for alias, column in columns.items():
        values = rows[alias]
        if values.dtype.is_numeric():
            inside, where, ends = _best_range(values, excess)
        else:
            inside, where, ends = *_best_values(values.cast(pl.String), excess, column), {}
        size = float(excess[inside].sum())
        # A few mismatches show a place only if it is narrow: chance puts them all in it too seldom.
        hits, breadth = int((inside & differs).sum()), float(-excess[inside & ~differs].sum())
        is_narrow = hits == mismatches and mismatches * breadth ** (mismatches - 1) < 1e-4
        is_clear = size >= LEAST_EXCESS and (size > CHANCE * noise or is_narrow)
        if is_clear and size > places.get(column, (0, None))[0]:
            there = float(weights[inside & differs].sum())
            places[column] = (
                size,
                MismatchPlace(
                    column=column,
                    where=where,
                    share_of_mismatches=there / float(weights[differs].sum()),
                    mismatch_share=there / float(weights[inside].sum()),
                    **ends,
                ),
            )
    return [place for _, place in sorted(places.values(), key=lambda entry: -entry[0])[:MOST_PLACES]]


def _best_range(values: pl.Series, excess: Floats) -> tuple[Flags, str, dict[str, float]]:
    """Return the run of values with the largest sum of `excess`, or the missing ones if theirs is larger."""
    numbers = (values if values.dtype.is_float() else values.cast(pl.Float64)).to_numpy()
    missing = np.isnan(numbers)
    distinct, index = np.unique(numbers[~missing], return_inverse=True)
    running = np.append(0, np.bincount(index, excess[~missing]).cumsum())
    gains = running - np.minimum.accumulate(running)
    if gains.max() <= max(excess[missing].sum(), 0):
        return missing, "missing", {}
    end = int(gains.argmax())
    first, last = distinct[running[:end].argmin()], distinct[end - 1]
    low, high = _rounded(first, ROUND_FLOOR), _rounded(last, ROUND_CEILING)
    where = f"{low:,.12g}" if low == high else f"from {low:,.12g} to {high:,.12g}"
    return (numbers >= first) & (numbers <= last), where, {"at_least": low, "at_most": high}


def _rounded(value: np.floating, rounding: str) -> float:
    """Keep so few digits that an end is no customer's own figure."""
    return float(Context(DIGITS, rounding).create_decimal(str(value)))


def _best_values(values: pl.Series, excess: Floats, column: str) -> tuple[Flags, str]:
    sums = (
        pl.DataFrame({"value": values, "excess": excess})
        .group_by("value")
        .agg(pl.sum("excess"), mismatches=(pl.col("excess") > 0).sum())
        .filter(pl.col("excess") > LEAST_EXCESS / MOST_VALUES, pl.col("mismatches") >= LEAST_MISMATCHES)
        .sort("excess", "value", descending=True)
        .head(MOST_VALUES)
    )
    names = (
        "missing" if value is None else shown_label(value, column, rows) for value, _, rows in sums.rows()
    )
    inside = values.is_in(sums["value"].implode(), nulls_equal=True).to_numpy()
    return inside, listed(names, last_separator=" or ") if sums.height else ""
