import errno
import os
import subprocess
import sys
import tempfile

import polars as pl
import pytest

from governance.outputs import staged_file
from governance.private_folders import PREFIX, PrivateFolder, clear_abandoned
from governance.run.row_files import written
from governance.tables.stores.scratch import Scratch

HOLDER = """
import runpy, sys
folder = runpy.run_path(sys.argv[1])["PrivateFolder"](sys.argv[2])
(folder.path / "part").mkdir()
(folder.path / "part" / "rows").write_text("4111")
print(flush=True)
input()
"""


@pytest.fixture
def home(tmp_path, monkeypatch):
    (tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))
    return tmp_path / "tmp"


@pytest.fixture
def hold():
    """Start another process, which keeps rows in a private folder until it is killed."""
    processes = []

    def start(home):
        command = [sys.executable, "-c", HOLDER, sys.modules[PrivateFolder.__module__].__file__, home]
        processes.append(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        processes[-1].stdout.readline()
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.communicate()


def kill(process):
    process.kill()
    process.wait()


def test_a_killed_runs_rows_are_cleared_and_a_live_runs_are_not(home, hold):
    live = hold(home)
    (live_rows,) = home.rglob("rows")
    kill(hold(home))
    assert len(list(home.rglob("rows"))) == 2
    clear_abandoned()
    assert list(home.rglob("rows")) == [live_rows]
    kill(live)
    clear_abandoned()
    assert not list(home.iterdir())


def test_a_new_run_clears_the_temporary_folder_and_the_snapshots_folder(home, hold, tmp_path):
    kept = tmp_path / "kept"
    kept.mkdir()
    for process in (hold(home), hold(kept)):
        kill(process)
    Scratch(kept)
    assert not [*home.iterdir(), *kept.iterdir()]


def test_another_run_in_this_process_keeps_its_rows(home):
    scratch = Scratch()
    with scratch.folder() as folder:
        clear_abandoned()
        assert folder.is_dir()
        assert folder.parent.stat().st_mode & 0o777 == 0o700
    scratch.close()
    assert not list(home.iterdir())


def test_only_our_own_folders_are_cleared(home, tmp_path):
    (tmp_path / "theirs" / "data").mkdir(parents=True)
    (tmp_path / "theirs" / "lock").touch()
    (home / f".{PREFIX}link").symlink_to(tmp_path / "theirs")
    (home / f".{PREFIX}starting").mkdir()
    clear_abandoned()
    assert len(list(home.iterdir())) == 2
    assert (tmp_path / "theirs" / "data").is_dir()


def test_a_live_folder_stays_on_a_file_system_without_locks(home, monkeypatch):
    def unsupported(*arguments):
        raise OSError(errno.ENOSYS, "Function not implemented")

    with monkeypatch.context() as patch:
        patch.setattr("fcntl.flock", unsupported)
        folder = PrivateFolder()
    clear_abandoned()
    assert folder.path.is_dir()
    folder.remove()
    assert not list(home.iterdir())


@pytest.mark.parametrize("name", ["rows.csv", "rows.parquet"])
def test_a_file_of_rows_is_private_even_where_it_replaces_a_public_one(tmp_path, name):
    out = tmp_path / name
    out.touch(mode=0o644)
    umask = os.umask(0o022)
    try:
        with staged_file(out, force=True) as staged:
            list(written(iter([pl.DataFrame({"id": [1]})]), staged))
    finally:
        os.umask(umask)
    assert out.stat().st_size
    assert out.stat().st_mode & 0o777 == 0o600
