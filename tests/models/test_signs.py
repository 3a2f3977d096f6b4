"""Settings of training that a booster's file shows only in part."""

import json

import lightgbm
import numpy as np
import polars as pl
import pytest
import xgboost
from numpy.testing import assert_allclose
from scipy.sparse import csr_matrix

from governance.errors import InputError

COLUMNS = ["a", "b"]
RANDOM = np.random.default_rng(3)
ROWS = RANDOM.normal(size=(1000, 2)) * (RANDOM.random((1000, 2)) < 0.6)
LABEL = (RANDOM.random(1000) < 1 / (1 + np.exp(1.5 - ROWS.sum(axis=1)))).astype(int)
FLAGS = (ROWS > 0).astype(float)


def marked(value):
    return np.where(ROWS == 0, value, np.abs(ROWS))


def frame(rows):
    return pl.DataFrame(rows, schema=COLUMNS, orient="row")


@pytest.fixture
def trained(tmp_path):
    def train(rows, **settings):
        model = xgboost.XGBClassifier(n_estimators=10, n_jobs=1, **settings).fit(rows, LABEL)
        model.save_model(tmp_path / "model.json")
        return model

    return train


@pytest.mark.parametrize(
    ("rows", "value"), [(marked(-999), -999), (marked(9999), 9999), (marked(-1), -1), (ROWS, 0), (FLAGS, 0)]
)
def test_a_number_that_stood_for_a_gap_is_a_sign_until_the_plan_says(trained, opened, rows, value):
    seen = csr_matrix(rows) if value == 0 else rows
    own = trained(seen, missing=value or np.nan)
    (sign,) = opened("model.json", features=COLUMNS).signs(frame(rows))
    assert sign.value == value
    model = opened("model.json", features=COLUMNS, missing_value=value)
    assert_allclose(model.predict(frame(rows)), own.predict_proba(seen)[:, 1], atol=1e-7)
    assert model.signs(frame(rows)) == []
    assert opened("model.json", features=COLUMNS, missing_value=None).signs(frame(rows)) == []


@pytest.mark.parametrize("method", ["hist", "exact"])
@pytest.mark.parametrize("rows", [ROWS, FLAGS, marked(-1)])
def test_ordinary_piles_are_no_sign(trained, opened, rows, method):
    trained(rows, tree_method=method)
    assert opened("model.json", features=COLUMNS).signs(frame(rows)) == []


def test_xgboost_1_kept_missing_and_the_classes_in_the_file(trained, opened, tmp_path):
    rows = marked(-999)
    own = trained(rows, missing=-999)
    booster = own.get_booster().copy()
    booster.set_attr(scikit_learn=json.dumps({"missing": -999, "classes_": ["bad", "good"]}))
    booster.save_model(tmp_path / "old.json")
    for keys in ({"positive": "bad"}, {"event_class": "0"}, {"event_class": "bad", "missing_value": -999}):
        model = opened("old.json", features=COLUMNS, **keys)
        assert_allclose(model.predict(frame(rows)), own.predict_proba(rows)[:, 0], atol=1e-7)
    with pytest.raises(InputError, match="missing=-999"):
        opened("old.json", features=COLUMNS, missing_value=0)


@pytest.mark.parametrize(
    ("label", "offset"), [(LABEL, None), (np.arange(1000) % 2, None), (LABEL, ROWS[:, 0] - 2)]
)
def test_lightgbm_shows_an_init_score(opened, tmp_path, label, offset):
    own = lightgbm.LGBMClassifier(n_estimators=2, verbose=-1, n_jobs=1).fit(ROWS, label, init_score=offset)
    own.booster_.save_model(tmp_path / "model.txt")
    assert ("init_score" in str(opened("model.txt", features=COLUMNS).assumptions)) == (offset is not None)


@pytest.mark.parametrize(
    ("settings", "fitting"),
    [
        ({}, {}),
        ({"subsample": 0.5, "scale_pos_weight": 30}, {"sample_weight": np.exp(ROWS[:, 0])}),
        ({"base_score": 0.9}, {}),
        ({}, {"base_margin": ROWS[:, 0] - 4}),
        ({"tree_method": "exact"}, {"base_margin": np.full(1000, 1.0)}),
    ],
)
def test_xgboost_shows_a_base_margin(opened, tmp_path, settings, fitting):
    own = xgboost.XGBClassifier(n_estimators=2, n_jobs=1, **settings).fit(ROWS, LABEL, **fitting)
    own.save_model(tmp_path / "model.json")
    assert ("base_margin" in str(opened("model.json", features=COLUMNS).assumptions)) == (
        "base_margin" in fitting
    )


def test_the_intercept_of_xgboost_2_is_no_sign_of_a_base_margin(opened, tmp_path):
    label = LABEL * (np.arange(1000) % 9 == 0)
    newton = 1 / (1 + np.exp(2 - 4 * label.mean()))
    own = xgboost.XGBClassifier(n_estimators=2, n_jobs=1, base_score=newton).fit(ROWS, label)
    saved = json.loads(own.get_booster().save_raw("json"))
    saved["learner"]["learner_model_param"]["boost_from_average"] = "1"
    (tmp_path / "model.json").write_text(json.dumps(saved))
    assert opened("model.json", features=COLUMNS).assumptions == ()
