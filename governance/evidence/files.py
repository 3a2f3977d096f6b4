"""Read the files of a folder that anyone may have changed."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path

from governance.errors import InputError
from governance.evidence.statement import DamageError
from governance.formatting import printable

MAX_STATEMENT_BYTES = 2_000_000


def entries(folder: Path) -> dict[str, Path]:
    """Return everything in the folder, hidden or not, in name order."""
    try:
        return {path.name: path for path in sorted(folder.iterdir())}
    except OSError as error:
        raise InputError(f"{folder}: cannot be listed ({error.strerror}). Give a run's folder.") from error


def tree(folder: Path) -> dict[str, Path]:
    """Return every file, link and empty folder at any depth, by its path. No link is followed."""
    paths, waiting = {}, list(entries(folder).values())
    while waiting:
        path = waiting.pop()
        if path.is_dir() and not path.is_symlink() and (inner := entries(path)):
            waiting += inner.values()
        else:
            paths[path.relative_to(folder).as_posix()] = path
    return paths


def content(path: Path, most: int | None = MAX_STATEMENT_BYTES) -> bytes:
    with _opened(path) as file:
        data = file.read(-1 if most is None else most + 1)
    if most is not None and len(data) > most:
        raise DamageError(f"was altered: it is over the limit of {most:,} bytes.")
    return data


def sha256(path: Path) -> str:
    with _opened(path) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def problem(name: str, fault: object) -> str:
    """Return a file's problem on one line, even if its name holds a line break."""
    return printable(f"{name}: {fault}").replace("\n", "\\n")


@contextmanager
def _opened(path: Path) -> Iterator[BufferedReader]:
    try:
        if path.is_symlink() or not path.is_file():
            raise DamageError("is a link, a folder or a device, where a plain file belongs.")
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise DamageError(f"cannot be read ({error.strerror}).") from error
