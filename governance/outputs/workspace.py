"""Stage output in hidden folders, and roll back what a killed command left in one.

A workspace's owner holds the lock beside it, which the system frees when the process dies. It holds:

    new/       what is to arrive
    arrivals   the names of those entries, written before any of them moves
    old/       what has made way. While this exists, the change is unfinished and can be undone.
"""

import json
import re
import secrets
import shutil
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from governance.errors import InputError

_UPDATE = ".governance-update"
_NAME = re.compile(r"(\.governance-(?:update|[0-9a-f]{12}))(?:\.lock)?")
_WAIT_SECONDS = 60


@contextmanager
def workspace_beside(out: Path) -> Iterator[Path]:
    """Yield a workspace on the same file system as `out`, so that a rename can finish the job."""
    home = next(parent for parent in out.absolute().parents if parent.exists())
    clear_leftovers(home)
    with _workspace(home / f".governance-{secrets.token_hex(6)}", out) as work:
        yield work


@contextmanager
def workspace_inside(out: Path) -> Iterator[Path]:
    """Yield the folder's own workspace. Only one command has it at a time."""
    with _workspace(out.absolute() / _UPDATE, out) as work:
        yield work


def exchange(work: Path, leaving: Collection[str], arriving: Sequence[str], keep_in: Path | None) -> None:
    """Replace entries of the workspace's folder by those in new/. The last rename commits the change."""
    folder, old = work.parent, work / "old"
    (work / "arrivals").write_text(json.dumps(list(arriving)))
    old.mkdir()
    for name in sorted(leaving):
        (folder / name).rename(old / name)
    for name in arriving:
        (work / "new" / name).rename(folder / name)
    old.rename(keep_in or work / "replaced")


def clear_leftovers(folder: Path) -> None:
    """Undo and remove what killed commands left in a folder. What is in use, or not ours to change, stays."""
    with suppress(OSError):
        names = {match[1] for entry in folder.iterdir() if (match := _NAME.fullmatch(entry.name))}
        for name in sorted(names):
            with suppress(OSError), _locked(folder / name, seconds=0):
                _discard(folder / name)


@contextmanager
def _workspace(work: Path, out: Path) -> Iterator[Path]:
    try:
        with _locked(work, _WAIT_SECONDS):
            _discard(work)
            try:
                work.mkdir(mode=0o700)
                (work / "new").mkdir()
                yield work
            finally:
                _discard(work)
    except OSError as error:
        raise InputError(
            f"{out}: cannot be written ({error.strerror or error}). Free some space or choose another place."
        ) from error


@contextmanager
def _locked(work: Path, seconds: float) -> Iterator[None]:
    from filelock import FileLock

    file = work.with_name(f"{work.name}.lock")
    with FileLock(file, timeout=seconds):
        try:
            yield
        finally:
            with suppress(OSError):
                file.unlink()


def _discard(work: Path) -> None:
    """Roll back any unfinished change, and remove the workspace.

    If the rollback fails, the workspace stays, because it holds the only copy of the earlier files.
    """
    if _is_plain_folder(work):
        if _is_plain_folder(work / "old"):
            _undo(work)
        shutil.rmtree(work, ignore_errors=True)


def _undo(work: Path) -> None:
    """Roll back an unfinished change. It is safe to interrupt this and run it again."""
    folder, new, old = work.parent, work / "new", work / "old"
    for name in reversed(_arrivals(work)):
        if not (new / name).exists() and (folder / name).exists():
            (folder / name).rename(new / name)
    for entry in sorted(old.iterdir()):
        entry.rename(folder / entry.name)
    old.rmdir()


def _arrivals(work: Path) -> list[str]:
    """Return the names of the entries that were to be moved in.

    The folder is untrusted, so no name may lead outside it.
    """
    folder = work.parent.resolve()
    try:
        names: list[str] = json.loads((work / "arrivals").read_bytes())
        places = [(home / name).resolve() for name in names for home in (folder, work / "new")]
    except (ValueError, TypeError, RuntimeError) as error:
        raise OSError(f"{work} is not a workspace of ours") from error
    if not all(folder in place.parents for place in places):
        raise OSError(f"{work} is not a workspace of ours")
    return names


def _is_plain_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()
