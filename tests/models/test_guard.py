import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

from governance.errors import InputError
from governance.models import wrap_model
from governance.plan.model import ModelSpec

X = np.linspace(0.1, 0.9, 40)
ROWS = pl.DataFrame({"x": X})


def wrapped(function, **keys):
    return wrap_model(function, ModelSpec(name="mine", features=["x"], **keys))


def first(rows):
    return rows["x"]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda rows: rows["x"][1:], r"shape \(39,\) for 40 rows"),
        (lambda rows: np.zeros((len(rows), 2, 2)), "shape"),
        (lambda rows: None, "NoneType"),
        (lambda rows: 0.5, "gave a float"),
        (lambda rows: [{"p": 0.5}] * len(rows), "not an array of numbers"),
        (lambda rows: rows["x"] * np.nan, "NaN"),
        (lambda rows: [None] * len(rows), "NaN"),
        (lambda rows: rows["x"] * np.inf, "from 0 to 1"),
        (lambda rows: rows["x"] - 0.5, r"model\.output"),
        (lambda rows: rows["x"] > 0.5, "classes"),
        (lambda rows: (rows["x"] > 0.5).cast(int), "classes"),
        (lambda rows: (rows["x"] > 0.5).cast(float), "only 0 and 1"),
        (
            lambda rows: pl.Series([bool(x > 0.5) for x in rows["x"]]).to_numpy().astype(object),
            "only 0 and 1",
        ),
        (lambda rows: np.column_stack([rows["x"], rows["x"]]), "add up to 1"),
        (lambda rows: np.full((len(rows), 3), 1 / 3), r"3 classes.*event_class"),
        (lambda rows: 1 / 0, "ZeroDivisionError"),
        (lambda rows: rows.iloc[:, 0], r"polars DataFrame.*model\.input"),
        (lambda rows: sys.exit(0), "SystemExit"),
        (lambda rows: np.random.default_rng().random(len(rows)), "different scores for the same rows"),
        (lambda rows: rows["x"] / rows["x"].max(), "different batches"),
        (lambda rows: rows["x"].reverse(), "different batches"),
    ],
)
@pytest.mark.parametrize("method", ["predict", "predict_with_views"])
def test_what_is_not_a_steady_probability_is_refused(function, message, method):
    with pytest.raises(InputError, match=f"^mine: .*{message}"):
        getattr(wrapped(function), method)(ROWS)


def annotated_pandas(rows: pd.DataFrame):
    rows.loc[:, "x"] *= 0.5
    return rows.iloc[:, 0] * 2


def annotated_numpy(rows: np.ndarray):
    rows *= 0.5
    return 2 * rows @ [1.0]


@pytest.mark.parametrize(
    ("function", "keys"),
    [
        (first, {}),
        (lambda rows: rows, {}),
        (lambda rows: rows["x"].to_list(), {}),
        (lambda rows: np.asarray(rows)[:, 0], {}),
        (lambda rows: np.column_stack([1 - rows["x"], rows["x"]]), {}),
        (lambda rows: 1 - rows["x"], {"event_class": 0}),
        (lambda rows: np.log(rows["x"] / (1 - rows["x"])), {"output": "margin"}),
        (lambda rows: rows.x.values, {"input": "pandas"}),
        (annotated_pandas, {}),
        (annotated_numpy, {}),
    ],
)
def test_the_ways_to_write_a_function(function, keys):
    assert_allclose(wrapped(function, **keys).predict(ROWS), np.linspace(0.1, 0.9, 40))


def test_zeros_and_ones_pass_when_the_plan_calls_them_probabilities():
    model = wrapped(lambda rows: (rows["x"] > 0.5).cast(float), output="probability")
    assert model.predict(ROWS).tolist() == [0] * 20 + [1] * 20


def test_extreme_margins_do_not_overflow():
    model = wrapped(first, output="margin")
    assert model.predict(pl.DataFrame({"x": [-np.inf, -1e4, 0, 1e4, np.inf]})).tolist() == [0, 0, 0.5, 1, 1]


def test_an_empty_frame_never_reaches_the_model():
    model = wrapped(lambda rows: 1 / 0)
    assert model.predict(ROWS.clear()).shape == model.predict_with_views(ROWS.clear())[0].shape == (0,)


def test_steadiness_is_checked_once_among_threads():
    calls = []
    model = wrapped(lambda rows: calls.append(len(rows)) or rows["x"])
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(model.predict, [ROWS] * 8))
    assert sorted(calls) == [20] * 2 + [40] * 8


def test_a_network_in_training_mode_is_refused():
    import torch

    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Linear(1, 8), torch.nn.Dropout(), torch.nn.Linear(8, 1))

    def predict(rows):
        return network(torch.tensor(rows.to_numpy(), dtype=torch.float32)).sigmoid()

    with pytest.raises(InputError, match=r"\.eval\(\)"):
        wrapped(predict).predict(ROWS)
    network.eval()
    assert_allclose(wrapped(predict).predict(ROWS), predict(ROWS).detach()[:, 0], atol=1e-6)


def test_a_model_can_be_sent_to_a_worker():
    model = pickle.loads(pickle.dumps(wrapped(np.asarray)))
    assert_allclose(model.predict(ROWS), X)


def test_a_function_needs_its_columns():
    with pytest.raises(InputError, match=r"model\.features"):
        wrap_model(first, ModelSpec())
