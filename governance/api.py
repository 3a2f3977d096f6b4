"""The public functions. Their signatures are a promise; everything that they call is private."""

import os
from collections.abc import Collection, Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

from governance.evidence import Verification
from governance.outputs import system_faults_as_input_errors
from governance.record import Record
from governance.run.arguments import DEFAULT_FORMATS, Where, parse_formats

if TYPE_CHECKING:
    from pandera.polars import DataFrameSchema

    from governance.threshold_search.choice import ThresholdChoice


@system_faults_as_input_errors()
def validate(
    plan: Where | Mapping[str, Any] | None = None,
    *,
    holdout: object = None,
    model: object = None,
    policy: Where | Mapping[str, Any] | None = None,
    as_of: date | str | None = None,
    out: Where | None = None,
    formats: str | Collection[str] = DEFAULT_FORMATS,
    force: bool = False,
    sign: Where | None = None,
    scheduler: str | None = None,
    threads: int | None = None,
    keep_snapshots: Where | None = None,
    previous: Record | Where | None = None,
) -> Record:
    """Validate a model, and return the record. A no-go is a result, not an exception: read `record.decision`.

    Args:
        plan: A plan file, or its keys as a mapping.
        holdout: Replaces the plan's: a path, or a polars or pandas frame.
        model: Replaces the plan's: a path, a fitted estimator, a booster or a function.
        policy: Replaces the plan's: a file, the name of a ready policy, or its keys as a mapping.
        as_of: Replaces the plan's holdout.as_of: the day on which the labels were taken.
        out: The folder for the record, the reports and the seal. Without it, nothing is written.
        formats: Any of json, html, pdf, md, junit, xlsx and prometheus. The record is always written.
        force: Replace an earlier run in `out`.
        sign: An Ed25519 private key, in PEM.
        scheduler: The address of a Dask scheduler.
        threads: The most threads to score with. Default: every core.
        keep_snapshots: A folder for the copies of databases and remote tables, to replay from.
        previous: The run before, as a Record or its folder. Each unmet finding is then new or ongoing.

    Raises:
        InputError: Nothing was decided or written. The message gives the place and the remedy.
    """
    from governance.commands.validate import validate

    return validate(
        plan,
        holdout=holdout,
        model=model,
        policy=policy,
        as_of=as_of,
        out=_path(out),
        formats=parse_formats(formats),
        force=force,
        sign=_path(sign),
        scheduler=scheduler,
        threads=threads,
        snapshots=_path(keep_snapshots),
        previous=previous if isinstance(previous, Record) else _path(previous),
    )


@system_faults_as_input_errors()
def thresholds(
    plan: Where | Mapping[str, Any] | None = None,
    *,
    holdout: object = None,
    model: object = None,
    policy: Where | Mapping[str, Any] | None = None,
    out: Where | None = None,
    force: bool = False,
    threads: int | None = None,
) -> "ThresholdChoice":
    """Choose the best thresholds at which the policy's limits are shown to hold.

    The arguments are those of `validate`, but `out` is a JSON file. The result is false if no threshold will
    do, and `reasons` then says why. Otherwise read `threshold` and `thresholds`, or put `plan_keys` in the
    plan's `model` section.
    """
    from governance.commands.thresholds import thresholds

    return thresholds(
        plan, holdout=holdout, model=model, policy=policy, out=_path(out), force=force, threads=threads
    )


@system_faults_as_input_errors()
def render(
    record: Record | Where,
    out: Where,
    *,
    formats: str | Collection[str] = DEFAULT_FORMATS,
    force: bool = False,
    signoffs: bool = False,
    signoff_keys: Where | Sequence[Where] | Mapping[str, Where | Sequence[Where]] = (),
    assessment: Where | None = None,
) -> list[Path]:
    """Draw a record again, from a Record, a record.json or a run's folder. Return the files written.

    With `signoffs`, the copy shows the folder's sign-offs, checked against any `signoff_keys`, and the
    assessment that they bind. `assessment` is a file to show, which may be a draft.
    """
    from governance.commands.render import render

    return render(
        record if isinstance(record, Record) else Path(record),
        Path(out),
        formats=parse_formats(formats),
        force=force,
        signoffs=signoffs,
        signoff_keys=_signoff_keys(signoff_keys),
        assessment=_path(assessment),
    )


@system_faults_as_input_errors()
def verify(
    folder: Where,
    *,
    key: Where | Sequence[Where] | None = None,
    signoff_keys: Where | Sequence[Where] | Mapping[str, Where | Sequence[Where]] = (),
    replay: Where | None = None,
    model: Where | None = None,
    policy: Where | Mapping[str, Any] | None = None,
    threshold: float | Mapping[str, float] | None = None,
    negative_sampling_rate: float | None = None,
    allow_conditions: bool = False,
    snapshots: Where | None = None,
    scale: str | None = None,
    master_scale: Where | None = None,
    model_keys: Mapping[str, object] | None = None,
) -> Verification:
    """Check a run's folder, or a package. The result is true only if nothing is wrong.

    `key` is the public key that must have signed it, or several of which one must have.
    `replay` is a plan to measure again, from `snapshots` if the run kept them. With `model` and `policy`,
    the result is true only if that model has a signed go under that policy, at `threshold` and
    `negative_sampling_rate`. Give several thresholds as {"": 0.5, "decline": 0.9, "market:BR": 0.4}.
    `scale` is "safer", "riskier" or "600,50,20". `master_scale` is needed if it has moved from the model.
    `model_keys` are the plan's keys that the model will be read with, such as {"event_class": 0}.
    A policy's `approvals` need `signoff_keys` by role: {"validator": "a.pub", "approver": "b.pub"}.
    """
    from governance.commands.verify import verify

    cuts = threshold if isinstance(threshold, Mapping) else {"": threshold}
    return verify(
        Path(folder),
        keys=_paths(() if key is None else key),
        signoff_keys=_signoff_keys(signoff_keys),
        replay=_path(replay),
        model=None if model is None else os.fspath(model),
        policy=os.fspath(policy) if isinstance(policy, os.PathLike) else policy,
        thresholds=[(label, cut) for label, cut in cuts.items() if cut is not None],
        snapshots=_path(snapshots),
        scale=scale,
        master_scale=_path(master_scale),
        model_keys=model_keys,
        negative_sampling_rate=negative_sampling_rate,
        allow_conditions=allow_conditions,
    )


def table_schema(plan: Where | Mapping[str, Any]) -> "DataFrameSchema":
    """Return a plan's rules for its holdout as a Pandera schema, to check polars frames in your own pipeline.

    The holdout itself is not read. The schema sets no row aside, whatever `max_bad_share` is.
    """
    from governance.commands.table_schema import table_schema

    return table_schema(plan)


def _path(given: Where | None) -> Path | None:
    return None if given is None else Path(given)


def _signoff_keys(given: Where | Sequence[Where] | Mapping[str, Where | Sequence[Where]]) -> list[Path]:
    if isinstance(given, Mapping):
        return [Path(f"{role}={file}") for role, files in given.items() for file in _paths(files)]
    return _paths(given)


def _paths(given: Where | Sequence[Where]) -> list[Path]:
    return [Path(given)] if isinstance(given, str | os.PathLike) else [Path(path) for path in given]
