"""How the ensemble did on the training rows, out of fold."""

from governance.metrics import REGISTRY, Subject, Tally
from governance.models.base import Scores
from governance.record import Costs
from governance.training.fitted import Labels

_METRICS = ("pr_auc", "roc_auc", "brier", "precision", "recall", "f1", "alert_rate", "net_utility")


def out_of_fold_figures(
    scores: Scores, labels: Labels, threshold: float, amounts: Scores | None, costs: Costs | None
) -> dict[str, float]:
    """Return values by metric name. Net utility is left out unless there are amounts and costs."""
    subject = Subject(Tally.of(labels, scores, threshold, amounts=amounts), costs=costs)
    values = {name: REGISTRY[name].measure(subject)[0].value for name in _METRICS}
    return {name: value for name, value in values.items() if value is not None}
