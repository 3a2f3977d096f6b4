import hashlib

import pytest

from governance import digests
from governance.digests import Watched, digest
from governance.errors import InputError


@pytest.fixture
def folder(tmp_path):
    for name in ("table/a", "other"):
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "part").write_bytes(b"rows")
    return tmp_path / "table"


def test_the_hash_covers_a_linked_folder(folder):
    (folder / "b").symlink_to("../other")
    part = hashlib.sha256(b"rows").hexdigest()
    assert digest(folder).sha256 == hashlib.sha256(f"{part}  a/part\n{part}  b/part\n".encode()).hexdigest()


@pytest.mark.parametrize(
    ("target", "words"), [(".", "twice"), ("a", "twice"), ("gone", "cannot be read"), ("b", "cannot be read")]
)
def test_a_link_that_loops_repeats_or_leads_nowhere(folder, target, words):
    (folder / "b").symlink_to(target)
    with pytest.raises(InputError, match=words):
        digest(folder)


@pytest.mark.parametrize("name", ["", "a/part"])
def test_a_change_is_found_where_the_file_system_shows_none(folder, monkeypatch, name):
    monkeypatch.setattr(digests, "_file_stats", lambda path: [])
    monkeypatch.setattr(digests, "BLOCK_BYTES", 3)
    watched = Watched(folder / name)
    assert watched.confirm().size == 4
    (folder / "a/part").write_bytes(b"rowz")
    with pytest.raises(InputError, match="changed during the run"):
        watched.confirm()
