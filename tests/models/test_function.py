import numpy as np
import pandas as pd
import pytest

from governance.errors import InputError
from governance.models import wrap_model
from governance.plan.model import ModelSpec


def test_a_function_sees_a_csv_as_pandas_reads_it(scored, tmp_path):
    given = []

    def predict(rows: pd.DataFrame):
        given.append(rows)
        return np.full(len(rows), 0.5)

    table = pd.DataFrame({"mcc": [5411, 7995], "flag": [False, True], "x": [1.0, 2.0], "w": ["True", "a"]})
    table["gap"] = pd.array([1, None], "Int64")
    scored(wrap_model(predict, ModelSpec(features=tuple(table))), table)
    pd.testing.assert_frame_equal(given[0], pd.read_csv(tmp_path / "holdout.csv")[table.columns])


def test_rounds_mean_nothing_to_a_function():
    with pytest.raises(InputError, match=r"model\.rounds has no effect"):
        wrap_model(len, ModelSpec(features=("x",), rounds="all"))
