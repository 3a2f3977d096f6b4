"""SHA-256 of files and folders, and a guard against their changing during a run."""

import hashlib
import stat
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
    if not path.is_dir():
        return [path]
    try:
        return sorted(_files(path, {}), key=Path.as_posix)
    except OSError as error:
        raise InputError(
            f"{error.filename}: cannot be read ({error.strerror}). "
            "Check its permissions or, if it is a link, where it leads."
        ) from error


def _files(folder: Path, entered: dict[Path, Path]) -> Iterator[Path]:
    if (first := entered.setdefault(folder.resolve(), folder)) != folder:
        raise InputError(
            f"{folder}: is the same folder as {first}, so its files would count twice. Remove the link."
        )
    for entry in sorted(folder.iterdir()):
        if not entry.name.startswith("."):
            mode = entry.stat().st_mode
            if stat.S_ISDIR(mode):
                yield from _files(entry, entered)
            elif stat.S_ISREG(mode):
                yield entry


def digest(path: Path) -> Digest:
    """Hash a file. A folder's hash is that of the listing that `sha256sum` prints for its members."""
    if path.is_dir():
        return digest_listing({file.relative_to(path).as_posix(): digest(file) for file in members(path)})
    try:
        with path.open("rb") as file:
            return Digest(hashlib.file_digest(file, "sha256").hexdigest(), file.tell())
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from error


def digest_listing(parts: Mapping[str, Digest]) -> Digest:
    listing = "".join(f"{part.sha256}  {name}\n" for name, part in parts.items())
    return Digest(digest_bytes(listing.encode()).sha256, sum(part.size for part in parts.values()))


def _marks(path: Path) -> Sequence[object]:
    """Return what any write alters, even one that is undone before the run ends."""
    try:
        stats = {file: file.stat() for file in members(path)}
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
