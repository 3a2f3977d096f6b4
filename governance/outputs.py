"""Write outputs all at once or not at all."""

import secrets
import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from governance.errors import InputError


def check_folder(out: Path, names: Collection[str], *, force: bool) -> None:
    """Refuse, before any work is done, a folder where writing `names` would lose something."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out}: is a file. Give a folder for the output.")
    taken = sorted(name for name in names if (out / name).exists())
    if taken and not force:
        raise InputError(
            f"{out}: already holds {', '.join(taken)}. Choose another folder, or replace them with --force."
        )


def write_folder(
    out: Path, files: Mapping[str, bytes], *, force: bool = False, supersedes: Collection[str] = ()
) -> None:
    """Put `files` in `out`. With `force`, files of those names and of `supersedes` make way; others stay."""
    names = {*files, *supersedes}
    check_folder(out, names, force=force)
    with _workspace(out, inside=out.is_dir()) as work:
        new = work / "new"
        new.mkdir()
        for name, data in files.items():
            (new / name).write_bytes(data)
        if out.is_dir():
            check_folder(out, names, force=force)
            moves = [(out / name, work / f"old-{name}") for name in names if (out / name).exists()]
            _move_all(moves + [(new / name, out / name) for name in files])
        else:
            out.parent.mkdir(parents=True, exist_ok=True)
            new.rename(out)


@contextmanager
def staged_file(out: Path, *, force: bool = False) -> Iterator[Path]:
    """Yield a path to write to, which becomes `out` only if the block succeeds."""
    if out.is_dir():
        raise InputError(f"{out}: is a folder. Give a file name for the output.")
    if out.exists() and not force:
        raise InputError(f"{out}: already exists. Choose another name, or replace it with --force.")
    with _workspace(out, inside=False) as work:
        yield work / out.name
        out.parent.mkdir(parents=True, exist_ok=True)
        (work / out.name).replace(out)


@contextmanager
def _workspace(out: Path, *, inside: bool) -> Iterator[Path]:
    """Yield a scratch folder on the same file system as `out`, so that a rename can finish the job."""
    home = out if inside else next(parent for parent in out.absolute().parents if parent.exists())
    work = home / f".governance-{secrets.token_hex(6)}"
    try:
        work.mkdir()
        yield work
    except OSError as error:
        raise InputError(
            f"{out}: cannot be written ({error.strerror or error}). Free some space or choose another place."
        ) from error
    finally:
        shutil.rmtree(work, ignore_errors=True)


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    started: list[tuple[Path, Path]] = []
    try:
        for source, target in moves:
            started.append((source, target))
            source.rename(target)
    except BaseException:
        for source, target in reversed(started):
            if not source.exists():
                target.rename(source)
        raise
