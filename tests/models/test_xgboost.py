import numpy as np
import pandas as pd
import polars as pl
import pytest
import xgboost
from numpy.testing import assert_allclose

from governance.errors import InputError
from governance.models import wrap_model
from governance.plan.model import ModelSpec


def classifier(**parameters):
    return xgboost.XGBClassifier(**{"n_estimators": 8, "enable_categorical": True, "n_jobs": 1} | parameters)


@pytest.fixture
def saved(tmp_path):
    def save(model, name="model.json"):
        model.save_model(tmp_path / name)
        return name

    return save


@pytest.mark.parametrize("name", ["model.json", "model.ubj"])
@pytest.mark.parametrize("booster", ["gbtree", "dart"])
def test_columns_go_by_name_and_categories_by_their_training_codes(
    loans, saved, opened, scored, name, booster
):
    table, label = loans
    own = classifier(booster=booster).fit(table, label)
    part = table[table.region != "west"]
    assert_allclose(scored(opened(saved(own, name)), part), own.predict_proba(part)[:, 1], atol=1e-6)


def test_a_model_trained_on_polars(loans, saved, opened, scored):
    table, label = loans
    frame = pl.from_pandas(table.drop(columns="branch")).cast({"region": pl.Enum(["north", "west", "east"])})
    own = classifier().fit(frame, label)
    assert_allclose(scored(opened(saved(own)), table), own.predict_proba(frame)[:, 1], atol=1e-6)


def test_a_linear_booster(loans, saved, opened, scored):
    table, label = loans[0][["income", "debt"]], loans[1]
    own = xgboost.XGBClassifier(booster="gblinear", n_estimators=5, n_jobs=1).fit(table, label)
    assert_allclose(scored(opened(saved(own)), table), own.predict_proba(table)[:, 1], atol=1e-6)


def test_early_stopping_is_honoured(loans, saved, opened, scored):
    table, label = loans
    own = classifier(n_estimators=60, learning_rate=0.9, early_stopping_rounds=5)
    own.fit(table[:400], label[:400], eval_set=[(table[400:], label[400:])], verbose=False)
    expected = own.predict_proba(table)[:, 1]
    assert np.abs(own.get_booster().inplace_predict(table) - expected).max() > 0.01
    for model in (
        opened(saved(own)),
        wrap_model(own, ModelSpec()),
        wrap_model(own.get_booster(), ModelSpec()),
    ):
        assert_allclose(scored(model, table), expected, atol=1e-6)


def test_a_best_iteration_that_may_be_stale_is_stated_until_the_plan_settles_it(loans, saved, opened, scored):
    table, label = loans[0][["income", "debt"]], loans[1]
    settings = {"objective": "binary:logistic", "nthread": 1, "eta": 0.9}
    early, late = xgboost.DMatrix(table[:400], label[:400]), xgboost.DMatrix(table[400:], label[400:])
    stopped = xgboost.train(settings, early, 50, evals=[(late, "v")], early_stopping_rounds=2, verbose_eval=0)
    continued = xgboost.train(settings, early, 30, xgb_model=stopped)
    best = stopped[: stopped.best_iteration + 1]
    for rounds, own in (("all", continued), ("best", best), (None, best)):
        model = opened(saved(continued), rounds=rounds)
        assert [doubt.best for doubt in model.assumptions] == ([] if rounds else [best.num_boosted_rounds()])
        assert_allclose(scored(model, table), own.inplace_predict(table), atol=1e-6)
    with pytest.raises(InputError, match="records no best iteration"):
        opened(saved(xgboost.train(settings, early, 2)), rounds="best")


@pytest.mark.parametrize("unseen", ["refuse", "missing"])
@pytest.mark.parametrize("names", [["NA", "EU"], ["True", "x"], ["1.0", "2.5"], [" Private", " NA"]])
def test_a_text_file_keeps_the_models_spellings(scored, names, unseen):
    table = pd.DataFrame({"c": pd.Categorical([*names, None] * 40)})
    own = classifier().fit(table, [1, 0, 0] * 40)
    model = wrap_model(own, ModelSpec(unseen_categories=unseen))
    assert_allclose(scored(model, table.assign(n=1)), own.predict_proba(table)[:, 1], atol=1e-6)


def test_a_number_that_stood_for_missing(loans, saved, opened, scored):
    table, label = loans[0].fillna({"income": 999}), loans[1]
    own = classifier(missing=999).fit(table, label)
    expected = own.predict_proba(table)[:, 1]
    assert np.abs(scored(opened(saved(own)), table) - expected).max() > 0.01
    assert_allclose(scored(opened(saved(own), missing_value=999), table), expected, atol=1e-6)
    assert_allclose(scored(wrap_model(own, ModelSpec()), table), expected, atol=1e-6)


