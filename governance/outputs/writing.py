"""Stage files, and then put them all in place."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from governance.errors import InputError
from governance.outputs.guards import check_folder, check_inputs_kept, check_unsealed
from governance.outputs.workspace import exchange, workspace_beside, workspace_inside


def write_folder(
    out: Path,
    files: Mapping[str, bytes],
    *,
    force: bool = False,
    supersedes: Collection[str] = (),
    inputs: Iterable[Path] = (),
    reseals: bool = False,
    keeps: Collection[str] = (),
    confirm: Callable[[], None] = lambda: None,
) -> Path | None:
    """Write `files` to `out`. With `force`, replace files of those names and remove those of `supersedes`.

    With `keeps`, those entries and all that make way are moved to a new folder beside `out`, which is
    returned. `confirm` may still refuse: it is called once no other command can write to the folder.
    """
    arriving = sorted({Path(name).parts[0] for name in files})
    names = {*arriving, *supersedes} - set(keeps)
    check_folder(out, names, force=force, inputs=inputs, reseals=reseals)
    if not out.is_dir():
        _create(out, files)
        return None
    with workspace_inside(out) as work:
        _stage(work, files)
        confirm()
        check_folder(out, names, force=force, reseals=reseals)
        aside = _unused_sibling(out) if keeps else None
        exchange(work, [name for name in {*names, *keeps} if (out / name).exists()], arriving, aside)
    return aside


def add_files(folder: Path, files: Mapping[str, bytes], *, confirm: Callable[[], None]) -> None:
    """Add all of the files to a folder, which may be sealed, or none. An existing file stays as it is."""
    check_unsealed(folder, but=folder)
    with workspace_inside(folder) as work:
        confirm()
        absent = {name: data for name, data in files.items() if not (folder / name).exists()}
        _stage(work, absent)
        # A sub-folder that is new arrives whole.
        tops = {name: Path(name).parts[0] for name in absent}
        arriving = {name if (folder / top).exists() else top for name, top in tops.items()}
        exchange(work, (), sorted(arriving), None)


@contextmanager
def staged_file(out: Path, *, force: bool = False, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a path to write to, which becomes `out` only if the block succeeds."""
    if out.is_dir():
        raise InputError(f"{out}: is a folder. Give a file name for the output.")
    check_unsealed(out)
    check_inputs_kept([out], inputs)
    if out.exists() and not force:
        raise InputError(f"{out}: already exists. Choose another name, or replace it with --force.")
    final = out.absolute()  # the block may run a model that changes the working folder
    with workspace_beside(out) as work:
        yield work / "new" / out.name
        final.parent.mkdir(parents=True, exist_ok=True)
        (work / "new" / out.name).replace(final)


def _create(out: Path, files: Mapping[str, bytes]) -> None:
    with workspace_beside(out) as work:
        _stage(work, files)
        out.parent.mkdir(parents=True, exist_ok=True)
        try:
            (work / "new").rename(out)
        except OSError as error:
            if out.exists():
                raise InputError(
                    f"{out}: another command wrote to it meanwhile. Give each command its own folder."
                ) from error
            raise


def _stage(work: Path, files: Mapping[str, bytes]) -> None:
    for name, data in files.items():
        (work / "new" / name).parent.mkdir(parents=True, exist_ok=True)
        (work / "new" / name).write_bytes(data)


def _unused_sibling(out: Path) -> Path:
    real = out.resolve()
    stem = f"{real.name}.replaced-{datetime.now(UTC):%Y%m%d-%H%M%S}"
    names = (real.with_name(f"{stem}-{number}" if number > 1 else stem) for number in count(1))
    return next(name for name in names if not name.exists())
