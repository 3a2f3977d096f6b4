"""Ed25519 keys in PEM, as OpenSSL writes them."""

import base64
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from governance.digests import digest_bytes
from governance.errors import InputError, suggest
from governance.record.signoff import SignoffRole

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

PASSPHRASE_VARIABLE = "GOVERNANCE_KEY_PASSPHRASE"
_MAX_BYTES = 100_000
_MAKE = "Make one with: openssl genpkey -algorithm ed25519 -out key.pem"
_UNSET = "If the key comes from a CI variable, check that this job is given it: a merge request often is not."
_DERIVE = "Get it from the private key with: openssl pkey -in key.pem -pubout -out key.pub"


@dataclass(frozen=True)
class PublicKey:
    der: bytes
    """SubjectPublicKeyInfo."""

    @property
    def id(self) -> str:
        return digest_bytes(self.der).sha256

    @property
    def text(self) -> str:
        """The line that a PEM file holds between its markers."""
        return base64.b64encode(self.der).decode()


@dataclass(frozen=True)
class Signer:
    public: PublicKey
    private: "Ed25519PrivateKey" = field(repr=False)


SignoffKeys = set[tuple[str | None, PublicKey]]
"""Each key with the role that it is given for, or with None if it may sign in any."""


def load_signer(path: Path) -> Signer:
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
    from cryptography.hazmat.primitives.serialization import load_pem_private_key

    data = _read(path, _MAKE)
    if b"PUBLIC KEY-----" in data and b"PRIVATE KEY-----" not in data:
        raise InputError(f"{path}: is a public key, which cannot sign. Give the private key.")
    passphrase = None
    if b"BEGIN ENCRYPTED" in data or b",ENCRYPTED" in data:
        passphrase = os.fsencode(os.environ.get(PASSPHRASE_VARIABLE, ""))
        if not passphrase:
            raise InputError(f"{path}: is encrypted. Put its passphrase in {PASSPHRASE_VARIABLE}.")
    try:
        key = load_pem_private_key(data, passphrase)
    except (ValueError, TypeError, UnsupportedAlgorithm) as error:
        if passphrase:
            raise InputError(
                f"{path}: cannot be opened with the passphrase in {PASSPHRASE_VARIABLE}. Check it."
            ) from error
        raise InputError(f"{path}: is not a private key in PEM form. {_MAKE}") from error
    if not isinstance(key, Ed25519PrivateKey):
        raise InputError(f"{path}: is not an Ed25519 key ({type(key).__name__}). {_MAKE}")
    return Signer(_public(key.public_key()), key)


def load_public_keys(paths: Sequence[Path]) -> set[PublicKey]:
    return {_load_public_key(path) for path in paths}


def load_signoff_keys(given: Sequence[Path]) -> SignoffKeys:
    """Load the public keys for sign-offs, each given as FILE or ROLE=FILE."""
    return {(role, _load_public_key(file)) for role, file in map(_role_and_file, given)}


def _role_and_file(given: Path) -> tuple[str | None, Path]:
    role, equals, file = str(given).partition("=")
    roles = get_args(SignoffRole)
    if equals and role.casefold() in roles:
        return role.casefold(), Path(file).expanduser()
    if equals and role.isalpha() and not given.exists():
        raise InputError(f"--signoff-key: '{role}' is not a role. {suggest(role, roles)}")
    return None, given


def _load_public_key(path: Path) -> PublicKey:
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
    from cryptography.hazmat.primitives.serialization import load_pem_public_key

    data = _read(path, f"Give an Ed25519 public key in PEM form. {_DERIVE}")
    if b"PRIVATE KEY-----" in data:
        raise InputError(f"{path}: is a private key, and checking takes only the public one. {_DERIVE}")
    if data.count(b"-----BEGIN") > 1:
        raise InputError(f"{path}: holds several keys. Keep each in a file of its own.")
    try:
        key = load_pem_public_key(data)
    except (ValueError, UnsupportedAlgorithm) as error:
        raise InputError(f"{path}: is not a public key in PEM form. {_DERIVE}") from error
    if not isinstance(key, Ed25519PublicKey):
        raise InputError(
            f"{path}: is not an Ed25519 key ({type(key).__name__}). Give the signer's public key."
        )
    return _public(key)


def _public(key: "Ed25519PublicKey") -> PublicKey:
    from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

    return PublicKey(key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo))


def _read(path: Path, remedy: str) -> bytes:
    if "-----BEGIN" in str(path):
        raise InputError("A key's text was given in place of its path. Save it to a file, and give that.")
    if path == Path():
        raise InputError(f"The key's path is empty. {_UNSET}")
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_BYTES)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the key's path.") from error
    if not data.strip():
        raise InputError(f"{path}: is empty. {_UNSET}")
    if b"BEGIN OPENSSH" in data or data.startswith((b"ssh-", b"ecdsa-")):
        raise InputError(f"{path}: is an OpenSSH key, and only OpenSSL's PEM form is read. {remedy}")
    return data
