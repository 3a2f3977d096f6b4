"""Models whose scores are points or ranks."""

import catboost
import lightgbm
import numpy as np
import polars as pl
import pytest
import skops.io
import xgboost
from numpy.testing import assert_allclose
from skl2onnx import to_onnx
from sklearn.ensemble import IsolationForest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import brier_score_loss, recall_score, roc_auc_score
from sklearn.svm import LinearSVC

import governance
from governance.errors import InputError
from governance.models import wrap_model
from governance.plan import ModelSpec

RANDOM = np.random.default_rng(5)
TABLE = pl.DataFrame({"a": RANDOM.normal(size=800), "b": RANDOM.normal(size=800)})
ROWS = TABLE.to_pandas()
LABEL = (RANDOM.random(800) < 1 / (1 + np.exp(2 - 1.5 * ROWS.a))).to_numpy().astype(int)
POINTS = (600 - 40 * ROWS.a).round().to_numpy()
SAFER, RISKIER = {"higher_is": "safer"}, {"higher_is": "riskier"}
ODDS = {"base_points": 600, "base_odds": 7, "points_to_double": 20}
QUIET = {"iterations": 5, "verbose": 0, "thread_count": 1, "allow_writing_files": False}


@pytest.mark.parametrize(
    ("own", "fit", "file"),
    [
        (xgboost.XGBRegressor(n_estimators=5, n_jobs=1), {"y": POINTS}, "m.json"),
        (xgboost.XGBRanker(n_estimators=5, n_jobs=1), {"y": LABEL, "group": [800]}, "m.ubj"),
        (lightgbm.LGBMRanker(n_estimators=5, verbose=-1, n_jobs=1), {"y": LABEL, "group": [800]}, "m.txt"),
        (catboost.CatBoostRegressor(**QUIET), {"y": POINTS}, "m.cbm"),
        (catboost.CatBoostRegressor(loss_function="Poisson", **QUIET), {"y": LABEL}, "m.cbm"),
        (LinearRegression(), {"y": POINTS}, "m.skops"),
    ],
)
def test_a_files_own_numbers_are_the_scores_whichever_label_is_the_event(opened, tmp_path, own, fit, file):
    own.fit(ROWS, **fit)
    if file == "m.skops":
        skops.io.dump(own, tmp_path / file)
    else:
        getattr(own, "booster_", own).save_model(str(tmp_path / file))
    for positive in ("0", "1"):
        assert_allclose(opened(file, positive, scale=SAFER).predict(TABLE), own.predict(ROWS), atol=1e-6)
    with pytest.raises(InputError, match=r"model\.scale"):
        opened(file)


def test_an_onnx_regressor_and_an_outlier_detector(opened, tmp_path):
    rows = ROWS.to_numpy(np.float32)
    (tmp_path / "m.onnx").write_bytes(to_onnx(LinearRegression().fit(rows, POINTS), rows).SerializeToString())
    assert_allclose(opened("m.onnx", features=["a", "b"], scale=ODDS).predict(TABLE), POINTS, atol=0.6)
    forest = IsolationForest(n_estimators=5, random_state=0).fit(ROWS)
    skops.io.dump(forest, tmp_path / "m.skops")
    assert_allclose(opened("m.skops", scale=SAFER).predict(TABLE), forest.decision_function(ROWS))


def test_a_classifier_ranks_by_the_events_score():
    machine = LinearSVC().fit(ROWS, np.where(LABEL, "bad", "good"))
    spec = ModelSpec(scale=RISKIER)
    assert_allclose(wrap_model(machine, spec, "bad").predict(TABLE), -machine.decision_function(ROWS))
    own = LogisticRegression().fit(ROWS, LABEL)
    assert_allclose(wrap_model(own, spec).predict(TABLE), own.predict_proba(ROWS)[:, 1])
    for keys in ({"scale": SAFER}, {"scale": ODDS}, {"master_scale": "scale.csv"}):
        with pytest.raises(InputError, match="is for points"):
            wrap_model(own, ModelSpec(**keys))


@pytest.mark.parametrize(
    ("returned", "keys", "message"),
    [
        (np.full(800, np.inf), {}, "infinite"),
        (np.full(800, np.nan), {}, "NaN"),
        (np.ones((800, 2)), {}, "2 values a row"),
        (LABEL == 1, {}, "classes"),
        (POINTS, {"output": "margin"}, r"model\.output has no effect"),
        (POINTS, {"event_class": "0"}, r"model\.event_class has no effect"),
    ],
)
def test_what_is_no_score_is_refused(returned, keys, message):
    with pytest.raises(InputError, match=message):
        wrap_model(lambda rows: returned, ModelSpec(features=["a"], scale=SAFER, **keys)).predict(TABLE)


@pytest.mark.parametrize("role", ["model", "challenger", "baseline"])
def test_a_function_of_whole_points_in_each_role(tmp_path, role):
    (tmp_path / "card.py").write_text(
        "def points(rows):\n    return (600 - 40 * rows['a']).round().cast(int)"
    )
    (tmp_path / "policy.yaml").write_text("requirements: [{id: ranks, metric: roc_auc, at_least: 0.1}]")
    card = {"path": f"{tmp_path}/card.py:points", "features": ["a"], "scale": ODDS, "threshold": 570}
    record = governance.validate(
        {"model": {"score": "p", "threshold": 0.5}, role: card, "holdout": {"label": "label"}},
        holdout=TABLE.with_columns(label=LABEL, p=1 / (1 + (-pl.col("b")).exp())),
        policy=tmp_path / "policy.yaml",
    )
    side = record if role == "model" else record.challenger
    found = {one.metric: one.value for one in side.measurements if not (one.segment or one.parameters)}
    assert found["roc_auc"] == pytest.approx(roc_auc_score(LABEL, -POINTS))
    assert found["recall"] == pytest.approx(recall_score(LABEL, POINTS < 570))
    assert found["brier"] == pytest.approx(brier_score_loss(LABEL, 1 / (1 + 7 * 2 ** ((POINTS - 600) / 20))))
