"""in-toto statements (v1) that show any change to their own bytes.

A statement carries a checksum: the SHA-256 of its bytes with the checksum's digits set to zero. It proves
nothing about who wrote it, but it tells a damaged statement from a damaged report, and from a newer format.
Every later format must keep that rule, and the `format` number beside it.
"""

import base64
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from governance.digests import digest_bytes
from governance.errors import InputError
from governance.evidence.keys import PublicKey
from governance.outputs import PREDICATE_PREFIX

StatementKind = Literal["validation", "signoff", "package"]
FORMATS: dict[StatementKind, int] = {"validation": 1, "signoff": 3, "package": 3}
"""The newest of each kind. A package starts at 2, so that a reader without packages asks for an upgrade.

At 3, a package has a trail, and its copy of the run leaves out the reports.
"""
STATEMENT_TYPE = "https://in-toto.io/Statement/v1"

_CHECKSUM = re.compile(rb'(?<=\n  "checksum": ")[0-9a-f]{64}(?=")')
_BLANK = "0" * 64


class DamageError(Exception):
    """A file is not as it was written. The message continues a sentence that starts with its name."""


@dataclass(frozen=True)
class Statement:
    data: bytes
    kind: StatementKind
    subjects: Mapping[str, str]
    """The SHA-256 of each file, by name."""
    predicate: Mapping[str, Any]
    signer: PublicKey | None
    """The key that it says it is signed with."""


def write_statement(
    kind: StatementKind, subjects: Mapping[str, str], predicate: Mapping[str, Any], signer: PublicKey | None
) -> bytes:
    """Serialise a statement with its checksum. `predicate` may override the format number."""
    predicate = {"format": FORMATS[kind], **predicate}
    tree = {
        "_type": STATEMENT_TYPE,
        "subject": [{"name": name, "digest": {"sha256": subjects[name]}} for name in sorted(subjects)],
        "predicateType": _predicate_type(kind, predicate["format"]),
        "predicate": {**predicate, "signer": signer and signer.text, "checksum": _BLANK},
    }
    data = json.dumps(tree, indent=1).encode() + b"\n"
    return _CHECKSUM.sub(digest_bytes(data).sha256.encode(), data)


def read_statement(data: bytes, kinds: Sequence[StatementKind], name: str) -> Statement:
    """Parse a statement. Raise DamageError if it was altered, and InputError if its format is too new."""
    if _CHECKSUM.findall(data) != [digest_bytes(_CHECKSUM.sub(_BLANK.encode(), data)).sha256.encode()]:
        raise DamageError("was altered: it does not match its own checksum.")
    try:
        tree = json.loads(data)
        predicate = tree["predicate"]
        version, named = predicate["format"], tree["predicateType"]
        kind = next((known for known in FORMATS if named.startswith(f"{PREDICATE_PREFIX}{known}:")), None)
        check_format(version, FORMATS[kind] if kind else 1, name)
        if (
            not kind
            or kind not in kinds
            or (tree["_type"], named) != (STATEMENT_TYPE, _predicate_type(kind, version))
        ):
            raise DamageError(f"was replaced: it is not a statement of a {kinds[0]}.")
        subjects = {str(entry["name"]): str(entry["digest"]["sha256"]) for entry in tree["subject"]}
        if len(subjects) < len(tree["subject"]):
            raise DamageError("was altered: it names a file twice.")
        signer = None if predicate["signer"] is None else PublicKey(base64.b64decode(predicate["signer"]))
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise DamageError("was altered: it is not a well-formed statement.") from error
    return Statement(data, kind, subjects, predicate, signer)


def check_format(version: int, newest: int, name: str) -> None:
    if version > newest:
        raise InputError(
            f"{name}: is of format {version}, and this release reads up to format {newest}. "
            "Upgrade model-governance to check it."
        )


def _predicate_type(kind: StatementKind, version: int) -> str:
    return f"{PREDICATE_PREFIX}{kind}:v{version}"
