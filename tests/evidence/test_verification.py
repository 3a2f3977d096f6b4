import hashlib
import json
import os
import re
import shutil

import pytest

from governance.errors import InputError
from governance.evidence import seal, verify_folder


def named(verification):
    return {problem.partition(": ")[0] for problem in verification.problems}


def test_an_intact_folder(sealed, keys, make_record):
    folder = sealed()
    keyed, keyless = (
        verify_folder(folder, [keys["approver"].public, keys["pipeline"].public]),
        verify_folder(folder),
    )
    assert (bool(keyed), keyed.signed, keyed.record) == (True, True, make_record())
    assert (keyless.ok, keyless.signed) == (True, False)
    assert "Hashes alone do not show who made" in keyless.notes[0]


@pytest.mark.parametrize(("by", "with_key"), [(None, False), ("pipeline", False), ("pipeline", True)])
def test_one_altered_byte_anywhere_is_caught_and_named(sealed, keys, by, with_key):
    folder, given = sealed(by), [keys["pipeline"].public] if with_key else []
    for path in folder.iterdir():
        data = path.read_bytes()
        for place in range(0, len(data), 50 if path.name == "record.json" else 3 if with_key else 1):
            byte = b"\t" if data[place] in b" \n" else bytes([data[place] ^ 1])
            path.write_bytes(data[:place] + byte + data[place + 1 :])
            found = verify_folder(folder, given)
            assert (named(found), bool(found), found.signed) == ({path.name}, False, False), place
        for changed in (data + b"\n", data[:-1], b""):
            path.write_bytes(changed)
            assert named(verify_folder(folder, given)) == {path.name}
        path.unlink()
        assert named(verify_folder(folder, given)) == {path.name}
        path.write_bytes(data)


def test_an_altered_record_is_not_handed_on(sealed):
    path = sealed() / "record.json"
    path.write_bytes(path.read_bytes().replace(b'"seed": 0', b'"seed": 1'))
    found = verify_folder(path.parent)
    assert (named(found), found.record) == ({"record.json"}, None)


def test_everything_that_is_added_is_named(sealed, tmp_path):
    folder = sealed()
    (folder / ".hidden").touch()
    (folder / "two\nlines").touch()
    (folder / "empty").mkdir()
    (folder / "signoffs").symlink_to(tmp_path)
    os.mkfifo(folder / "pipe")
    (folder / "report.html").rename(tmp_path / "moved")
    (folder / "report.html").symlink_to(tmp_path / "moved")
    assert named(verify_folder(folder)) == {
        ".hidden",
        "two\\nlines",
        "empty",
        "signoffs",
        "pipe",
        "report.html",
    }


def test_a_name_in_the_statement_cannot_lead_outside(sealed):
    assert verify_folder(sealed(extra={"../outside": b"x"})).problems == ("../outside: was removed.",)


def test_another_signer_or_none_fails_with_a_key(sealed, keys):
    for by, message in (("approver", "signed by another key"), (None, "no valid signature")):
        found = verify_folder(sealed(by, name=str(by)), [keys["pipeline"].public])
        assert (found.ok, found.signed) == (False, False)
        assert message in found.problems[0]


@pytest.mark.parametrize("signatures", [[], [{"keyid": "", "sig": ""}], None, [1]])
def test_a_stripped_signature(sealed, keys, signatures):
    path = sealed() / "envelope.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"signatures": signatures}))
    for given in ([], [keys["pipeline"].public]):
        assert named(verify_folder(path.parent, given)) == {"envelope.json"}


def test_a_folder_that_is_sealed_again_cannot_keep_its_envelope(sealed, keys):
    genuine, edited = sealed(), sealed(None, name="edited", extra={"report.html": b"<p>Edited</p>"})
    shutil.copy(genuine / "envelope.json", edited)
    assert named(verify_folder(edited, [keys["pipeline"].public])) == {"statement.json", "report.html"}


def test_a_seal_must_cover_the_record(tmp_path, make_record):
    (tmp_path / "statement.json").write_bytes(seal({}, make_record(), None)["statement.json"])
    assert "does not cover record.json" in verify_folder(tmp_path).problems[0]


def test_an_intact_seal_or_record_of_a_newer_format_is_refused(sealed):
    path = sealed(None) / "statement.json"
    blank = re.sub(rb'(?<="checksum": ")\w+', b"0" * 64, path.read_bytes()).replace(
        b'"format": 1', b'"format": 2'
    )
    path.write_bytes(blank.replace(b"0" * 64, hashlib.sha256(blank).hexdigest().encode()))
    for folder in (path.parent, sealed(name="newer", extra={"record.json": b'{"format": 99}'})):
        with pytest.raises(InputError, match=r"format (2|99).*Upgrade"):
            verify_folder(folder)


def test_what_is_not_a_run(tmp_path):
    assert "not a folder that a run sealed" in verify_folder(tmp_path).problems[0]
    with pytest.raises(InputError, match="is not a folder"):
        verify_folder(tmp_path / "absent")
