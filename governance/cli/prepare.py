"""The commands that prepare a run: its plan, its policy, its holdout's size and its model."""

import textwrap
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from governance.cli.common import (
    Force,
    HoldoutOption,
    ModelOption,
    Threads,
    emit,
    limit_threads,
    say,
    working,
)
from governance.formatting import counted, figure

_MAX_COUNT = 10**15


def init(
    holdout: Annotated[
        str | None,
        typer.Argument(help="The table to validate on: a file, a folder, a glob in quotes or an address."),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="A bundle, a model file, an MLflow folder or module:function."),
    ] = None,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Where to write the plan and the policy.")
    ] = Path(),
    force: Force = False,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="The text's encoding, if not UTF-8.")
    ] = None,
    sheet: Annotated[
        str | None, typer.Option(metavar="NAME", help="The sheet, if there are several.")
    ] = None,
    separator: Annotated[
        str | None, typer.Option(metavar="CHAR", help="The separator, if it is not found.")
    ] = None,
    header_row: Annotated[
        int | None, typer.Option(metavar="N", help="The header's row, if it is not found.")
    ] = None,
    url_from: Annotated[
        str | None, typer.Option(metavar="NAME", help="The environment variable that holds a database's URL.")
    ] = None,
    query: Annotated[str | None, typer.Option(metavar="SQL", help="The query, in place of HOLDOUT.")] = None,
) -> None:
    """Write a plan and a policy to edit.

    Each guess is marked.
    """
    from governance.commands.init import init as run

    for guess in run(
        holdout,
        model,
        out,
        force=force,
        url_from=url_from,
        query=query,
        encoding=encoding,
        sheet=sheet,
        separator=separator,
        header_row=header_row,
    ):
        say(guess)
    say(
        f"Wrote {out / 'plan.yaml'} and {out / 'policy.yaml'}. Read both, then: "
        f"governance validate {out / 'plan.yaml'}"
    )


def power(
    plan: Annotated[Path, typer.Argument(help="The plan. Its holdout serves as the pilot sample.")],
    events: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=_MAX_COUNT,
            metavar="N",
            help="The number of events in the new holdout. Default: as many as in the pilot.",
        ),
    ] = None,
    rows: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=_MAX_COUNT,
            metavar="N",
            help="The number of rows in the new holdout, in place of --events.",
        ),
    ] = None,
    holdout: HoldoutOption = None,
    model: ModelOption = None,
    policy: Annotated[
        str | None,
        typer.Option(metavar="FILE|NAME", help="Replaces the plan's policy with a file or a ready policy."),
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


def train(
    config: Annotated[Path, typer.Argument(help="The training config.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The bundle's folder.")],
    force: Force = False,
    threads: Threads = None,
) -> None:
    """Train a calibrated ensemble, and save it as a bundle."""
    limit_threads(threads)
    from governance.analyses import REGISTRY
    from governance.training import train as run

    with working() as progress:
        training = run(config, out, force=force, threads=threads, progress=progress)
    say(
        f"Trained {', '.join(training.members)} on {counted(training.rows, 'row')}, "
        f"{counted(training.events, 'event')}."
    )
    say(f"Threshold: {training.threshold_rule}")
    say("Out of fold, on the training rows:")
    for name, value in training.out_of_fold.items():
        say(f"  {REGISTRY[name].title}: {figure(value, REGISTRY[name].unit)}")
    say(f"Wrote {out}")


def metrics(
    markdown: Annotated[bool, typer.Option("--markdown", help="Print them as a Markdown table.")] = False,
) -> None:
    """List the metrics that a policy can limit."""
    from governance.analyses import registry
    from governance.metrics.catalogue import catalogue

    if markdown:
        say("| metric | definition | values | needs |\n|---|---|---|---|")
    for name, definition, values, needs in catalogue(registry()):
        if markdown:
            say(f"| `{name}` | {definition} | {values} | {needs} |")
        else:
            text = f"{definition} Values: {values}." + (f" Needs {needs}." if needs else "")
            say(f"{name}\n{textwrap.fill(text, 100, initial_indent='    ', subsequent_indent='    ')}")


def checks(
    markdown: Annotated[bool, typer.Option("--markdown", help="Print them as Markdown.")] = False,
) -> None:
    """List the checks that ask whether a run can be believed."""
    from governance.checks.catalogue import by_subject, describe

    for subject, declared in by_subject():
        say(f"\n## {subject}\n" if markdown else f"\n{subject.upper()}\n")
        for check in declared:
            if markdown:
                say(f"- **`{check.id}`** ({check.level}). {describe(check)}")
            else:
                text = textwrap.fill(describe(check), 100, initial_indent="    ", subsequent_indent="    ")
                say(f"{check.id} ({check.level})\n{text}")


class SchemaKind(StrEnum):
    PLAN = "plan"
    POLICY = "policy"
    WAIVERS = "waivers"
    TRAINING = "training"
    ASSESSMENT = "assessment"
    RECORD = "record"


def schema(document: Annotated[SchemaKind, typer.Argument(help="The kind of file.")]) -> None:
    """Print a file's JSON Schema, for editors and other tools."""
    from governance.commands.schema import json_schema

    emit(json_schema(document))
