"""The command that chooses thresholds."""

from pathlib import Path
from typing import Annotated

import typer

from governance.cli.common import (
    Force,
    HoldoutOption,
    ModelOption,
    NoGoExit,
    Threads,
    emit,
    limit_threads,
    say,
    working,
)


def thresholds(
    plan: Annotated[Path, typer.Argument(help="The plan. Its holdout is the rows to choose on.")],
    holdout: HoldoutOption = None,
    model: ModelOption = None,
    policy: Annotated[
        str | None,
        typer.Option(metavar="FILE|NAME", help="Replaces the plan's policy with a file or a ready policy."),
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the choice as JSON.")] = None,
    force: Force = False,
    threads: Threads = None,
) -> None:
    """Choose the best thresholds at which the policy's limits are shown to hold.

    It exits 1 if none will do.
    """
    limit_threads(threads)
    from rich.console import Console

    from governance.commands.thresholds import thresholds as run
    from governance.threshold_search.terminal import show

    with working() as progress:
        choice = run(
            plan,
            holdout=holdout,
            model=model,
            policy=policy,
            out=out,
            force=force,
            threads=threads,
            progress=progress,
        )
    console = Console()
    with console.capture() as summary:
        show(choice, console)
    emit(summary.get())
    if out:
        say(f"Wrote {out}")
    if not choice:
        raise NoGoExit
