"""How the ensemble did on the training rows, out of fold."""

from governance.metrics import calibration, confusion, ranking, utility
from governance.metrics.subject import Subject
from governance.models.base import Scores
from governance.record import Costs
from governance.stats.rows import Rows
from governance.stats.tally import Tally
from governance.training.fitted import LabelArray

_METRICS = (
    *(ranking.pr_auc, ranking.roc_auc, calibration.brier),
    *(confusion.precision, confusion.recall, confusion.f1, confusion.alert_rate, utility.net_utility),
)


def out_of_fold_figures(
    scores: Scores,
    labels: LabelArray,
    threshold: float,
    amounts: Scores | None,
    costs: Costs | None,
    weights: Scores | None = None,
) -> dict[str, float]:
    """Return values by metric name. Net utility is left out unless there are amounts and costs."""
    tally = Tally.of(labels, Rows(scores, {None: scores >= threshold}, weights, amounts))
    subject = Subject.of(tally, confidence=0.95, seed=0, costs=costs)
    values = {metric.name: metric.measure(subject)[0].value for metric in _METRICS}
    return {name: value for name, value in values.items() if value is not None}
