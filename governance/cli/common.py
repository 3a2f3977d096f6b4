"""Options and terminal behaviour that several commands share."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from time import monotonic
from typing import Annotated

import typer

from governance.cli.process import limit_threads as limit_threads
from governance.errors import InputError
from governance.formatting import printable
from governance.progress import Progress

Force = Annotated[bool, typer.Option("--force", help="Replace earlier output.")]
Formats = Annotated[
    str,
    typer.Option(
        "--format",
        metavar="LIST",
        help="Any of json, html, pdf, md, junit, xlsx and prometheus, with commas.",
    ),
]
Threads = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="The most threads to use. Default: every core.")
]
NewFolder = Annotated[
    Path | None,
    typer.Option("--out", metavar="DIR", help="The output folder. Default: a new one under reports/."),
]
HoldoutOption = Annotated[str | None, typer.Option(metavar="PATH", help="Replaces the plan's holdout.path.")]
ModelOption = Annotated[str | None, typer.Option(metavar="PATH", help="Replaces the plan's model.path.")]
SignOption = Annotated[
    Path | None, typer.Option(metavar="KEY", help="Sign with this Ed25519 private key (PEM).")
]
SignoffKeysOption = Annotated[
    list[Path] | None,
    typer.Option(
        "--signoff-key",
        metavar="[ROLE=]FILE",
        help="A public key that may sign off, in that role only if one is named. Repeatable.",
    ),
]

AssessmentFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The validator's written assessment.")
]

LOG_SECONDS = 10


class NoGoExit(Exception):
    """The answer is no: a no-go, or a folder that is not verified. Nothing else ends in exit code 1."""


def say(text: str) -> None:
    print(printable(text), flush=True)


def emit(text: str) -> None:
    """Print what the command exists to print. Losing it is an error, unless the reader, like `head`, left."""
    print(text, end="", flush=True)
    fault = getattr(sys.stdout, "fault", None)
    if fault and not isinstance(fault, BrokenPipeError):
        raise InputError(f"Standard output cannot be written ({fault.strerror}). Send it somewhere else.")


def new_folder(prefix: str = "") -> Path:
    """Name a folder that no other run will take, even one that starts in the same second."""
    return Path("reports") / f"{prefix}{datetime.now(UTC):%Y%m%d-%H%M%S}-{os.urandom(2).hex()}"


@contextmanager
def working() -> Iterator[Progress]:
    """Show progress on standard error: a bar on a terminal, and a line now and then in a log."""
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
