"""Draw many runs on one page."""

from collections.abc import Sequence
from pathlib import Path

from governance import report
from governance.commands.render import unaltered_record
from governance.errors import InputError
from governance.outputs import check_folder, write_folder
from governance.record import RECORD_FILE, Record, read_record

HISTORY_FILE = "history.html"


def history(folders: Sequence[Path], out: Path, *, force: bool = False) -> Path:
    """Each of `folders` is a run, a record, or a folder of runs."""
    check_folder(out, [HISTORY_FILE], force=force)
    runs: dict[Path, Record] = {}
    for folder in folders:
        below = [] if (folder / RECORD_FILE).exists() else sorted(folder.glob(f"*/{RECORD_FILE}"))
        if not below and (folder / HISTORY_FILE).exists() and not (folder / RECORD_FILE).exists():
            continue  # an earlier history, caught by reports/*
        for found in below or [folder]:
            data, name = read_record(found)
            runs[Path(name).resolve()] = unaltered_record(data, Path(name))
    if not runs:
        raise InputError(f"{folders[0]}: holds no record. Give the folders that `governance validate` wrote.")
    page = report.draw_history([(path.parent.name, record) for path, record in runs.items()])
    write_folder(out, {HISTORY_FILE: page}, force=force)
    return out / HISTORY_FILE
