import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from governance.models.bundle import load_bundle
from governance.models.calibration import correct_downsampling
from governance.training.folds import downsample


def test_downsampling_overstates_risk_and_the_correction_removes_the_bias():
    random = np.random.default_rng(0)
    inputs = random.normal(size=(200_000, 1))
    truth = 1 / (1 + np.exp(4.5 - inputs[:, 0]))
    labels = random.random(len(truth)) < truth
    kept = downsample(np.arange(len(labels)), labels, 0.1, random)
    scores = LogisticRegression().fit(inputs[kept], labels[kept]).predict_proba(inputs)[:, 1]

    assert labels[kept].sum() == labels.sum()
    assert scores.mean() > 6 * truth.mean()
    assert correct_downsampling(scores, 0.1) == pytest.approx(truth, rel=0.15)
    assert correct_downsampling(scores, 0.1).mean() == pytest.approx(truth.mean(), rel=0.04)


def test_a_bundles_stages_show_the_bias_and_its_removal(loans, run, tmp_path):
    frame, _ = loans(30_000, intercept=-4.5)
    rest = "members: {xgboost: {n_estimators: 60, learning_rate: 0.15, max_depth: 2}}\nfolds: 3\n"
    training = run(frame, rest=rest + "negative_sampling_rate: 0.1")
    fresh, truth = loans(30_000, seed=1, intercept=-4.5)
    scores, views = load_bundle(tmp_path / "out").predict_with_views(fresh.drop("bad"))
    before, after = (view for (kind, _), view in views.items() if kind == "stage")

    non_events = (frame["bad"] == 0).sum()
    assert training.negative_sampling_rate == round(non_events / 10) / non_events
    assert before.mean() > 4 * truth.mean()
    assert after == pytest.approx(correct_downsampling(before, training.negative_sampling_rate))
    for corrected in (after, views["member", "XGBoost"], scores):
        assert corrected.mean() == pytest.approx(truth.mean(), rel=0.1)
    assert np.abs(scores - truth).mean() < 0.3 * truth.mean()
