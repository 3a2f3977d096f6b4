"""Run tasks on a Dask cluster, a few parts of a table at a time."""

import logging
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar
from uuid import uuid4
from weakref import WeakKeyDictionary

from governance.digests import Watched
from governance.engine.executor import Task, Total
from governance.errors import InputError, missing_extra
from governance.tables import Part
from governance.version import __version__, installed_version

CONNECT_SECONDS = 4
NO_WORKER_SECONDS = 30
TASKS_PER_THREAD, MOST_IN_A_TASK = 16, 64
"""Parts are grouped into tasks, so that the scheduler has less to do and fewer tallies travel."""
_QUEUED_PER_THREAD = 4

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_CHECKING = Lock()


@dataclass(frozen=True)
class Terms:
    """The versions and files that a worker must share with the client."""

    run: str
    versions: tuple[tuple[str, str], ...]
    files: tuple[tuple[Path, str], ...] = field(compare=False)
    """There may be thousands, and `run` already tells one run's terms from another's."""


@contextmanager
def connect(address: str) -> Iterator["ClusterExecutor"]:
    try:
        from distributed import Client
    except ImportError as error:
        raise missing_extra("--scheduler", "dask") from error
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
        yield ClusterExecutor(stack.enter_context(client), address)


class ClusterExecutor:
    """Runs the passes, and serves a table as its `Workers`."""

    def __init__(self, client: Any, address: str) -> None:
        self._client = client
        self._address = address
        self._sent: WeakKeyDictionary[Callable[..., Any], Any] = WeakKeyDictionary()
        self._counted = 0, 0.0
        self.workers: int | None = 0
        self.require({}, ())

    def __reduce__(self) -> tuple[Any, ...]:
        """Arrive on a worker as None, so that a table there reads its own rows."""
        return type(None), ()

    def require(self, files: Mapping[Path, str], libraries: Sequence[str]) -> None:
        """From now on, refuse a worker that lacks these files, by their SHA-256, or these libraries."""
        self._terms = Terms(uuid4().hex, _versions(("polars", *libraries)), tuple(files.items()))

    @property
    def threads(self) -> int:
        """The workers' threads, as the scheduler counted them within the last second."""
        threads, counted_at = self._counted
        if not threads or time.monotonic() - counted_at > 1:
            with self._failures():
                by_worker = self._client.nthreads()
            threads = int(sum(by_worker.values()))
            self._counted, self.workers = (threads, time.monotonic()), max(self.workers or 0, len(by_worker))
        return threads

    def run(self, task: Task[Total], parts: Sequence[Part], report: Callable[[int], None]) -> Total:
        total = task.zero()
        for result in self._results(self._send(partial(_add_up, task)), parts):
            total = task.merge(total, result)
            report(total.rows)
        if self._terms.files:
            with self._failures():
                self._client.run(_confirm, self._terms)
        return total

    def map(self, function: Callable[[Item], Outcome], items: Sequence[Item]) -> Iterator[Outcome]:
        if function not in self._sent:
            self._sent[function] = self._send(partial(_apply, function))
        for results in self._results(self._sent[function], items):
            yield from results

    def _send(self, function: Callable[..., Any]) -> Any:
        """Send a function, with all that it holds, once for all the tasks that will call it."""
        with self._failures(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            # A task's result, unlike scattered data, can be made again if its worker dies.
            return self._client.submit(_same, _Wrapped((function, self._terms)), pure=False)

    def _results(self, sent: Any, items: Sequence[Any]) -> Iterator[Any]:
        """Yield what the function that was sent gives for each group of items, in order."""
        size = min(max(len(items) // (TASKS_PER_THREAD * max(self.threads, 1)), 1), MOST_IN_A_TASK)
        waiting = deque(items[start : start + size] for start in range(0, len(items), size))
        pending = deque[Any]()
        while waiting or pending:
            with self._failures():
                while waiting and len(pending) < _QUEUED_PER_THREAD * max(self.threads, 1):
                    pending.append(self._client.submit(_call, sent, _Wrapped(waiting.popleft()), pure=False))
                result = self._result(pending.popleft())
            yield result

    @contextmanager
    def _failures(self) -> Iterator[None]:
        from distributed import KilledWorker

        try:
            yield
        except KilledWorker as error:
            raise InputError(
                f"{self._address}: workers keep dying on one part of the table. Check their logs and memory."
            ) from error
        except (OSError, CancelledError) as error:
            raise InputError(
                f"{self._address}: the cluster failed during the run ({error}). Check it, and run again."
            ) from error

    def _result(self, future: Any) -> Any:
        last_seen = time.monotonic()
        while True:
            try:
                return future.result(timeout=1)
            except TimeoutError:
                if self.threads:
                    last_seen = time.monotonic()
                elif time.monotonic() - last_seen > NO_WORKER_SECONDS:
                    raise InputError(
                        f"{self._address}: the scheduler has had no worker for {NO_WORKER_SECONDS} seconds. "
                        f"Start some with `dask worker {self._address}`."
                    ) from None


class _Wrapped:
    """A wrapper that stops Dask from unpacking a dataclass in search of futures."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _same(wrapped: _Wrapped) -> _Wrapped:
    return wrapped


def _call(sent: _Wrapped, items: _Wrapped) -> Any:
    function, terms = sent.value
    with _CHECKING:
        _agree(terms)
    return function(items.value)


def _apply(function: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
    return [function(item) for item in items]


def _add_up(task: Task[Total], parts: Sequence[Part]) -> Total:
    total = task.zero()
    for batch in (batch for part in parts for batch in task.batches(part)):
        total = task.merge(total, task.process(batch))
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
                f"{path}: a worker cannot see it. Put it on storage that all share, at the same path, or "
                "keep the holdout as Parquet in an object store."
            )
        watched.append(Watched(path))
        if watched[-1].digest.sha256 != sha256:
            raise InputError(f"{path}: a worker's copy has another SHA-256. Give every worker the same file.")
    return watched


def _versions(libraries: Sequence[str]) -> tuple[tuple[str, str], ...]:
    return ("model-governance", __version__), *(
        (name, installed_version(name) or "missing") for name in libraries
    )
