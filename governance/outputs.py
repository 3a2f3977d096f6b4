"""Write outputs all at once or not at all, and never over an input or into a sealed folder."""

import secrets
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from governance.digests import members
from governance.errors import InputError

STATEMENT_FILE = "statement.json"
ENVELOPE_FILE = "envelope.json"
SEAL_FILES = (STATEMENT_FILE, ENVELOPE_FILE)
PREDICATE_PREFIX = "urn:model-governance:"


def is_sealed(folder: Path) -> bool:
    """Whether a folder is a run or a package, intact or not. Someone's own statement.json is no seal."""
    with suppress(OSError):
        if any((folder / name).exists() for name in SEAL_FILES) and (folder / "record.json").exists():
            return True
        if (folder / STATEMENT_FILE).is_file():
            with (folder / STATEMENT_FILE).open("rb") as file:
                return PREDICATE_PREFIX.encode() in file.read(2_000_000)
    return False


def check_folder(
    out: Path, names: Collection[str], *, force: bool, inputs: Iterable[Path] = (), reseals: bool = False
) -> None:
    """Refuse, before any work is done, a folder where writing `names` would lose something.

    Not even `force` writes over or into one of `inputs`. `out` may be sealed if the caller `reseals` it.
    """
    if out.exists() and not out.is_dir():
        raise InputError(f"{out}: is a file. Give a folder for the output.")
    _check_unsealed(out, but=out if reseals else None)
    check_inputs_kept([out / name for name in names], inputs)
    taken = sorted(name for name in names if (out / name).exists())
    if folders := [name for name in taken if (out / name).is_dir()]:
        raise InputError(f"{out / folders[0]}: is a folder, where a file would go. Choose another place.")
    if taken and not force:
        raise InputError(
            f"{out}: already holds {', '.join(taken)}. Choose another folder, or replace them with --force."
        )


def check_inputs_kept(targets: Collection[Path], inputs: Iterable[Path]) -> None:
    """Refuse a target that is an input under any name, or that would become part of one."""
    for read in filter(Path.exists, inputs):
        for target in targets:
            if target.exists() and any(map(target.samefile, members(read))):
                raise InputError(
                    f"{target}: is one of the inputs, and is never replaced. Choose another place."
                )
            if any(parent.exists() and parent.samefile(read) for parent in target.resolve().parents):
                raise InputError(
                    f"{target.parent}: is in {read}, which is one of the inputs and would change. "
                    "Choose another place."
                )


def write_folder(
    out: Path,
    files: Mapping[str, bytes],
    *,
    force: bool = False,
    supersedes: Collection[str] = (),
    inputs: Iterable[Path] = (),
    reseals: bool = False,
    keeps: Collection[str] = (),
) -> Path | None:
    """Put `files` in `out`. With `force`, files of those names and of `supersedes` make way; others stay.

    The entries named in `keeps` are moved to a new folder beside `out`, which is returned.
    """
    names = {Path(name).parts[0] for name in (*files, *supersedes)} - set(keeps)
    check_folder(out, names, force=force, inputs=inputs, reseals=reseals)
    with _workspace(out, inside=out.is_dir()) as work:
        new = work / "new"
        new.mkdir()
        for name, data in files.items():
            (new / name).parent.mkdir(parents=True, exist_ok=True)
            (new / name).write_bytes(data)
        if not out.is_dir():
            out.parent.mkdir(parents=True, exist_ok=True)
            new.rename(out)
            return None
        check_folder(out, names, force=force, reseals=reseals)
        moves = [(out / name, work / f"old-{name}") for name in names if (out / name).exists()]
        arrivals = [(entry, out / entry.name) for entry in sorted(new.iterdir())]
        if not keeps:
            _move_all(moves + arrivals)
            return None
        aside = _new_sibling(out)
        try:
            _move_all(
                [(out / name, aside / name) for name in keeps if (out / name).exists()] + moves + arrivals
            )
        finally:
            with suppress(OSError):
                aside.rmdir()  # only if the moves were undone
        return aside


@contextmanager
def staged_file(
    out: Path, *, force: bool = False, inputs: Iterable[Path] = (), adds_to: Path | None = None
) -> Iterator[Path]:
    """Yield a path to write to, which becomes `out` only if the block succeeds.

    `adds_to` is the one sealed folder that `out` may lie in.
    """
    if out.is_dir():
        raise InputError(f"{out}: is a folder. Give a file name for the output.")
    _check_unsealed(out, but=adds_to)
    check_inputs_kept([out], inputs)
    if out.exists() and not force:
        raise InputError(f"{out}: already exists. Choose another name, or replace it with --force.")
    final = out.absolute()  # the block may run a model that changes the working folder
    with _workspace(out, inside=False) as work:
        yield work / out.name
        final.parent.mkdir(parents=True, exist_ok=True)
        (work / out.name).replace(final)


def _check_unsealed(out: Path, *, but: Path | None) -> None:
    real, allowed = out.resolve(), but and but.resolve()
    for folder in (real, *real.parents):
        if folder != allowed and is_sealed(folder):
            where = "is" if folder == real else f"is in {folder}, which is"
            raise InputError(
                f"{out}: {where} a sealed folder, whose seal this would break. Choose another place."
            )


def _new_sibling(out: Path) -> Path:
    real = out.resolve()
    stem = f"{real.name}.replaced-{datetime.now(UTC):%Y%m%d-%H%M%S}"
    names = (real.with_name(f"{stem}-{number}" if number > 1 else stem) for number in count(1))
    sibling = next(name for name in names if not name.exists())
    sibling.mkdir()
    return sibling


@contextmanager
def _workspace(out: Path, *, inside: bool) -> Iterator[Path]:
    """Yield a scratch folder on the same file system as `out`, so that a rename can finish the job."""
    home = out.absolute() if inside else next(parent for parent in out.absolute().parents if parent.exists())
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
