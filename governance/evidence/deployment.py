"""Check that a run's model may be deployed with the given thresholds, scale, correction and policy."""

from collections.abc import Iterator, Mapping
from datetime import date

from governance.evidence.approvals import signoff_problems
from governance.evidence.model_keys import key_problems
from governance.evidence.verification import Verification
from governance.record import Finding, ModelFacts, Record
from governance.record.scoring import ScoreScale, ThresholdBy

_NOT_ABOUT_PERFORMANCE = frozenset(
    {"events", "set_aside_events", "overlap_events", "single_feature_auc", "information_value", "prudent_pd"}
    | {
        "importance",
        "missing_feature_drop",
        "noise_drop",
        "noise_alert_change",
        "label_agreement",
        "delong_p",
    }
)
"""These need labels, but a model that is of no use can meet any limit on them."""


def deployment_problems(
    verification: Verification,
    *,
    policy_sha256: str,
    thresholds: Mapping[str, float],
    negative_sampling_rate: float | None,
    allow_conditions: bool,
    today: date,
    scale: ScoreScale | None = None,
    model_keys: Mapping[str, object] | None = None,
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
        *_outcome_problems(record),
        *_uncovered_files(record),
        *key_problems(record, model_keys or {}),
        *_threshold_problems(record.model, thresholds),
        *_scale_problems(record.model.scale, scale),
        *_correction_problems(record.model, negative_sampling_rate),
        *_policy_problems(record, policy_sha256),
        *_decision_problems(record, allow_conditions, today),
        *signoff_problems(verification, record, allow_conditions=allow_conditions),
    ]


def _outcome_problems(record: Record) -> Iterator[str]:
    if record.decision != "no_go" and not any(
        _shows_it_works(finding, record) for finding in record.findings
    ):
        yield (
            "No blocking requirement on outcomes passed, so nothing shows that the model works. Validate it "
            "on labelled rows, with a blocking limit on a metric such as roc_auc that is not not_rejected."
        )


def _shows_it_works(finding: Finding, record: Record) -> bool:
    proved = (
        finding.status == "pass" and finding.severity == "blocking" and finding.evidence != "not_rejected"
    )
    if not proved or finding.metric not in record.glossary or finding.metric in _NOT_ABOUT_PERFORMANCE:
        return False
    return bool(record.glossary[finding.metric].needs_labels)


def _uncovered_files(record: Record) -> Iterator[str]:
    """Yield a problem if the run saw the function import files that its hash does not cover.

    A run with a challenger is exempt, because the imports may be the challenger's.
    """
    raised = any(finding.id == "built-in:files_uncovered" for finding in record.findings)
    if raised and record.challenger is None:
        yield "The function imported files that its hash does not cover. Add them to model.files."


def thresholds_of(facts: ModelFacts) -> Iterator[tuple[str, float]]:
    """Yield each threshold with its label: "", NAME, COLUMN:VALUE or NAME:COLUMN:VALUE."""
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
        elif label or facts.threshold_source == "plan":
            yield (
                f"The run's {_named(label)}, {cut!r}, came from its plan and is not part of the model. "
                f"Give the one that will be deployed with --threshold {label}{'=' if label else ''}NUMBER."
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
    if record.policy.purpose == "review":
        yield "The run was a review, which releases no model. Validate it under a policy for release."
    elif record.decision == "no_go":
        yield "The decision was no-go."
    elif record.decision != "go" and not allow_conditions:
        yield "The decision was go with conditions, which counts only with --allow-conditions."
    for finding in record.findings:
        if finding.status == "waived" and finding.waiver and finding.waiver.expires < today:
            yield f"The waiver of '{finding.id}' expired on {finding.waiver.expires}. Validate again."
