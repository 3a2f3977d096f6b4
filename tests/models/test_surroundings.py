"""What a function does around its scores, and what it scores with."""

import os
from pathlib import Path

import lightgbm
import numpy as np
import polars as pl
import pytest

from governance.errors import InputError
from governance.models import wrap_model
from governance.plan import ModelSpec

ROWS = pl.DataFrame({"a": [0.25, 0.5]})


def test_a_module_keeps_its_working_folder_to_itself(tmp_path, opened):
    (tmp_path / "weight").write_text("0.5")
    (tmp_path / "scorer.py").write_text(
        "import os\nos.chdir(os.path.dirname(__file__))\n"
        "def predict(rows):\n    with open('weight') as file:\n        return rows['a'] * float(file.read())"
    )
    ours = Path.cwd()
    model = opened("scorer:predict", features=["a"])
    assert Path.cwd() == ours
    assert model.predict(ROWS).tolist() == [0.125, 0.25]
    assert Path.cwd() == ours


def test_the_folder_is_restored_after_a_failure(tmp_path):
    ours = Path.cwd()
    with pytest.raises(InputError, match="ZeroDivisionError"):
        wrap_model(lambda rows: os.chdir(tmp_path) or 1 / 0, ModelSpec(features=["a"])).predict(ROWS)
    assert Path.cwd() == ours


def test_a_functions_libraries_are_those_that_it_imports_or_holds(tmp_path, opened):
    (tmp_path / "helper.py").write_text("def late():\n    from sklearn import svm")
    (tmp_path / "scorer.py").write_text("import json, helper, safetensors\ndef predict(rows): ...")
    assert set(opened("scorer:predict", features=["a"]).libraries) == {
        "polars",
        "safetensors",
        "scikit-learn",
    }
    held = {"model": lightgbm.LGBMClassifier()}
    assert "lightgbm" in wrap_model(lambda rows: held["model"], ModelSpec(features=["a"])).libraries


def test_rounding_past_0_or_1_is_not_another_scale():
    spec = ModelSpec(features=["a"])
    votes = np.float32([-1e-7, 0.5, 1.000001, 1.01])
    model = wrap_model(lambda rows: votes[rows["a"]], spec)
    assert model.predict(pl.DataFrame({"a": [0, 1, 2]})).tolist() == [0, 0.5, 1]
    with pytest.raises(InputError, match="from 0 to 1"):
        model.predict(pl.DataFrame({"a": [1, 3]}))
