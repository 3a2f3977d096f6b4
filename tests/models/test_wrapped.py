"""Subclasses, searches and threshold wrappers score as their own predict_proba does."""

import lightgbm
import numpy as np
import pytest
import skops.io
import xgboost
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    HalvingGridSearchCV,
    RandomizedSearchCV,
    TunedThresholdClassifierCV,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from governance.errors import InputError
from governance.models import wrap_model
from governance.plan import ModelSpec

BOOSTERS = [
    (xgboost.XGBClassifier, {"enable_categorical": True}),
    (lightgbm.LGBMClassifier, {"verbose": -1}),
]


class Halving:
    def predict_proba(self, rows):
        half = super().predict_proba(rows)[:, 1] / 2
        return np.column_stack([1 - half, half])


@pytest.mark.parametrize(("base", "settings"), BOOSTERS)
def test_a_subclass_scores_with_its_own_method(loans, scored, base, settings):
    table, label = loans
    table = table.rename(columns={"debt": "total debt"})
    own = type("Ours", (Halving, base), {})(n_estimators=5, n_jobs=1, **settings).fit(table, label)
    model = wrap_model(own, ModelSpec(), header=list(table))
    assert_allclose(scored(model, table), own.predict_proba(table)[:, 1], atol=1e-7)
    assert base.__module__.partition(".")[0] in model.libraries


@pytest.mark.parametrize(("base", "settings"), BOOSTERS)
def test_a_subclass_is_its_booster_until_it_is_patched(loans, scored, base, settings):
    table, label = loans
    own = type("Ours", (base,), {})(n_estimators=5, n_jobs=1, **settings).fit(table, label)
    assert wrap_model(own, ModelSpec()).kind == base.__module__.partition(".")[0]
    own.predict_proba = lambda rows: np.full((len(rows), 2), [0.75, 0.25])
    assert set(scored(wrap_model(own, ModelSpec()), table)) == {0.25}


def test_a_booster_with_its_own_predict_is_refused():
    class Ours(xgboost.Booster):
        def predict(self, rows): ...

    with pytest.raises(InputError, match="changes how xgboost scores"):
        wrap_model(Ours(), ModelSpec())


def fixed(**settings):
    return FixedThresholdClassifier(LogisticRegression(), **settings)


@pytest.mark.parametrize(
    "wrapper",
    [
        fixed(threshold=0.2),
        fixed(threshold=0.8, pos_label=0),
        fixed(threshold=-1.0, response_method="decision_function"),
        make_pipeline(StandardScaler(), fixed(threshold=0.2)),
        GridSearchCV(fixed(), {"threshold": [0.1, 0.3]}, scoring="recall", cv=2),
        TunedThresholdClassifierCV(LogisticRegression(), cv=2, thresholds=10),
    ],
)
def test_a_wrappers_threshold_gives_its_own_predictions(loans, opened, scored, tmp_path, wrapper):
    table, label = loans
    skops.io.dump(wrapper.fit(table[["debt"]], label), tmp_path / "model.skops")
    model = opened("model.skops")
    assert_array_equal(scored(model, table) >= model.own_threshold, wrapper.predict(table[["debt"]]) == 1)


def test_a_wrapper_around_a_fitted_model_has_its_columns(loans, scored):
    table, label = loans
    own = LogisticRegression().fit(table[["debt"]], label)
    for inner in (own, FrozenEstimator(own)):
        model = wrap_model(FixedThresholdClassifier(inner, threshold=0.2), ModelSpec())
        assert_allclose(scored(model, table), own.predict_proba(table[["debt"]])[:, 1])


@pytest.mark.parametrize(
    "search",
    [
        GridSearchCV(
            lightgbm.LGBMClassifier(verbose=-1, n_jobs=1),
            {"n_estimators": [3]},
            scoring=["roc_auc", "precision"],
            refit="roc_auc",
            cv=2,
        ),
        HalvingGridSearchCV(LogisticRegression(), {"C": [1, 2]}, cv=2, random_state=0),
        RandomizedSearchCV(LogisticRegression(), {"C": [1, 2]}, n_iter=1, cv=2, random_state=0),
    ],
)
@pytest.mark.filterwarnings("ignore:Precision is ill-defined")
def test_a_saved_search_scores_as_its_best_estimator(loans, opened, scored, tmp_path, search):
    table, label = loans
    table = table[["debt"]].rename(columns={"debt": "total debt"})
    skops.io.dump(search.fit(table, label), tmp_path / "model.skops")
    model = opened("model.skops", header=list(table))
    assert_allclose(scored(model, table), search.predict_proba(table)[:, 1])
    assert {"skops", "scikit-learn"} <= set(model.libraries)
