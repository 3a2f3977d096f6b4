"""What a model's file cannot show, and signs that it is read wrongly."""

import catboost
import lightgbm
import numpy as np
import polars as pl
import pytest
import skops.io
import xgboost
from sklearn.linear_model import LogisticRegression, RidgeClassifier, SGDClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import FixedThresholdClassifier

import governance
from governance.models.function import FunctionModel
from governance.record import Training
from tests.checks.cases import fires, stays_quiet

FEATURES = ["x1", "x2"]
RANKS = {"requirements": [{"id": "auc", "metric": "roc_auc", "at_least": 0.6}]}
COUNTS = {"requirements": [{"id": "rows", "metric": "rows", "at_least": 1}]}
QUESTIONS = ("missing_value", "base_margin", "rounds", "event_class", "base_odds", "unknown_categories")


@pytest.fixture
def rows(make_rows):
    return make_rows(3000, offset=-2.0)


@pytest.fixture
def past(make_rows):
    return make_rows(3000, seed=1, offset=-2.0)


@pytest.fixture
def validate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(table, policy=RANKS, positive=None, **model):
        holdout = {"label": "label"} | ({"positive": positive} if positive else {})
        return governance.validate({"model": model, "holdout": holdout}, holdout=table, policy=policy)

    return run


def boosted(table, fitting=None, **settings):
    model = xgboost.XGBClassifier(**{"n_estimators": 10, "max_depth": 3, "n_jobs": 1} | settings)
    model.fit(table[FEATURES].to_pandas(), table["label"], **fitting or {}).save_model("model.json")
    return "model.json"


def coded(table):
    return table.with_columns(x1=pl.when(pl.col("x1") > 1).then(-999.0).otherwise("x1"))


def worded(table):
    return table.with_columns(pl.col("label").replace_strict({1: "bad", 0: "good"}))


@stays_quiet(*QUESTIONS, "best_iteration", "reversed", "own_threshold", "decision_function_cut", "threshold")
def test_an_ordinary_booster(validate, rows, past):
    return validate(rows, path=boosted(past), threshold=0.3)


@fires("missing_value", says="missing_value: -999")
def test_a_pile_of_minus_999(validate, rows, past):
    return validate(coded(rows), path=boosted(coded(past), missing=-999))


@fires("missing_value")
def test_minus_999_in_a_few_rows(validate, rows, past):
    few = rows.with_columns(x1=pl.when(pl.int_range(pl.len()) < 10).then(-999.0).otherwise("x1"))
    return validate(few, path=boosted(coded(past), missing=-999))


@pytest.mark.parametrize("stated", [-999, None])
@stays_quiet("missing_value")
def test_a_pile_that_the_plan_explains(validate, rows, past, stated):
    return validate(coded(rows), path=boosted(coded(past), missing=-999), missing_value=stated)


@fires("base_margin", says="base_margin: COLUMN")
def test_xgboost_on_top_of_a_margin(validate, rows, past):
    return validate(rows, path=boosted(past, {"base_margin": past["x3"].to_numpy() - 4}))


@pytest.mark.parametrize("objective", ["binary", "cross_entropy"])
@fires("base_margin", says="init_score")
def test_lightgbm_on_top_of_a_margin(validate, rows, past, objective):
    data = lightgbm.Dataset(
        past[FEATURES].to_pandas(), past["label"].to_numpy(), init_score=np.full(3000, -2)
    )
    lightgbm.train({"objective": objective, "verbose": -1, "num_threads": 1}, data, 3).save_model("model.txt")
    return validate(rows, path="model.txt")


@pytest.mark.parametrize("stated", ["x3", None])
@stays_quiet("base_margin")
def test_a_margin_that_the_plan_states(validate, rows, past, stated):
    record = validate(
        rows, path=boosted(past, {"base_margin": past["x3"].to_numpy() - 4}), base_margin=stated
    )
    assert record.model.base_margin == stated
    return record


def marked_best(table, best, rounds, **settings):
    data = xgboost.DMatrix(table[FEATURES].to_pandas(), table["label"].to_numpy())
    booster = xgboost.train({"objective": "binary:logistic", "nthread": 1} | settings, data, rounds)
    booster.set_attr(best_iteration=str(best - 1))
    booster.save_model("model.json")
    return "model.json"


@fires("rounds", says="lower its log loss")
def test_a_booster_that_was_trained_further(validate, rows, past):
    return validate(rows, path=marked_best(past, 2, 30, max_depth=2))


