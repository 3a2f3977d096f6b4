"""Score each member from its stored file, with numpy and XGBoost alone."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from governance.models.base import Scores
from governance.models.bundle.encoding import Matrix
from governance.models.bundle.trees import Trees

MemberName = Literal["xgboost", "focal_network", "random_forest"]

_NETWORK_ROWS = 1024
"""Few enough rows for the hidden layers to stay in the processor's cache."""


class MemberScorer(Protocol):
    def margins(self, matrix: Matrix) -> Scores:
        """Return each row's log-odds, at the prevalence that the member was trained on."""

    def set_threads(self, threads: int) -> None: ...


class BoostedTrees(Trees):
    def margins(self, matrix: Matrix) -> Scores:
        return self.sums(matrix) + math.log(self.base_score / (1 - self.base_score))


class Forest(Trees):
    """A scikit-learn forest in XGBoost's format, whose leaves hold their share of events."""

    def margins(self, matrix: Matrix) -> Scores:
        return vote_margins(self.sums(matrix), self.count)


def vote_margins(votes: Scores, trees: int) -> Scores:
    """Return a forest's log-odds. Half a vote on each side keeps a unanimous forest finite."""
    return np.asarray(np.log((votes + 0.5) / (trees - votes + 0.5)))


class Network:
    """Dense layers with ReLU between them, in 64-bit floats so that no score depends on its batch."""

    def __init__(self, stored: bytes) -> None:
        tensors = safetensors.numpy.load(stored)
        self._scaling = Scaling(tensors["centre"], tensors["spread"], tensors["flagged"])
        self._layers = [
            (
                np.ascontiguousarray(tensors[f"layers.{layer}.weight"].T, np.float64),
                tensors[f"layers.{layer}.bias"].astype(np.float64),
            )
            for layer in range(sum(name.endswith(".weight") for name in tensors))
        ]

    def margins(self, matrix: Matrix) -> Scores:
        margins = np.empty(len(matrix))
        for start in range(0, len(matrix), _NETWORK_ROWS):
            values = self._scaling.apply(matrix[start : start + _NETWORK_ROWS])
            for depth, (weight, bias) in enumerate(self._layers):
                values = (np.maximum(values, 0, out=values) if depth else values) @ weight
                values += bias
            margins[start : start + _NETWORK_ROWS] = values[:, 0]
        return margins

    def set_threads(self, threads: int) -> None:
        """Do nothing: the caller limits BLAS."""


@dataclass(frozen=True)
class Scaling:
    """Standardises the network's inputs, compressing long tails and centring missing values."""

    centre: NDArray[np.float64]
    spread: NDArray[np.float64]
    flagged: NDArray[np.int64]
    """The columns that had missing values in training. Each gets an indicator."""

    def apply(self, matrix: Matrix) -> NDArray[np.float64]:
        missing = np.isnan(matrix)
        values: NDArray[np.float64] = np.arcsinh((matrix - self.centre) / self.spread)
        values[missing] = 0
        return np.hstack([values, missing[:, self.flagged]]) if len(self.flagged) else values


@dataclass(frozen=True)
class MemberKind:
    title: str
    file: str
    load: Callable[[bytes], MemberScorer]


MEMBERS: dict[MemberName, MemberKind] = {
    "xgboost": MemberKind("XGBoost", "xgboost.ubj", BoostedTrees),
    "focal_network": MemberKind("Focal-loss network", "focal_network.safetensors", Network),
    "random_forest": MemberKind("Random forest", "random_forest.ubj", Forest),
}
