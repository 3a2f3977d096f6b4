"""SHA-256 of files and folders, and a guard against their changing during a run."""

import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from governance.errors import InputError


@dataclass(frozen=True)
class Digest:
    sha256: str
    size: int


def digest_bytes(data: bytes) -> Digest:
    return Digest(hashlib.sha256(data).hexdigest(), len(data))


def members(path: Path) -> list[Path]:
    """Return the file itself, or a folder's files in name order, without hidden ones. Links are followed."""
    return [path / name for name in _names(path)] if path.is_dir() else [path]


def _names(folder: Path) -> list[str]:
    """Names are strings, because a table may have thousands of files and pathlib is slow."""
    try:
        return sorted(_files(folder, "", {}))
    except OSError as error:
        raise InputError(
            f"{error.filename}: cannot be read ({error.strerror}). "
            "Check its permissions or, if it is a link, where it leads."
        ) from error


def _files(folder: Path, prefix: str, entered: dict[Path, Path]) -> Iterator[str]:
    if (first := entered.setdefault(folder.resolve(), folder)) != folder:
        raise InputError(
            f"{folder}: is the same folder as {first}, so its files would count twice. Remove the link."
        )
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.startswith("."):
            continue
        if entry.is_dir():
            yield from _files(folder / entry.name, f"{prefix}{entry.name}/", entered)
        elif entry.is_file():
            yield prefix + entry.name
        else:
            entry.stat()  # Raises for a broken link.


def digest(path: Path) -> Digest:
    """Hash a file. A folder's hash is that of the listing that `sha256sum` prints for its members."""
    if path.is_dir():
        return digest_listing({name: _digest_file(f"{path}/{name}") for name in _names(path)})
    return _digest_file(str(path))


def _digest_file(path: str) -> Digest:
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            return Digest(hashlib.file_digest(file, "sha256").hexdigest(), file.tell())
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from error


def digest_listing(parts: Mapping[str, Digest]) -> Digest:
    listing = "".join(f"{part.sha256}  {name}\n" for name, part in parts.items())
    return Digest(digest_bytes(listing.encode()).sha256, sum(part.size for part in parts.values()))


def _marks(path: Path) -> Sequence[object]:
    """Return what any write alters, even one that is undone before the run ends."""
    files = [f"{path}/{name}" for name in _names(path)] if path.is_dir() else [str(path)]
    try:
        stats = dict(zip(files, map(os.stat, files), strict=True))
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from error
    return [(file, s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for file, s in stats.items()]


class Watched:
    """A file or folder, hashed before it is read, so that the hash describes what was read."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._marks = _marks(path)
        self.digest = digest(path)

    def confirm_untouched(self) -> None:
        """Refuse if the file system shows a write since the digest was taken."""
        if not self.path.exists() or _marks(self.path) != self._marks:
            raise self._changed()

    def confirm(self) -> Digest:
        """Refuse if anything has changed. It hashes again, because some file systems keep coarse times."""
        self.confirm_untouched()
        if digest(self.path) != self.digest:
            raise self._changed()
        return self.digest

    def _changed(self) -> InputError:
        return InputError(
            f"{self.path}: changed during the run, so its hash would not describe what was read. "
            "Run again when nothing is writing to it."
        )
