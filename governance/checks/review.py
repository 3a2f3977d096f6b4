"""A review of a model in use: whether it has watched anything, and what to do when outcomes worsen."""

from collections.abc import Iterator
from datetime import timedelta

from governance.checks.registry import Sign, check
from governance.checks.stakes import Stakes, uses_outcomes
from governance.checks.wording import Phrase
from governance.formatting import figure
from governance.metrics.calibration import observed_expected
from governance.metrics.ranking import roc_auc
from governance.metrics.subject import Subject
from governance.plan import Plan
from governance.policy import Policy
from governance.policy.explaining import where
from governance.policy.recent import SPANS, lasting_excess
from governance.policy.scope import Scope
from governance.record import Record, Segment
from governance.record.review.changes import Regain, Worsening

PERIOD_DAYS = {"day": 1, "week": 7, "month": 31, "quarter": 92, "year": 366}
LEAST_EVENTS = 20
LEAST_SILENCE = 4
"""Days. A log may rest over a long weekend."""
WORTHWHILE = 0.02
"""The least gain in ROC-AUC that is worth a retraining."""


@check(
    "condition",
    "The plan has no reference, and no outcome can be judged yet, so this review has watched nothing.",
    "Name the rows to compare with in reference.path: the development data, or a healthy stretch of the "
    "same log.",
    pages=False,
)
def nothing_to_watch(record: Record, plan: Plan) -> Iterator[Sign]:
    """A review has left out some optional requirements, and can judge none of the others."""
    judged = any(finding.measured != "inconclusive" for finding in record.findings)
    if record.policy.left_out and not judged and plan.reference is None:
        yield Sign()


@check(
    "condition",
    "The rows have only {events:#event}, which is too few to show whether the model still works.",
    "Review a longer stretch of rows.",
    pages=False,
)
def too_few_outcomes(record: Record, subject: Subject, stakes: Stakes) -> Iterator[Sign]:
    """A review would let outcomes pass on fewer than 20 events in all, although most labels are due."""
    rows = subject.distribution
    if record.policy.purpose != "review" or not subject.tally.rows or rows.immature_rows > rows.rows / 2:
        return
    on_outcomes = [
        finding
        for requirement, finding in zip(stakes.policy.requirements, stakes.findings, strict=True)
        if uses_outcomes(requirement.definition)
    ]
    passes = any(
        finding.status == "pass" and finding.evidence == "not_rejected" and not finding.min_events
        for finding in on_outcomes
    )
    is_said = any(finding.status == "inconclusive" and not finding.is_clear for finding in on_outcomes)
    if passes and not is_said and (events := roc_auc.support(subject)) < LEAST_EVENTS:
        yield Sign(events=events)


@check("note", "Not judged: {ids:list}. {why}", "")
def left_out(record: Record) -> Iterator[Sign]:
    """An optional requirement cannot be measured with this plan, or on so few rows."""
    by_reason: dict[str, list[str]] = {}
    for name, reason in record.policy.left_out.items():
        by_reason.setdefault(reason, []).append(name)
    return (Sign(ids=names, why=reason) for reason, names in by_reason.items())


@check(
    "condition",
    "The rows end on {last}, {days:#day} before {as_of}, so this review says nothing of the time since.",
    "Check the job that writes the log.",
    pages=False,
)
def log_has_stopped(record: Record, plan: Plan) -> Iterator[Sign]:
    """A review judges the latest periods, and the last row is more than a period older than as_of."""
    as_of, last = plan.holdout.as_of, record.holdout.latest_time or record.holdout.last_time
    if record.policy.purpose != "review" or not (
        as_of and last and any(own.latest for own in record.findings)
    ):
        return
    # Without a window, as_of may only say when the labels of a closed set of rows were taken.
    silence = timedelta(max(PERIOD_DAYS[plan.holdout.period] - 1, LEAST_SILENCE))
    if plan.holdout.window_days and as_of - last.date() > silence:
        yield Sign(last=last.date(), days=(as_of - last.date()).days, as_of=as_of)


@check(
    "condition",
    "No outcome will ever be judged: the window is {window:#day} long, and a label takes {maturity:#day}.",
    "Lengthen holdout.window_days, or say when each label arrived with `arrived`.",
    pages=False,
)
def window_too_short(record: Record, plan: Plan) -> Iterator[Sign]:
    """A review awaits labels, and its rows leave the window before their labels are due."""
    holdout = plan.holdout
    awaits = any(finding.awaits_labels for finding in record.findings)
    if awaits and not holdout.dates_labels and 0 < (holdout.window_days or 0) <= (holdout.maturity_days or 0):
        yield Sign(window=holdout.window_days, maturity=holdout.maturity_days)