@fires("rounds", says="raise its log loss")
def test_a_booster_that_overfits_after_its_best(validate, rows, past):
    return validate(rows, path=marked_best(past, 8, 150))


@stays_quiet("rounds", "best_iteration")
def test_rounds_that_the_plan_states(validate, rows, past):
    return validate(rows, path=marked_best(past, 2, 30, max_depth=2), rounds="best")


@fires("best_iteration")
def test_ordinary_early_stopping(validate, rows, past, make_rows):
    watched = make_rows(2000, seed=2, offset=-2.0)
    fitting = {"eval_set": [(watched[FEATURES].to_pandas(), watched["label"])], "verbose": False}
    return validate(rows, path=boosted(past, fitting, n_estimators=200, early_stopping_rounds=20))


@fires("event_class", says="event_class: 0")
def test_bad_was_encoded_as_0(validate, rows, past):
    return validate(worded(rows), positive="bad", path=boosted(past.with_columns(label=1 - past["label"])))


@stays_quiet("event_class", "reversed")
def test_the_plan_gives_the_code(validate, rows, past):
    path = boosted(past.with_columns(label=1 - past["label"]))
    return validate(worded(rows), positive="bad", path=path, event_class=0)


@stays_quiet("event_class")
def test_the_rows_bear_out_that_bad_is_1(validate, rows, past):
    return validate(worded(rows), positive="bad", path=boosted(past))


def in_points(table, **scale):
    """At 600 points the odds are 19 to 1 against a default."""
    odds = (1 - pl.col("score")) / pl.col("score")
    points = table.with_columns(score=600 + 50 * (odds / 19).log(2))
    return points, {"score": "score", "scale": {"base_points": 600, "points_to_double": 50} | scale}


@fires("base_odds", says="odds: bad_to_good")
def test_odds_below_1(validate, rows):
    table, model = in_points(rows, base_odds=1 / 19)
    return validate(table, **model)


@pytest.mark.parametrize("scale", [{"base_odds": 19}, {"base_odds": 1 / 19, "odds": "bad_to_good"}])
@stays_quiet("base_odds")
def test_odds_either_way_round(validate, rows, scale):
    table, model = in_points(rows, **scale)
    record = validate(table, **model)
    assert record.measurement("observed_expected").value == pytest.approx(
        rows["label"].sum() / rows["score"].sum()
    )
    return record


def with_kind(table, *names):
    return table.with_columns(
        kind=pl.when(pl.col("x1") > 0).then(pl.lit(names[0])).otherwise(pl.lit(names[1]))
    )


def categorical(table):
    model = catboost.CatBoostClassifier(
        iterations=5, verbose=0, thread_count=1, allow_writing_files=False, cat_features=["kind"]
    )
    model.fit(with_kind(table, "web", "shop")["kind", "x2"].to_pandas(), table["label"].to_numpy())
    model.save_model("model.cbm")
    return "model.cbm"


@fires("unknown_categories", says="'kind'")
def test_catboost_knows_no_category(validate, rows, past):
    return validate(with_kind(rows, "WEB", "SHOP"), path=categorical(past))


@stays_quiet("unknown_categories", "no_known_category")
def test_catboost_knows_some(validate, rows, past):
    return validate(with_kind(rows, "web", "phone"), path=categorical(past))


@fires("no_known_category", says="'kind'")
def test_every_category_is_let_through_as_missing(validate, rows, past):
    table = with_kind(past, "web", "shop")["kind", "x2"].to_pandas().astype({"kind": "category"})
    model = xgboost.XGBClassifier(n_estimators=3, n_jobs=1, enable_categorical=True)
    model.fit(table, past["label"]).save_model("model.json")
    return validate(with_kind(rows, "WEB", "SHOP"), path="model.json", unseen_categories="missing")


@fires("reversed", says="model.scale")
def test_reversed_scores_under_a_limit_that_they_meet(validate, rows):
    policy = {"requirements": [{"id": "brier", "metric": "brier", "at_most": 0.99}]}
    return validate(rows.with_columns(score=1 - rows["score"]), policy, score="score")


@fires("reversed", "condition")
def test_reversed_scores_with_nothing_at_stake(validate, rows):
    return validate(rows.with_columns(score=1 - rows["score"]), COUNTS, score="score")


def with_cut(table, estimator, **settings):
    model = FixedThresholdClassifier(estimator, **settings).fit(table[FEATURES].to_pandas(), table["label"])
    skops.io.dump(model, "model.skops")
    return model


