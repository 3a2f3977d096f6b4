"""Time: good months can carry a model that has since gone bad over a limit on all rows together."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from governance.checks.registry import Sign, check
from governance.formatting import figure
from governance.metrics.confusion import events
from governance.metrics.ranking import roc_auc
from governance.policy.verdict import Limits
from governance.record import Division, Finding, Measurement, Record
from governance.record.review.cells import separated
from governance.stats.intervals import z_score

if TYPE_CHECKING:
    from governance.analyses.labels.timeline import Timeline

LEAST_EVENTS = 20
_RANKING = {"roc_auc", "gini", "ks"}


@check(
    "block",
    "From {start} on, the model has lost most of its power to rank: ROC-AUC is about {late:.2f}, against "
    "{early:.2f} before. That is the model that would be in use.",
    "Look for a feed that broke or a new kind of event, and then validate on later rows.",
    explains=["latest_period_misses", "periods_unjudged"],
)
def blind_periods(timeline: "Timeline", record: Record) -> Iterator[Sign]:
    """On the latest labelled days, the Gini is clearly under half of what it was before. It always blocks."""
    if not (loss := timeline.loss_of_ranking()):
        return
    if record.policy.purpose == "review":  # A loss that is over needs no action.
        latest = (
            own.checks[0].measurement for own in record.findings if own.latest and own.metric == roc_auc.name
        )
        if timeline.has_recovered(loss) or any((own.low or 0) > (loss.early + 0.5) / 2 for own in latest):
            return
    yield Sign(charted_metric=roc_auc.name, **vars(loss))


_MISSED = (
    "'{id}' passes on all rows together, but its limit is clearly missed in {periods:list} "
    "({value} in {last})."
)
_JUDGE_EACH = "Find out what changed. To judge each period, add a requirement with segment: {column}."


@check("block", _MISSED + " That is the latest period.", _JUDGE_EACH)
def latest_period_misses(record: Record) -> Iterator[Sign]:
    """A blocking requirement passes on all rows together, and the latest period with 20 events clearly misses
    it.
    """
    return (Sign(**miss.values) for miss in _misses(record) if miss.includes_latest)


@check("condition", _MISSED, _JUDGE_EACH)
def periods_unjudged(record: Record) -> Iterator[Sign]:
    """A blocking requirement passes on all rows together, and an earlier period clearly misses it. In a
    review that is past, and only a note.
    """
    at_stake: list[str] | None = [] if record.policy.purpose == "review" else None
    return (Sign(at_stake, **miss.values) for miss in _misses(record) if not miss.includes_latest)


@dataclass(frozen=True)
class _Miss:
    includes_latest: bool
    values: dict[str, object]


def _misses(record: Record) -> Iterator[_Miss]:
    level = record.policy.confidence
    for division in (division for division in record.divisions if division.is_time):
        by_period: dict[str, list[Measurement]] = {}
        for measurement in record.measurements:
            segment = measurement.segment
            if segment and segment.column == division.column and segment.value:
                by_period.setdefault(segment.value, []).append(measurement)
        supported = [
            period
            for period in division.values
            if any(
                m.metric == events.name and (m.value or 0) >= LEAST_EVENTS
                for m in by_period.get(period or "", [])
            )
        ]
        pooled = [finding for finding in record.findings if _passes_pooled(finding, division, record)]
        for finding in pooled:
            # Intervals widen as if the confidence were shared among all that is looked at (Bonferroni).
            chance = (1 - level) / (len(pooled) * len(division.values) * record.policy.looks)
            stretch = z_score(1 - chance) / z_score(level)
            missed = {
                period: measurement
                for period in supported
                for measurement in by_period[period or ""]
                if _clearly_misses(measurement, finding, stretch)
                if not _economy_explains(measurement, by_period[period or ""], chance)
            }
            if missed:
                last = list(missed)[-1]
                value = figure(missed[last].value, record.glossary[str(finding.metric)].unit)
                values = {"periods": list(missed), "last": last, "value": value, "column": division.column}
                yield _Miss(
                    last == supported[-1], {"id": finding.id, "charted_metric": finding.metric, **values}
                )


def _passes_pooled(finding: Finding, division: Division, record: Record) -> bool:
    """Whether a blocking requirement passed on all rows, and no requirement judges its metric by period.

    A limit on a count or a sum says nothing about a part of the rows, and drift has its own check.
    """
    if finding.status != "pass" or finding.severity != "blocking" or finding.each or not finding.checks:
        return False
    info = record.glossary[str(finding.metric)]
    judged = any(
        other.metric == finding.metric and division.column in separated(other.each or "")
        for other in record.findings
    )
    comparable = info.unit in ("share", "rare_share", "number") and info.needs_labels and not info.custom
    return bool(comparable) and not judged and not finding.checks[0].measurement.segment


def _economy_explains(miss: Measurement, of_period: list[Measurement], chance: float) -> bool:
    """Whether a rating system's miss rests on the event rate, which was within what the economy can do."""
    level = next((test.value for test in of_period if test.metric == "vasicek_p"), None)
    return level is not None and miss.metric not in _RANKING and chance / 2 <= level <= 1 - chance / 2


def _clearly_misses(period: Measurement, finding: Finding, stretch: float) -> bool:
    whole, value = finding.checks[0].measurement, period.value
    if (period.metric, period.parameters) != (whole.metric, whole.parameters):
        return False
    if value is None or period.low is None or period.high is None:
        return False
    ends = (value + stretch * (end - value) for end in (period.low, period.high))
    return Limits(finding.at_least, finding.at_most).outcome(*ends) == "fail"
