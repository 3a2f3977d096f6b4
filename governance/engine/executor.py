"""Where the work runs. A task is the same code on one machine and on a cluster."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain
from typing import Any, Protocol, TypeVar

from governance.tables import Part
from governance.tables.cache import in_pairs


class Counted(Protocol):
    rows: int
    """The rows that have been read, for progress."""


Total = TypeVar("Total", bound=Counted)


class Task(Protocol[Total]):
    @property
    def reads_in_pairs(self) -> bool:
        """Whether reading is most of the work, and two parts are small enough to be held at once."""

    def zero(self) -> Total: ...

    def batches(self, part: Part) -> Iterator[Any]: ...

    def process(self, batch: Any, /) -> Total: ...

    def merge(self, total: Total, more: Total) -> Total: ...


class Executor(Protocol):
    workers: int | None

    def run(self, task: Task[Total], parts: Sequence[Part], report: Callable[[int], None]) -> Total:
        """Add up every batch's result, in the table's order and each exactly once."""


def cores() -> int:
    """Return the number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class LocalExecutor:
    """Reads on the calling thread and processes on a pool, with few batches in memory at once."""

    workers: int | None = None

    def __init__(self, threads: int, prepare_thread: Callable[[], object] | None = None) -> None:
        self._threads = threads
        self._prepare_thread = prepare_thread

    def run(self, task: Task[Total], parts: Sequence[Part], report: Callable[[int], None]) -> Total:
        total = task.zero()
        by_part: Iterator[Iterable[Any]] = map(task.batches, parts)
        if self._threads > 1 and task.reads_in_pairs:
            by_part = in_pairs(list, by_part)
        for result in self.results(task.process, chain.from_iterable(by_part)):
            total = task.merge(total, result)
            report(total.rows)
        return total

    def results(self, process: Callable[[Any], Any], batches: Iterator[Any]) -> Iterator[Any]:
        """Yield each batch's result, in order."""
        if self._threads == 1:
            yield from map(process, batches)
            return
        pool = ThreadPoolExecutor(self._threads, initializer=self._prepare_thread)
        pending: deque[Future[Any]] = deque()
        try:
            for batch in batches:
                pending.append(pool.submit(process, batch))
                if len(pending) > self._threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)
