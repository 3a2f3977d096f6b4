import lightgbm
import numpy as np
import pytest
import skops.io
import xgboost
from numpy.testing import assert_allclose
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier, StackingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    OneHotEncoder,
    OrdinalEncoder,
    SplineTransformer,
    StandardScaler,
    TargetEncoder,
)
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from governance.errors import InputError
from governance.models import wrap_model
from governance.plan.model import ModelSpec


def pipeline(last=None, encoder=None):
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), make_column_selector(dtype_include="float")),
        (encoder or OneHotEncoder(handle_unknown="ignore", sparse_output=False), ["region", "branch"]),
    )
    return make_pipeline(columns, LogisticRegression() if last is None else last)


@pytest.fixture
def saved(tmp_path):
    def save(model):
        skops.io.dump(model, tmp_path / "model.skops")
        return "model.skops"

    return save


ORDINARY = {
    "logistic": pipeline,
    "forest": lambda: pipeline(RandomForestClassifier(3), OrdinalEncoder()),
    "one tree": lambda: pipeline(DecisionTreeClassifier()),
    "target encoder": lambda: pipeline(encoder=TargetEncoder()),
    "splines": lambda: pipeline(make_pipeline(SplineTransformer(), LogisticRegression())),
    "histogram boosting": lambda: HistGradientBoostingClassifier(max_iter=5),
    "calibrated": lambda: CalibratedClassifierCV(pipeline(LinearSVC()), cv=2),
    "isotonic": lambda: CalibratedClassifierCV(
        HistGradientBoostingClassifier(max_iter=3), method="isotonic", cv=2
    ),
    "search": lambda: GridSearchCV(pipeline(), {"logisticregression__C": [1, 2]}, cv=2, scoring="roc_auc"),
    "stack": lambda: StackingClassifier([("only", pipeline())], cv=2),
    "xgboost inside": lambda: pipeline(xgboost.XGBClassifier(n_estimators=3, n_jobs=1)),
    "lightgbm inside": lambda: pipeline(lightgbm.LGBMClassifier(n_estimators=3, n_jobs=1, verbose=-1)),
    "calibrated xgboost": lambda: CalibratedClassifierCV(
        xgboost.XGBClassifier(n_estimators=3, n_jobs=1, enable_categorical=True), cv=2
    ),
    "calibrated lightgbm": lambda: CalibratedClassifierCV(
        lightgbm.LGBMClassifier(n_estimators=3, n_jobs=1, verbose=-1), cv=2
    ),
}


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_models_give_their_own_probabilities(loans, saved, opened, scored, name):
    table, label = loans
    own = ORDINARY[name]().fit(table, label)
    model = opened(saved(own))
    assert [need.kind for need in model.features] == ["number", "category", "number", "category"]
    assert_allclose(scored(model, table), own.predict_proba(table)[:, 1], atol=1e-6)


def test_categories_keep_their_training_types(loans, scored):
    table, label = loans
    table = table.assign(branch=table.branch.astype(str), region=table.region == "east")
    own = CalibratedClassifierCV(FrozenEstimator(pipeline().fit(table, label))).fit(table, label)
    assert_allclose(scored(wrap_model(own, ModelSpec()), table), own.predict_proba(table)[:, 1], atol=1e-6)


@pytest.mark.parametrize("gap", [np.nan, None, "?"])
def test_an_imputer_before_an_encoder(loans, scored, gap):
    table, label = loans
    table["region"] = table.region.astype(object).where(table.region.notna(), gap)
    encoder = make_pipeline(SimpleImputer(missing_values=gap, strategy="most_frequent"), OneHotEncoder())
    own = make_pipeline(make_column_transformer((encoder, ["region"])), LogisticRegression()).fit(
        table, label
    )
    assert_allclose(scored(wrap_model(own, ModelSpec()), table), own.predict_proba(table)[:, 1], atol=1e-6)


def test_unseen_categories_are_refused_or_left_to_the_encoder(loans, scored):
    table, label = loans
    own, new = pipeline().fit(table, label), table.assign(region="south", branch=99)
    with pytest.raises(InputError, match="south"):
        scored(wrap_model(own, ModelSpec()), new)
    model = wrap_model(own, ModelSpec(unseen_categories="missing"))
    assert_allclose(scored(model, new), own.predict_proba(new)[:, 1], atol=1e-6)


def test_gaps_are_forbidden_only_where_the_model_cannot_take_them(loans):
    table, label = loans[0][["income", "debt"]], loans[1]
    columns = make_column_transformer((SimpleImputer(), ["income"]), remainder="passthrough")
    model = wrap_model(make_pipeline(columns, LogisticRegression()).fit(table, label), ModelSpec())
    assert [(need.kind, need.nullable) for need in model.features] == [("number", True), ("number", False)]


@pytest.mark.parametrize(
    ("classes", "positive", "event_class", "column"),
    [
        (("good", "bad"), "bad", None, 0),
        (("good", "bad"), "1", "bad", 0),
        ((False, True), None, None, 1),
        (("No", "Yes"), "1", None, 1),
        ((-1, 1), None, None, 1),
        ((0.0, 1.0), "fraud", None, 1),
        ((0, 1), "0", None, 0),
        ((1, 2), "2", None, 1),
    ],
)
def test_the_event_is_looked_up_in_the_classes(loans, scored, classes, positive, event_class, column):
    table, label = loans
    own = pipeline().fit(table, np.array(classes)[label])
    model = wrap_model(own, ModelSpec(event_class=event_class), positive)
    assert_allclose(scored(model, table), own.predict_proba(table)[:, column], atol=1e-6)


@pytest.mark.parametrize("classes", [("good", "bad"), (1, 2)])
def test_an_unclear_event_is_refused(loans, classes):
    own = pipeline().fit(loans[0], np.array(classes)[loans[1]])
    with pytest.raises(InputError, match=r"challenger\.event_class"):
        wrap_model(own, ModelSpec(), section="challenger")


def test_a_bare_array_needs_its_columns(loans, scored):
    table, label = loans[0][["income", "debt"]], loans[1]
    own = make_pipeline(SimpleImputer(), LogisticRegression()).fit(table.to_numpy(), label)
    with pytest.raises(InputError, match=r"model\.features"):
        wrap_model(own, ModelSpec())
    model = wrap_model(own, ModelSpec(features=list(table)))
    assert_allclose(scored(model, table), own.predict_proba(table.to_numpy())[:, 1], atol=1e-6)


def test_margins_and_regressors_take_a_plan_key(loans, scored):
    table, label = loans
    own = pipeline(LinearSVC()).fit(table, label)
    for unclear in (own, pipeline(LinearRegression()).fit(table, label)):
        with pytest.raises(InputError, match=r"model\.output"):
            wrap_model(unclear, ModelSpec())
    expected = 1 / (1 + np.exp(-own.decision_function(table)))
    assert_allclose(scored(wrap_model(own, ModelSpec(output="margin")), table), expected, atol=1e-6)


def test_an_unknown_type_in_a_skops_file_is_refused_by_name(loans, saved, opened):
    own = pipeline(make_pipeline(FunctionTransformer(np.nan_to_num), LogisticRegression())).fit(*loans)
    with pytest.raises(InputError, match=r"could run code.*numpy\.nan_to_num"):
        opened(saved(own))


@pytest.mark.parametrize("thing", [LogisticRegression(), {"a": 1}, StandardScaler().fit([[0], [1]])])
def test_other_things_in_a_skops_file_are_refused(saved, opened, thing):
    with pytest.raises(InputError, match=r"not a fitted model|not a model|no probabilities"):
        opened(saved(thing), features=["x"])
