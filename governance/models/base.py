"""The interface that every kind of model implements."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from governance.columns import Need
from governance.models.contributions import Contributions, Units
from governance.models.doubts import Doubt
from governance.record import Training

if TYPE_CHECKING:
    from governance.models.bundle.training_rows import TrainingRows
    from governance.models.points_table.bins import Variable

Scores = NDArray[np.float64]
ViewName = tuple[Literal["member", "stage"], str]


class Model(ABC):
    kind: str
    features: tuple[Need, ...]
    """In the model's own order."""
    libraries: tuple[str, ...] = ()
    """The distributions whose versions affect the scores."""
    threshold: float | None = None
    """A bundle's, which the plan need not repeat."""
    own_threshold: float | None = None
    """The probability at which the model's own `predict` cuts, where someone chose one."""
    one_row_path: str | None = None
    """The code that scores a single row, in words, where it is not the code that scores a batch."""
    training: Training | None = None
    training_rows: "TrainingRows | None" = None
    assumptions: tuple[Doubt, ...] = ()
    """What was taken for granted in reading the model."""
    hashed_categories: tuple[str, ...] = ()
    """The categorical columns whose values it does not list. `recognises` tells which it knows."""
    contribution_units: Units | None = None
    """What `contributions` add up to. None for a model that has no exact ones of its own."""
    variables: tuple["Variable", ...] = ()
    """A points table's bins, in the order of `features`."""
    thread_safe: bool = True
    """Whether several threads may call `predict` at once."""

    @abstractmethod
    def predict(self, rows: pl.DataFrame) -> Scores:
        """Return each row's score, in its own units. `rows` holds exactly `features`, typed and in order."""

    def predict_with_views(self, rows: pl.DataFrame) -> tuple[Scores, dict[ViewName, Scores]]:
        """Return `predict`'s scores, and the probabilities of any members and earlier stages."""
        return self.predict(rows), {}

    def log_odds(self, rows: pl.DataFrame) -> Scores:
        """Return the log-odds of `predict`'s probabilities. They are infinite at 0 and 1."""
        from governance.stats.special import logit

        return np.asarray(logit(self.predict(rows)))

    def contributions(self, rows: pl.DataFrame) -> Contributions:
        """Take each row's score apart exactly, if the model has `contribution_units`."""
        raise NotImplementedError

    def signs(self, features: pl.DataFrame) -> list[Doubt]:
        """Return the signs, in a sample of rows, of a training setting that the file does not store."""
        return []

    def recognises(self, column: str, values: pl.Series) -> pl.Series:
        """Mark the values that training had, for one of `hashed_categories`."""
        raise NotImplementedError

    def set_threads(self, threads: int) -> None:  # noqa: B027 (most models have no threads of their own)
        """Limit the threads of one `predict` call. The caller limits BLAS and OpenMP."""
