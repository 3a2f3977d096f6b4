"""Measure, judge, and put the record together."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from governance.commands.caveats import caveats
from governance.commands.environment import environment
from governance.commands.measuring import (
    VIEW_METRICS,
    Subjects,
    is_about_whole,
    measure,
    measure_all,
    with_required,
)
from governance.commands.observing import Observed
from governance.commands.setup import Setup
from governance.engine.job import CHALLENGER
from governance.engine.scorer import Scorer
from governance.metrics import REGISTRY, exhibits
from governance.metrics.intervals import METHODS
from governance.metrics.subject import Timing
from governance.policy import Policy, apply_waivers, built_in_findings, decide, judge
from governance.record import (
    Challenger,
    Finding,
    Latency,
    Look,
    ModelFacts,
    PolicyFacts,
    Record,
    Reference,
    View,
    Waiver,
)

LATENCY_QUANTILES = [0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99, 1.0]


def make_record(
    setup: Setup,
    policy: Policy,
    waivers: Sequence[Waiver],
    observed: Observed,
    look: Look,
    command: str | None,
) -> Record:
    plan, tallied, now = setup.plan, observed.tallied, datetime.now(UTC).replace(microsecond=0)
    subjects = Subjects(observed, plan, policy.confidence)
    whole = subjects.whole
    measurements = measure_all(subjects, policy)
    currency = (plan.costs and plan.costs.currency) or ""
    findings = judge(policy, measurements, tallied.divisions, currency)
    findings = _built_in(setup, policy, observed, _undone(findings, policy, subjects)) + findings
    findings, uses = apply_waivers(findings, waivers, plan.model.version, now.date())
    views, challenger = _views(observed, subjects), _challenger(observed, subjects)
    everything = measurements + [one for other in (*views, challenger) if other for one in other.measurements]
    named = {one.metric for one in everything} | {one.metric for one in policy.requirements}
    used = {one.method for one in everything}
    record = Record(
        decision=decide(findings),
        created=now,
        model=_model_facts(observed.job.scorer),
        policy=PolicyFacts(**policy.model_dump(exclude={"requirements"})),
        findings=findings,
        caveats=[],
        waivers=uses,
        measurements=measurements,
        inputs=list(setup.inputs.by_role.values()),
        holdout=tallied.facts,
        weighted=whole.tally.weighted,
        costs=plan.costs,
        inventory=plan.inventory,
        precision_recall=exhibits.precision_recall(whole.tally),
        calibration=exhibits.calibration(whole),
        threshold_curve=exhibits.threshold_curve(whole),
        hindsight=exhibits.hindsight(whole),
        latency=_latency(observed.timing) if observed.timing else None,
        views=views,
        divisions=tallied.divisions,
        challenger=challenger,
        reference=_reference(observed, subjects),
        sample=observed.sample,
        glossary={name: metric.info for name, metric in REGISTRY.items() if name in named},
        methods={name: text for name, text in METHODS.items() if name in used},
        seed=plan.seed,
        command=command,
        environment=environment(observed.libraries, observed.threads, observed.workers),
        look=look,
    )
    scorers = (observed.job.scorer, observed.job.challenger)
    assumptions = [said for one in scorers if one and one.model for said in one.model.assumptions]
    return record.model_copy(update={"caveats": caveats(record, whole, assumptions)})


def _undone(findings: list[Finding], policy: Policy, subjects: Subjects) -> list[str]:
    """Return the blocking requirements that pass only because false alerts were set aside."""
    if subjects.with_alerts_set_aside is None:
        return []
    passed = {one.id for one in findings if one.status == "pass" and one.severity == "blocking"}
    again = tuple(one for one in policy.requirements if one.id in passed and is_about_whole(one))
    found = with_required(subjects.with_alerts_set_aside, [REGISTRY["events"]], again, None)
    return [
        one.id
        for one in judge(policy.model_copy(update={"requirements": again}), found)
        if one.status != "pass"
    ]


def _built_in(setup: Setup, policy: Policy, observed: Observed, undone: list[str]) -> list[Finding]:
    inputs, job, tallied = setup.inputs.by_role, observed.job, observed.tallied
    holdout = inputs["holdout"].sha256
    is_reference = False
    if job.baseline:
        # Its rows in another order or format, or a part of them, are the reference too. That every row
        # overlaps shows this only if the features tell the reference's own rows apart.
        rows = job.baseline.facts.rows_read
        telling = rows == tallied.facts.rows_read or len(job.baseline.row_hashes) >= rows / 2
        same_rows = telling and tallied.overlap is not None and not tallied.overlap.without.rows
        is_reference = same_rows or inputs["reference"].sha256 == holdout
    trained = (one.model.training for one in (job.scorer, job.challenger) if one and one.model)
    is_training_data = any(training and training.data_sha256 == holdout for training in trained)
    return built_in_findings(
        policy, tallied.facts, undone, is_reference=is_reference, is_training_data=is_training_data
    )


def _model_facts(scorer: Scorer) -> ModelFacts:
    spec, model = scorer.spec, scorer.model
    return ModelFacts(
        name=spec.name or spec.score or (Path(spec.path).absolute().name if spec.path else scorer.role),
        kind=model.kind if model else "scores",
        threshold=scorer.threshold,
        threshold_source="bundle" if spec.threshold is None else "plan",
        score_column=spec.score,
        features=[need.column for need in model.features] if model else list(spec.features or ()),
        training=model.training if model else None,
        **spec.model_dump(
            include={
                "version",
                "negative_sampling_rate",
                "output",
                "event_class",
                "rounds",
                "missing_value",
                "unseen_categories",
            }
        ),
    )


def _views(observed: Observed, subjects: Subjects) -> list[View]:
    views = []
    for key in observed.tallied.tallies:
        if key[0] == "view":
            subject = subjects.of(key)
            found = {
                "kind": key[1],
                "name": key[2],
                "measurements": measure(subject, (REGISTRY[name] for name in VIEW_METRICS)),
                "bands": exhibits.bands(subject.tally, subject.confidence),
            }
            views.append(View.model_validate(found))
    return views


def _challenger(observed: Observed, subjects: Subjects) -> Challenger | None:
    if observed.job.challenger is None:
        return None
    subject = subjects.of(CHALLENGER)
    return Challenger(
        model=_model_facts(observed.job.challenger),
        measurements=measure(subject, REGISTRY.values()),
        precision_recall=exhibits.precision_recall(subject.tally),
    )


def _reference(observed: Observed, subjects: Subjects) -> Reference | None:
    baseline, drift = observed.job.baseline, subjects.whole.drift
    if baseline is None or drift is None:
        return None
    reference, holdout = (
        side.weights[:-1] / side.whole.total for side in (drift.score.reference, drift.score.holdout)
    )
    return Reference(
        table=baseline.facts,
        features=list(baseline.features),
        score_edges=baseline.score_bins.edges.tolist(),
        reference_shares=reference.tolist(),
        holdout_shares=holdout.tolist(),
    )


def _latency(timing: Timing) -> Latency:
    return Latency(
        calls=len(timing.one_row_ms),
        quantiles=LATENCY_QUANTILES,
        milliseconds=np.quantile(timing.one_row_ms, LATENCY_QUANTILES, method="inverted_cdf").tolist(),
        batch_rows=timing.batch_rows,
        batch_threads=timing.threads,
    )
