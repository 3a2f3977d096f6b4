"""Signs of training settings that an XGBoost file does not store: `missing` and `base_margin`."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import polars as pl

from governance.models.doubts import GapCode

_NINES = re.compile(r"-9{2,}|9{3,}")
_LEAST_ROWS = 5
_SENTINEL_SHARE = 0.01
_ORDINARY_SHARE = 0.05
"""0 and −1 are also ordinary values, so they need a larger pile, and the trees' word too."""
_MINORITY = 0.1
_LEAST_STEP, _LEAST_ERRORS = 0.5, 4
"""In log-odds and in standard errors: more than drawing a subsample of the rows would explain."""

Splits = list[tuple[float, bool]]
"""Each split's cut, and whether missing values go left."""


def gap_codes(booster: Any, features: pl.DataFrame) -> list[GapCode]:
    piles = [
        (place, column, value)
        for place, column in enumerate(features)
        if column.dtype.is_numeric()
        for value in _piles(column)
    ]
    splits = _splits(booster) if piles else {}
    suspects: dict[int, list[str]] = defaultdict(list)
    for place, column, value in piles:
        if place in splits and (value not in (0, -1) or _saw_gaps(splits[place], column)):
            suspects[value].append(column.name)
    return [GapCode(value, tuple(names)) for value, names in suspects.items()]


def _piles(column: pl.Series) -> Iterator[int]:
    values = column.drop_nulls().to_numpy()
    if not len(values):
        return
    low, high = values.min(), values.max()
    # A few rows of −999 may hold many of the events. 999 is also a common cap, so it needs a pile.
    shares = {
        value: _SENTINEL_SHARE if value > 0 else 0.0
        for value in (low, high)
        if _NINES.fullmatch(f"{value:.17g}")
    }
    if not column.has_nulls():
        shares |= dict.fromkeys([0, -1] if low == -1 else [0], _ORDINARY_SHARE)
    for value, share in shares.items():
        if (values == value).sum() >= max(_LEAST_ROWS, share * len(column)):
            yield int(value)


def _saw_gaps(splits: Splits, column: pl.Series) -> bool:
    """Whether the column often had gaps in training.

    Without any, every split sends them the same way. A flag whose zeros were gaps has no cut between 0 and 1.
    """
    left = sum(goes_left for _, goes_left in splits) / len(splits)
    is_flag = set(column.unique()) == {0, 1}
    return _MINORITY <= left <= 1 - _MINORITY or (is_flag and not any(0 < cut <= 1 for cut, _ in splits))


def _splits(booster: Any) -> dict[int, Splits]:
    held = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]
    splits: dict[int, Splits] = defaultdict(list)
    for tree in held.get("gbtree", held)["model"].get("trees", ()):
        for node, child in enumerate(tree["left_children"]):
            if child >= 0:
                split = tree["split_conditions"][node], bool(tree["default_left"][node])
                splits[tree["split_indices"][node]].append(split)
    return splits


def had_base_margin(booster: Any) -> bool:
    """Whether the first tree shows that training used a `base_margin`.

    Where XGBoost fits the intercept, the first tree's root is near zero unless rows started from other
    margins. Margins that were right on average, and a `base_score` that was set by hand, leave no sign.
    """
    learner = json.loads(booster[:1].save_raw("json"))["learner"]
    settings, tree = learner["learner_model_param"], learner["gradient_booster"]["model"]["trees"][0]
    base, step = float(settings["base_score"].strip("[]")), tree["base_weights"][0]
    if settings.get("boost_from_average") != "1" or base == 0.5 or not 0 < base < 1:
        return False
    # XGBoost 2 fitted the intercept by one Newton step from 0, which falls short in just this way.
    intercept, mean = math.log(base / (1 - base)), base + step * base * (1 - base)
    if abs(intercept) <= 2 and abs(4 * mean - 2 - intercept) < 0.25:
        return False
    return bool(abs(step) > _LEAST_STEP and step**2 * tree["sum_hessian"][0] > _LEAST_ERRORS**2)
