"""DSSE envelopes around statements. securesystemslib signs and verifies."""

import json
from collections.abc import Sequence
from typing import Any

from governance.evidence.keys import PublicKey, Signer
from governance.evidence.statement import DamageError, Statement, StatementKind, read_statement

PAYLOAD_TYPE = "application/vnd.in-toto+json"


def write_envelope(statement: bytes, signer: Signer) -> bytes:
    from securesystemslib.dsse import Envelope
    from securesystemslib.signer import CryptoSigner

    envelope = Envelope(statement, PAYLOAD_TYPE, {})
    envelope.sign(CryptoSigner(signer.private, _library_key(signer.public)))
    return _serialise(envelope)


def read_envelope(data: bytes, kinds: Sequence[StatementKind], name: str) -> Statement:
    """Return the statement, if the key that it names has signed it. Whose key that is, the caller decides."""
    from cryptography.exceptions import UnsupportedAlgorithm
    from securesystemslib.dsse import Envelope
    from securesystemslib.exceptions import Error
    from securesystemslib.signer import Signature

    try:
        envelope = Envelope.from_dict(json.loads(data))
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError, Error) as error:
        raise DamageError("was altered: it is not a well-formed envelope.") from error
    statement = read_statement(envelope.payload, kinds, name)
    if statement.signer is None:
        raise DamageError("was added: the statement in it is of an unsigned run.")
    key_id = statement.signer.id
    try:
        envelope.verify([_library_key(statement.signer)], threshold=1)
    except (ValueError, UnsupportedAlgorithm, Error) as error:
        raise DamageError("was altered: its signature is missing or does not match.") from error
    # A signature covers neither white space, nor spare bits of base64, nor other fields.
    signature = Signature(key_id, envelope.signatures[key_id].signature)
    if data != _serialise(Envelope(statement.data, PAYLOAD_TYPE, {key_id: signature})):
        raise DamageError("was altered: its signature holds, but the file is not as it was written.")
    return statement


def _serialise(envelope: Any) -> bytes:
    return json.dumps(envelope.to_dict(), indent=1, sort_keys=True).encode() + b"\n"


def _library_key(key: PublicKey) -> Any:
    from cryptography.hazmat.primitives.serialization import load_der_public_key
    from securesystemslib.signer import SSlibKey

    return SSlibKey.from_crypto(load_der_public_key(key.der), keyid=key.id, scheme="ed25519")
