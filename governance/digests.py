"""SHA-256 of files and folders, and a guard against their changing during a run."""

import hashlib
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from xxhash import xxh3_128

from governance.errors import InputError

BLOCK_BYTES = 4 << 20
"""Large, because a thread that hashes must wait for the interpreter's lock between blocks."""


@dataclass(frozen=True)
class Digest:
    sha256: str
    size: int


def digest_bytes(data: bytes) -> Digest:
    return Digest(hashlib.sha256(data).hexdigest(), len(data))


def members(path: Path) -> list[Path]:
    """Return the file itself, or a folder's files in name order, without hidden ones. Links are followed."""
    return [path / name for name in list_files(path, hidden=False)] if path.is_dir() else [path]


def list_files(
    folder: Path, *, hidden: bool, is_optional: Callable[[str], bool] = lambda name: False
) -> list[str]:
    """Return the sorted relative names of the files at any depth. Links are followed.

    `hidden` includes the names that start with a dot. A link that is broken, or that leads to a folder for
    the second time, is refused unless `is_optional` is true of its name. The names are strings, because
    pathlib is slow for a table of thousands of files.
    """
    entered: dict[Path, Path] = {}

    def walk(current: Path, prefix: str) -> Iterator[str]:
        if (first := entered.setdefault(current.resolve(), current)) != current:
            if is_optional(prefix):
                return
            raise InputError(
                f"is the same folder as {first}, so its files would count twice.",
                "Remove the link.",
                place=current,
            )
        for entry in sorted(os.scandir(current), key=lambda entry: (is_optional(entry.name), entry.name)):
            if entry.name.startswith(".") and not hidden:
                continue
            if entry.is_dir():
                yield from walk(current / entry.name, f"{prefix}{entry.name}/")
            elif entry.is_file():
                yield prefix + entry.name
            elif not is_optional(prefix + entry.name):
                entry.stat()  # Raises for a broken link, which could be a lost partition.

    try:
        return sorted(walk(folder, ""))
    except OSError as error:
        raise InputError(
            f"cannot be read ({error.strerror}).",
            "Check its permissions or, if it is a link, where it leads.",
            place=error.filename,
        ) from error


def digest(path: Path) -> Digest:
    """Hash a file. A folder's hash is that of the listing that `sha256sum` prints for its members."""
    return _digest(path, lambda block: None)


def _digest(path: Path, also: Callable[[memoryview], object]) -> Digest:
    parts = {}
    for name, file in _files_of(path).items():
        sha256, size = hashlib.sha256(), 0
        for block in _blocks(file):
            sha256.update(block)
            also(block)
            size += len(block)
        parts[name] = Digest(sha256.hexdigest(), size)
    return parts.get("") or digest_listing(parts)


def _files_of(path: Path) -> dict[str, str]:
    return (
        {name: f"{path}/{name}" for name in list_files(path, hidden=False)}
        if path.is_dir()
        else {"": str(path)}
    )


def _blocks(path: str) -> Iterator[memoryview]:
    """Yield a file's bytes in blocks. The buffer is reused, because allocating costs as much as reading."""
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            buffer = memoryview(bytearray(min(os.fstat(file.fileno()).st_size + 4096, BLOCK_BYTES)))
            while size := file.readinto(buffer):
                yield buffer[:size]
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from error


def digest_listing(parts: Mapping[str, Digest]) -> Digest:
    listing = "".join(f"{part.sha256}  {name}\n" for name, part in parts.items())
    return Digest(digest_bytes(listing.encode()).sha256, sum(part.size for part in parts.values()))


def _file_stats(path: Path) -> Sequence[object]:
    """Return each file's inode, size and times, which any write changes, even one that is later undone."""
    files = _files_of(path).values()
    try:
        stats = dict(zip(files, map(os.stat, files), strict=True))
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from error
    return [(file, s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for file, s in stats.items()]


class Watched:
    """A file or folder, hashed before it is read, so that the hash describes what was read."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file_stats, checksum = _file_stats(path), xxh3_128()
        self.digest = _digest(path, checksum.update)
        self._checksum = checksum.digest()

    def confirm_untouched(self) -> None:
        """Refuse if the file system shows a write since the digest was taken."""
        if not self.path.exists() or _file_stats(self.path) != self._file_stats:
            raise self._changed()

    def confirm(self) -> Digest:
        """Refuse if the contents have changed.

        Some file systems keep coarse times, so it reads every byte again, for a checksum that is far quicker
        than SHA-256.
        """
        self.confirm_untouched()
        checksum = xxh3_128()
        for file in _files_of(self.path).values():
            for block in _blocks(file):
                checksum.update(block)
        if checksum.digest() != self._checksum:
            raise self._changed()
        return self.digest

    def _changed(self) -> InputError:
        return InputError(
            f"{self.path}: changed during the run, so its hash would not describe what was read. "
            "Run again when nothing is writing to it."
        )
