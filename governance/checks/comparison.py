"""The second model: whether beating it shows anything."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from governance.analyses.model.analysis import is_reversed
from governance.checks.registry import Sign, check
from governance.checks.stakes import Stakes
from governance.metrics.ranking import roc_auc
from governance.metrics.registry import Metric
from governance.policy import Policy
from governance.record import Record

if TYPE_CHECKING:
    from governance.analyses.data.plausibility import ScoreValues

NEAR_CHANCE = 0.6
MATERIAL_LOSS = 0.01

_REVERSED = (
    "The {role} ranks worse than chance, so a comparison with it shows nothing.",
    "Check the direction of its scores, which {role}.scale sets.",
)


def _compares(metric: Metric) -> bool:
    return "challenger" in metric.needs


def _reversal(record: Record, stakes: Stakes, role: str) -> Iterator[Sign]:
    second = record.challenger
    is_there = second and second.baseline == (role == "baseline")
    if second and is_there and is_reversed(second.measurements) and (at_stake := stakes.on(_compares)):
        yield Sign(at_stake, role=role)


@check("block", *_REVERSED, id="baseline-reversed")
def baseline_reversed(record: Record, stakes: Stakes) -> Iterator[Sign]:
    """A blocking requirement compares the model with a baseline whose ROC-AUC is clearly under 0.5."""
    return _reversal(record, stakes, "baseline")


@check("block", *_REVERSED, id="challenger-reversed")
def challenger_reversed(record: Record, stakes: Stakes) -> Iterator[Sign]:
    """A blocking requirement compares the model with a challenger whose ROC-AUC is clearly under 0.5."""
    return _reversal(record, stakes, "challenger")


@check(
    "block",
    "The {role} ranks no better than chance (ROC-AUC {value:number}), so any model would beat it.",
    "Check that its scores are the real ones, and belong to these rows.",
)
def second_model_uninformative(record: Record, stakes: Stakes) -> Iterator[Sign]:
    """The second model's ROC-AUC is under 0.6 and cannot be told from 0.5, as when it is a constant."""
    if not (second := record.challenger) or is_reversed(second.measurements):
        return
    ranking = next((result for result in second.measurements if result.metric == roc_auc.name), None)
    if ranking and ranking.value is not None and ranking.value < NEAR_CHANCE and (ranking.low or 0) <= 0.5:
        role = "baseline" if second.baseline else "challenger"
        yield Sign(stakes.passes_on(_compares), role=role, value=ranking.value)


@check(
    "block",
    "The {role}'s scores take only two values, as predicted classes would. Any model ranks better than its "
    "own classes.",
    "Give the {role}'s probabilities, or compare the two at their thresholds, with events_lost and "
    "false_alerts_added.",
    voids=True,
)
def second_model_two_scores(score_values: dict[str, "ScoreValues"], stakes: Stakes) -> Iterator[Sign]:
    """The second model's scores take only two values, which understates its area under any curve."""
    areas = {"roc_auc_gain", "pr_auc_gain", "delong_z", "delong_p"}
    for role, values in score_values.items():
        if role != "model" and values.are_classes:
            yield Sign(stakes.on(lambda metric: metric.name in areas), role=role)


@check(
    "condition",
    "The model ranks clearly worse than the baseline, with a ROC-AUC that is {loss:number} lower, and no "
    "requirement compares the two.",
    "To gate a release on that, use a policy with `purpose: release` and a limit on roc_auc_gain.",
)
def worse_than_baseline(record: Record, policy: Policy) -> Iterator[Sign]:
    """The plan has a baseline that no requirement uses, and ROC-AUC is clearly over 0.01 below its own."""
    gain = record.measurement("roc_auc_gain")
    is_judged = any(_compares(requirement.definition) for requirement in policy.requirements)
    if is_judged or not (record.challenger and record.challenger.baseline and gain):
        return
    if gain.value is not None and gain.high is not None and gain.high < -MATERIAL_LOSS:
        yield Sign(loss=-gain.value)


@check(
    "note",
    "DeLong's test finds a difference in ROC-AUC, yet the gain's interval includes 0.",
    "Go by the interval, which also allows for a kind of event that these rows do not show.",
)
def delong_disagrees(record: Record) -> Iterator[Sign]:
    """DeLong's test is significant, and the interval of the gain in ROC-AUC includes 0."""
    gain, test = record.measurement("roc_auc_gain"), record.measurement("delong_p")
    if not gain or gain.low is None or gain.high is None or not test or test.value is None:
        return
    if gain.low <= 0 <= gain.high and test.value < 1 - record.policy.confidence:
        yield Sign()
