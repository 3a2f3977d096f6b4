"""Assumptions and warning signs that a model's adapter reports. `checks/model.py` judges them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray


@dataclass(frozen=True)
class GapCode:
    """A number that may have stood for a missing value in training."""

    value: int
    columns: tuple[str, ...]


@dataclass(frozen=True)
class LostMargin:
    """The trees were trained on top of log-odds that the file does not keep."""

    called: str
    """The library's name for them."""


@dataclass(frozen=True)
class UnusedRounds:
    """Scoring stops at the best iteration, and production may not."""

    best: int
    rounds: int
    saved_by_estimator: bool
    """An estimator's predict stops there too, and a Booster's does not."""
    predict_with_all: Callable[[pl.DataFrame], NDArray[np.float64]]


@dataclass(frozen=True)
class UnknownColumn:
    """The model knows none of a column's categories."""

    column: str


@dataclass(frozen=True)
class MarginCut:
    """The estimator's predict cuts its decision_function, which is not the score."""

    cut: float


@dataclass(frozen=True)
class UncoveredFiles:
    """A function imports these, and its hash does not cover them."""

    files: tuple[str, ...]


Doubt = GapCode | LostMargin | UnusedRounds | UnknownColumn | MarginCut | UncoveredFiles
