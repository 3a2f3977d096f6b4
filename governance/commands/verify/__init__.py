"""Verify a run's folder, and optionally replay it or check that it may be deployed."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from governance import evidence, yamlfile
from governance.digests import digest, digest_bytes
from governance.errors import InputError
from governance.evidence import Verification
from governance.evidence.deployment import scale_text
from governance.evidence.function_files import unlisted_files
from governance.progress import Progress, silent
from governance.record import ModelFacts, Record
from governance.record.scoring import ScoreScale
from governance.run.arguments import function_name


def verify(
    folder: Path,
    *,
    keys: Sequence[Path] = (),
    signoff_keys: Sequence[Path] = (),
    replay: Path | None = None,
    snapshots: Path | None = None,
    model: str | None = None,
    policy: str | Mapping[str, object] | None = None,
    thresholds: Sequence[tuple[str, float]] = (),
    scale: str | None = None,
    master_scale: Path | None = None,
    model_keys: Mapping[str, object] | None = None,
    negative_sampling_rate: float | None = None,
    allow_conditions: bool = False,
    progress: Progress = silent,
) -> Verification:
    """Verify a folder, and run the further checks that the arguments ask for.

    `thresholds` are by label, as `evidence.deployment.thresholds_of` gives them.
    """
    asked = (
        allow_conditions
        or thresholds
        or model_keys
        or any(
            argument is not None for argument in (model, policy, scale, master_scale, negative_sampling_rate)
        )
    )
    if asked and (model is None or policy is None):
        raise InputError("To ask whether a model may be deployed, give both --model and --policy.")
    if len(dict(thresholds)) < len(set(thresholds)):
        raise InputError(
            "--threshold gives two values for one threshold. Name the others, as in decline=850."
        )
    if snapshots and not replay:
        raise InputError("--snapshots is for a replay. Give the plan with --replay.")
    verification = evidence.verify_folder(folder, keys, signoff_keys=signoff_keys)
    problems, notes, record = list(verification.problems), list(verification.notes), verification.record
    if model is not None and policy is not None:
        obstacles = evidence.deployment_problems(
            verification,
            policy_sha256=_policy_sha256(policy),
            thresholds=dict(thresholds),
            scale=None if scale is None else _parse_scale(scale),
            model_keys=model_keys,
            negative_sampling_rate=negative_sampling_rate,
            allow_conditions=allow_conditions,
            today=datetime.now(UTC).date(),
        )
        obstacles += _model_problems(record, model)
        if verification.ok and record is not None:
            stated = _stated_keys(evidence.run_folder(folder))
            obstacles += _unlisted_file_problems(record, model, files_stated="files" in stated)
            if "scale" in stated and record.model.scale and scale is None:
                obstacles.append(
                    f"The run's plan read the model's output as {scale_text(record.model.scale)}. "
                    "Give the scale that will be deployed with --scale."
                )
        obstacles += _master_scale_problems(record, model, master_scale) if record is not None else []
        if (
            verification.signed
            and (run := evidence.run_folder(folder)) != folder
            and not evidence.verify_folder(run, keys)
        ):
            obstacles.append(
                f"{run}: is not signed by a given key. Give the run's key as well as the package's."
                if verification.run_key_id
                else f"{run}: is not signed, although its package is. Validate again with --sign."
            )
        problems += obstacles
        notes = [note for note in notes if note not in obstacles]
        if record is not None and not obstacles:
            notes.append(_may_be_deployed(record.model))
    if replay and record is None:
        notes.append("Nothing was replayed, because the record is not the one that was sealed.")
    elif replay and record is not None:
        from governance.commands.verify.replay import replay_run

        differences, changes = replay_run(record, evidence.run_folder(folder), replay, snapshots, progress)
        problems += differences
        notes += changes
    return replace(verification, problems=tuple(problems), notes=tuple(notes))


def _parse_scale(text: str) -> ScoreScale:
    words = [word.strip().lower() for word in text.split(",")]
    keys = ["higher_is"] if len(words) == 1 else ["base_points", "base_odds", "points_to_double"]
    try:
        return ScoreScale.model_validate(dict(zip(keys, words, strict=True)))
    except ValueError:
        raise InputError(
            f"--scale: '{text}' is not a scale. Write safer or riskier, for what a higher score is, "
            "or the base points, base odds and points to double, as in 600,50,20."
        ) from None


def _policy_sha256(policy: str | Mapping[str, object]) -> str:
    if isinstance(policy, Mapping):
        from governance.run.setup import policy_bytes

        return digest_bytes(policy_bytes(policy)).sha256
    from governance.policy import locate_policy

    return digest(locate_policy(policy, Path())).sha256


def _model_problems(record: Record | None, model: str) -> Iterator[str]:
    from governance.models import identify_at, locate_model

    locate_model(model, Path())  # a path that leads nowhere is bad input, and no answer
    if record is None:
        return
    validated = record.input("model")
    if record.model.score_column is not None or validated is None:
        yield f"{model}: the run read its scores from a column, which proves nothing about a model file."
        return
    if validated.sha256 is None:
        yield f"{model}: the run was given a Python object, which proves nothing about a model file."
        return
    if function_name(validated.path) != function_name(model):
        yield f"{model}: is not the function that was validated, {validated.path}."
    try:
        now = identify_at(model, Path(), [file.path for file in record.model.files])
    except InputError as error:
        yield f"{model}: lacks a file that was validated with it. {error}"
        return
    if now.digest.sha256 != validated.sha256:
        changed = ", ".join(file.path for file in now.files if file not in record.model.files)
        hashes = f"SHA-256 {now.digest.sha256}, not {validated.sha256}"
        yield f"{model}: is not the model that was validated ({hashes}).{changed and f' Changed: {changed}.'}"


def _stated_keys(run: Path) -> set[str]:
    """Return the model's keys that the sealed plan gives. The record does not tell them from defaults."""
    section = yamlfile.read(run / "plan.yaml")[0].get("model")
    return set(section) if isinstance(section, dict) else set()


