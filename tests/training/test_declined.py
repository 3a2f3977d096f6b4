import numpy as np
import polars as pl
import pytest
from sklearn.metrics import f1_score

import governance
from governance.errors import InputError
from governance.training.folds import assign_folds
from governance.training.threshold import best_f1

KEYS = "declined: \"action = 'decline'\", propensity: chance"
SMALL = {
    "xgboost": "{n_estimators: 30, learning_rate: 0.3, max_depth: 2}",
    "random_forest": "{n_estimators: 20, max_depth: 4, max_features: 1.0}",
    "focal_network": "{epochs: 3, hidden: [8], learning_rate: 0.02}",
}


@pytest.fixture(scope="module")
def logged(loans):
    frame, truth = loans(6000)
    chances = np.where(frame["debt"] > 0.8, 0.25, 1.0)
    declined = pl.Series(np.random.default_rng(1).random(6000) >= chances)
    action = pl.when(declined).then(pl.lit("decline")).otherwise(pl.lit("approve"))
    return frame.with_columns(bad=pl.col("bad") * ~declined, action=action, chance=chances), truth


@pytest.mark.parametrize("member", SMALL)
def test_the_ensemble_is_calibrated_where_rows_were_declined(run, logged, tmp_path, member):
    frame, truth = logged
    training = run(frame, KEYS, f"members: {{{member}: {SMALL[member]}}}\nfolds: 2\n")
    assert training.rows == frame.filter(action="approve").height
    assert training.sample.declined_rows == 6000 - training.rows
    risky = frame["debt"] > 0.8
    rows = frame.drop("action", "chance").with_columns(bad=np.random.default_rng(2).random(6000) < truth)
    plan = {"model": {"path": tmp_path / "out"}, "holdout": {"label": "bad"}}
    policy = {"requirements": [{"id": "rows", "metric": "rows", "at_least": 1}]}
    record = governance.validate(plan, holdout=rows.filter(risky), policy=policy)
    assert record.measurement("observed_expected").value == pytest.approx(1, abs=0.12)
    assert not {"action", "chance"} & set(record.model.features)


def test_weights_restore_the_level_of_a_thinned_table(run, loans):
    frame, truth = loans(6000)
    kept = frame.filter((pl.col("bad") == 1) | (pl.int_range(6000) % 4 == 0))
    training = run(kept.with_columns(w=4.0 - 3 * pl.col("bad")), "weight: w")
    assert training.out_of_fold["brier"] == pytest.approx(np.mean(truth * (1 - truth)), rel=0.1)


def test_declines_labelled_0_are_refused(run, logged):
    with pytest.raises(InputError, match=r"Set data\.declined to action = 'decline'"):
        run(logged[0], "exclude: [action, chance]")


def test_a_condition_that_no_row_meets_is_refused(run, logged):
    with pytest.raises(InputError, match=r"no row meets data\.declined"):
        run(logged[0], "declined: \"action = 'Decline'\"")


def test_a_cluster_stays_in_one_fold():
    random = np.random.default_rng(0)
    cards = random.integers(100, size=1000).astype(np.uint64)
    fold = assign_folds(random.random((1000, 2), np.float32), random.random(1000) < 0.1, 5, 0, cards)
    assert len(set(zip(cards, fold, strict=True))) == len(set(cards)) and set(fold) == set(range(5))


def test_a_cluster_is_no_feature(run, loans, tmp_path):
    frame = loans()[0].with_columns(card_id=pl.int_range(900) // 3)
    assert run(frame, "cluster: card_id").sample.cluster == "card_id"
    assert '"name": "card_id"' not in (tmp_path / "out" / "ensemble.json").read_text()


def test_the_threshold_has_the_best_weighted_f1():
    random = np.random.default_rng(0)
    scores = random.random(200)
    labels, weights = random.random(200) < scores**2, random.choice([1.0, 9.0], 200)
    best = max(f1_score(labels, scores >= cut, sample_weight=weights) for cut in scores[labels])
    assert f1_score(
        labels, scores >= best_f1(scores, labels, weights), sample_weight=weights
    ) == pytest.approx(best)
