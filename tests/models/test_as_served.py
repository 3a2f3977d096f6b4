"""Saved models score as their own libraries serve them."""

import json

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import scipy.stats
import skops.io
import xgboost
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss
from sklearn.model_selection import FixedThresholdClassifier, RandomizedSearchCV

import governance
from governance.errors import InputError

RANDOM = np.random.default_rng(5)
TABLE = pd.DataFrame(RANDOM.normal(size=(800, 3)), columns=["a", "b", "offset"])
LABEL = (RANDOM.random(800) < expit(TABLE.sum(axis=1) - 1.5)).astype(int)
AB = TABLE[["a", "b"]]
QUIET = {"iterations": 12, "depth": 3, "verbose": 0, "thread_count": 1, "allow_writing_files": False}
POLICY = {"requirements": [{"id": "rows", "metric": "rows", "at_least": 1}]}


def validate(holdout, **model):
    plan = {"model": model, "holdout": {"path": str(holdout), "label": "label"}}
    return governance.validate(plan, policy=POLICY)


@pytest.mark.parametrize("booster", ["gbtree", "gblinear"])
def test_xgboost_adds_the_base_margin(opened, scored, tmp_path, booster):
    own = xgboost.XGBClassifier(n_estimators=5, n_jobs=1, booster=booster)
    own.fit(AB, LABEL, base_margin=TABLE.offset).save_model(tmp_path / "model.json")
    for column in ("offset", "a"):
        expected = own.predict_proba(AB, base_margin=TABLE[column])[:, 1]
        assert_allclose(scored(opened("model.json", base_margin=column), TABLE), expected, atol=1e-6)


@pytest.mark.parametrize("sigmoid", [1.0, 0.5])
def test_lightgbm_adds_the_init_score(opened, scored, tmp_path, sigmoid):
    """LightGBM's predict cannot add one, but its evaluation during training does."""
    rows, seen = lightgbm.Dataset(AB, LABEL, init_score=TABLE.offset), []

    def keep(scores, _):
        seen.append(scores.copy())
        return "kept", 0, True

    settings = {"objective": "binary", "sigmoid": sigmoid, "verbose": -1, "num_threads": 1}
    lightgbm.train(settings, rows, 5, valid_sets=[rows], feval=keep).save_model(tmp_path / "model.txt")
    assert_allclose(scored(opened("model.txt", base_margin="offset"), TABLE), seen[-1], atol=1e-9)


def test_catboost_adds_the_baseline(opened, scored, tmp_path):
    pool = catboost.Pool(AB, LABEL, baseline=TABLE.offset.to_numpy())
    own = catboost.CatBoostClassifier(**QUIET).fit(pool)
    own.save_model(str(tmp_path / "model.cbm"))
    model = opened("model.cbm", base_margin="offset")
    assert_allclose(scored(model, TABLE), own.predict_proba(pool)[:, 1], atol=1e-6)


def test_a_margin_is_refused_where_it_is_not_log_odds(opened, tmp_path):
    xgboost.XGBRegressor(n_estimators=2, n_jobs=1).fit(AB, LABEL).save_model(tmp_path / "model.json")
    with pytest.raises(InputError, match="base_margin cannot be added"):
        opened("model.json", output="probability", base_margin="offset")


def test_a_sum_of_catboost_models(opened, scored, tmp_path):
    folds = [catboost.CatBoostClassifier(**QUIET, random_seed=seed).fit(AB, LABEL) for seed in (0, 1)]
    catboost.sum_models(folds, [0.5, 0.5]).save_model(str(tmp_path / "model.cbm"))
    margins = np.mean([fold.predict(AB, prediction_type="RawFormulaVal") for fold in folds], axis=0)
    assert_allclose(scored(opened("model.cbm", output="margin"), TABLE), expit(margins), atol=1e-9)
    with pytest.raises(InputError, match=r"names no loss function.*model\.output"):
        opened("model.cbm")


@pytest.mark.parametrize("kind", [lightgbm.LGBMRegressor, xgboost.XGBRegressor, xgboost.XGBRFRegressor])
def test_regressors_saved_with_skops(opened, scored, tmp_path, kind):
    own = kind(n_estimators=3, n_jobs=1).fit(AB, LABEL)
    skops.io.dump(own, tmp_path / "model.skops")
    model = opened("model.skops", scale={"higher_is": "riskier"})
    assert_allclose(scored(model, TABLE), own.predict(AB), atol=1e-7)


@pytest.mark.parametrize("wrap", [lambda search: search, lambda search: CalibratedClassifierCV(search, cv=2)])
def test_a_search_opens_without_restoring_its_distributions(opened, scored, tmp_path, monkeypatch, wrap):
    space = {"C": scipy.stats.loguniform(0.1, 10), "tol": scipy.stats.uniform(1e-5, 1e-4)}
    own = wrap(RandomizedSearchCV(LogisticRegression(), space, n_iter=2, cv=2, random_state=0)).fit(AB, LABEL)
    skops.io.dump(own, tmp_path / "model.skops")
    monkeypatch.setattr(scipy.stats.rv_continuous, "__setstate__", lambda *_: pytest.fail("restored"))
    assert_allclose(scored(opened("model.skops"), TABLE), own.predict_proba(AB)[:, 1])


