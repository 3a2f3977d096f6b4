"""The folders are laid out as MLflow 3.19's save_model writes them."""

import json

import numpy as np
import onnx
import pytest
import skops.io
import xgboost
from numpy.testing import assert_allclose
from skl2onnx import to_onnx
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from governance.errors import InputError


@pytest.fixture
def folder(tmp_path):
    def write(columns=(), **flavours):
        inputs = json.dumps([{"type": "double", "name": name, "required": True} for name in columns])
        manifest = {"flavors": {"python_function": {}, **flavours}, "signature": {"inputs": inputs}}
        (tmp_path / "model").mkdir(exist_ok=True)
        (tmp_path / "model/MLmodel").write_text(json.dumps(manifest))
        return tmp_path / "model"

    return write


@pytest.mark.parametrize(
    ("served_by", "rounds"), [("xgboost.core.Booster", 6), ("xgboost.sklearn.XGBClassifier", 3)]
)
def test_xgboost_takes_the_signatures_columns_and_the_rounds_that_are_served(
    loans, folder, opened, scored, served_by, rounds
):
    table, label = loans
    rows = xgboost.DMatrix(table[["income", "debt"]].to_numpy(), label)
    booster = xgboost.train({"objective": "binary:logistic", "nthread": 1}, rows, 6)
    booster.set_attr(best_iteration="2")
    place = folder(["income", "debt"], xgboost={"data": "model.ubj", "model_class": served_by})
    booster.save_model(place / "model.ubj")
    model = opened("model")
    assert_allclose(scored(model, table), booster.predict(rows, iteration_range=(0, rounds)), atol=1e-7)
    assert not model.assumptions


def test_scikit_learn_saved_with_skops(loans, folder, opened, scored):
    table, label = loans
    own = LogisticRegression().fit(table[["debt"]], label)
    place = folder(sklearn={"pickled_model": "model.skops", "serialization_format": "skops"})
    skops.io.dump(own, place / "model.skops")
    assert_allclose(scored(opened("model"), table), own.predict_proba(table[["debt"]])[:, 1])


@pytest.mark.filterwarnings("ignore:Stochastic Optimizer")
def test_onnx_weights_beside_the_graph_are_under_the_folders_hash(loans, folder, opened, scored):
    table, label = loans
    rows = table[["debt"]].to_numpy(np.float32)
    own = MLPClassifier(4, max_iter=5, random_state=0).fit(rows, label)
    graph = to_onnx(own, rows[:1])
    for tensor in graph.graph.initializer:
        tensor.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor), tensor.name))
    place = folder(onnx={"data": "model.onnx"})
    onnx.save(graph, place / "model.onnx", save_as_external_data=True, location="weights", size_threshold=0)
    assert_allclose(
        scored(opened("model", features=["debt"]), table), own.predict_proba(rows)[:, 1], atol=1e-6
    )
    with pytest.raises(InputError, match="another file"):
        opened("model/model.onnx", features=["debt"])


@pytest.mark.parametrize(
    ("flavours", "message"),
    [
        ({"sklearn": {"pickled_model": "model.pkl"}}, r"skops.io.dump\(mlflow.sklearn.load_model"),
        ({"lightgbm": {"data": "model.pkl"}}, r"mlflow.lightgbm.load_model"),
        ({"xgboost": {"data": "model.ubj"}}, "is a pickle"),
        ({"xgboost": {"data": "model.ubj", "model_class": "ours.Halved"}}, "ours.Halved"),
        ({"xgboost": {"data": "../outside.ubj"}}, "does not hold outside.ubj"),
        ({"xgboost": {}}, "damaged"),
        ({"pytorch": {}}, "load it in a function"),
    ],
)
def test_what_needs_code_or_lies_outside_is_refused(folder, opened, flavours, message):
    place = folder(**flavours)
    for name in ("model.pkl", "model.ubj", "../outside.ubj"):
        (place / name).write_bytes(b"\x80\x04N.")
    with pytest.raises(InputError, match=message):
        opened("model")
