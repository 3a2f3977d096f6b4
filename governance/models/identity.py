"""A model's hash: that of its file or folder, or of a function's source with the files that it loads."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from governance.digests import Digest, Watched, digest_bytes, members
from governance.errors import InputError
from governance.models.source import Source, find_source
from governance.plan.model import POINTS, ModelSpec, is_points_table
from governance.record.models import ModelFile

_LITTER = {"__pycache__", ".git", ".ipynb_checkpoints", ".DS_Store"}
"""What tools leave in a folder, and a copy of it may lack."""


@dataclass(frozen=True)
class Identity:
    digest: Digest
    files: list[ModelFile]
    watched: list[Watched]
    """Everything that was hashed, the model's own file first."""


def locate_model(path: str, base: Path) -> Path:
    """Return the model's own file or folder, without running any of it."""
    if source := find_source(path, base):
        return source.file
    if not (base / path).exists():
        raise InputError(
            f"{base / path}: does not exist. Check the model's path; a plan's is relative to the plan."
        )
    return base / path


def identify(spec: ModelSpec, base: Path) -> Identity:
    """Hash the model that a plan names, without running any of it."""
    path = spec.path or ""
    return identify_at(path, base, _names(spec.files, find_source(path, base), base))


def identify_at(path: str, base: Path, names: Sequence[str]) -> Identity:
    """Hash a model whose files lie at `names` from its source, as a record lists them.

    With files, the hash is that of what `sha256sum - FILE... < SOURCE` prints, the files in name order.
    """
    own, source = Watched(locate_model(path, base)), find_source(path, base)
    if source is None or not names:
        return Identity(own.digest, [], [own])
    watched, digests = [own], {}
    for name in sorted(set(names)):
        place = _place(name, source, base)
        parts = {file.relative_to(place).as_posix(): Watched(file) for file in _contents(place)}
        watched += parts.values()
        digests[name] = (
            parts["."].digest if "." in parts else _listed({n: w.digest for n, w in parts.items()})
        )
    files = [ModelFile(path=name, **vars(file_digest)) for name, file_digest in digests.items()]
    return Identity(_listed({"-": own.digest} | digests), files, watched)


def with_path(spec: ModelSpec, base: Path, path: str | None) -> ModelSpec:
    """Put another model, named from the working folder, in place of the plan's.

    Another function's files are taken to lie beside it as the plan's lie beside the plan's function.
    """
    files: tuple[str, ...] = ()
    if spec.files and path and (source := find_source(path, Path())):
        planned = find_source(spec.path or "", base)
        names = _names(spec.files, planned, base)
        places = (_place(name, source, Path()) if planned else base / name for name in names)
        files = tuple(map(os.path.relpath, places))
    if is_points_table(path) and spec.scale is None:
        spec = spec.model_copy(update={"scale": POINTS})
    elif is_points_table(spec.path) and not is_points_table(path) and spec.scale is POINTS:
        spec = spec.model_copy(update={"scale": None})
    return spec.model_copy(update={"path": path, "files": files})


def uncovered(imported: Iterable[Path], source: Source, files: Sequence[str], base: Path) -> list[str]:
    """Name the imported modules that are neither the function's source nor among its files."""
    covered = [source.file.resolve(), *((base / file).resolve() for file in files)]
    return [file.name for file in imported if not any(map(file.resolve().is_relative_to, covered))]


def _home(source: Source | None, base: Path) -> Path:
    """Return the folder that the model's files are relative to. For an installed module, that is `base`."""
    return source.file.parent if source and source.root else base.absolute()


def _names(files: Sequence[str], source: Source | None, base: Path) -> list[str]:
    return [
        Path(
            file if Path(file).is_absolute() else os.path.relpath(base / file, _home(source, base))
        ).as_posix()
        for file in files
    ]


def _place(name: str, source: Source, base: Path) -> Path:
    return Path(os.path.normpath(_home(source, base) / name))


def _contents(place: Path) -> list[Path]:
    """Return the file, or the folder's files. Hidden ones count, because a function can load them."""
    candidates = {file for file in (*members(place), *place.rglob("*")) if file.is_file()}
    files = [file for file in candidates if _LITTER.isdisjoint(file.relative_to(place).parts)]
    if not files:
        raise InputError(
            f"is among the model's files, but {'is empty' if place.exists() else 'does not exist'}.",
            "Put it there, or correct 'files', whose paths are relative to the plan.",
            place=place,
            key="model.files",
        )
    return sorted(files, key=Path.as_posix)


def _listed(parts: Mapping[str, Digest]) -> Digest:
    listing = "".join(f"{part.sha256}  {name}\n" for name, part in parts.items())
    return Digest(digest_bytes(os.fsencode(listing)).sha256, sum(part.size for part in parts.values()))
