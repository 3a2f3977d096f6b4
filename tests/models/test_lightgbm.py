import lightgbm
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from governance.errors import InputError
from governance.models import wrap_model
from governance.plan.model import ModelSpec


def classifier(**parameters):
    return lightgbm.LGBMClassifier(**{"n_estimators": 8, "verbose": -1, "n_jobs": 1} | parameters)


@pytest.fixture
def saved(tmp_path):
    def save(model):
        getattr(model, "booster_", model).save_model(tmp_path / "model.txt")
        return tmp_path / "model.txt"

    return save


def test_text_integer_and_boolean_categories(loans, saved, opened, scored):
    table, label = loans
    table["owner"] = pd.Categorical((label == 1) ^ (table.debt > 1))
    own = classifier().fit(table, label)
    part = table[table.region != "west"]
    for model in (opened(saved(own)), wrap_model(own, ModelSpec()), wrap_model(own.booster_, ModelSpec())):
        assert_allclose(scored(model, part), own.predict_proba(part)[:, 1], atol=1e-6)


def test_categories_that_were_named_in_training(loans, saved, opened, scored):
    table, label = loans
    own = classifier().fit(table, label, categorical_feature=["branch", "region"])
    assert_allclose(scored(opened(saved(own)), table), own.predict_proba(table)[:, 1], atol=1e-6)


def test_ordered_categories_need_the_plan_to_place_them(loans, saved, opened, scored):
    table, label = loans
    table["region"] = table.region.cat.as_ordered()
    own = classifier().fit(table, label)
    with pytest.raises(InputError, match=r"\[west, east, north\].*model\.categories"):
        opened(saved(own))
    model = opened(saved(own), categories={"region": ["west", "east", "north"]})
    assert_allclose(scored(model, table), own.predict_proba(table)[:, 1], atol=1e-6)


def test_early_stopping_is_honoured(loans, saved, opened, scored):
    table, label = loans
    own = lightgbm.train(
        {"objective": "binary", "learning_rate": 0.9, "verbose": -1, "early_stopping_round": 5},
        lightgbm.Dataset(table[:400], label[:400]),
        valid_sets=[lightgbm.Dataset(table[400:], label[400:])],
        keep_training_booster=True,
    )
    assert own.best_iteration < own.current_iteration()
    for model in (opened(saved(own)), wrap_model(own, ModelSpec())):
        assert_allclose(scored(model, table), own.predict(table), atol=1e-6)


def test_spaces_in_names_are_matched_and_a_collision_is_refused(loans, saved, opened, scored):
    table, label = loans[0].rename(columns={"income": "net income", "debt": "net_debt"}), loans[1]
    own = classifier().fit(table, label)
    both = [*table, "net_income"]
    with pytest.raises(InputError, match="'net income' or 'net_income'"):
        opened(saved(own), header=both)
    for keys in ({"header": list(table)}, {"header": both, "features": list(table)}):
        assert_allclose(scored(opened(saved(own), **keys), table), own.predict_proba(table)[:, 1], atol=1e-6)


def test_a_bare_array_needs_its_columns(loans, saved, opened, scored):
    table, label = loans[0][["income", "debt"]], loans[1]
    own = classifier().fit(table.to_numpy(), label).booster_
    with pytest.raises(InputError, match=r"model\.features"):
        opened(saved(own))
    assert_allclose(scored(opened(saved(own), features=list(table)), table), own.predict(table), atol=1e-6)


def test_the_event_is_looked_up_among_an_estimators_classes(loans, scored):
    table, label = loans
    own = classifier().fit(table, np.where(label, "bad", "good"))
    assert_allclose(
        scored(wrap_model(own, ModelSpec(), "bad"), table), own.predict_proba(table)[:, 0], atol=1e-6
    )


def test_windows_line_ends(loans, saved, opened, scored):
    own = classifier().fit(*loans)
    path = saved(own)
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert_allclose(scored(opened(path), loans[0]), own.predict_proba(loans[0])[:, 1], atol=1e-6)


@pytest.mark.parametrize("end", [b"Tree=3", b"parameters:", b"pandas_categorical"])
def test_a_file_that_is_cut_short_is_refused(loans, saved, opened, end):
    path = saved(classifier().fit(*loans))
    path.write_bytes(path.read_bytes().partition(end)[0])
    with pytest.raises(InputError, match=r"cut short|does not hold the categories"):
        opened(path)


@pytest.mark.parametrize(("objective", "message"), [("regression", "model.output"), ("poisson", "no probab")])
def test_other_objectives_are_not_guessed_at(loans, saved, opened, objective, message):
    own = lightgbm.train({"objective": objective, "verbose": -1}, lightgbm.Dataset(*loans), 2)
    with pytest.raises(InputError, match=message):
        opened(saved(own))


@pytest.mark.parametrize("lowest", [0, 1])
def test_a_list_is_not_given_to_a_column_of_plain_codes(scored, lowest):
    random = np.random.default_rng(0)
    grade = pd.Categorical(random.integers(1, 6, 600), ordered=True)
    table = pd.DataFrame({"code": random.integers(lowest, lowest + 5, 600), "grade": grade})
    data = lightgbm.Dataset(table, (table.code == 2) | (grade == 5), categorical_feature=["code"])
    own = lightgbm.train({"objective": "binary", "verbose": -1, "num_threads": 1}, data, 10)
    with pytest.raises(InputError, match=r"model\.categories"):
        wrap_model(own, ModelSpec())
    model = wrap_model(own, ModelSpec(categories={"grade": list("12345")}))
    assert_allclose(scored(model, table), own.predict(table), atol=1e-6)
