"""A folder for copies of a user's rows, which only that user can enter and which does not outlast the run."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from governance.errors import InputError
from governance.private_folders import PrivateFolder, clear_abandoned


class Scratch:
    """Made on first use, in `home` or the system's temporary folder. Removed by `close`, or when dropped."""

    def __init__(self, home: Path | None = None) -> None:
        self.home = home
        self._root: PrivateFolder | None = None
        clear_abandoned()
        if home:
            clear_abandoned(home)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle without the folder, so that a worker's copy removes nothing."""
        return Scratch, ()

    @contextmanager
    def folder(self, *, lasting: bool = False) -> Iterator[Path]:
        """Yield a new folder to write in. Unless it is `lasting`, it goes when the block ends."""
        made = None
        try:
            made = Path(tempfile.mkdtemp(dir=self._made()))
            yield made
        except OSError as error:
            raise InputError(
                f"{self.home or tempfile.gettempdir()}: cannot hold a working copy of the rows "
                f"({error.strerror or error}). Free some space, or name another folder "
                f"{'for the snapshots' if self.home else 'in TMPDIR'}."
            ) from error
        finally:
            if made and not lasting:
                shutil.rmtree(made, ignore_errors=True)

    def close(self) -> None:
        if self._root:
            self._root.remove()
            self._root = None

    def _made(self) -> Path:
        if self._root is None:
            if self.home:
                self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._root = PrivateFolder(self.home)
        return self._root.path
