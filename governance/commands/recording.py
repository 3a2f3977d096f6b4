"""Measure, judge, and put the record together."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

from governance.commands.environment import environment
from governance.commands.observing import Analysed
from governance.commands.setup import Setup
from governance.metrics.confusion import set_aside_rows
from governance.metrics.subject import Subject
from governance.plan import Plan
from governance.policy import Measured, Objection, Policy, apply_waivers, built_in_findings, decide, judge
from governance.policy.caveats import caveats
from governance.record import Finding, Look, PolicyFacts, Record, Segment, Waiver
from governance.record.declared import Words
from governance.stats.intervals import METHODS


def make_record(
    setup: Setup,
    policy: Policy,
    waivers: Sequence[Waiver],
    analysed: Analysed,
    look: Look,
    command: str | None,
) -> Record:
    run, now = analysed.observed.run, datetime.now(UTC).replace(microsecond=0)
    plan, results, measured = run.plan, analysed.results, to_measure(analysed)
    measured.take_usual(run.registry.values())
    for name in plan.model.thresholds:
        subject = measured.subjects[None].at_threshold(name)
        if not (run.rival and name in run.rival.thresholds):
            subject = subject.with_(challenger=None)
        for metric in run.registry.values():
            if metric.needs_threshold and not metric.lacks(subject):
                measured.of(metric, {"threshold": name}, None)
    for one in policy.requirements:
        if one.segment and one.definition.scope == "any":
            measured.take_by(one.definition, one.parameters, one.segment.column)
    findings = judge(policy, measured, (plan.costs and plan.costs.currency) or "")
    objections = [one for result in results.values() for one in result.objections]
    findings = built_in_findings(policy, objections + _undone(findings, policy, analysed)) + findings
    findings, uses = apply_waivers(findings, waivers, plan.model.version, now.date())
    measurements = measured.all()
    everything = measurements + [one for result in results.values() for one in result.measurements]
    named = {one.metric for one in everything} | {one.metric for one in policy.requirements}
    used = {one.method for one in everything}
    record = Record(
        decision=decide(findings),
        created=now,
        policy=PolicyFacts(**policy.model_dump(exclude={"requirements"})),
        findings=findings,
        caveats=[],
        waivers=uses,
        measurements=measurements,
        inputs=setup.inputs.all,
        costs=plan.costs,
        inventory=plan.inventory,
        glossary={name: metric.info for name, metric in run.registry.items() if name in named},
        methods={name: text for name, text in METHODS.items() if name in used},
        seed=plan.seed,
        command=command,
        environment=environment(
            (*analysed.libraries, *sorted(setup.inputs.libraries)), run.threads, analysed.workers
        ),
        look=look.model_copy(update={"words": plan.report.words or _usual_words(plan, policy)}),
        **{name: result.section for name, result in results.items() if result.section is not None},
        **{name: value for result in results.values() for name, value in result.fields.items()},
    )
    whole = measured.subjects[None]
    said = [x for one in analysed.analyses for x in (*results[one.name].caveats, *one.caveats(record, whole))]
    return record.model_copy(update={"caveats": caveats(said, record, policy)})


def _usual_words(plan: Plan, policy: Policy) -> Words:
    model, clues = plan.model, f"{plan.holdout.label} {policy.name}".casefold()
    if re.search("fraud|chargeback", clues):
        return "fraud"
    scorecard = model.master_scale or plan.holdout.exposure or (model.scale and model.scale.points)
    return (
        "credit" if scorecard or re.search(r"default|\bcredit-review|\brating-review", clues) else "general"
    )


def to_measure(analysed: Analysed) -> Measured:
    """Give each analysis' inputs to the subjects that they are for."""
    results = analysed.results.values()
    subjects: dict[Segment | None, Subject] = {None: analysed.observed.subject()}
    subjects |= {segment: subject for result in results for segment, subject in result.segments.items()}
    for result in results:
        for segment, inputs in ((None, result.inputs), *result.segment_inputs.items()):
            subjects[segment] = subjects[segment].with_(**inputs)
    return Measured(subjects, [division for result in results for division in result.divisions])


def _undone(findings: list[Finding], policy: Policy, analysed: Analysed) -> list[Objection]:
    """Object to the blocking requirements that pass only because alerts were set aside."""
    if (restored := analysed.with_set_aside()) is None:
        return []
    passed = {one.id for one in findings if one.status == "pass" and one.severity == "blocking"}
    again = policy.model_copy(
        update={"requirements": [one for one in policy.requirements if one.id in passed]}
    )
    undone = ", ".join(one.id for one in judge(again, to_measure(restored)) if one.status != "pass")
    why = f"With the rows that were set aside counted, this would not pass: {undone}. Repair the rows"
    return [Objection("set-aside-alerts", why, set_aside_rows)] if undone else []
