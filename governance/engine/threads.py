"""Share the cores between batches and the libraries' own thread pools."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from governance.engine.executor import LocalExecutor
from governance.models import Model


@contextmanager
def local_executor(models: Sequence[Model], threads: int) -> Iterator[LocalExecutor]:
    """Score one batch on each thread; or, if a model cannot be shared, give it all the threads."""
    if not models:
        yield LocalExecutor(threads)
        return
    from threadpoolctl import ThreadpoolController

    batches = threads if all(model.thread_safe for model in models) else 1
    inner = threads // batches
    for model in models:
        model.set_threads(inner)
    libraries = ThreadpoolController()
    with libraries.limit(limits=inner):
        # OpenMP's limit belongs to the thread that set it, so each thread of the pool sets its own.
        yield LocalExecutor(batches, lambda: libraries.limit(limits=inner, user_api="openmp"))
