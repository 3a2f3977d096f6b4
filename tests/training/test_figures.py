import numpy as np
import pytest
from sklearn import metrics

from governance.record import Costs
from governance.training.figures import out_of_fold_figures


def test_the_figures_are_scikit_learns():
    random = np.random.default_rng(0)
    scores, amounts = random.random(300).round(2), random.random(300) * 100
    labels, alerts = random.random(300) < scores, scores >= 0.6
    expected = {
        "pr_auc": metrics.average_precision_score(labels, scores),
        "roc_auc": metrics.roc_auc_score(labels, scores),
        "brier": metrics.brier_score_loss(labels, scores),
        "precision": metrics.precision_score(labels, alerts),
        "recall": metrics.recall_score(labels, alerts),
        "f1": metrics.f1_score(labels, alerts),
        "alert_rate": alerts.mean(),
    }
    assert out_of_fold_figures(scores, labels, 0.6, None, None) == pytest.approx(expected, abs=1e-12)
    found = out_of_fold_figures(
        scores, labels, 0.6, amounts, Costs(false_alert=2, true_alert=2, recovery_rate=1)
    )
    assert found["net_utility"] == pytest.approx(amounts[alerts & labels].sum() - 2 * alerts.sum())
