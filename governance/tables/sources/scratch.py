"""A folder for copies of a user's rows, which only that user can enter and which does not outlast the run."""

import shutil
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from governance.errors import InputError


class Scratch:
    """Made on first use, in `home` or the system's temporary folder. Removed by `close`, or when dropped."""

    def __init__(self, home: Path | None = None) -> None:
        self.home = home
        self._root: Path | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker's copy owns nothing, so it removes nothing."""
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
            self._remove()
            self._root = None

    def _made(self) -> Path:
        if self._root is None:
            if self.home:
                self.home.mkdir(parents=True, exist_ok=True)
            self._root = Path(tempfile.mkdtemp(prefix=".governance-", dir=self.home)).absolute()
            self._remove = weakref.finalize(self, shutil.rmtree, self._root, ignore_errors=True)
        return self._root
