"""The command that sizes a holdout."""

from pathlib import Path
from typing import Annotated

import typer

from governance.cli.common import Force, HoldoutOption, ModelOption, Threads, limit_threads, say, working

_MOST = 10**15


def power(
    plan: Annotated[Path, typer.Argument(help="The plan. Its holdout stands for the truth.")],
    events: Annotated[
        int | None,
        typer.Option(
            min=1, max=_MOST, metavar="N", help="The new holdout's events. Default: as in the plan's."
        ),
    ] = None,
    rows: Annotated[
        int | None, typer.Option(min=1, max=_MOST, metavar="N", help="Its rows, in place of --events.")
    ] = None,
    holdout: HoldoutOption = None,
    model: ModelOption = None,
    policy: Annotated[
        str | None, typer.Option(metavar="FILE|NAME", help="Replaces the plan's: a file, or a ready one.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the figures as JSON.")] = None,
    force: Force = False,
    threads: Threads = None,
) -> None:
    """Give the chance that a new holdout will pass, and the events needed.

    It exits 0 whatever the chance.
    """
    limit_threads(threads)
    from rich.console import Console

    from governance.commands.power import power as run
    from governance.power.terminal import show

    with working() as progress:
        forecast = run(
            plan,
            holdout=holdout,
            model=model,
            policy=policy,
            events=events,
            rows=rows,
            out=out,
            force=force,
            threads=threads,
            progress=progress,
        )
    console = Console()
    with console.capture() as summary:
        show(forecast, console)
    print(summary.get(), end="")
    if out:
        say(f"Wrote {out}")
