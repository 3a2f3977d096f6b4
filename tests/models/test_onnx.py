import os
import sys

import numpy as np
import onnx
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from onnx import TensorProto, helper, numpy_helper
from skl2onnx import to_onnx
from skl2onnx.common.data_types import FloatTensorType, Int64TensorType, StringTensorType
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder

from governance.errors import InputError

NUMBERS = ["income", "debt"]


@pytest.fixture
def saved(tmp_path):
    def save(proto, **options):
        onnx.save(proto, tmp_path / "model.onnx", **options)
        return "model.onnx"

    return save


def linear(last="Sigmoid", rows=None):
    """The graph of last(2 × first column − second column)."""
    graph = helper.make_graph(
        [helper.make_node("MatMul", ["x", "w"], ["z"]), helper.make_node(last, ["z"], ["y"])],
        "linear",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, [rows, 2])],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, [rows, 1])],
        [numpy_helper.from_array(np.array([[2], [-1]], np.float32), "w")],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)


@pytest.fixture
def mixed(loans):
    table = loans[0].astype({"region": object, "branch": "int64"})
    columns = make_column_transformer(
        (SimpleImputer(), NUMBERS),
        (OneHotEncoder(), ["region"]),
        (OneHotEncoder(handle_unknown="ignore"), ["branch"]),
    )
    own = make_pipeline(columns, LogisticRegression()).fit(table, np.where(loans[1], "bad", "good"))
    types = [FloatTensorType, StringTensorType, FloatTensorType, Int64TensorType]
    return table, own, [(name, kind([None, 1])) for name, kind in zip(table, types, strict=True)]


@pytest.mark.parametrize("zipmap", [True, False])
def test_one_input_for_each_column_with_text_and_gaps(mixed, saved, opened, scored, zipmap):
    table, own, types = mixed
    path = saved(to_onnx(own, initial_types=types, options={"zipmap": zipmap}))
    assert_allclose(scored(opened(path, "bad"), table), own.predict_proba(table)[:, 0], atol=1e-6)


def test_what_the_inputs_cannot_take_is_refused(mixed, saved, opened, scored):
    table, own, types = mixed
    path = saved(to_onnx(own, initial_types=types))
    model = opened(path, "bad")
    assert [need.nullable for need in model.features] == [True, True, True, False]
    for change, message in (
        ({"region": "south"}, "south"),
        ({"branch": 10.5}, "10.5"),
        ({"branch": 40}, "40"),
    ):
        with pytest.raises(InputError, match=message):
            scored(model, table.assign(**change))
    with pytest.raises(InputError, match="names its own columns"):
        opened(path, "bad", features=["debt", "region", "income", "branch"])
    with pytest.raises(InputError, match=r"model\.event_class"):
        opened(path)


@pytest.mark.parametrize("zipmap", [True, False])
def test_one_tensor(loans, saved, opened, scored, zipmap):
    table, label = loans[0][NUMBERS].fillna(0), np.where(loans[1], "bad", "good")
    own = CalibratedClassifierCV(LogisticRegression(), cv=2).fit(table.to_numpy(), label)
    path = saved(to_onnx(own, table.to_numpy(np.float32), options={"zipmap": zipmap}))
    with pytest.raises(InputError, match=r"2 columns.*model\.features"):
        opened(path, "bad")
    scores = scored(opened(path, "bad", features=NUMBERS), table)
    assert_allclose(scores, own.predict_proba(table.to_numpy())[:, 0], atol=1e-6)


@pytest.mark.parametrize("kind", [LogisticRegression, GradientBoostingClassifier])
def test_raw_scores_are_log_odds_and_probabilities_are_not(loans, saved, opened, scored, kind):
    table = loans[0][NUMBERS].fillna(0)
    rows = table.to_numpy(np.float32)
    own, keys = kind().fit(rows, loans[1].astype(int)), {"features": NUMBERS, "output": "margin"}
    path = saved(to_onnx(own, rows, options={"raw_scores": True}))
    assert_allclose(scored(opened(path, **keys), table), own.predict_proba(rows)[:, 1], atol=1e-5)
    with pytest.raises(InputError, match="margin"):
        scored(opened(path, features=NUMBERS), table)
    with pytest.raises(InputError, match=r"Remove model\.output"):
        scored(opened(saved(to_onnx(own, rows)), **keys), table)


