"""May this exact model be deployed, at this threshold and correction, under this exact policy?"""

from collections.abc import Iterator
from datetime import date
from pathlib import Path

from governance.digests import digest
from governance.evidence.verification import Verification
from governance.record import ModelFacts, Record


def deployment_problems(
    verification: Verification,
    *,
    model: Path,
    policy_sha256: str,
    threshold: float | None,
    negative_sampling_rate: float | None,
    allow_conditions: bool,
    today: date,
) -> list[str]:
    """Return every reason not to deploy. Only an empty list is a yes."""
    record, problems = verification.record, []
    if not verification.ok or record is None:
        problems.append("The folder did not pass verification, so it proves nothing.")
    elif not verification.signed:
        problems.append(
            "No signature was verified. Sign the run with --sign, and give its public key with --key."
        )
    if record is None:
        return problems
    return [
        *problems,
        *_model_problems(record, model),
        *_setting_problems(record.model, threshold, negative_sampling_rate),
        *_policy_problems(record, policy_sha256),
        *_decision_problems(record, allow_conditions, today),
        *_signoff_problems(verification, allow_conditions),
    ]


def _model_problems(record: Record, model: Path) -> Iterator[str]:
    validated, given = record.input("model"), digest(model).sha256
    if record.model.score_column is not None or validated is None:
        yield f"{model}: the run read its scores from a column, which proves nothing about a model file."
    elif validated.sha256 is None:
        yield f"{model}: the run was given a Python object, which proves nothing about a model file."
    elif validated.sha256 != given:
        yield f"{model}: is not the model that was validated (SHA-256 {given}, not {validated.sha256})."


def _setting_problems(facts: ModelFacts, threshold: float | None, rate: float | None) -> Iterator[str]:
    if threshold is None:
        if facts.threshold_source != "bundle":
            yield (
                f"The run's threshold, {facts.threshold!r}, came from its plan and is not part of the model. "
                "Give the one that will be deployed with --threshold."
            )
    elif threshold != facts.threshold:
        yield f"The threshold {threshold!r} is not the one that was validated, {facts.threshold!r}."
    validated, given = _correction(facts.negative_sampling_rate), _correction(rate)
    if validated != given:
        yield f"The scores were validated with {validated}, but would be deployed with {given}."


def _correction(rate: float | None) -> str:
    return "no correction" if rate in (None, 1) else f"a negative sampling rate of {rate!r}"


def _policy_problems(record: Record, sha256: str) -> Iterator[str]:
    used = record.input("policy")
    if used is None or used.sha256 is None or used.sha256 != sha256:
        yield (
            f"The policy is not the one that the run was judged by, '{record.policy.name}' "
            f"(SHA-256 {sha256}, not {used and used.sha256})."
        )


def _decision_problems(record: Record, allow_conditions: bool, today: date) -> Iterator[str]:
    if record.decision == "no_go":
        yield "The decision was no-go."
    elif record.decision != "go" and not allow_conditions:
        yield "The decision was go with conditions, which counts only with --allow-conditions."
    for finding in record.findings:
        if finding.status == "waived" and finding.waiver and finding.waiver.expires < today:
            yield f"The waiver of '{finding.id}' expired on {finding.waiver.expires}. Validate again."


def _signoff_problems(verification: Verification, allow_conditions: bool) -> Iterator[str]:
    for checked in verification.signoffs:
        signoff = checked.signoff
        who = f"{checked.file}: the {signoff.role}, {signoff.name},"
        if signoff.verdict == "reject":
            yield f"{who} rejected the model."
        elif signoff.verdict != "approve" and not allow_conditions:
            yield f"{who} approved with conditions, which counts only with --allow-conditions."
