"""The random forest member, which is stored in XGBoost's format so that it scores without scikit-learn."""

import json
import warnings
from typing import Any

import numpy as np
import xgboost
from numpy.typing import NDArray
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

from governance.models.base import Scores
from governance.models.bundle.encoding import LARGEST, Matrix
from governance.models.bundle.members import vote_margins
from governance.training.fitted import LabelArray
from governance.training.parameters import ForestParameters

_NO_PARENT = 2**31 - 1


class FittedForest:
    def __init__(
        self,
        parameters: ForestParameters,
        matrix: Matrix,
        labels: LabelArray,
        weights: Scores | None,
        seed: int,
        threads: int,
    ) -> None:
        settings = parameters.model_dump(exclude={"splitter", "max_samples"})
        if parameters.splitter == "best" or parameters.max_samples:
            rows = parameters.max_samples or int(np.clip(1000 / labels.mean(), 5000, 20_000))
            settings |= {"bootstrap": True, "max_samples": min(rows, len(labels))}
        kind = RandomForestClassifier if parameters.splitter == "best" else ExtraTreesClassifier
        with warnings.catch_warnings():  # scikit-learn's threads can leave the filters altered.
            self.forest = kind(**settings, random_state=seed, n_jobs=threads).fit(matrix, labels, weights)
        self.forest.n_jobs = 1  # Threads would add up the votes in a different order each time.
        self._event = list(self.forest.classes_).index(True)

    def margins(self, matrix: Matrix) -> Scores:
        trees = self.forest.n_estimators
        return vote_margins(self.forest.predict_proba(matrix)[:, self._event] * trees, trees)

    def stored(self) -> bytes:
        trees = [
            _tree(grown.tree_, place, self._event) for place, grown in enumerate(self.forest.estimators_)
        ]
        document = json.dumps(_document(trees, self.forest.n_features_in_))
        return bytes(xgboost.Booster(model_file=bytearray(document.encode())).save_raw("ubj"))


def _document(trees: list[dict[str, Any]], width: int) -> dict[str, Any]:
    """Return an XGBoost regression model whose prediction is the sum of the trees' leaves."""
    model = {
        "gbtree_model_param": {"num_parallel_tree": "1", "num_trees": str(len(trees))},
        "iteration_indptr": list(range(len(trees) + 1)),
        "tree_info": [0] * len(trees),
        "trees": trees,
    }
    learner = {
        "attributes": {},
        "gradient_booster": {"name": "gbtree", "model": model},
        "learner_model_param": {"base_score": "[0]", "num_class": "0", "num_feature": str(width)},
        "objective": {"name": "reg:squarederror", "reg_loss_param": {"scale_pos_weight": "1"}},
    }
    return {"learner": learner, "version": [3, 2, 0]}


def _tree(tree: Any, place: int, event: int) -> dict[str, Any]:
    """Renumber a tree level by level, because XGBoost looks for a right child just after the left one."""
    levels = [np.array([0])]
    while len(splits := levels[-1][tree.children_left[levels[-1]] >= 0]):
        levels.append(np.column_stack([tree.children_left[splits], tree.children_right[splits]]).ravel())
    order = np.concatenate(levels)
    is_split = tree.children_left[order] >= 0
    left = np.where(is_split, 2 * np.cumsum(is_split) - 1, -1)
    shares = tree.value[order, 0, event]
    return {
        "id": place,
        "tree_param": {
            "num_deleted": "0",
            "num_feature": str(tree.n_features),
            "num_nodes": str(len(order)),
            "size_leaf_vector": "1",
        },
        "left_children": left.tolist(),
        "right_children": np.where(is_split, left + 1, -1).tolist(),
        "parents": [_NO_PARENT, *np.flatnonzero(is_split).repeat(2).tolist()],
        "split_indices": np.where(is_split, tree.feature[order], 0).tolist(),
        "split_conditions": np.where(is_split, _next_above(tree.threshold[order]), shares).tolist(),
        "default_left": np.where(is_split, tree.missing_go_to_left[order], 0).tolist(),
        "split_type": [0] * len(order),
        "base_weights": shares.tolist(),
        "loss_changes": [0.0] * len(order),
        "sum_hessian": tree.weighted_n_node_samples[order].tolist(),
        **{f"categories{part}": [] for part in ("", "_nodes", "_segments", "_sizes")},
    }


def _next_above(cuts: NDArray[np.float64]) -> NDArray[np.float32]:
    """Return the least 32-bit float above each cut: scikit-learn's `x <= cut` is XGBoost's `x < this`.

    A split that only sets missing values apart has an infinite cut, which JSON cannot hold.
    """
    cuts = np.minimum(cuts, LARGEST)
    nearest = cuts.astype(np.float32)
    return np.where(nearest > cuts, nearest, np.nextafter(nearest, np.float32(np.inf)))
