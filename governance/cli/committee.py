"""The commands that take a run to a committee: write the opinion, sign it off, and package it."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from governance.cli.common import AssessmentFile, Force, SignoffKeysOption, SignOption, say

RunArgument = Annotated[Path, typer.Argument(metavar="DIR", help="A run's folder.")]


def assess(
    folder: RunArgument,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The YAML file to write.")],
    previous: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="The last review's run or package, whose open issues carry forward."
        ),
    ] = None,
    force: Force = False,
) -> None:
    """Draft an assessment for the validator to fill in."""
    from governance.commands.assess import assess as run

    for line in run(folder, out, previous=previous, force=force):
        say(line)
    say(f"Wrote {out}. Fill it in, and sign it with `governance signoff --assessment`.")


class RoleChoice(StrEnum):
    VALIDATOR = "validator"
    APPROVER = "approver"


class Verdict(StrEnum):
    APPROVE = "approve"
    APPROVE_WITH_CONDITIONS = "approve_with_conditions"
    REJECT = "reject"


def signoff(
    folder: RunArgument,
    role: Annotated[RoleChoice, typer.Option(help="A validator gives an opinion; an approver decides.")],
    name: Annotated[str, typer.Option(metavar="TEXT", help="Who is signing off.")],
    verdict: Annotated[Verdict, typer.Option(help="Their judgement.")],
    comment: Annotated[str | None, typer.Option(metavar="TEXT", help="Reasons or conditions.")] = None,
    assessment: AssessmentFile = None,
    sign: SignOption = None,
) -> None:
    """Add a person's judgement of a run, outside its seal."""
    from governance.evidence import load_signer, sign_off
    from governance.evidence.signing_off import signoff_notes

    file = sign_off(
        folder,
        role=role.value,
        name=name,
        verdict=verdict.value,
        comment=comment,
        signer=load_signer(sign) if sign else None,
        assessment=assessment,
    )
    for note in signoff_notes(folder, verdict.value, assessment):
        say(f"Note: {note}")
    say(f"Wrote {file}")


def package(
    folder: RunArgument,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The package's folder.")],
    sign: SignOption = None,
    key: Annotated[
        list[Path] | None,
        typer.Option(metavar="PUBLIC_KEY", help="A key that must have signed the run. Repeatable."),
    ] = None,
    signoff_keys: SignoffKeysOption = None,
    assessment: AssessmentFile = None,
    previous: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="The last review's package. Default: the one that the assessment names."
        ),
    ] = None,
    attach: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A paper to seal with it, such as the minutes. Repeatable."),
    ] = None,
    force: Force = False,
) -> None:
    """Seal a run, its assessment, its sign-offs and the final report in one folder."""
    from governance.commands.package import package as run

    for note in run(
        folder,
        out,
        sign=sign,
        keys=key or (),
        signoff_keys=signoff_keys or (),
        assessment=assessment,
        previous=previous,
        attach=attach or (),
        force=force,
    ):
        say(f"Note: {note}")
    say(f"Wrote {out}")
