"""Options and terminal behaviour that several commands share."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from time import monotonic
from typing import Annotated

import typer

from governance.formatting import printable
from governance.progress import Progress

Force = Annotated[bool, typer.Option("--force", help="Replace earlier output.")]
Formats = Annotated[
    str, typer.Option("--format", metavar="LIST", help="Any of json, html, pdf, md and junit, with commas.")
]
Threads = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="The most threads to use. Default: every core.")
]
NewFolder = Annotated[
    Path | None,
    typer.Option("--out", metavar="DIR", help="The output folder. Default: a new one under reports/."),
]
Holdout = Annotated[Path | None, typer.Option(metavar="FILE", help="Replaces the plan's holdout.path.")]
Model = Annotated[str | None, typer.Option(metavar="PATH", help="Replaces the plan's model.path.")]
Sign = Annotated[Path | None, typer.Option(metavar="KEY", help="Sign with this Ed25519 private key (PEM).")]
SignoffKeys = Annotated[
    list[Path] | None,
    typer.Option(
        "--signoff-key", metavar="PUBLIC_KEY", help="A key that sign-offs may be signed with. Repeatable."
    ),
]

LOG_SECONDS = 10


def say(text: str) -> None:
    emit(printable(text) + "\n")


def emit(text: str) -> None:
    """Write to standard output. A reader that has gone, such as `head`, must not change the exit code."""
    try:
        print(text, end="", flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def new_folder(prefix: str = "") -> Path:
    """Name a folder that no other run will take, even one that starts in the same second."""
    return Path("reports") / f"{prefix}{datetime.now(UTC):%Y%m%d-%H%M%S}-{os.urandom(2).hex()}"


def limit_threads(threads: int | None) -> None:
    """Size the libraries' pools, which they read once, when they are imported."""
    if threads:
        for name in ("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
            os.environ[name] = str(threads)


@contextmanager
def working() -> Iterator[Progress]:
    """Show progress on standard error: a bar on a terminal, and a line now and then in a log."""
    # A pipeline that cancels a job sends SIGTERM. Unwinding, as for Ctrl-C, removes any staged output.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if not sys.stderr.isatty():
        yield _logger()
        return
    from rich.console import Console
    from rich.progress import Progress as Bars
    from rich.progress import TaskID

    with Bars(console=Console(stderr=True), transient=True) as bars:
        tasks: dict[str, TaskID] = {}

        def show(step: str, done: float, total: float | None) -> None:
            if step not in tasks:
                for earlier in list(tasks):
                    bars.remove_task(tasks.pop(earlier))
                tasks[step] = bars.add_task(step, total=total)
            bars.update(tasks[step], completed=done)

        yield show


def _logger() -> Progress:
    last = monotonic()

    def log(step: str, done: float, total: float | None) -> None:
        nonlocal last
        if monotonic() - last >= LOG_SECONDS:
            last = monotonic()
            amount = f": {done / total:.0%}" if total else f": {done:,.0f} rows" if done else ""
            print(f"{step}{amount}", file=sys.stderr)

    return log
