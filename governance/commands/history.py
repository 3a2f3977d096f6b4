"""Draw many runs on one page."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from governance.commands.render import unaltered_record
from governance.digests import digest_bytes
from governance.errors import InputError
from governance.outputs import check_folder, clear_leftovers, is_sealed, write_folder
from governance.record import RECORD_FILE, read_record
from governance.report.history import DATA, PAGE, RunSummary, by_model, draw_history, limited


def history(folders: Sequence[Path], out: Path, *, force: bool = False) -> list[Path]:
    """Write the history page. Each of `folders` is a run, a record, or a folder of runs.

    Only one record is in memory at a time.
    """
    check_folder(out, [PAGE, DATA], force=force)
    files = _named(list(dict.fromkeys(file for folder in folders for file in _records(folder))))
    if not files:
        raise InputError(f"{folders[0]}: holds no record. Give the folders that `governance validate` wrote.")
    distinct: dict[str, RunSummary] = {}
    for name, file in files.items():
        data = read_record(file)[0]
        # A package, or a report that was drawn again, holds a copy of its run's record.
        distinct.setdefault(digest_bytes(data).sha256, RunSummary.of(name, unaltered_record(data, file)))
    runs = []
    for own in by_model(distinct.values()).values():
        wanted = limited(own)
        for run in own:
            file = files[run.name]
            again = run.lacks(wanted)
            runs.append(
                RunSummary.of(run.name, unaltered_record(read_record(file)[0], file), wanted)
                if again
                else run
            )
    write_folder(out, draw_history(runs), force=force)
    return [out / PAGE, out / DATA]


def _records(given: Path) -> Iterator[Path]:
    def is_run(folder: Path) -> bool:
        clear_leftovers(folder)
        return (folder / RECORD_FILE).exists() or is_sealed(folder)

    below = [] if is_run(given) else [child for child in sorted(given.glob("*/")) if is_run(child)]
    if not (below or is_run(given)) and (given / PAGE).exists():
        return  # an earlier history, caught by reports/*
    for run in below or [given]:
        file = run / RECORD_FILE if run.is_dir() else run
        if is_sealed(run) and not file.exists():
            raise InputError(
                f"{run}: is a run whose {RECORD_FILE} is gone, and a history may not leave it out "
                "unsaid. Put the record back, or name the other runs."
            )
        yield file


def _named(files: Sequence[Path]) -> dict[str, Path]:
    """Name each run by its folder, with as many parent folders as make the name unique."""
    places = {}
    for file in files:
        whole = file.resolve()
        places[(whole.parent if file.name == RECORD_FILE else whole).parts] = file
    endings = Counter(parts[start:] for parts in places for start in range(len(parts)))

    def name(parts: tuple[str, ...]) -> str:
        shortest = (parts[-size:] for size in range(1, len(parts)) if endings[parts[-size:]] == 1)
        return Path(*next(shortest, parts)).as_posix()

    return {name(parts): file for parts, file in places.items()}
