"""Measure, judge, and put the record together."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial

from governance.checks import CHECKS
from governance.checks.running import caveats, refuse_if_asked, run_checks, with_built_in_findings
from governance.checks.stakes import Stakes
from governance.metrics.subject import Subject
from governance.plan import Plan
from governance.policy import Measured, Policy, apply_waivers, decide, judge
from governance.policy.grid import grid
from governance.policy.optional import left_out
from governance.record import Look, PolicyFacts, Record, Segment, Waiver
from governance.record.declared import Words
from governance.record.vocabulary import reword
from governance.run.analysing import Analysed
from governance.run.environment import environment
from governance.run.reviewing import worst_outcomes
from governance.run.setup import Setup
from governance.stats.methods import METHODS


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
    metrics = run.registry.given({name for subject in measured.subjects.values() for name in subject.inputs})
    measured.take_usual(metrics)
    for name in plan.model.thresholds:
        subject = measured.subjects[None].at_threshold(name)
        if not (run.rival and name in run.rival.thresholds):
            subject = subject.with_(challenger=None)
        for metric in metrics:
            if metric.needs_threshold and not metric.lacks(subject):
                measured.of(metric, {"threshold": name}, None)
    for requirement in policy.requirements:
        if requirement.segment and not requirement.is_scoped and requirement.definition.scope == "any":
            measured.take_by(requirement.definition, requirement.parameters, requirement.segment.column)
    words = words_of(plan, policy)
    judged = judge(policy, measured, (plan.costs and plan.costs.currency) or "", words)
    unjudged = left_out(policy, judged)
    judged = [finding for finding in judged if finding.id not in unjudged]
    policy = policy.model_copy(
        update={"requirements": [r for r in policy.requirements if r.id not in unjudged]}
    )
    findings, uses = apply_waivers(judged, waivers, plan.model.version, now.date())
    measurements = measured.all()
    everything = measurements + [
        measurement for result in results.values() for measurement in result.measurements
    ]
    named = {measurement.metric for measurement in everything} | {
        requirement.metric for requirement in policy.requirements
    }
    used = {measurement.method for measurement in everything}
    record = Record(
        decision=decide(findings),
        created=now,
        as_of=plan.holdout.as_of,
        policy=PolicyFacts(**policy.model_dump(exclude={"requirements"}), left_out=unjudged),
        grid=grid(policy, measured),
        worsening=worst_outcomes(policy, judged, measured),
        findings=findings,
        caveats=[],
        waivers=uses,
        measurements=measurements,
        inputs=setup.inputs.all,
        costs=plan.costs,
        inventory=plan.inventory,
        glossary={metric.name: metric.info for metric in run.registry.named(named)},
        methods={name: text for name, text in METHODS.items() if name in used},
        seed=plan.seed,
        command=command,
        environment=environment(
            (*analysed.libraries, *sorted(setup.inputs.libraries)), run.threads, analysed.workers
        ),
        look=look.model_copy(update={"words": words}),
        **{name: result.section for name, result in results.items() if result.section is not None},
        **{name: value for result in results.values() for name, value in result.fields.items()},
    )
    whole = measured.subjects[None]
    restored = analysed.with_set_aside()
    inputs = {
        **whole.inputs,
        "record": record,
        "plan": plan,
        "policy": policy,
        "subject": whole,
        "stakes": Stakes(policy, judged, measured),
        "with_set_aside": restored and to_measure(restored),
    }
    raised = run_checks(CHECKS.values(), inputs, policy, partial(reword, words=words))
    if not setup.is_replay:  # a stored plan cannot be asked
        refuse_if_asked(raised, setup.plan_name)
    findings, uses = apply_waivers(
        with_built_in_findings(judged, raised), waivers, plan.model.version, now.date()
    )
    return record.model_copy(
        update={
            "decision": decide(findings),
            "findings": findings,
            "waivers": uses,
            "caveats": caveats(raised),
        }
    )


def words_of(plan: Plan, policy: Policy) -> Words:
    """Return the reader's vocabulary: the plan's, or else the one that its names point to."""
    if plan.report.words:
        return plan.report.words
    model, clues = plan.model, f"{plan.holdout.label} {policy.name}".casefold()
    if re.search("fraud|chargeback", clues):
        return "fraud"
    scorecard = model.master_scale or plan.holdout.exposure or (model.scale and model.scale.points)
    return (
        "credit" if scorecard or re.search(r"default|\bcredit-review|\brating-review", clues) else "general"
    )


def to_measure(analysed: Analysed) -> Measured:
    """Attach each analysis' metric inputs to the subjects that they describe."""
    results = analysed.results.values()
    subjects: dict[Segment | None, Subject] = {None: analysed.observed.subject()}
    subjects |= {segment: subject for result in results for segment, subject in result.segments.items()}
    for result in results:
        for segment, inputs in ((None, result.inputs), *result.segment_inputs.items()):
            subjects[segment] = subjects[segment].with_(**inputs)
    return Measured(subjects, [division for result in results for division in result.divisions])
