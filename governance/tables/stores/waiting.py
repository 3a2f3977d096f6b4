"""Limit the wait for a driver, which may block for ever on a server that has frozen."""

from collections.abc import Callable, Generator
from concurrent.futures import Future
from contextlib import closing, suppress
from queue import SimpleQueue
from threading import Thread
from typing import TypeVar

CLOSING_SECONDS = 1

T = TypeVar("T")


class OverdueError(Exception):
    """The next item did not come in time."""


def with_timeout(
    items: Generator[T, None, None], seconds: float, interrupt: Callable[[], object]
) -> Generator[T, None, None]:
    """Yield the items, which are made on another thread, or raise OverdueError.

    `interrupt` asks the driver to stop. If it does not, its thread is left behind and ends with the process.
    That is why this is no ThreadPoolExecutor, whose threads Python waits for.
    """
    requests: SimpleQueue[Future[T | None] | None] = SimpleQueue()

    def serve() -> None:
        with suppress(Exception), closing(items):  # An error in closing would be printed with its secrets.
            while request := requests.get():
                try:
                    request.set_result(next(items, None))
                except BaseException as error:
                    request.set_exception(error)

    def stop() -> None:
        with suppress(Exception):
            interrupt()

    thread = Thread(target=serve, daemon=True)
    thread.start()
    answer: Future[T | None] = Future()
    try:
        while True:
            requests.put(answer)
            try:
                answer.exception(seconds)
            except TimeoutError:
                raise OverdueError from None
            if (item := answer.result()) is None:
                return
            yield item
            answer = Future()
    finally:
        requests.put(None)
        if not answer.done():
            Thread(target=stop, daemon=True).start()  # It too may wait for the server.
        thread.join(CLOSING_SECONDS)
