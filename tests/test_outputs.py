import errno
import os
import shutil
from pathlib import Path

import pytest

from governance import InputError
from governance.outputs import (
    add_files,
    clear_leftovers,
    staged_file,
    system_faults_as_input_errors,
    write_folder,
)


@pytest.mark.parametrize("fail_at", range(4))
def test_an_interrupted_replacement_leaves_the_old_files(tmp_path, monkeypatch, fail_at):
    write_folder(tmp_path, {"a": b"old", "b": b"old"})
    rename, calls = Path.rename, iter(range(99))

    def failing(source, target):
        if next(calls) == fail_at:
            raise KeyboardInterrupt
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", failing)
    with pytest.raises(KeyboardInterrupt):
        write_folder(tmp_path, {"a": b"new", "c": b"new"}, force=True, supersedes=["b"])
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {"a": b"old", "b": b"old"}


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def copies_before_each_step(folder, monkeypatch, action):
    """Return copies of the folder as a kill before each rename or removal would leave it."""
    copies = []

    def copying_first(step):
        def call(*arguments, **options):
            copies.append(shutil.copytree(folder, folder.with_name(f"{folder.name}-{len(copies)}")))
            return step(*arguments, **options)

        return call

    with monkeypatch.context() as patch:
        for name in ("rename", "unlink", "rmdir"):
            patch.setattr(os, name, copying_first(getattr(os, name)))
        action()
    return copies


@pytest.mark.parametrize(
    "change",
    [
        lambda out: write_folder(out, {"a": b"new", "c": b"new"}, force=True, supersedes=["b"]),
        lambda out: write_folder(out, {"a": b"new"}, force=True, keeps=["a", "b", "notes"]),
        lambda out: add_files(
            out, {"notes/2": b"new", "notes/3": b"new", "more/1": b""}, confirm=lambda: None
        ),
    ],
)
def test_after_a_kill_at_any_step_the_folder_is_as_before_or_as_after(tmp_path, monkeypatch, change):
    out = tmp_path / "out"
    write_folder(out, {"a": b"old", "b": b"old", "notes/1": b"old"})
    before = contents(out)
    killed = copies_before_each_step(out, monkeypatch, lambda: change(out))
    after = contents(out)
    # The command that clears up may be killed too.
    killed += copies_before_each_step(killed[2], monkeypatch, lambda: clear_leftovers(killed[2]))
    for folder in killed:
        clear_leftovers(folder)
        assert contents(folder) in (before, after) and not list(folder.glob(".*"))
    assert contents(killed[2]) == before != after


def test_a_file_that_is_being_written_stays_and_an_abandoned_one_goes(tmp_path):
    with staged_file(tmp_path / "scores.csv") as staged:
        staged.write_text("rows")
        shutil.copytree(staged.parents[1], tmp_path / ".governance-0123456789ab")
        write_folder(tmp_path / "out", {"a": b""})
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "scores.csv"]


def test_clearing_up_moves_nothing_from_outside_the_folder(tmp_path):
    work = tmp_path / "run/.governance-update"
    for name in ("old", "new"):
        (work / name).mkdir(parents=True)
    (work / "arrivals").write_text('["../mine"]')
    (tmp_path / "mine").touch()
    clear_leftovers(tmp_path / "run")
    assert (tmp_path / "mine").exists()


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (OSError(errno.ENOSPC, "full"), "Free some space"),
        (PermissionError(errno.EACCES, "closed", "runs/private"), "runs/private: cannot be used"),
        (RuntimeError(f"could not write (os error {errno.ENOSPC})"), "Free some space"),
    ],
)
def test_a_full_disk_or_a_closed_folder_is_bad_input(fault, message):
    with pytest.raises(InputError, match=message), system_faults_as_input_errors():
        raise ValueError("a library's own error") from fault
    with pytest.raises(FileNotFoundError), system_faults_as_input_errors():
        raise FileNotFoundError(errno.ENOENT, "a fault of ours")
