"""The commands that work on stored runs."""

from pathlib import Path
from typing import Annotated

import typer

from governance.cli.common import (
    AssessmentFile,
    Force,
    Formats,
    NewFolder,
    NoGoExit,
    SignoffKeysOption,
    new_folder,
    say,
    working,
)
from governance.errors import InputError
from governance.run.arguments import DEFAULT_FORMATS, parse_formats, parse_threshold


def render(
    record: Annotated[Path, typer.Argument(help="A record.json, or a run's folder.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the new copy.")],
    formats: Formats = DEFAULT_FORMATS,
    force: Force = False,
    signoffs: Annotated[
        bool, typer.Option("--signoffs", help="Show the run's sign-offs in the copy.")
    ] = False,
    signoff_keys: SignoffKeysOption = None,
    assessment: AssessmentFile = None,
) -> None:
    """Draw a report again from its record alone."""
    from governance.commands.render import render as run
    from governance.evidence import has_signoffs, run_folder

    with working():
        files = run(
            record,
            out,
            formats=parse_formats(formats),
            force=force,
            signoffs=signoffs,
            signoff_keys=signoff_keys or (),
            assessment=assessment,
        )
    for file in files:
        say(f"Wrote {file}")
    if not (signoffs or signoff_keys) and has_signoffs(
        run_folder(record if record.is_dir() else record.parent)
    ):
        say("Note: People have signed off on this run. Add --signoffs to lead with their decision.")


def verify(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A run's folder, or a package.")],
    key: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="PUBLIC_KEY", help="The key that must have signed the run. Repeat it to allow others."
        ),
    ] = None,
    signoff_keys: SignoffKeysOption = None,
    replay: Annotated[
        Path | None, typer.Option(metavar="PLAN", help="Measure again with this plan, and compare.")
    ] = None,
    snapshots: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Replay from the snapshots that the run kept here.")
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(
            metavar="PATH", help="Ask whether this model has a signed go. Needs --policy and --key."
        ),
    ] = None,
    policy: Annotated[
        str | None, typer.Option(metavar="FILE|NAME", help="The policy that the go must be under.")
    ] = None,
    threshold: Annotated[
        list[str] | None,
        typer.Option(
            metavar="T",
            help="A threshold to be deployed, unless the model carries it: 0.5, NAME=850 or "
            "COLUMN:VALUE=0.4. Repeatable.",
        ),
    ] = None,
    scale: Annotated[
        str | None,
        typer.Option(
            "--scale",
            metavar="SCALE",
            help="The scale to be deployed: safer, riskier, or base points, odds and doubling, as 600,50,20.",
        ),
    ] = None,
    master_scale: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The master scale to be deployed. Default: beside the model."),
    ] = None,
    model_key: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=VALUE", help="A plan key that the model will be read with, as in event_class=0."
        ),
    ] = None,
    negative_sampling_rate: Annotated[
        float | None,
        typer.Option(metavar="RATE", help="The correction for downsampling to be deployed, if any."),
    ] = None,
    allow_conditions: Annotated[
        bool, typer.Option("--allow-conditions", help="Count go with conditions as a go.")
    ] = False,
) -> None:
    """Check that a run's folder is intact, and who signed it.

    It exits 0 if nothing is wrong, and 1 otherwise. Only with --model does the decision matter.
    """
    from governance.commands.verify import verify as run
    from governance.record.vocabulary import DECISIONS

    with working() as progress:
        verification = run(
            folder,
            keys=key or (),
            signoff_keys=signoff_keys or (),
            replay=replay,
            snapshots=snapshots,
            model=model,
            policy=policy,
            thresholds=[parse_threshold(text) for text in threshold or ()],
            scale=scale,
            master_scale=master_scale,
            model_keys=_model_keys(model_key or []),
            negative_sampling_rate=negative_sampling_rate,
            allow_conditions=allow_conditions,
            progress=progress,
        )
    say(f"{folder}: {'verified' if verification.ok else 'NOT VERIFIED'}")
    for problem in verification.problems:
        _line(f"  Problem: {problem}")
    for note in verification.notes:
        _line(f"  Note: {note}")
    if (record := verification.record) is not None:
        decision = DECISIONS[record.policy.purpose][record.decision].lower()
        _line(f"Policy result: {decision}, for {record.model.name} under {record.policy.name}.")
    for checked in verification.signoffs:
        signoff = checked.signoff
        proof = (
            "signed by a given key"
            if checked.trusted
            else "unsigned"
            if not checked.key_id
            else "signed by a key not given for that role"
            if signoff_keys
            else "signed, but by whom was not checked"
        )
        _line(
            f"Sign-off: {signoff.role} {signoff.name}, {signoff.dated:%Y-%m-%d}: "
            f"{signoff.verdict.replace('_', ' ')} ({proof})."
        )
    if not verification.ok:
        raise NoGoExit


def _model_keys(pairs: list[str]) -> dict[str, str]:
    keys: dict[str, str] = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals or keys.setdefault(key.strip().removeprefix("model."), value) != value:
            raise InputError(f"--model-key: cannot use '{pair}'. Give each key once, as in event_class=0.")
    return keys


def _line(text: str) -> None:
    """Print one line, which no name inside it can pass off as two."""
    say(text.replace("\n", "\\n"))


def history(
    folders: Annotated[
        list[Path], typer.Argument(metavar="DIR...", help="Runs' folders, or a folder of runs.")
    ],
    out: NewFolder = None,
    formats: Annotated[
        str, typer.Option("--format", metavar="LIST", help="Any of html, pdf and xlsx, with commas.")
    ] = "html",
    force: Force = False,
) -> None:
    """Show each model's decision, issues, waivers and next review, and then its runs over time."""
    from governance.commands.history import history as run

    for file in run(folders, out or new_folder("history-"), formats=parse_formats(formats), force=force):
        say(f"Wrote {file}")
