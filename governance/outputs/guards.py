"""Refuse an output that would lose an input or earlier work, or break a seal."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from governance.digests import members
from governance.errors import InputError
from governance.outputs.workspace import clear_leftovers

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
    clear_leftovers(out)
    check_unsealed(out, but=out if reseals else None)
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


def check_unsealed(out: Path, *, but: Path | None = None) -> None:
    real, allowed = out.resolve(), but and but.resolve()
    for folder in (real, *real.parents):
        if folder != allowed and is_sealed(folder):
            where = "is" if folder == real else f"is in {folder}, which is"
            raise InputError(
                f"{out}: {where} a sealed folder, whose seal this would break. Choose another place."
            )