def test_unseen_categories_are_refused_or_missing(loans, saved, opened, scored):
    table, label = loans
    own = classifier().fit(table, label)
    with pytest.raises(InputError, match="south"):
        scored(opened(saved(own)), table.assign(region="south"))
    blank = table.assign(region=table.region.where(table.region == "nowhere"))
    scores = scored(opened(saved(own), unseen_categories="missing"), table.assign(region="south"))
    assert_allclose(scores, own.predict_proba(blank)[:, 1], atol=1e-6)


def test_non_ascii_categories_come_from_the_plan(loans, saved, opened, scored):
    table, label = loans
    names = ["Zürich", "Bern", "Genève"]
    table["region"] = table.region.cat.rename_categories(names)
    own = classifier().fit(table, label)
    with pytest.raises(InputError, match=r"non-ASCII .* model\.categories\.region"):
        opened(saved(own))
    with pytest.raises(InputError, match="another order"):
        opened(saved(own), categories={"region": sorted(names)})
    expected = own.get_booster().inplace_predict(table.apply(codes).to_numpy(), validate_features=False)
    assert_allclose(scored(opened(saved(own), categories={"region": names}), table), expected, atol=1e-6)


def codes(column):
    return column.cat.codes.replace(-1, np.nan) if isinstance(column.dtype, pd.CategoricalDtype) else column


def test_a_bare_array_needs_its_columns_and_categories_in_the_plan(loans, saved, opened, scored):
    table, label = loans
    matrix = table.apply(codes).to_numpy()
    own = classifier(feature_types=["q", "c", "q", "c"]).fit(matrix, label)
    with pytest.raises(InputError, match=r"4 columns.*model\.features"):
        opened(saved(own))
    with pytest.raises(InputError, match="lists 1"):
        opened(saved(own), features=["income"])
    with pytest.raises(InputError, match="does not hold the categories of 'region'"):
        opened(saved(own), features=list(table))
    categories = {"region": ["west", "east", "north"], "branch": [10, 20, 30]}
    model = opened(saved(own), features=list(table), categories=categories)
    assert_allclose(scored(model, table), own.predict_proba(matrix)[:, 1], atol=1e-6)


def test_margins_take_a_plan_key(loans, saved, opened, scored):
    table, label = loans
    own = xgboost.train(
        {"objective": "binary:logitraw"}, xgboost.DMatrix(table, label, enable_categorical=True), 3
    )
    with pytest.raises(InputError, match=r"set model\.output to 'margin'"):
        opened(saved(own))
    expected = 1 / (1 + np.exp(-own.inplace_predict(table)))
    assert_allclose(scored(opened(saved(own), output="margin"), table), expected, atol=1e-6)


@pytest.mark.parametrize("objective", ["multi:softprob", "multi:softmax"])
def test_several_classes_take_a_plan_key(loans, saved, opened, scored, objective):
    table, label = loans
    own = classifier(objective=objective).fit(table, label + (table.debt > 1))
    with pytest.raises(InputError, match=r"3 classes .* model\.event_class"):
        opened(saved(own), positive="1")
    assert_allclose(
        scored(opened(saved(own), event_class=2), table), own.predict_proba(table)[:, 2], atol=1e-6
    )


@pytest.mark.parametrize(
    ("objective", "keys", "message"),
    [
        ("reg:squarederror", {}, "may not be a probability"),
        ("rank:pairwise", {"output": "margin"}, "gives no probabilities"),
        ("binary:hinge", {"output": "probability"}, "gives no probabilities"),
        ("binary:logistic", {"output": "margin"}, "Remove model.output"),
        ("binary:logistic", {"input": "numpy"}, "model.input has no effect"),
        ("binary:logistic", {"features": ["debt", "region", "income", "branch"]}, "names its own columns"),
        ("binary:logistic", {"categories": {"regoin": ["a"]}}, "Did you mean 'region'"),
    ],
)
def test_refusals(loans, saved, opened, objective, keys, message):
    own = xgboost.train({"objective": objective}, xgboost.DMatrix(*loans, enable_categorical=True), 1)
    with pytest.raises(InputError, match=message):
        opened(saved(own), **keys)


def test_an_unfitted_estimator_is_refused():
    with pytest.raises(InputError, match="fitted"):
        wrap_model(classifier(), ModelSpec())