@fires("own_threshold", says="0.1234")
def test_the_plan_gives_another_cut(validate, rows, past):
    with_cut(past, LogisticRegression(), threshold=0.1234)
    return validate(rows, path="model.skops", threshold=0.5)


@stays_quiet("own_threshold")
def test_the_plan_rounds_the_cut(validate, rows, past):
    with_cut(past, LogisticRegression(), threshold=0.1234)
    return validate(rows, path="model.skops", threshold=0.123)


@stays_quiet("decision_function_cut")
def test_a_cut_on_log_odds_is_restated(validate, rows, past):
    model = with_cut(past, RidgeClassifier(), threshold=-0.4)
    record = validate(rows, path="model.skops", output="margin")
    assert record.measurement("alert_rate").value == pytest.approx(
        model.predict(rows[FEATURES].to_pandas()).mean()
    )
    return record


@fires("decision_function_cut")
def test_a_cut_on_another_scale(validate, rows, past):
    estimator = SGDClassifier(loss="modified_huber", random_state=0)
    with_cut(past, estimator, threshold=-0.4, response_method="decision_function")
    return validate(rows, path="model.skops", threshold=0.3)


@fires("threshold")
def test_the_plan_replaces_a_bundles_threshold(validate, rows, monkeypatch):
    training = Training(
        data_sha256="0" * 64,
        rows=10,
        events=1,
        label="label",
        members={},
        negative_sampling_rate=1,
        folds=2,
        seed=0,
        threshold_rule="the best F1",
    )

    monkeypatch.setattr(FunctionModel, "training", training)
    monkeypatch.setattr(FunctionModel, "threshold", 0.2)
    plan = {"model": {"features": ["score"], "threshold": 0.3}, "holdout": {"label": "label"}}
    return governance.validate(plan, holdout=rows, model=lambda table: table["score"], policy=RANKS)


@pytest.fixture
def function(tmp_path):
    (tmp_path / "bins.json").write_text("{}")
    (tmp_path / "score_column.py").write_text("NAME = 'score'")
    (tmp_path / "scorer.py").write_text("from score_column import NAME\ndef predict(rows): return rows[NAME]")
    return {"path": "scorer.py:predict", "features": ["score"]}


@fires("files_uncovered", says="score_column.py")
def test_an_import_outside_the_files(validate, rows, function):
    return validate(rows, **function, files=["bins.json"])


@stays_quiet("files_uncovered")
def test_every_import_is_listed(validate, rows, function):
    return validate(rows, **function, files=["bins.json", "score_column.py"])


@pytest.fixture
def book(tmp_path):
    """Three performing grades, as many defaults as their PDs say, and a scale that ends in default."""
    (tmp_path / "scale.csv").write_text("grade,pd,min_points\nA,1%,700\nB,5%,600\nC,20%,500\nD,100%,\n")
    labels = [int(row < defaults) for defaults in (3, 15, 60) for row in range(300)]
    points = np.repeat([750, 650, 550], 300)
    return pl.DataFrame({"grade": np.repeat(list("ABC"), 300), "points": points, "label": labels})


@pytest.mark.parametrize(
    "source", [{"grade": "grade"}, {"score": "points"}, {"grade": "grade", "score": "points"}]
)
@fires("in_default", says="80 obligors")
def test_obligors_that_began_in_default(validate, book, source):
    defaulted = pl.DataFrame({"grade": "D", "points": 0, "label": [1, None] * 40}, schema=book.schema)
    record = validate(pl.concat([book, defaulted]), master_scale="scale.csv", **source)
    assert record.measurement("roc_auc").value == pytest.approx(roc_auc_score(book["label"], -book["points"]))
    assert record.measurement("herfindahl").value == pytest.approx(0, abs=1e-12)
    assert record.holdout.rows_used == book.height
    return record


@stays_quiet("in_default", "grades_after_default")
def test_a_default_grade_that_nobody_is_in(validate, book):
    return validate(book, grade="grade", master_scale="scale.csv")


@fires("grades_after_default")
def test_grades_from_the_end_of_the_period(validate, book):
    policy = {"requirements": [{"id": "pd", "metric": "jeffreys_p", "at_least": 0.01}]}
    regraded = book.with_columns(grade=pl.when(label=1).then(pl.lit("D")).otherwise("grade"))
    return validate(regraded, policy, grade="grade", master_scale="scale.csv")
