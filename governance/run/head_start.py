"""Hash a run's tables on another core, while the libraries that will read them are still loading."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from threading import Thread

from governance import yamlfile
from governance.digests import Watched
from governance.errors import InputError

Watch = Callable[[Path], Watched]


def head_start(plan: Path | None, holdout: str | None) -> Watch:
    """Start hashing in the background, and return a substitute for `Watched`.

    The run itself reports any error.
    """
    begun = {path: Future[Watched | None]() for path in _tables(plan, holdout)}

    def hash_each() -> None:
        for path, future in begun.items():
            watched = None
            with suppress(Exception):
                watched = Watched(path) if path.is_file() else None
            future.set_result(watched)

    Thread(target=hash_each, daemon=True).start()  # a daemon, so that a refusal need not wait for it
    return lambda path: (begun[path].result() if path in begun else None) or Watched(path)


def _tables(plan: Path | None, holdout: str | None) -> Iterator[Path]:
    if holdout:
        yield Path(holdout)
    with suppress(InputError, OSError):
        if plan and plan.is_file():
            tree = yamlfile.read(plan)[0]
            for section in (tree.get(role) for role in ("holdout", "reference")[bool(holdout) :]):
                if isinstance(section, dict) and isinstance(section.get("path"), str):
                    yield plan.parent / section["path"]
