"""The boosters' contributions, against each library's own call on its own kind of frame."""

import catboost
import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xgboost
from scipy.special import expit

from governance.models import wrap_model
from governance.plan import ModelSpec

RANK = {"scale": {"higher_is": "riskier"}}


@pytest.fixture(scope="module")
def data():
    random = np.random.default_rng(3)
    frame = pd.DataFrame(random.standard_normal((600, 3)), columns=["a", "b", "c"])
    frame["shop"] = pd.Categorical(random.choice(["web", "till", "post"], 600))
    labels = random.random(600) < expit(frame.a * frame.b + frame.a + 2 * (frame.shop == "web") - 2)
    frame.loc[::9, "b"] = np.nan
    return frame, labels.to_numpy().astype(int)


def adapted(estimator, frame, **spec):
    model = wrap_model(estimator, ModelSpec(**spec))
    rows = pl.from_pandas(frame).with_columns(pl.col(pl.Categorical).cast(pl.String))
    return model, rows.select(need.column for need in model.features)


def fit_xgboost(frame, labels, margin=None, **settings):
    matrix = xgboost.DMatrix(frame, labels, enable_categorical=True, base_margin=margin)
    booster = xgboost.train({"objective": "binary:logistic", "nthread": 1} | settings, matrix, 8)
    return booster, booster.predict(matrix, pred_contribs=True)


def fit_lightgbm(frame, labels, margin=None, **settings):
    settings = {"objective": "binary", "verbose": -1, "num_threads": 1} | settings
    booster = lightgbm.train(settings, lightgbm.Dataset(frame, labels, init_score=margin), 8)
    return booster, None if "linear_tree" in settings else booster.predict(frame, pred_contrib=True)


def fit_catboost(frame, labels, margin=None, **settings):
    settings = {"loss_function": "Logloss", "iterations": 8, "thread_count": 1} | settings
    model = catboost.CatBoost(settings | {"verbose": False, "allow_writing_files": False})
    model.fit(catboost.Pool(frame, labels, cat_features=["shop"], baseline=margin))
    return model, model.get_feature_importance(catboost.Pool(frame, cat_features=["shop"]), type="ShapValues")


@pytest.mark.parametrize("fit", [fit_xgboost, fit_lightgbm, fit_catboost])
def test_contributions_are_the_boosters_own(data, fit):
    booster, own = fit(*data)
    for spec, sign in (({}, 1), ({"event_class": "0"}, -1)):
        model, rows = adapted(booster, data[0], **spec)
        contributions = model.contributions(rows)
        assert model.contribution_units == "log_odds"
        assert np.c_[contributions.values, contributions.base] == pytest.approx(sign * own, abs=1e-6)
        assert expit(contributions.total) == pytest.approx(model.predict(rows), abs=1e-6)


@pytest.mark.parametrize("fit", [fit_xgboost, fit_lightgbm, fit_catboost])
def test_a_base_margin_is_its_columns_contribution(data, fit):
    frame, labels = data
    margin = np.linspace(-2, 0, len(frame))
    model, rows = adapted(fit(frame, labels, margin)[0], frame.assign(offset=margin), base_margin="offset")
    contributions = model.contributions(rows)
    assert contributions.values[:, -1] == pytest.approx(margin)
    assert expit(contributions.total) == pytest.approx(model.predict(rows), abs=1e-6)


@pytest.mark.parametrize(
    ("fit", "settings", "spec", "units"),
    [
        (fit_xgboost, {"objective": "multi:softprob", "num_class": 2}, {}, "log_odds"),
        (fit_xgboost, {"objective": "multi:softprob", "num_class": 3}, {"event_class": "1"}, None),
        (fit_xgboost, {"objective": "binary:logitraw"}, {"output": "margin"}, "log_odds"),
        (fit_xgboost, {"objective": "reg:squarederror"}, RANK, "score"),
        (fit_xgboost, {"objective": "reg:squarederror"}, {"output": "probability"}, None),
        (fit_xgboost, {"objective": "count:poisson"}, RANK, None),
        (fit_xgboost, {"booster": "dart", "rate_drop": 0.3}, {}, "log_odds"),
        (fit_lightgbm, {"sigmoid": 0.5}, {}, "log_odds"),
        (fit_lightgbm, {"objective": "multiclass", "num_class": 2}, {}, "log_odds"),
        (fit_lightgbm, {"objective": "regression"}, RANK, "score"),
        (fit_lightgbm, {"boosting": "rf", "bagging_freq": 1, "bagging_fraction": 0.5}, {}, None),
        (fit_lightgbm, {"linear_tree": True}, {}, None),
        (fit_catboost, {"loss_function": "MultiClass"}, {}, "log_odds"),
        (fit_catboost, {"loss_function": "RMSE"}, RANK, "score"),
    ],
)
def test_a_booster_offers_contributions_only_where_they_add_up(data, fit, settings, spec, units):
    model, rows = adapted(fit(*data, **settings)[0], data[0], **spec)
    assert model.contribution_units == units
    if units:
        total = model.contributions(rows).total
        assert (total if units == "score" else expit(total)) == pytest.approx(model.predict(rows), abs=1e-5)