@pytest.fixture
def logged(tmp_path):
    def log(flavour, columns=("a", "b"), **defaults):
        inputs = [{"type": "double", "name": name} for name in columns]
        params = [{"name": name, "default": default} for name, default in defaults.items()]
        signature = {"inputs": json.dumps(inputs), "params": json.dumps(params)}
        (tmp_path / "model").mkdir(exist_ok=True)
        manifest = {"flavors": {flavour: {"data": "trees.json"}}, "signature": signature}
        (tmp_path / "model/MLmodel").write_text(json.dumps(manifest))
        if flavour == "xgboost":
            booster = xgboost.XGBClassifier(n_estimators=8, n_jobs=1).fit(AB, LABEL).get_booster()
        else:
            booster = lightgbm.LGBMClassifier(n_estimators=8, n_jobs=1, verbose=-1).fit(AB, LABEL).booster_
        booster.save_model(tmp_path / "model/trees.json")
        return booster

    return log


@pytest.mark.parametrize(
    ("flavour", "params"),
    [
        ("xgboost", {"iteration_range": (2, 5), "output_margin": False, "validate_features": True}),
        ("lightgbm", {"num_iteration": 3}),
        ("lightgbm", {"start_iteration": 2, "num_iteration": 3}),
        ("lightgbm", {"start_iteration": 2}),
    ],
)
def test_a_signatures_params_choose_the_rounds(logged, opened, scored, flavour, params):
    expected = logged(flavour, **params).predict(
        xgboost.DMatrix(AB) if flavour == "xgboost" else AB, **params
    )
    assert_allclose(scored(opened("model"), TABLE), expected, atol=1e-7)


def test_a_signature_that_serves_other_scores_is_refused(logged, opened):
    logged("lightgbm", raw_score=True)
    with pytest.raises(InputError, match="raw_score"):
        opened("model")
    logged("lightgbm", columns=("b", "a"))
    with pytest.raises(InputError, match=r"in order \(b, a\)"):
        opened("model")


@pytest.mark.parametrize(
    ("trained", "stored", "suffix"),
    [
        (["10115.0", "80331.0", "nan"], None, "csv"),
        ([" Private", " State", "Other  "], None, "csv"),
        (["1.00", "2", "007"], None, "csv"),
        (["cafe\u0301", "bar", "inn"], None, "csv"),
        ([1, 2, 3], [1.0, 2.0, 3.0], "csv"),
        (["east", "west", "north"], ["east ", "west ", "north"], "csv"),
        (["1.0", "2.0", "nan"], [1.0, 2.0, None], "parquet"),
    ],
)
def test_catboost_gets_its_categories_as_training_spelled_them(tmp_path, trained, stored, suffix):
    places = np.digitize(TABLE.a, [-0.5, 0.5])
    rows = pd.DataFrame({"kind": [trained[at] for at in places], "b": TABLE.b})
    own = catboost.CatBoostClassifier(**QUIET, cat_features=["kind"]).fit(rows, LABEL)
    own.save_model(str(tmp_path / "model.cbm"))
    holdout = rows.assign(kind=[(stored or trained)[at] for at in places], label=LABEL)
    getattr(holdout, f"to_{suffix}")(path := tmp_path / f"holdout.{suffix}", index=False)
    brier = validate(path, path=str(tmp_path / "model.cbm")).measurement("brier").value
    assert brier == pytest.approx(brier_score_loss(LABEL, own.predict_proba(rows)[:, 1]))


def test_catboost_categories_that_reading_would_merge_are_refused(tmp_path):
    rows = pd.DataFrame({"kind": np.where(TABLE.a > 0, "1", "1.0"), "b": TABLE.b})
    own = catboost.CatBoostClassifier(**QUIET, cat_features=["kind"], one_hot_max_size=1).fit(rows, LABEL)
    own.save_model(str(tmp_path / "model.cbm"))
    rows.assign(label=LABEL).to_csv(tmp_path / "holdout.csv", index=False)
    with pytest.raises(InputError, match=r"'kind'.*Parquet"):
        validate(tmp_path / "holdout.csv", path=str(tmp_path / "model.cbm"))


@pytest.mark.parametrize("keys", [{}, {"negative_sampling_rate": 0.2}])
def test_without_a_threshold_the_alerts_are_those_of_predict(tmp_path, keys):
    own = FixedThresholdClassifier(LogisticRegression(), threshold=0.15).fit(AB, LABEL)
    skops.io.dump(own, tmp_path / "model.skops")
    TABLE.assign(label=LABEL).to_parquet(tmp_path / "holdout.parquet")
    record = validate(tmp_path / "holdout.parquet", path=str(tmp_path / "model.skops"), **keys)
    assert record.measurement("alert_rate").value == pytest.approx(own.predict(AB).mean())
    assert record.model.threshold_source == "estimator"
