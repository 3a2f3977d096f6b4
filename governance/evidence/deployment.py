"""May the run's model be deployed, with these thresholds, scale and correction, under this exact policy?"""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from itertools import product

from governance.evidence.verification import Verification
from governance.record import CheckedSignoff, ModelFacts, Record
from governance.record.scoring import ScoreScale, ThresholdBy


def deployment_problems(
    verification: Verification,
    *,
    policy_sha256: str,
    thresholds: Mapping[str, float],
    negative_sampling_rate: float | None,
    allow_conditions: bool,
    today: date,
    scale: ScoreScale | None = None,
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
        *_threshold_problems(record.model, thresholds),
        *_scale_problems(record.model.scale, scale),
        *_correction_problems(record.model, negative_sampling_rate),
        *_policy_problems(record, policy_sha256),
        *_decision_problems(record, allow_conditions, today),
        *_signoff_problems(verification, allow_conditions),
        *approval_problems(record.policy.approvals, verification.signoffs),
    ]


def thresholds_of(facts: ModelFacts) -> Iterator[tuple[str, float]]:
    """Yield each cut with its label: "" or NAME, and COLUMN:VALUE or NAME:COLUMN:VALUE for one value's."""
    for name, cut in [("", facts.threshold_by or facts.threshold), *facts.thresholds.items()]:
        if isinstance(cut, ThresholdBy):
            column = f"{name}:{cut.by}" if name else cut.by
            yield from ((f"{column}:{value}", own) for value, own in cut.values.items())
            cut = cut.default
        if cut is not None:
            yield name, cut


def _threshold_problems(facts: ModelFacts, given: Mapping[str, float]) -> Iterator[str]:
    validated = list(thresholds_of(facts))
    known = ", ".join(f"{label}={cut!r}" if label else repr(cut) for label, cut in validated)
    for label, cut in given.items():
        if label not in dict(validated):
            yield f"The {_named(label)} at {cut!r} was not validated. The run had {known or 'none'}."
    for label, cut in validated:
        if label in given:
            if given[label] != cut:
                yield f"The {_named(label)} {given[label]!r} is not the one that was validated, {cut!r}."
        elif label or facts.threshold_source != "bundle":
            yield (
                f"The run's {_named(label)}, {cut!r}, came from its plan and is not part of the model. "
                f"Give the one that will be deployed with --threshold {label}{'=' * bool(label)}NUMBER."
            )


def _named(label: str) -> str:
    return f"threshold '{label}'" if label else "threshold"


def scale_text(scale: ScoreScale | None) -> str:
    if scale is None:
        return "a probability"
    if scale.points:
        return "{:.12g} points at odds of {:.12g} to 1, which double every {:.12g}".format(*scale.points)
    return f"a score that is {'safer' if scale.safer else 'riskier'} when higher"


def _scale_problems(validated: ScoreScale | None, given: ScoreScale | None) -> Iterator[str]:
    if given and (not validated or (given.safer, given.points) != (validated.safer, validated.points)):
        yield f"The scale was validated as {scale_text(validated)}, not as {scale_text(given)}."


def _correction_problems(facts: ModelFacts, rate: float | None) -> Iterator[str]:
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


def approval_problems(roles: Sequence[str], signoffs: Sequence[CheckedSignoff]) -> Iterator[str]:
    """Only a trusted key counts, because anyone can make two."""
    choices = []
    for role in roles:
        given = [one for one in signoffs if one.signoff.role == role and one.signoff.verdict != "reject"]
        choices.append({one.key_id for one in given if one.trusted})
        if not given:
            yield f"The policy needs the {role}'s approval, and there is none."
        elif not any(one.key_id for one in given):
            yield f"The {role}'s approval is not signed. The policy needs one that is made with --sign."
        elif not choices[-1]:
            yield f"The {role}'s approval counts only if its public key is given with --signoff-key."
    if all(choices) and not any(len(set(keys)) == len(keys) for keys in product(*choices)):
        yield f"One key signed as {' and as '.join(roles)}. The policy needs a different key in each role."


def _signoff_problems(verification: Verification, allow_conditions: bool) -> Iterator[str]:
    for checked in verification.signoffs:
        signoff = checked.signoff
        who = f"{checked.file}: the {signoff.role}, {signoff.name},"
        if signoff.verdict == "reject":
            yield f"{who} rejected the model."
        elif signoff.verdict != "approve" and not allow_conditions:
            yield f"{who} approved with conditions, which counts only with --allow-conditions."
