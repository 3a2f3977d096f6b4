from pathlib import Path

import pytest

from governance.outputs import write_folder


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
