import base64
import hashlib
import json
import shutil
from pathlib import Path

import pytest

from governance.errors import InputError
from governance.evidence import read_signoffs, sign_off, verify_folder


def approve(folder, signer=None, **changes):
    fields = {"role": "approver", "name": "Head of Model Risk", "verdict": "approve", "comment": None}
    return sign_off(folder, signer=signer, **fields | changes)


def test_signoffs_are_listed_in_order_and_leave_the_seal_intact(sealed, keys):
    folder = sealed()
    approve(folder, role="validator", comment="Zürich <b>only</b>")
    approve(folder, keys["approver"].signer)
    approve(folder, keys["approver"].signer)
    sha256 = hashlib.sha256((folder / "record.json").read_bytes()).hexdigest()
    good, problems = read_signoffs(folder, sha256, [keys["approver"].public])
    assert [(one.signoff.comment, one.trusted) for one in good] == [
        ("Zürich <b>only</b>", False),
        (None, True),
        (None, True),
    ]
    assert not problems
    found = verify_folder(folder, [keys["pipeline"].public])
    assert (found.ok, [one.trusted for one in found.signoffs]) == (True, [False] * 3)


def test_the_two_kinds_of_key_do_not_stand_in_for_each_other(sealed, keys):
    given = {"keys": [keys["pipeline"].public], "signoff_keys": [keys["approver"].public]}
    for run, person, ok in (
        ("pipeline", "approver", True),
        ("approver", "approver", False),
        ("pipeline", "pipeline", False),
        ("pipeline", None, False),
    ):
        folder = sealed(run, name=f"{run}-{person}")
        assert not verify_folder(folder, **given)
        approve(folder, keys[person].signer if person else None)
        assert verify_folder(folder, **given).ok == ok


@pytest.mark.parametrize("by", [None, "approver"])
def test_one_altered_byte_is_caught_and_named(sealed, keys, by):
    folder = sealed(None)
    path = approve(folder, keys[by].signer if by else None)
    data = path.read_bytes()
    for place in range(len(data)):
        path.write_bytes(data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :])
        found = verify_folder(folder)
        assert (found.problems[0].partition(": ")[0], found.signoffs) == (f"signoffs/{path.name}", ())


def test_stripped_moved_and_stray_files(sealed, keys, make_record):
    folder, other = sealed(), sealed(record=make_record(seed=1), name="other")
    path = approve(folder, keys["approver"].signer)
    path.write_bytes(base64.b64decode(json.loads(path.read_bytes())["payload"]))
    shutil.copy(approve(other), path.with_name("a.json"))
    shutil.copy(folder / "envelope.json", path.with_name("b.json"))
    path.with_name("c.txt").touch()
    messages = ("stripped", "another record", "not a statement of a signoff", "was added")
    for problem, message in zip(verify_folder(folder).problems, messages, strict=True):
        assert message in problem


def test_a_later_signoff_shows_that_an_earlier_one_is_gone(sealed, keys):
    folder = sealed()
    rejection = approve(folder, keys["validator"].signer, role="validator", verdict="reject")
    approve(folder, keys["approver"].signer)
    rejection.unlink()
    assert verify_folder(folder).problems == (
        f"signoffs/{rejection.name}: was removed or replaced: a later sign-off names it.",
    )


def test_a_key_that_is_given_for_one_role_signs_in_no_other(sealed, keys):
    folder, key = sealed(), keys["validator"]
    approve(folder, key.signer)
    assert verify_folder(folder, signoff_keys=[Path(f"approver={key.public}")])
    (problem,) = verify_folder(folder, signoff_keys=[Path(f"validator={key.public}")]).problems
    assert "given for the approver" in problem
    with pytest.raises(InputError, match="Did you mean 'approver'"):
        verify_folder(folder, signoff_keys=[Path(f"aprover={key.public}")])


@pytest.mark.parametrize(
    ("name", "key", "same"),
    [("head of  model risk", "validator", True), ("Another", "approver", True), ("Another", None, False)],
)
def test_one_person_in_two_roles_is_pointed_out(sealed, keys, name, key, same):
    folder = sealed()
    approve(folder, key and keys[key].signer, role="validator", name=name)
    approve(folder, key and keys["approver"].signer)
    found = verify_folder(folder)
    assert [checked.also_as for checked in found.signoffs] == (
        ["approver", "validator"] if same else [None] * 2
    )
    assert found.ok and any("both validator and approver" in note for note in found.notes) == same


def test_an_altered_folder_cannot_be_signed_off(sealed):
    folder = sealed()
    (folder / "report.html").write_text("edited")
    with pytest.raises(InputError, match=r"(?s)not intact.*report\.html"):
        approve(folder)
    assert not (folder / "signoffs").exists()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"name": " "}, "no name"),
        ({"name": "\udcff"}, "UTF-8"),
        ({"role": "owner"}, "'validator' or 'approver'"),
        ({"verdict": "yes"}, "verdict"),
        ({"comment": "x" * 30_000}, "limit"),
    ],
)
def test_bad_input(sealed, changes, message):
    with pytest.raises(InputError, match=message):
        approve(sealed(None), **changes)
