import base64
import hashlib
import json
import subprocess
import sys

import pytest

from governance.errors import InputError
from governance.evidence import load_signer, verify_folder


def test_the_statement_is_in_toto_and_covers_every_output_and_input(sealed, model_file):
    folder = sealed(None)
    statement = json.loads((folder / "statement.json").read_bytes())
    assert list(statement) == ["_type", "subject", "predicateType", "predicate"]
    assert statement["_type"] == "https://in-toto.io/Statement/v1"
    assert statement["subject"] == [
        {"name": name, "digest": {"sha256": hashlib.sha256((folder / name).read_bytes()).hexdigest()}}
        for name in ("plan.yaml", "record.json", "report.html")
    ]
    assert [(read["role"], read["digest"]["sha256"]) for read in statement["predicate"]["inputs"]] == [
        ("model", hashlib.sha256(model_file.read_bytes()).hexdigest()),
        ("policy", "b" * 64),
    ]


def test_openssl_verifies_the_envelope(sealed, keys, openssl, tmp_path):
    folder = sealed()
    envelope = json.loads((folder / "envelope.json").read_bytes())
    body, (signature,) = base64.b64decode(envelope["payload"]), envelope["signatures"]
    assert (body, envelope["payloadType"]) == (
        (folder / "statement.json").read_bytes(),
        "application/vnd.in-toto+json",
    )
    # The pre-authentication encoding of the DSSE protocol, version 1.
    (tmp_path / "pae").write_bytes(b"DSSEv1 28 application/vnd.in-toto+json %d %b" % (len(body), body))
    (tmp_path / "sig").write_bytes(base64.b64decode(signature["sig"]))
    check = ("pkeyutl", "-verify", "-pubin", "-rawin", "-in", tmp_path / "pae", "-sigfile", tmp_path / "sig")
    assert b"Verified Successfully" in openssl(*check, "-inkey", keys["pipeline"].public)
    with pytest.raises(subprocess.CalledProcessError):
        openssl(*check, "-inkey", keys["approver"].public)
    der = openssl("pkey", "-pubin", "-in", keys["pipeline"].public, "-outform", "DER")
    assert signature["keyid"] == hashlib.sha256(der).hexdigest()


def test_an_unsigned_run_imports_no_cryptography(sealed):
    script = (
        "import pathlib, sys; from governance.evidence import *; "
        "seal({}, verify_folder(pathlib.Path(sys.argv[1])).record, None); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script, sealed(None)], text=True).split()
    assert not {"cryptography", "securesystemslib"} & set(modules)


def test_an_encrypted_key_takes_its_passphrase_from_the_environment(keys, openssl, tmp_path, monkeypatch):
    path = tmp_path / "locked.pem"
    openssl("pkey", "-in", keys["pipeline"].private, "-aes256", "-passout", "pass:right", "-out", path)
    for passphrase, message in (("", "is encrypted"), ("wrong", "cannot be opened")):
        monkeypatch.setenv("GOVERNANCE_KEY_PASSPHRASE", passphrase)
        with pytest.raises(InputError, match=f"{message}.*GOVERNANCE_KEY_PASSPHRASE"):
            load_signer(path)
    monkeypatch.setenv("GOVERNANCE_KEY_PASSPHRASE", "right")
    assert load_signer(path).public == keys["pipeline"].signer.public


def test_other_keys_are_refused_by_kind(keys, openssl, sealed, tmp_path):
    pair, folder = keys["pipeline"], sealed()
    curve = openssl("genpkey", "-algorithm", "EC", "-pkeyopt", "ec_paramgen_curve:P-256")
    (tmp_path / "curve").write_bytes(curve)

    def as_public(path):
        return verify_folder(folder, [path])

    for use, data, message in (
        (load_signer, pair.public.read_bytes(), "is a public key"),
        (load_signer, curve, "not an Ed25519 key"),
        (load_signer, b"-----BEGIN OPENSSH PRIVATE KEY-----\n", "OpenSSH"),
        (load_signer, b"key", "not a private key"),
        (load_signer, b"", "is empty"),
        (as_public, pair.private.read_bytes(), "is a private key"),
        (as_public, openssl("pkey", "-in", tmp_path / "curve", "-pubout"), "not an Ed25519 key"),
        (as_public, b"ssh-ed25519 AAAA", "OpenSSH"),
        (as_public, pair.public.read_bytes() * 2, "several keys"),
        (as_public, b"\xff", "not a public key"),
    ):
        (tmp_path / "key").write_bytes(data)
        with pytest.raises(InputError, match=message):
            use(tmp_path / "key")
    with pytest.raises(InputError, match="cannot be read"):
        load_signer(tmp_path / "absent")


def test_a_key_given_in_place_of_its_path_is_not_echoed(keys, tmp_path):
    text = keys["pipeline"].private.read_text()
    with pytest.raises(InputError, match="in place of its path") as refusal:
        load_signer(tmp_path / text)
    assert text.splitlines()[1][-20:] not in str(refusal.value)
