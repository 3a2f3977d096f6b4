"""A bundle's files, and the manifest that lists their hashes.

Formats:
1. The first.
2. Adds training_rows.json, and categories that are stored as digests.
"""

import json
from collections.abc import Mapping
from pathlib import Path

from governance.digests import digest_bytes
from governance.errors import InputError
from governance.models.bundle.members import MEMBERS

FORMAT = 2
MANIFEST = "bundle.json"
ENSEMBLE = "ensemble.json"
REFERENCE = "reference.json"
TRAINING_ROWS = "training_rows.json"
FILE_NAMES = (MANIFEST, ENSEMBLE, REFERENCE, TRAINING_ROWS, *(member.file for member in MEMBERS.values()))


def damaged(folder: Path, fault: str) -> InputError:
    return InputError(
        f"{folder}: the bundle is damaged: {fault}. Restore it from a good copy, or train it again."
    )


def with_manifest(files: Mapping[str, bytes]) -> dict[str, bytes]:
    hashes = {name: digest_bytes(files[name]).sha256 for name in sorted(files)}
    number = FORMAT if TRAINING_ROWS in files else 1
    manifest = json.dumps({"format": number, "sha256": hashes}, indent=2) + "\n"
    return {**files, MANIFEST: manifest.encode()}


def read_files(folder: Path) -> dict[str, bytes]:
    """Return the listed files. Each is read once, so the bytes that were checked are those that score."""
    if not folder.is_dir():
        raise InputError(f"{folder}: is not a folder. Give the folder that `governance train` wrote.")
    manifest = _read(folder, MANIFEST)
    hashes = _listed_hashes(folder, manifest)
    files = {name: _read(folder, name) for name in hashes}
    if altered := [name for name, data in files.items() if digest_bytes(data).sha256 != hashes[name]]:
        raise damaged(folder, f"the SHA-256 of {' and '.join(altered)} is not the one that {MANIFEST} lists")
    if with_manifest(files)[MANIFEST] != manifest:
        raise damaged(folder, f"{MANIFEST} has been edited")
    return files


def _listed_hashes(folder: Path, manifest: bytes) -> dict[str, object]:
    try:
        content = json.loads(manifest)
    except (ValueError, RecursionError) as error:
        raise damaged(folder, f"{MANIFEST} is not valid JSON") from error
    match content:
        case {"format": int(number)} if number > FORMAT:
            raise InputError(
                f"{folder / MANIFEST}: the bundle has format {number}, which is newer than format {FORMAT}, "
                "the latest that this release reads. Upgrade model-governance."
            )
        case {"sha256": dict(hashes)} if set(hashes) <= set(FILE_NAMES):
            return hashes
    raise damaged(folder, f"{MANIFEST} does not list a bundle's files")


def _read(folder: Path, name: str) -> bytes:
    path = folder / name
    try:
        if not path.is_file():
            raise damaged(folder, f"{name} is missing")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check its permissions.") from error
