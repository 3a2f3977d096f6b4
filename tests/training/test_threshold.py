import numpy as np
import pytest
from sklearn.metrics import f1_score

from governance.record import Costs
from governance.training.threshold import best_f1, best_utility


def calibrated(rows, seed=0):
    random = np.random.default_rng(seed)
    scores = random.beta(0.5, 2, rows)
    return scores, random.random(rows) < scores


@pytest.mark.parametrize("seed", range(3))
def test_no_threshold_has_a_better_f1(seed):
    scores, labels = calibrated(300, seed)
    scores = scores.round(1)
    best = max(f1_score(labels, scores >= cut) for cut in set(scores))
    assert f1_score(labels, scores >= best_f1(scores, labels)) == best


@pytest.mark.parametrize(
    ("costs", "break_even"),
    [
        (Costs(false_alert=50), 50 / (50 + 200)),
        (Costs(false_alert=50, true_alert=40, recovery_rate=0.5), 50 / (50 + 100 - 40)),
    ],
)
def test_calibrated_scores_are_cut_where_an_alert_breaks_even(costs, break_even):
    scores, labels = calibrated(50_000)
    amounts = np.random.default_rng(1).exponential(200, len(scores))
    assert best_utility(scores, labels, amounts, costs, 0) == pytest.approx(break_even, abs=0.04)


def test_one_large_amount_does_not_decide():
    scores, labels = calibrated(2000)
    amounts, costs = np.full(2000, 50.0), Costs(false_alert=50)
    usual = best_utility(scores, labels, amounts, costs, 0)
    lowest = np.flatnonzero(labels)[scores[labels].argmin()]
    amounts[lowest] = 55_000
    utility = {cut: np.where(labels, amounts, -50)[scores >= cut].sum() for cut in scores[labels]}
    assert max(utility, key=utility.get) == scores[lowest] < 0.05
    # The mean amount has risen to about 190, at which an alert breaks even near 0.21.
    assert 0.15 < best_utility(scores, labels, amounts, costs, 0) <= usual
