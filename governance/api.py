"""The public functions. Their signatures are a promise; everything that they call is private."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from governance.commands.arguments import DEFAULT_FORMATS, Where, parse_formats
from governance.evidence import Verification
from governance.record import Record


def validate(
    plan: Where | Mapping[str, Any] | None = None,
    *,
    holdout: object = None,
    model: object = None,
    policy: Where | None = None,
    out: Where | None = None,
    formats: str | Collection[str] = DEFAULT_FORMATS,
    force: bool = False,
    sign: Where | None = None,
    scheduler: str | None = None,
    threads: int | None = None,
) -> Record:
    """Validate a model, and return the record. A no-go is a result, not an exception: read `record.decision`.

    Args:
        plan: A plan file, or its keys as a mapping.
        holdout: Replaces the plan's: a path, or a polars or pandas frame.
        model: Replaces the plan's: a path, a fitted estimator, a booster or a function.
        policy: Replaces the plan's: a file, or the name of a ready policy.
        out: The folder for the record, the reports and the seal. Without it, nothing is written.
        formats: Any of json, html, pdf, md and junit. The record is always written.
        force: Replace an earlier run in `out`.
        sign: An Ed25519 private key, in PEM.
        scheduler: The address of a Dask scheduler.
        threads: The most threads to score with. Default: every core.

    Raises:
        InputError: Nothing was decided or written. The message gives the place and the remedy.
    """
    from governance.commands.validate import validate

    return validate(
        plan,
        holdout=holdout,
        model=model,
        policy=policy,
        out=_path(out),
        formats=parse_formats(formats),
        force=force,
        sign=_path(sign),
        scheduler=scheduler,
        threads=threads,
    )


def render(
    record: Record | Where,
    out: Where,
    *,
    formats: str | Collection[str] = DEFAULT_FORMATS,
    force: bool = False,
    signoffs: bool = False,
    signoff_keys: Where | Sequence[Where] = (),
) -> list[Path]:
    """Draw a record again, from a Record, a record.json or a run's folder. Return the files written.

    With `signoffs`, the copy shows the folder's sign-offs, checked against any `signoff_keys`.
    """
    from governance.commands.render import render

    return render(
        record if isinstance(record, Record) else Path(record),
        Path(out),
        formats=parse_formats(formats),
        force=force,
        signoffs=signoffs,
        signoff_keys=_paths(signoff_keys),
    )


def verify(
    folder: Where,
    *,
    key: Where | Sequence[Where] | None = None,
    signoff_keys: Where | Sequence[Where] = (),
    replay: Where | None = None,
    model: Where | None = None,
    policy: Where | None = None,
    threshold: float | None = None,
    negative_sampling_rate: float | None = None,
    allow_conditions: bool = False,
) -> Verification:
    """Check a run's folder. The result is true only if nothing is wrong.

    `key` is the public key that must have signed the run, or several of which one must have.
    `replay` is a plan to measure again. With `model` and `policy`, the result is true only if that
    model has a signed go under that policy, at `threshold` and `negative_sampling_rate`.
    """
    from governance.commands.verify import verify

    return verify(
        Path(folder),
        keys=_paths(() if key is None else key),
        signoff_keys=_paths(signoff_keys),
        replay=_path(replay),
        model=None if model is None else os.fspath(model),
        policy=None if policy is None else os.fspath(policy),
        threshold=threshold,
        negative_sampling_rate=negative_sampling_rate,
        allow_conditions=allow_conditions,
    )


def _path(given: Where | None) -> Path | None:
    return None if given is None else Path(given)


def _paths(given: Where | Sequence[Where]) -> list[Path]:
    return [Path(given)] if isinstance(given, str | os.PathLike) else [Path(one) for one in given]
