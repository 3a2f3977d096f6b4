import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from governance.training.stacking import fit_platt, fit_stack


def simulated(rows=40_000):
    random = np.random.default_rng(0)
    truth = random.normal(-3, 1.5, rows)
    return truth, random.random(rows) < 1 / (1 + np.exp(-truth)), np.arange(rows) % 4, random


def test_platt_scaling_is_a_logistic_regression_on_margins():
    truth, labels, _, _ = simulated()
    margins = truth / 3 + 2
    expected = LogisticRegression(C=np.inf, tol=1e-9).fit(margins[:, None], labels)
    assert fit_platt(margins, labels) == pytest.approx(
        (expected.coef_[0, 0], expected.intercept_[0]), rel=3e-3
    )


def test_platt_scaling_stays_modest_when_the_classes_separate():
    labels = np.arange(20) < 10
    # Each class's target is 11/12 from the wrong end, so its log-odds are ±log 11.
    assert fit_platt(np.where(labels, 1.0, -1.0), labels) == pytest.approx((np.log(11), 0), abs=1e-4)


def test_the_stack_finds_the_informative_member_and_the_true_risk():
    truth, labels, fold, random = simulated()
    members = {
        "xgboost": random.normal(size=len(truth)),
        "focal_network": (truth - np.log(0.2)) / 4,
        "random_forest": -truth + random.normal(size=len(truth)),
    }
    stack, _ = fit_stack(members, labels, fold, 0.2)
    assert min(stack.meta_model.weights.values()) >= 0
    assert np.abs(stack.meta_model.margins(members) + np.log(0.2) - truth).mean() < 0.1
    assert np.abs(stack.margins(members) - truth).mean() < 0.1


def test_a_member_that_never_varies_gives_the_prevalence():
    _, labels, fold, _ = simulated(4000)
    members = {"xgboost": np.zeros(4000)}
    stack, _ = fit_stack(members, labels, fold, 1)
    assert 1 / (1 + np.exp(-stack.margins(members))) == pytest.approx(labels.mean(), rel=0.02)
