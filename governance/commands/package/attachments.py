"""Read the papers that a package seals beside its report, such as a committee's minutes."""

from collections.abc import Sequence
from pathlib import Path

from governance.errors import InputError

ATTACHMENT_FOLDER = "attachments"
MAX_BYTES = 200_000_000


def read_attachments(files: Sequence[Path]) -> dict[str, bytes]:
    """Return each file's bytes by its name in the package."""
    attachments: dict[str, bytes] = {}
    by_name: dict[str, Path] = {}
    room = MAX_BYTES
    for file in files:
        if not file.is_file():
            fault = (
                "is a folder. Attach each of its files" if file.is_dir() else "is not a file. Check the name"
            )
            raise InputError(f"--attach {file}: {fault}.")
        if file.name.startswith(".") or not file.name.isprintable() or "\\" in file.name:
            raise InputError(f"--attach {file}: has a name that may not survive a copy. Rename it.")
        # Windows and macOS take names that differ only in case for one file.
        first = by_name.setdefault(file.name.casefold(), file)
        if first is not file:
            if first.samefile(file):
                continue
            raise InputError(f"--attach {file}: has the same name as {first}. Rename one of them.")
        if (room := room - file.stat().st_size) < 0:
            raise InputError(
                f"--attach {file}: takes the papers over the limit of {MAX_BYTES:,} bytes in all."
            )
        data = file.read_bytes()
        if b"PRIVATE KEY-----" in data:
            raise InputError(
                f"--attach {file}: holds a private key, with which any reader could sign. Leave it out."
            )
        attachments[f"{ATTACHMENT_FOLDER}/{file.name}"] = data
    return attachments


def kept_attachments(packages: Sequence[Path], given: Sequence[Path]) -> list[Path]:
    """Return the papers in earlier versions of a package, but for those that a given file replaces."""
    papers = (paper for package in packages for paper in sorted(package.glob(f"{ATTACHMENT_FOLDER}/*")))
    by_name = {paper.name.casefold(): paper for paper in papers}
    replaced = {file.name.casefold() for file in given}
    return [paper for name, paper in by_name.items() if name not in replaced]
