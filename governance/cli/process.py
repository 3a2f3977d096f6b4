"""Set the process up for one command, and restore it afterwards."""

import atexit
import gc
import os
import signal
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any, TextIO, cast

from governance.cli.log_guard import LogGuard
from governance.private_folders import clear_abandoned
from governance.run.allocator import keep_freed_memory

_THREAD_VARIABLES = ("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_QUICK_START = {"OPENBLAS_THREAD_TIMEOUT": "12", "PYDANTIC_DISABLE_PLUGINS": "1"}
"""Idle threads of OpenBLAS would spin for a tenth of a second, and pydantic would search for plugins."""
_STOPS = [stop for stop in signal.Signals if stop.name in ("SIGTERM", "SIGHUP")]


class SafeStream:
    """A standard stream that never raises, so that a failure to print cannot change the exit code."""

    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream
        self.encoding = getattr(stream, "encoding", None) or "utf-8"
        self.fault: OSError | None = None
        forced = os.environ.get("FORCE_COLOR") or os.environ.get("TTY_COMPATIBLE") == "1"
        self._defused = LogGuard(terminal=self.isatty(), colour=bool(forced))

    def write(self, text: str) -> int:
        if not isinstance(text, str):  # how Typer tells a text stream from a binary one
            raise TypeError("write() takes text")
        with self._guard():
            if self._stream:
                self._stream.write(self._defused(text).encode(self.encoding, "replace").decode(self.encoding))
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        self.write("".join(lines))

    def flush(self) -> None:
        with self._guard():
            if self._stream:
                self._stream.flush()

    def isatty(self) -> bool:
        return bool(self._stream and self._stream.isatty())

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.fault = error
            # Python flushes once more as it exits, and would then exit with 120.
            with suppress(OSError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
                os.dup2(nowhere.fileno(), self.fileno())


def limit_threads(threads: int | None) -> None:
    """Limit the libraries' thread pools. They read the limit once, when they are imported."""
    if threads:
        os.environ.update(dict.fromkeys(_THREAD_VARIABLES, str(threads)))


@contextmanager
def command_process() -> Iterator[None]:
    """Set the process up for one command, and leave it as it was found."""
    clear_abandoned()
    keep_freed_memory()
    with ExitStack() as undo:
        undo.callback(_restore, {name: os.environ.get(name) for name in (*_THREAD_VARIABLES, *_QUICK_START)})
        os.environ.update(
            _QUICK_START | {name: os.environ[name] for name in _QUICK_START if name in os.environ}
        )
        for redirect, stream in ((redirect_stdout, sys.stdout), (redirect_stderr, sys.stderr)):
            undo.callback(undo.enter_context(redirect(cast(TextIO, SafeStream(stream)))).flush)
        # The libraries make a million objects that last. Looking for garbage among them, as they load and
        # again at exit, would take a fifth of a short run.
        undo.callback(gc.set_threshold, *gc.get_threshold())
        undo.callback(_age_objects)
        gc.set_threshold(200_000, 20, 20)
        atexit.register(gc.freeze)
        if threading.current_thread() is threading.main_thread():
            # A cancelled job gets SIGTERM, and a closed terminal SIGHUP. Unwinding, as for Ctrl-C, removes
            # staged output and copies of rows. A signal that is ignored, as under nohup, stays so.
            for stop in _STOPS:
                if (before := signal.getsignal(stop)) != signal.SIG_IGN:
                    signal.signal(stop, signal.default_int_handler)
                    undo.callback(signal.signal, stop, before or signal.SIG_DFL)
        yield


def _age_objects() -> None:
    """Move every object to the oldest generation, or the usual threshold would set off a search at once."""
    if not gc.get_freeze_count():
        gc.freeze()
        gc.unfreeze()


def _restore(variables: dict[str, str | None]) -> None:
    for name, value in variables.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
