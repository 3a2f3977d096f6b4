"""Time one row through a bundle, and through the same members in XGBoost, torch and scikit-learn.

    python benchmarks/one_row.py [--bundle DIR] [--rows FILE] [--calls N]

Both sides start from the same one-row polars frame, end with the calibrated probability, run warm on one
thread, and take turns. The libraries get their quickest public calls and the bundle's own encoding and stack.
Their models are rebuilt from the bundle's files, and must give the bundle's scores before anything is timed.
The last line printed is JSON.
"""

import argparse
import json
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
import safetensors.torch
import torch
import xgboost
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree._tree import NODE_DTYPE, Tree
from threadpoolctl import threadpool_limits

from governance.models.base import Scores
from governance.models.bundle import load_bundle
from governance.models.bundle.documents import Ensemble, ReferenceRows, as_frame
from governance.models.bundle.encoding import Encoder, Matrix
from governance.models.bundle.folder import ENSEMBLE, REFERENCE
from governance.models.bundle.members import MEMBERS, Scaling, vote_margins
from governance.models.calibration import probability
from governance.resources import shipped

Member = Callable[[Matrix], Scores]
Predict = Callable[[pl.DataFrame], Scores]


def native_xgboost(path: Path) -> Member:
    booster = xgboost.Booster({"nthread": 1}, model_file=path)
    return lambda row: booster.inplace_predict(row, predict_type="margin", validate_features=False)


def native_network(path: Path) -> Member:
    tensors = safetensors.torch.load_file(path)
    scaling = Scaling(*(tensors.pop(name).numpy() for name in ("centre", "spread", "flagged")))
    modules: list[torch.nn.Module] = []
    for depth in range(len(tensors) // 2):
        state = {part: tensors[f"layers.{depth}.{part}"] for part in ("weight", "bias")}
        layer = torch.nn.Linear(*reversed(state["weight"].shape))
        layer.load_state_dict(state)
        modules += [layer, torch.nn.ReLU()]
    network = torch.nn.Sequential(*modules[:-1]).eval()

    @torch.inference_mode()
    def margins(row: Matrix) -> Scores:
        return np.asarray(network(torch.from_numpy(scaling.apply(row)).float()).numpy()[:, 0])

    return margins


def native_forest(path: Path) -> Member:
    booster = xgboost.Booster(model_file=path)
    trees = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]
    width = booster.num_features()
    forest = RandomForestClassifier(len(trees)).fit(np.eye(2, width).repeat(20, axis=0), [0] * 20 + [1] * 20)
    for estimator, tree in zip(forest.estimators_, trees, strict=True):
        conditions = np.array(tree["split_conditions"], np.float32)
        nodes = np.zeros(len(conditions), NODE_DTYPE)
        nodes["left_child"], nodes["right_child"] = tree["left_children"], tree["right_children"]
        nodes["feature"], nodes["missing_go_to_left"] = tree["split_indices"], tree["default_left"]
        nodes["threshold"] = np.nextafter(conditions, np.float32(-np.inf))
        values = np.column_stack([1 - conditions, conditions]).astype(np.float64)[:, None, :]
        estimator.tree_ = Tree(width, np.array([2]), 1)
        estimator.tree_.__setstate__(
            {"max_depth": 0, "node_count": len(nodes), "nodes": nodes, "values": values}
        )
    return lambda row: vote_margins(forest.predict_proba(row)[:, 1] * len(trees), len(trees))


def native_ensemble(folder: Path, ensemble: Ensemble) -> Predict:
    builders = {"xgboost": native_xgboost, "focal_network": native_network, "random_forest": native_forest}
    members = {
        name: builders[name](folder / MEMBERS[name].file) for name in ensemble.stack.meta_model.weights
    }
    encoder = Encoder(ensemble.features)

    def predict(row: pl.DataFrame) -> Scores:
        matrix = encoder.encode(row)
        return probability(ensemble.stack.margins({name: member(matrix) for name, member in members.items()}))

    return predict


def median_ms(sides: list[Predict], rows: list[pl.DataFrame], calls: int) -> list[float]:
    """Alternate in runs of 50 calls: each side stays warm, and a busy spell slows both."""
    times: list[list[int]] = [[] for _ in sides]
    for start in range(0, calls, 50):
        for predict, own in zip(sides, times, strict=True):
            for call in range(start, min(start + 50, calls)):
                began = time.perf_counter_ns()
                predict(rows[call % len(rows)])
                own.append(time.perf_counter_ns() - began)
    return [float(np.median(own)) / 1e6 for own in times]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--bundle", type=Path, default=shipped("examples") / "card-fraud" / "model")
    parser.add_argument("--rows", type=Path, help="a Parquet file; default: the bundle's reference rows")
    parser.add_argument("--calls", type=int, default=1000)
    arguments = parser.parse_args()

    model = load_bundle(arguments.bundle)
    ensemble = Ensemble.model_validate_json((arguments.bundle / ENSEMBLE).read_bytes())
    if arguments.rows:
        frame = pl.read_parquet(arguments.rows, n_rows=1000).select(need.column for need in model.features)
    else:
        reference = ReferenceRows.model_validate_json((arguments.bundle / REFERENCE).read_bytes())
        frame = as_frame(reference.rows, ensemble.features)
    model.set_threads(1)
    torch.set_num_threads(1)
    with threadpool_limits(1):
        native = native_ensemble(arguments.bundle, ensemble)
        np.testing.assert_allclose(native(frame), model.predict(frame), rtol=1e-3)
        ours_ms, native_ms = median_ms([model.predict, native], list(frame.iter_slices(1)), arguments.calls)
    print(json.dumps({"ours_ms": ours_ms, "native_ms": native_ms, "ratio": ours_ms / native_ms}))


if __name__ == "__main__":
    main()
