"""Check a run's folder, and answer the auditor's and the deployment's further questions."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from governance import evidence
from governance.commands.arguments import function_name
from governance.digests import digest
from governance.errors import InputError
from governance.evidence import Verification
from governance.progress import Progress, silent
from governance.record import ModelFacts, Record


def verify(
    folder: Path,
    *,
    keys: Sequence[Path] = (),
    signoff_keys: Sequence[Path] = (),
    replay: Path | None = None,
    model: str | None = None,
    policy: str | None = None,
    threshold: float | None = None,
    negative_sampling_rate: float | None = None,
    allow_conditions: bool = False,
    progress: Progress = silent,
) -> Verification:
    asked = allow_conditions or any(
        one is not None for one in (model, policy, threshold, negative_sampling_rate)
    )
    if asked and (model is None or policy is None):
        raise InputError("To ask whether a model may be deployed, give both --model and --policy.")
    found = evidence.verify_folder(folder, keys, signoff_keys=signoff_keys)
    problems, notes = list(found.problems), list(found.notes)
    if model is not None and policy is not None:
        from governance.models import locate_model
        from governance.policy import locate_policy

        obstacles = evidence.deployment_problems(
            found,
            model=locate_model(model, Path()),
            policy_sha256=digest(locate_policy(policy, Path())).sha256,
            threshold=threshold,
            negative_sampling_rate=negative_sampling_rate,
            allow_conditions=allow_conditions,
            today=datetime.now(UTC).date(),
        )
        validated = found.record and found.record.input("model")
        if validated and function_name(validated.path) != function_name(model):
            obstacles.append(f"{model}: is not the function that was validated, {validated.path}.")
        problems += obstacles
        if found.record and not obstacles:
            notes.append(_may_be_deployed(found.record.model))
    if replay and found.record is None:
        notes.append("Nothing was replayed, because the record is not the one that was sealed.")
    elif replay and found.record:
        differences = _replay(found.record, replay, progress)
        problems += differences
        notes += (
            []
            if differences
            else ["The replay read the same inputs and gave the same results, timings aside."]
        )
    return replace(found, problems=tuple(problems), notes=tuple(notes))


def _may_be_deployed(facts: ModelFacts) -> str:
    keys = facts.model_dump(
        include={"output", "event_class", "rounds", "missing_value", "unseen_categories"},
        exclude_defaults=True,
    )
    how = ", ".join(f"{key}: {value}" for key, value in keys.items())
    condition = f", if it is read as the sealed plan read it ({how})" if how else ""
    return f"This model, threshold and correction may be deployed under this policy{condition}."


def _replay(stored: Record, plan: Path, progress: Progress) -> list[str]:
    """Hashes come first, so that a file that was swapped is named, and no model but the sealed one is run."""
    from governance.commands.setup import Setup
    from governance.commands.validate import validate

    swapped = [
        f"{role} ({path}): is not the one that was read (SHA-256 {now}, not {then.sha256})."
        for role, path in Setup(plan).files().items()
        if (then := stored.input(role)) and then.sha256 and (now := digest(path).sha256) != then.sha256
    ]
    if swapped:
        return swapped
    fresh = validate(plan, progress=progress)
    # A run that took --holdout, --model or --policy is replayed with a plan that names those files.
    same_plan = [stored.input("plan") if one.role == "plan" else one for one in fresh.inputs]
    return evidence.replay_differences(stored, fresh.model_copy(update={"inputs": same_plan}))