def _unlisted_file_problems(record: Record, model: str, *, files_stated: bool) -> Iterator[str]:
    """Yield a problem if the function uses code or weights that its hash does not cover."""
    from governance.models.source import find_source

    source, validated = find_source(model, Path()), record.input("model")
    if source is None or validated is None or validated.sha256 is None:
        return
    listed = [source.file.parent / file.path for file in record.model.files]
    if source.root and (unlisted := unlisted_files(source.file, source.root, listed)):
        names = ", ".join(os.path.relpath(file) for file in unlisted)
        yield (
            f"{model}: imports or names {names}, which the run's hash does not cover. "
            "Add that to model.files, and validate again."
        )
    elif not (files_stated or record.model.files):
        yield (
            f"{model}: is a function, and the run's plan does not say what it loads. List that under "
            "model.files, or write `files: []` if it loads nothing, and validate again."
        )


def _master_scale_problems(record: Record, model: str, given: Path | None) -> Iterator[str]:
    """Yield a problem if the master scale is not the validated one.

    Unless it is given, it is looked for at the same path relative to the model.
    """
    from governance.models import locate_model

    validated, scorer = record.input("master_scale"), record.input("model")
    if not record.model.master_scale or validated is None:
        yield from [f"{given}: was not validated. The run had no master scale."] if given else []
    elif scorer and scorer.sha256:
        place = os.path.relpath(validated.path, _folder_of(scorer.path))
        file = given or Path(os.path.normpath(locate_model(model, Path()).parent / place))
        if not given and not file.is_file():
            yield f"{file}: does not exist. Give the master scale that will be deployed with --master-scale."
        elif (now := digest(file).sha256) != validated.sha256:
            hashes = f"SHA-256 {now}, not {validated.sha256}"
            yield f"{file}: is not the master scale that was validated ({hashes})."


def _folder_of(model: str) -> Path:
    """Return the folder in the name of a model's file, or of file.py:function or package.module:function."""
    name = model.rpartition(":")[0] if function_name(model) else model
    return Path(name if name == model or name.endswith(".py") else name.replace(".", "/")).parent


def _may_be_deployed(facts: ModelFacts) -> str:
    scale = f" Its scale is {scale_text(facts.scale)}." if facts.scale else ""
    return (
        "This model, threshold and correction may be deployed under this policy, "
        f"if it is given its features as the sealed plan gave them.{scale}"
    )
