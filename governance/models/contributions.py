"""A score taken apart into one term for each feature."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Units = Literal["log_odds", "score"]
"""What contributions add up to: the log-odds of an event, or the score itself, such as points."""
Link = Literal["logit", "identity"]
"""What takes a model's output to the sum of its trees."""


@dataclass(frozen=True)
class Contributions:
    values: NDArray[np.float64]
    """Rows by features, in the order of the model's `features`."""
    base: NDArray[np.float64]
    """For each row: what its values are added to."""
    errors: NDArray[np.float64] | None = None
    """The standard error of each value, if they were sampled."""

    @classmethod
    def joined(cls, parts: Sequence["Contributions"]) -> "Contributions":
        errors = [part.errors for part in parts if part.errors is not None]
        return cls(
            np.concatenate([part.values for part in parts]),
            np.concatenate([part.base for part in parts]),
            np.concatenate(errors) if errors else None,
        )

    @property
    def total(self) -> NDArray[np.float64]:
        return np.asarray(self.base + self.values.sum(axis=1))

    def times(self, factor: float) -> "Contributions":
        return self if factor == 1 else Contributions(self.values * factor + 0.0, self.base * factor)


def from_booster(table: NDArray[Any], features: int) -> Contributions:
    """Read TreeSHAP values as all three boosters lay them out: for each class, the features and then a bias.

    With two classes, the log-odds of the second are the difference of their sums.
    """
    by_class = np.asarray(table, np.float64).reshape(len(table), -1, features + 1)
    terms = by_class[:, 0] if by_class.shape[1] == 1 else by_class[:, 1] - by_class[:, 0]
    return Contributions(terms[:, :-1], terms[:, -1])
