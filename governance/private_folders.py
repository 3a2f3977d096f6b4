"""Folders for copies of a user's rows. Only their owner can enter them, and a killed run's are cleared.

A run holds a lock on a file in its folder. The kernel frees it however the run ends, so a lock that can be
taken marks a folder that nobody is using.
"""

import fcntl
import os
import shutil
import tempfile
import weakref
from contextlib import suppress
from pathlib import Path

PREFIX = "governance-rows-"
_LOCK = "lock"


class PrivateFolder:
    """A new folder in `home` or the system's temporary folder. Removed by `remove`, or when dropped."""

    def __init__(self, home: Path | None = None) -> None:
        self.path = Path(tempfile.mkdtemp(prefix=f".{PREFIX}", dir=home)).absolute()
        lock, unlocked = tempfile.mkstemp(dir=self.path)
        self.remove = weakref.finalize(self, _release, self.path, lock, os.getpid())
        # The file gets its name only once it is locked. On a file system without locks it never does,
        # so that no other run takes the folder for abandoned.
        with suppress(OSError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            Path(unlocked).rename(self.path / _LOCK)


def clear_abandoned(home: Path | None = None) -> None:
    """Remove the folders that this user's killed runs left in `home` or the system's temporary folder."""
    with suppress(OSError):
        for folder in Path(home or tempfile.gettempdir()).glob(f".{PREFIX}*"):
            with suppress(OSError):
                if folder.is_symlink() or folder.stat().st_uid != os.geteuid():
                    continue
                with (folder / _LOCK).open("r+b") as lock:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    _remove_rows(folder)
                shutil.rmtree(folder, ignore_errors=True)


def make_private(path: Path) -> None:
    """Let only the owner read a file, or a folder and all that is in it."""
    for entry in (path, *path.rglob("*")):
        # A disk without Unix permissions refuses, and so does a file that a colleague owns.
        with suppress(PermissionError):
            entry.chmod(entry.stat().st_mode & 0o700)


def _release(folder: Path, lock: int, owner: int) -> None:
    if os.getpid() == owner:  # A forked child must not remove its parent's rows.
        _remove_rows(folder)
        os.close(lock)
        shutil.rmtree(folder, ignore_errors=True)


def _remove_rows(folder: Path) -> None:
    """Remove the rows but not the lock file, so that the next run can finish an interrupted removal."""
    for subfolder in folder.glob("*/"):
        shutil.rmtree(subfolder, ignore_errors=True)
