"""Sum the leaves that a row reaches in an XGBoost model."""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

from governance.models.base import Scores
from governance.models.bundle.encoding import Matrix


class Trees:
    """Scores XGBoost trees: batches through XGBoost, and a single row in NumPy, to avoid a call's overhead.

    Both add the leaves as 32-bit floats in the trees' order, so they agree to the last bit.
    """

    def __init__(self, stored: bytes) -> None:
        import xgboost

        self._booster = xgboost.Booster(model_file=bytearray(stored))
        learner = json.loads(self._booster.save_raw("json"))["learner"]
        trees = learner["gradient_booster"]["model"]["trees"]
        self.count = len(trees)
        self.base_score: float = json.loads(learner["learner_model_param"]["base_score"])[0]
        self._walk = _Walk(trees, self._booster.num_features())

    def sums(self, matrix: Matrix) -> Scores:
        if len(matrix) == 1:
            return self._walk.leaves(matrix[0]).cumsum()[-1:].astype(np.float64)
        start = np.zeros(len(matrix), np.float32)
        sums = self._booster.inplace_predict(matrix, predict_type="margin", base_margin=start)
        return np.asarray(sums, np.float64)

    def set_threads(self, threads: int) -> None:
        self._booster.set_param({"nthread": threads})


class _Walk:
    """Every tree's nodes in flat arrays, so that one row goes down all the trees together."""

    def __init__(self, trees: list[dict[str, Any]], width: int) -> None:
        def joined(key: str) -> NDArray[Any]:
            return np.concatenate([tree[key] for tree in trees])

        sizes = [len(tree["left_children"]) for tree in trees]
        self._roots = np.cumsum([0, *sizes[:-1]])
        left = joined("left_children")
        is_leaf = left < 0
        self._values = joined("split_conditions").astype(np.float32)
        # A right child follows its left one. A leaf is its own left child, and nothing reaches its NaN cut.
        self._left = np.where(is_leaf, np.arange(len(left)), left + self._roots.repeat(sizes))
        self._cuts = np.where(is_leaf, np.float32(np.nan), self._values)
        # The row is laid out twice: with missing values below every cut, and then above.
        self._places = np.where(is_leaf, 0, joined("split_indices") + width * (joined("default_left") == 0))
        self._depth, level = 0, self._roots
        while len(level := self._left[level[~is_leaf[level]]]):
            self._depth, level = self._depth + 1, np.concatenate([level, level + 1])

    def leaves(self, row: Matrix) -> NDArray[np.float32]:
        twice = np.concatenate([np.fmax(row, -np.inf), np.fmin(row, np.inf)])
        nodes = self._roots
        for _ in range(self._depth):
            nodes = self._left[nodes] + (twice[self._places[nodes]] >= self._cuts[nodes])
        return np.asarray(self._values[nodes])
