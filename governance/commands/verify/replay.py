"""Measure a stored run again."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from governance.commands.validate import validate
from governance.digests import digest
from governance.errors import InputError
from governance.evidence.replay import ReplayComparison, compare_replay, is_of_this_release
from governance.models import identify
from governance.outputs import is_sealed
from governance.plan import ModelSpec
from governance.policy import decide, locate_policy
from governance.progress import Progress
from governance.record import Record, Role
from governance.run.own_metrics import swapped_metrics
from governance.run.setup import Setup

_READY_NAME = re.compile(r"[a-z-]+(@\d+)?")


def replay_run(
    stored: Record, run: Path, plan: Path, snapshots: Path | None, progress: Progress
) -> ReplayComparison:
    """Run a stored plan again, and compare the results.

    Hashes are checked first, so that a swapped file is named and only the sealed code is run.
    """
    try:
        with Setup(plan) as setup:
            if swapped := list(_swapped(stored, setup)):
                return ReplayComparison(swapped, [])
            policy = _sealed_policy(stored, run, setup)
    except InputError as error:
        if not is_sealed(plan.parent):
            raise
        hint = "That plan is the run's own copy. Give the original, where its relative paths hold."
        raise InputError(f"{error}\n{hint}", problems=error.problems) from error
    fresh = validate(
        plan,
        policy=policy,
        as_of=stored.as_of,
        snapshots=snapshots,
        replaying=stored.inputs,
        progress=progress,
    )
    # A run that took --holdout, --model or --policy is replayed with a plan that names those files.
    same_plan = [stored.input("plan") if read.role == "plan" else read for read in fresh.inputs]
    differences, notes = compare_replay(stored, fresh.model_copy(update={"inputs": same_plan}))
    if policy:
        notes.insert(0, f"The ready policy of that name has changed or gone, so the replay used {policy}.")
    if not differences and decide(stored.findings) != stored.decision:
        differences.append(f"decision: {stored.decision} does not follow from the record's own findings.")
    if not differences:
        aside = "timings and the changes noted" if notes else "timings"
        notes.append(f"The replay read the same inputs and gave the same results, {aside} aside.")
    elif (made := stored.environment.governance) != fresh.environment.governance:
        notes.append(
            f"The run was made by release {made}. To rule out a corrected fault, replay it with that."
        )
    return ReplayComparison(differences, notes)


def _sealed_policy(stored: Record, run: Path, setup: Setup) -> Path | None:
    """Return the run's copy of its ready policy, if that name now means another or none."""
    name, then = setup.plan.policy, stored.input("policy")
    if is_of_this_release(stored) or not (name and then and name == then.path):
        return None
    if (setup.base / name).is_file() or not _READY_NAME.fullmatch(name):
        return None
    with suppress(InputError):
        if digest(locate_policy(name, setup.base)).sha256 == then.sha256:
            return None
    return run / "policy.yaml"


def _swapped(stored: Record, setup: Setup) -> Iterator[str]:
    yield from swapped_metrics(stored.inputs, setup.plan, setup.base)
    for role, path in setup.files().items():
        then, spec = stored.input(role), getattr(setup.plan, role, None)
        if then is None:
            yield f"{role} ({path}): was not read by the stored run."
        elif then.sha256 and not then.snapshot:
            now = identify(spec, setup.base).digest if isinstance(spec, ModelSpec) else digest(path)
            yield from _other(role, path, now.sha256, [then.sha256])
    for spec in (setup.plan.model, setup.plan.challenger, setup.plan.baseline):
        if spec and spec.master_scale:
            yield from _unknown(stored, "master_scale", setup.base / spec.master_scale)


def _unknown(stored: Record, role: Role, path: Path) -> Iterator[str]:
    """Yield a problem if a file matches none of the stored inputs of its role."""
    known = [read.sha256 for read in stored.inputs if read.role == role and read.sha256]
    yield from _other(role, path, digest(path).sha256, known)


def _other(role: Role, path: Path, sha256: str, known: Sequence[str]) -> Iterator[str]:
    if sha256 not in known:
        hashes = f"SHA-256 {sha256}, not {' or '.join(known)}" if known else "the run had none"
        yield f"{role} ({path}): is not the one that was read ({hashes})."
