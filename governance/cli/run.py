"""The commands that run a model over a table."""

import shlex
import sys
from enum import StrEnum
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from governance.cli.common import (
    Force,
    Formats,
    HoldoutOption,
    ModelOption,
    NewFolder,
    NoGoExit,
    SignOption,
    Threads,
    limit_threads,
    new_folder,
    say,
    working,
)
from governance.errors import InputError
from governance.formatting import counted, listed
from governance.resources import shipped
from governance.run.arguments import DEFAULT_FORMATS, parse_formats

if TYPE_CHECKING:
    from governance.record import Record


class Example(StrEnum):
    CARD_FRAUD = "card-fraud"
    CREDIT_REVIEW = "credit-review"
    MONITORING = "monitoring"
    SCORECARD = "scorecard"


def demo(
    example: Annotated[Example, typer.Argument(help="The example to run.")] = Example.CARD_FRAUD,
    out: NewFolder = None,
    formats: Formats = DEFAULT_FORMATS,
    force: Force = False,
) -> None:
    """Validate a shipped model on shipped data.

    It exits 0 whatever the decision.
    """
    from governance.commands.validate import validate as run

    out = out or new_folder()
    with working() as progress:
        record = run(
            shipped("examples") / example / "plan.yaml",
            out=out,
            formats=parse_formats(formats),
            force=force,
            command=f"governance demo {example}",
            tell=say,
            progress=progress,
        )
    _show(record, out)


def validate(
    plan: Annotated[
        Path | None,
        typer.Argument(help="The plan. Default: plan.yaml. A bundle with --holdout and --policy needs none."),
    ] = None,
    holdout: HoldoutOption = None,
    model: ModelOption = None,
    policy: Annotated[
        str | None,
        typer.Option(
            metavar="FILE|NAME",
            help="Replaces the plan's policy with a file, or a ready policy such as credit-review@2.",
        ),
    ] = None,
    as_of: Annotated[
        str | None,
        typer.Option(metavar="DATE", help="Replaces holdout.as_of, the day on which the labels were taken."),
    ] = None,
    out: NewFolder = None,
    formats: Formats = DEFAULT_FORMATS,
    force: Force = False,
    sign: SignOption = None,
    threads: Threads = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    keep_snapshots: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Keep the copies of databases and remote tables here, for a replay."
        ),
    ] = None,
    previous: Annotated[
        Path | None,
        typer.Option(metavar="RUN", help="The run before this one, to tell new findings from ongoing ones."),
    ] = None,
) -> None:
    """Judge a model against a policy, and write the report.

    It exits 0 for go or go with conditions, and 1 for no-go.
    """
    if plan is None and Path("plan.yaml").exists():
        plan = Path("plan.yaml")
    if plan is None and not (holdout and model):
        raise InputError(
            "There is no plan.yaml here. Name a plan, or write one with `governance init HOLDOUT`."
        )
    limit_threads(threads)
    from governance.commands.validate import validate as run

    out = out or new_folder()
    with working() as progress:
        record = run(
            plan,
            holdout=holdout,
            model=model,
            policy=policy,
            as_of=as_of,
            out=out,
            formats=parse_formats(formats),
            force=force,
            sign=sign,
            scheduler=scheduler,
            snapshots=keep_snapshots,
            previous=previous,
            threads=threads,
            command=_as_typed(sys.argv[1:]),
            tell=say,
            progress=progress,
        )
    _show(record, out)
    if record.decision == "no_go":
        raise NoGoExit


def score(
    plan: Annotated[Path, typer.Argument(help="The plan.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .parquet or .csv file.")],
    reasons: Annotated[
        int, typer.Option(metavar="N", min=0, max=20, help="Add each alert's N main reasons.")
    ] = 0,
    contributions: Annotated[
        bool, typer.Option("--contributions", help="Add each feature's contribution to the score.")
    ] = False,
    holdout: HoldoutOption = None,
    model: ModelOption = None,
    force: Force = False,
    threads: Threads = None,
) -> None:
    """Write each row's id and score to a file.

    It needs no labels.
    """
    limit_threads(threads)
    from governance.commands.score import score as run

    with working() as progress:
        rows = run(
            plan,
            out,
            holdout=holdout,
            model=model,
            reasons=reasons,
            contributions=contributions,
            force=force,
            threads=threads,
            progress=progress,
        )
    say(f"Scored {counted(rows, 'row')}: {out}")


def errors(
    plan: Annotated[Path, typer.Argument(help="The plan.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .parquet or .csv file.")],
    run: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Name each row's weak segment, as this run found them.")
    ] = None,
    holdout: HoldoutOption = None,
    model: ModelOption = None,
    force: Force = False,
    threads: Threads = None,
) -> None:
    """Write the missed events, the false alerts and any scores that differ from the log to a file, by id."""
    limit_threads(threads)
    from governance.commands.errors import errors as export

    with working() as progress:
        counts = export(
            plan, out, run=run, holdout=holdout, model=model, force=force, threads=threads, progress=progress
        )
    say(f"Wrote {listed(counted(rows, kind) for kind, rows in counts.items())}: {out}")


def _as_typed(words: list[str]) -> str:
    """Return the command line for the record, without the private key's path."""
    kept = (
        "KEY" if before == "--sign" else "--sign=KEY" if word.startswith("--sign=") else word
        for before, word in pairwise(["governance", *words])
    )
    return shlex.join(["governance", *kept])


def _show(record: "Record", out: Path) -> None:
    from rich.console import Console

    from governance.report import FILES
    from governance.report.formats.terminal import show

    console = Console()
    with console.capture() as summary:
        show(record, console)
    print(summary.get(), end="")
    for name in FILES.values():
        if (out / name).exists():
            say(f"Wrote {out / name}")
