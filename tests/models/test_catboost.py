import catboost
import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

from governance.errors import InputError
from governance.models import wrap_model
from governance.plan import ModelSpec

QUIET = {"iterations": 15, "depth": 3, "verbose": 0, "thread_count": 1, "allow_writing_files": False}
CATEGORIES = ["region", "branch", "flag"]


@pytest.fixture
def fitted(loans, tmp_path):
    """Train on text, integer and boolean categories, and save the model as model.cbm."""
    table, label = loans
    table = table.assign(
        region=table.region.astype(object).fillna("NA"),
        branch=table.branch.astype(int),
        flag=(label == 1) ^ (np.arange(len(table)) % 4 == 0),
    )

    def fit(rows=table, target=label, kind=catboost.CatBoostClassifier, **settings):
        model = kind(**QUIET | {"cat_features": CATEGORIES} | settings).fit(rows, target)
        model.save_model(str(tmp_path / "model.cbm"))
        return model

    return fit, table, label


@pytest.mark.parametrize("policy", ["SymmetricTree", "Lossguide"])
def test_scores_are_the_librarys_even_for_an_unseen_category(fitted, opened, scored, policy):
    fit, table, _ = fitted
    own = fit(grow_policy=policy)
    table.loc[:9, "region"] = "south"
    model = opened("model.cbm")
    assert_allclose(scored(model, table), own.predict_proba(table)[:, 1], atol=1e-9)
    assert model.own_threshold is None


def test_one_row_scores_as_in_a_batch_even_with_gaps(fitted, opened, scored):
    fit, table, _ = fitted
    own, rows = fit(), table.head(40).copy()
    rows.loc[::2, next(name for name in table if name not in CATEGORIES)] = np.nan
    model = opened("model.cbm")
    alone = [scored(model, rows[at : at + 1])[0] for at in range(len(rows))]
    assert_allclose(alone, own.predict_proba(rows)[:, 1], atol=1e-9)


def test_a_json_file_and_an_object(fitted, opened, scored, tmp_path):
    fit, table, _ = fitted
    own = fit()
    own.save_model(str(tmp_path / "model.json"), format="json")
    for model in (opened("model.json"), wrap_model(own, ModelSpec())):
        assert_allclose(scored(model, table), own.predict_proba(table)[:, 1], atol=1e-9)


def test_booleans_and_gaps_that_were_trained_as_text(fitted, opened, scored):
    fit, table, _ = fitted
    trained = table.assign(flag=table.flag.astype(str), region=table.region.replace("NA", "nan"))
    own = fit(trained)
    holdout = table.assign(region=table.region.replace("NA", None))
    assert_allclose(scored(opened("model.cbm"), holdout), own.predict_proba(trained)[:, 1], atol=1e-9)


def test_a_gap_is_refused_where_training_had_none(fitted, opened, scored):
    fit, table, _ = fitted
    fit()
    with pytest.raises(InputError, match="branch"):
        scored(opened("model.cbm"), table.assign(branch=table.branch.where(table.index > 0)))


def test_named_classes_and_the_models_own_threshold(fitted, opened, scored, tmp_path):
    fit, table, label = fitted
    own = fit(target=np.where(label, "bad", "good"))
    own.set_probability_threshold(0.75)
    own.save_model(str(tmp_path / "model.cbm"))
    model = opened("model.cbm", positive="bad")
    assert_allclose(scored(model, table), own.predict_proba(table)[:, 0], atol=1e-9)
    assert model.own_threshold == 0.25


def test_a_model_of_a_bare_array_needs_its_columns(fitted, opened, scored):
    fit, table, _ = fitted
    numbers = table[["income", "debt"]]
    own = fit(numbers.to_numpy(), cat_features=None)
    with pytest.raises(InputError) as refusal:
        opened("model.cbm")
    assert refusal.value.problems[0].key == "model.features"
    model = opened("model.cbm", features=list(numbers))
    assert_allclose(scored(model, table), own.predict_proba(numbers.to_numpy())[:, 1], atol=1e-9)


def test_listed_categories_refuse_others(fitted, opened, scored):
    fit, table, _ = fitted
    fit()
    with pytest.raises(InputError, match="north"):
        scored(opened("model.cbm", categories={"region": ["west", "east", "NA"]}), table)


def test_a_column_in_another_spelling_is_a_sign(fitted, opened):
    fit, table, _ = fitted
    fit()
    model = opened("model.cbm")
    rows = pl.from_pandas(table).with_columns(pl.col(CATEGORIES).cast(pl.String))
    assert model.signs(rows) == []
    (sign,) = model.signs(rows.with_columns(pl.col("region") + " region"))
    assert sign.column == "region"


def test_a_regressor_and_a_cut_file_are_refused(fitted, opened, tmp_path):
    fit, *_ = fitted
    fit(kind=catboost.CatBoostRegressor)
    with pytest.raises(InputError, match=r"model\.output"):
        opened("model.cbm")
    (tmp_path / "model.cbm").write_bytes((tmp_path / "model.cbm").read_bytes()[:300])
    with pytest.raises(InputError, match="not a CatBoost model"):
        opened("model.cbm")
