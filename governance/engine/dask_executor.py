"""Run tasks on a Dask cluster, one part of a table at a time."""

import logging
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any
from uuid import uuid4

from governance.digests import Watched
from governance.engine.executor import Task, Total
from governance.errors import InputError, missing_extra
from governance.tables import Part
from governance.version import __version__, installed_version

CONNECT_SECONDS = 4
NO_WORKER_SECONDS = 30

_CHECKING = Lock()


@dataclass(frozen=True)
class Terms:
    """The versions and files that a worker must share with the client."""

    run: str
    versions: tuple[tuple[str, str], ...]
    files: tuple[tuple[Path, str], ...] = field(compare=False)
    """There may be thousands, and `run` already tells one run's terms from another's."""


@contextmanager
def connect(address: str, files: Mapping[Path, str], libraries: Sequence[str]) -> Iterator["ClusterExecutor"]:
    """Reach a scheduler. `files` gives the SHA-256 that each path must have on every worker."""
    try:
        from distributed import Client
    except ImportError as error:
        raise missing_extra("--scheduler", "dask") from error
    terms = Terms(uuid4().hex, _versions(("polars", *libraries)), tuple(files.items()))
    with ExitStack() as stack:
        logger = logging.getLogger("distributed")
        stack.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.CRITICAL)  # it would log a traceback for each fault that is worded here
        try:
            client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False, direct_to_workers=False)
        except (OSError, ValueError, RuntimeError, TimeoutError) as error:
            raise InputError(
                f"{address}: no Dask scheduler answers there. Check the address, such as tcp://host:8786, "
                "and start one with `dask scheduler`."
            ) from error
        yield ClusterExecutor(stack.enter_context(client), address, terms)


class ClusterExecutor:
    def __init__(self, client: Any, address: str, terms: Terms) -> None:
        self._client = client
        self._address = address
        self._terms = terms
        self.workers: int | None = 0

    def run(self, task: Task[Total], parts: Sequence[Part], report: Callable[[int], None]) -> Total:
        from distributed import KilledWorker

        try:
            return self._run(task, parts, report)
        except KilledWorker as error:
            raise InputError(
                f"{self._address}: workers keep dying on one part of the table. Check their logs and memory."
            ) from error
        except (OSError, CancelledError) as error:
            raise InputError(
                f"{self._address}: the cluster failed during the run ({error}). Check it, and run again."
            ) from error

    def _run(self, task: Task[Total], parts: Sequence[Part], report: Callable[[int], None]) -> Total:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            # A task's result, unlike scattered data, can be made again if its worker dies.
            shared = self._client.submit(_same, _Wrapped(task, self._terms), pure=False)
        total, waiting, pending = task.zero(), deque(parts), deque[Any]()
        while waiting or pending:
            room = 4 * max(self._threads(), 1) - len(pending)
            for _ in range(min(room, len(waiting))):
                pending.append(self._client.submit(_run_part, shared, waiting.popleft(), pure=False))
            total = task.merge(total, self._result(pending.popleft()))
            report(total.rows)
        self._client.run(_confirm, self._terms)
        return total

    def _threads(self) -> int:
        threads = self._client.nthreads()
        self.workers = max(self.workers or 0, len(threads))
        return int(sum(threads.values()))

    def _result(self, future: Any) -> Any:
        last_seen = time.monotonic()
        while True:
            try:
                return future.result(timeout=1)
            except TimeoutError:
                if self._threads():
                    last_seen = time.monotonic()
                elif time.monotonic() - last_seen > NO_WORKER_SECONDS:
                    raise InputError(
                        f"{self._address}: the scheduler has had no worker for {NO_WORKER_SECONDS} seconds. "
                        f"Start some with `dask worker {self._address}`."
                    ) from None


class _Wrapped:
    """A wrapper that stops Dask from unpacking a dataclass in search of futures."""

    def __init__(self, task: Task[Any], terms: Terms) -> None:
        self.task, self.terms = task, terms


def _same(wrapped: _Wrapped) -> _Wrapped:
    return wrapped


def _run_part(wrapped: _Wrapped, part: Part) -> Any:
    with _CHECKING:
        _agree(wrapped.terms)
    total = wrapped.task.zero()
    for batch in wrapped.task.batches(part):
        total = wrapped.task.merge(total, wrapped.task.process(batch))
    return total


def _confirm(terms: Terms) -> None:
    with _CHECKING:
        for file in _agree(terms):
            file.confirm_untouched()


@lru_cache(maxsize=8)
def _agree(terms: Terms) -> list[Watched]:
    """Check that a worker matches the client, once in each run."""
    ours = _versions([name for name, _ in terms.versions[1:]])
    for (name, wanted), (_, installed) in zip(terms.versions, ours, strict=True):
        if wanted != installed:
            raise InputError(
                f"A worker has {name} {installed}, but this machine has {wanted}. Install the same on both."
            )
    watched = []
    for path, sha256 in terms.files:
        if not path.exists():
            raise InputError(
                f"{path}: a worker cannot see it. Put it on storage that all share, at the same path."
            )
        watched.append(Watched(path))
        if watched[-1].digest.sha256 != sha256:
            raise InputError(f"{path}: a worker's copy has another SHA-256. Give every worker the same file.")
    return watched


def _versions(libraries: Sequence[str]) -> tuple[tuple[str, str], ...]:
    return ("model-governance", __version__), *(
        (name, installed_version(name) or "missing") for name in libraries
    )
