"""Folders for copies of a user's rows. Only their owner can enter them, and a killed run's are cleared.

A run holds a lock on a file in its folder. The kernel frees it however the run ends, so a lock that can be
taken marks a folder that nobody is using.
"""

import os
import shutil
import sys
import tempfile
import weakref
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from filelock import BaseFileLock

PREFIX = "governance-rows-"
_LOCK = "lock"
_NOT_YET_LOCKED = "starting"


class PrivateFolder:
    """A new folder in `home` or the system's temporary folder. Removed by `remove`, or when dropped."""

    def __init__(self, home: Path | None = None) -> None:
        self.path = Path(tempfile.mkdtemp(prefix=f".{PREFIX}", dir=home)).absolute()
        lock = _lock_of(self.path)
        self.remove = weakref.finalize(self, _release, self.path, lock, os.getpid())
        # The marker stays until the lock is held. On a file system without locks it stays for good,
        # so that no other run takes the folder for abandoned.
        marker = self.path / _NOT_YET_LOCKED
        marker.touch()
        with suppress(OSError, NotImplementedError):
            lock.acquire()
            marker.unlink()


def clear_abandoned(home: Path | None = None) -> None:
    """Remove the folders that this user's killed runs left in `home` or the system's temporary folder."""
    with suppress(OSError):
        for folder in Path(home or tempfile.gettempdir()).glob(f".{PREFIX}*"):
            with suppress(OSError, NotImplementedError):
                if not _is_ours(folder) or not _was_locked(folder):
                    continue
                with _lock_of(folder):
                    _remove_rows(folder)
                shutil.rmtree(folder, ignore_errors=True)


def make_private(path: Path) -> None:
    """Let only the owner read a file, or a folder and all that is in it."""
    for entry in (path, *path.rglob("*")):
        # A disk without Unix permissions refuses, and so does a file that a colleague owns.
        with suppress(PermissionError):
            entry.chmod(entry.stat().st_mode & 0o700)


def _lock_of(folder: Path) -> "BaseFileLock":
    """Return the folder's lock, which never waits and which any thread may release."""
    from filelock import FileLock

    return FileLock(folder / _LOCK, blocking=False, thread_local=False, fallback_to_soft=False)


def _is_ours(folder: Path) -> bool:
    """Whether this user owns the folder. Windows has no owner ids, but a temporary folder for each user."""
    return not folder.is_symlink() and (sys.platform == "win32" or folder.stat().st_uid == os.geteuid())


def _was_locked(folder: Path) -> bool:
    """Whether the folder's run took its lock. The marker is made before the lock file, so it is read last."""
    return (folder / _LOCK).exists() and not (folder / _NOT_YET_LOCKED).exists()


def _release(folder: Path, lock: "BaseFileLock", owner: int) -> None:
    if os.getpid() == owner:  # A forked child must not remove its parent's rows.
        _remove_rows(folder)
        lock.release()
        shutil.rmtree(folder, ignore_errors=True)


def _remove_rows(folder: Path) -> None:
    """Remove the rows but not the lock file, so that the next run can finish an interrupted removal."""
    for subfolder in folder.glob("*/"):
        shutil.rmtree(subfolder, ignore_errors=True)
