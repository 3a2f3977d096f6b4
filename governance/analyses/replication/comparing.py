"""Tell a logged score that differs from one that was only rounded."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from governance.columns import Need
from governance.engine import grading
from governance.engine.scorer import Scorer
from governance.stats.sums import Flags, Floats

LOGGED = "logged score"
TOLERANCE = 1e-6
FLOAT32 = 2.0**-23
"""The relative gap between neighbouring 32-bit numbers, at most."""
MOST_DIGITS = 7
LEAST_DIGITS, LEAST_PROBABILITY_DECIMALS = 3, 2
"""A log that is coarser than these holds classes or bands, which are no rounding of the score."""


@dataclass(frozen=True)
class Precision:
    """The fewest decimals, and significant digits, that write every logged score. Over 7 means many."""

    decimals: int = 0
    digits: int = 1

    @classmethod
    def of(cls, logged: pl.Series) -> "Precision":
        values = logged.drop_nulls().cast(pl.Float64).to_numpy()
        values = values[values != 0]
        return cls(_decimals(values), _decimals(values / _magnitudes(values)) + 1)

    def __add__(self, other: "Precision") -> "Precision":
        return Precision(max(self.decimals, other.decimals), max(self.digits, other.digits))


def _magnitudes(values: Floats) -> Floats:
    return np.asarray(10.0 ** np.floor(np.log10(np.abs(values).clip(1e-300))))


def _decimals(values: Floats) -> int:
    for decimals in range(MOST_DIGITS + 1):
        values = values[np.abs(values - values.round(decimals)) > FLOAT32 * np.abs(values)]
        if not len(values):
            return decimals
    return MOST_DIGITS + 1


@dataclass(frozen=True)
class Comparison:
    scorer: Scorer
    precision: Precision = Precision(MOST_DIGITS + 1, MOST_DIGITS + 1)

    @property
    def columns(self) -> dict[str, Need]:
        return {LOGGED: Need(self.scorer.spec.logged_score or "", "number", asked_by="model.logged_score")}

    def rounded_to(self, precision: Precision) -> Self:
        return replace(self, precision=precision)

    @property
    def decimals(self) -> int | None:
        """The decimals that the log was rounded to, if they set the tolerance."""
        least = LEAST_PROBABILITY_DECIMALS if self.scorer.spec.is_probability else 0
        decimals = max(self.precision.decimals, least)
        return decimals if self.scorer.spec.tolerance is None and 10.0**-decimals / 2 > TOLERANCE else None

    @property
    def tolerance(self) -> float:
        if (stated := self.scorer.spec.tolerance) is not None:
            return stated
        return TOLERANCE if self.decimals is None else 10.0**-self.decimals / 2

    def scores(self, scored: pl.DataFrame) -> tuple[Floats, Floats]:
        """Return the model's scores, and the logged ones with NaN where there is none."""
        scorer = self.scorer
        # On a master scale, a row's risk is its grade's PD and not the model's own.
        is_replaced = scorer.grades and scorer.own == scorer.risk
        own = scorer.final(scored) if is_replaced else scored[scorer.own].to_numpy()
        return own.astype(float), scored[LOGGED].cast(pl.Float64).to_numpy()

    def differ(self, own: Floats, logged: Floats) -> Flags:
        allowed: Floats | float = self.tolerance
        if self.scorer.spec.tolerance is None:
            if self.precision.digits < MOST_DIGITS:
                last_digit = _magnitudes(logged) * 10.0 ** (1 - max(self.precision.digits, LEAST_DIGITS))
                allowed = np.maximum(allowed, last_digit / 2)
            allowed = allowed + TOLERANCE * np.abs(own)  # a server may add in 32 bits, or in another order
        return np.asarray(np.abs(own - logged) > allowed + FLOAT32 * np.abs(own))

    def flipped(self, scored: pl.DataFrame, logged: Floats) -> Flags:
        """Mark the rows that the logged score puts on the other side of any threshold."""
        scorer, flips = self.scorer, np.zeros(len(logged), bool)
        for name in scorer.thresholds:
            cuts = scorer.cuts(name, scored)
            flips |= (
                scorer.scale.alerts(grading.on_edge(logged, cuts), cuts)
                != scored[scorer.alert(name)].to_numpy()
            )
        return flips
