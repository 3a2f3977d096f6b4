"""The interface of a trained member of the ensemble."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from governance.models.base import Scores
from governance.models.bundle.encoding import Matrix

LabelArray = NDArray[np.bool_]


class Fitted(Protocol):
    def margins(self, matrix: Matrix) -> Scores:
        """Return each row's log-odds, as the training library gives them."""

    def stored(self) -> bytes:
        """Return the member's file in a bundle."""
