"""Keep a slow table's checked rows, so that it is parsed only once."""

import tempfile
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from threading import Lock
from typing import IO, TypeVar

import polars as pl

MEMORY_BYTES = 32_000_000

T = TypeVar("T")
U = TypeVar("U")
Ticket = pl.DataFrame | tuple[int, int]
"""A batch itself, or its offset and length in the file."""


class Cache:
    """Holds the first batches in memory, and the rest in an anonymous temporary file."""

    def __init__(self) -> None:
        self._room = float(MEMORY_BYTES)
        self._file: IO[bytes] | None = None
        self._lock = Lock()

    def put(self, rows: pl.DataFrame) -> Ticket | None:
        """Store a batch. Return None if the disk is full, because the rows can be parsed again."""
        with self._lock, suppress(OSError):
            self._room -= rows.estimated_size() + 16 * rows.height * rows.dtypes.count(pl.String())
            if self._room >= 0:
                return rows
            if self._file is None:
                self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            data, offset = rows.write_ipc_stream(None).getbuffer(), self._file.seek(0, 2)
            if self._file.write(data) == len(data):
                return offset, len(data)
        return None

    def get(self, ticket: Ticket) -> pl.DataFrame:
        if isinstance(ticket, pl.DataFrame):
            return ticket
        assert self._file
        with self._lock:
            self._file.seek(ticket[0])
            data = self._file.read(ticket[1])
        return pl.read_ipc_stream(data)


def ahead(items: Iterator[T]) -> Iterator[T]:
    """Prefetch each item on another thread, while the caller uses the one before it."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item


def in_pairs(function: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
    """Yield each item's result in order. Two are worked on at a time, if Polars may use two threads."""
    if pl.thread_pool_size() < 2:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(2) as pool:
        pending: deque[Future[U]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) == 2:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