@pytest.mark.parametrize(
    ("last", "rows", "keys"), [("Sigmoid", 1, {}), ("Identity", None, {"output": "margin"})]
)
def test_a_bare_graph(saved, opened, scored, last, rows, keys):
    model = opened(saved(linear(last, rows)), features=NUMBERS, **keys)
    assert not any(need.nullable for need in model.features)
    scores = scored(model, pd.DataFrame({"income": [0, 1, 0], "debt": [0, 0, 1]}))
    assert_allclose(scores, 1 / (1 + np.exp([0, -2, 1])), atol=1e-6)


@pytest.mark.parametrize(
    ("proto", "keys", "message"),
    [
        (linear("Identity"), {}, r"Set model\.output"),
        (linear(), {"output": "margin"}, r"Remove model\.output"),
        (linear(rows=32), {}, "number of rows open"),
    ],
)
def test_refusals(saved, opened, proto, keys, message):
    with pytest.raises(InputError, match=message):
        opened(saved(proto), features=NUMBERS, **keys)


def test_external_data_is_refused(saved, opened, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = saved(linear(), save_as_external_data=True, size_threshold=0, location="weights")
    with pytest.raises(InputError, match="another file"):
        opened(path, features=NUMBERS)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_pytorch_network_with_two_logits(loans, opened, scored, tmp_path):
    import torch

    torch.manual_seed(0)
    table = loans[0][NUMBERS].fillna(0)
    rows = torch.tensor(table.to_numpy(np.float32))
    network = torch.nn.Sequential(torch.nn.Linear(2, 4), torch.nn.ReLU(), torch.nn.Linear(4, 2)).eval()
    torch.onnx.export(
        network,
        (rows,),
        tmp_path / "net.onnx",
        input_names=["x"],
        dynamic_axes={"x": {0: "rows"}},
        dynamo=False,
    )
    scores = scored(opened("net.onnx", features=NUMBERS, output="margin"), table)
    assert_allclose(scores, network(rows).softmax(1)[:, 1].detach(), atol=1e-6)


@pytest.mark.parametrize("before", [None, "0"])
def test_telemetry_is_off_while_the_runtime_is_imported(saved, opened, monkeypatch, before):
    class Finder:
        def find_spec(self, name, path, target=None):
            if name == "onnxruntime":
                seen.append(os.environ.get("ORT_DISABLE_TELEMETRY"))
                raise ImportError(name)

    seen, path = [], saved(linear())
    monkeypatch.delitem(sys.modules, "onnxruntime", raising=False)
    monkeypatch.setattr(sys, "meta_path", [Finder(), *sys.meta_path])
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    if before:
        monkeypatch.setenv("ORT_DISABLE_TELEMETRY", before)
    with pytest.raises(InputError, match="'onnx' extra"):
        opened(path)
    assert seen == ["1"]
    assert os.environ.get("ORT_DISABLE_TELEMETRY") == before


def encoded(*steps):
    return make_pipeline(*steps, LogisticRegression())


@pytest.mark.parametrize(
    ("pipeline", "columns", "dtype"),
    [
        (encoded(OneHotEncoder(handle_unknown="ignore")), ["region", "branch"], str),
        (encoded(OrdinalEncoder()), ["region", "branch"], str),
        (
            encoded(make_column_transformer((OneHotEncoder(), [1]), remainder="passthrough")),
            ["debt", "branch"],
            np.float32,
        ),
        (
            encoded(make_column_transformer((OrdinalEncoder(), [1]), remainder="passthrough")),
            ["debt", "branch"],
            np.float32,
        ),
    ],
)
def test_categories_are_found_in_an_input_of_several_columns(
    loans, saved, opened, scored, pipeline, columns, dtype
):
    table, label = loans
    table = table.fillna({"region": "west"})
    rows = table[columns].astype(object).to_numpy().astype(dtype)
    model = opened(saved(to_onnx(pipeline.fit(rows, label), rows[:1])), features=columns)
    assert_allclose(scored(model, table), pipeline.predict_proba(rows)[:, 1], atol=1e-6)
    with pytest.raises(InputError, match="40"):
        scored(model, table.assign(branch=40))


def test_categories_are_found_behind_an_imputer_of_text(loans, saved, opened, scored):
    table, label = loans
    rows = table[["region"]].astype(object).fillna("?")
    imputer = SimpleImputer(missing_values="?", strategy="most_frequent")
    pipeline = encoded(imputer, OneHotEncoder()).fit(rows, label)
    model = opened(saved(to_onnx(pipeline, rows[:1])))
    assert_allclose(scored(model, table), pipeline.predict_proba(rows)[:, 1], atol=1e-6)
    with pytest.raises(InputError, match="south"):
        scored(model, table.assign(region="south"))
