"""How the ensemble did on the training rows, out of fold."""

import numpy as np

from governance.models.base import Scores
from governance.record import Costs
from governance.training.fitted import Labels


def out_of_fold_figures(
    scores: Scores, labels: Labels, threshold: float, amounts: Scores | None, costs: Costs | None
) -> dict[str, float]:
    """Return values by metric name. The threshold is at or below an event's score, so there are alerts."""
    from sklearn import metrics

    alerts = scores >= threshold
    caught = alerts & labels
    figures = {
        "pr_auc": metrics.average_precision_score(labels, scores),
        "roc_auc": metrics.roc_auc_score(labels, scores),
        "brier": np.mean((scores - labels) ** 2),
        "precision": caught.sum() / alerts.sum(),
        "recall": caught.sum() / labels.sum(),
        "f1": 2 * caught.sum() / (alerts.sum() + labels.sum()),
        "alert_rate": alerts.mean(),
    }
    if costs and amounts is not None:
        spent = costs.false_alert * (alerts & ~labels).sum() + costs.true_alert * caught.sum()
        figures["net_utility"] = costs.recovery_rate * amounts[caught].sum() - spent
    return {name: float(value) for name, value in figures.items()}