@check(
    "block",
    "No single period is clear, but over the last {periods} whose labels are due, up to {last}, '{id}' "
    "averages {mean:.2f} events for each one expected, and at least {low:.2f}.",
    "Look for a new kind of event. Longer periods would show whether the level or the ranking has moved.",
    otherwise="condition",
)
def events_stay_high(policy: Policy, stakes: Stakes) -> Iterator[Sign]:
    """A review's limit on observed / expected holds in the latest period, but the last few are above it.
    It blocks if they clearly are, and is a condition if they are only clearly above 1.
    """
    rules = [
        pair for pair in stakes.blocking() if pair[0].metric == observed_expected.name and pair[0].latest
    ]
    if policy.purpose != "review" or any(finding.status == "fail" for _, finding in rules):
        return
    for rule, finding in rules:
        scope = Scope(rule, stakes.measured)
        if scope.time is None or rule.columns != [scope.time.column] or (rule.at_most or 0) <= 1:
            continue
        periods = [
            Segment(column=scope.time.column, value=period) for period in scope.due_periods[-max(SPANS) :]
        ]
        ratios = [stakes.measured.of(rule.definition, rule.parameters, period)[0] for period in periods]
        limit = rule.allowed[1]
        if excess := lasting_excess(ratios, policy.confidence, policy.confidence_per_look, limit):
            yield Sign(
                None if excess.low > limit else [], id=finding.id, last=periods[-1].value, **vars(excess)
            )


@check("note", "{place} {cause}", "{advice}")
def outcomes_worsened(record: Record) -> Iterator[Sign]:
    """A review's requirement on outcomes is not met. This says whether the level or the ranking has moved."""
    if (seen := record.worsening) is None:
        return
    place = Phrase("In all rows,")
    if seen.segment:
        place = Phrase("Where {rows},", rows=where(seen.segment.column, seen.segment.value))
    yield Sign(place=place, cause=_cause(seen), advice=_advice(seen))


def _cause(seen: Worsening) -> Phrase:
    values = {"auc": seen.roc_auc, "earlier": seen.earlier_roc_auc, "level": seen.observed_expected}
    ranking = "ROC-AUC is {auc:.2f}" + (", against {earlier:.2f} before" if seen.earlier_roc_auc else "")
    level = "there are {level:.2f} times the events that the scores expect"
    if seen.ranking_moved:
        also = f" The level has moved with it: {level}." if seen.level_moved else ""
        return Phrase(f"the ranking has worsened: {ranking}.{also}", **values)
    if seen.level_moved:
        return Phrase(f"the level has moved: {level}. The ranking is not clearly worse: {ranking}.", **values)
    return Phrase(f"neither the level nor the ranking has clearly moved: {ranking}.", **values)


def _advice(seen: Worsening) -> Phrase:
    regains = {(regain.remedy, regain.metric): regain for regain in seen.regains}
    if seen.ranking_moved:
        if (trial := regains.get(("retrain", "roc_auc"))) is None:
            return Phrase("Retrain the model: recalibrating it cannot restore a ranking.")
        if trial.with_remedy - trial.without < WORTHWHILE:
            text = "Retrain with new features: a trial on the present ones only took ROC-AUC {change}."
            return Phrase(text, change=_change(trial))
        return Phrase("Retrain the model: a trial took ROC-AUC {change}.", change=_change(trial))
    if not seen.level_moved:
        return Phrase("Check that the limit suits this model.")
    if (trial := regains.get(("recalibrate", "observed_expected"))) is None:
        return Phrase("Recalibrate the scores, or move the threshold.")
    text, values = "Recalibrate: a trial took observed / expected {change}.", {"change": _change(trial)}
    recall = regains.get(("move_threshold", "recall"))
    if seen.threshold and recall and recall.with_remedy != recall.without:
        text += " Or move the threshold to {threshold}, which took recall {recall}."
        values |= {"threshold": f"{seen.threshold:.3g}", "recall": _change(recall)}
    return Phrase(text, **values)


def _change(regain: Regain) -> str:
    ends = (regain.without, regain.with_remedy)
    before, after = (figure(end, "share") if regain.metric == "recall" else f"{end:.2f}" for end in ends)
    return f"from {before} to {after}"
