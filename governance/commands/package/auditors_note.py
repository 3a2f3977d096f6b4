"""The note that tells an auditor what a package holds, and how to verify and replay it."""

import textwrap
from collections.abc import Collection, Iterator

from governance.commands.package.attachments import ATTACHMENT_FOLDER
from governance.evidence import VerifiedRun
from governance.evidence.trail import Trail
from governance.formatting import printable
from governance.report.verdict import decision, judgement
from governance.version import __version__

NOTE_FILE = "README.txt"
_CONTENTS = {
    "report.pdf": "The final report. Start here.",
    "report.html": "The same report, for a browser.",
    "tables.xlsx": "The report's tables, unrounded.",
    "assessment.yaml": "The validator's assessment, as it was signed off.",
    "record.json": "Everything that the run read, measured and decided.",
}


def auditors_note(run: VerifiedRun, trail: Trail, files: Collection[str], key_id: str | None) -> bytes:
    """Return the note. `files` are the package's other files, and `key_id` is the key that signs it."""
    parts = (_summary(run, trail), _contents(files), _how_to_verify(run, key_id), _how_to_replay(run))
    return ("\n\n".join(paragraph for part in parts for paragraph in part) + "\n").encode()


def _summary(run: VerifiedRun, trail: Trail) -> Iterator[str]:
    model = " ".join(filter(None, [run.record.model.name, run.record.model.version]))
    yield _paragraph(f"This package holds the review of {model}. {' '.join(trail.sentences())}")
    lines = [f"{checked.signoff.role.capitalize()}: {judgement(checked)}" for checked in run.signoffs]
    yield _lines([*(lines or ["Nobody has signed off."]), f"Policy result: {decision(run.record)}"])


def _contents(files: Collection[str]) -> Iterator[str]:
    contents = {name: text for name, text in _CONTENTS.items() if name in files}
    contents |= {name: "An attached paper." for name in files if name.startswith(f"{ATTACHMENT_FOLDER}/")}
    contents["run/"] = "The run's plan, policy, seal and sign-offs."
    contents["trail.json"] = "The review that this one follows, if any."
    contents["statement.json"] = "The seal: the SHA-256 of every other file."
    yield "WHAT IT HOLDS"
    yield _lines([f"{name:<24} {text}" for name, text in contents.items()])


def _how_to_verify(run: VerifiedRun, key_id: str | None) -> Iterator[str]:
    people = {
        (checked.signoff.role, checked.key_id): f"{checked.signoff.role} {checked.signoff.name}"
        for checked in run.signoffs
        if checked.key_id
    }
    options = ["--key KEYS/package.pub"] if key_id else []
    # With any sign-off key, an unsigned sign-off fails.
    if all(checked.key_id for checked in run.signoffs):
        for number, (role, _) in enumerate(people, 1):
            options.append(f"--signoff-key {role}=KEYS/{role}-{number}.pub")
    yield "HOW TO VERIFY IT"
    yield _paragraph(
        f"Install model-governance {__version__} or later, and run this in the package's folder:"
    )
    yield _lines([" ".join(["governance verify .", *options])])
    yield _paragraph(
        'It prints "verified" and exits 0, or names each file that was altered, removed or added. '
        "Save nothing in this folder, because that counts as an addition."
    )
    if options:
        yield _paragraph(
            "KEYS is a folder of your own, outside the package. Get each public key from its owner, "
            "and not from whoever gave you the package:"
        )
        keys = [f"the package: key {key_id}"] if key_id else []
        yield _lines(keys + [f"the {person}: key {key}" for (_, key), person in people.items()])
    if not key_id:
        yield _paragraph("The package is not signed, so whoever can change its files could seal them again.")


def _how_to_replay(run: VerifiedRun) -> Iterator[str]:
    yield "HOW TO REPLAY IT"
    yield _paragraph(
        "A replay works the figures out again. The package holds neither the data nor the model, so ask "
        "for the original plan, of which run/plan.yaml is a copy, with the inputs below in their places. "
        "If the model or a metric is a Python function, a replay runs that code."
    )
    yield _lines(["governance verify . --replay PATH/TO/plan.yaml"])
    yield _lines(
        [f"{read.role}: {read.path} (SHA-256 {read.sha256 or 'not known'})" for read in run.record.inputs]
    )


def _paragraph(text: str) -> str:
    return textwrap.fill(printable(text), 78, break_on_hyphens=False)


def _lines(lines: list[str]) -> str:
    return "\n".join(f"  {printable(line).replace(chr(10), ' ')}" for line in lines)
