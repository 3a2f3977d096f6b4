"""Show where each model stands, and how it got there."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from governance.commands.render import unaltered_record
from governance.digests import digest_bytes
from governance.errors import InputError, suggest
from governance.evidence.reviews import read_judgements
from governance.outputs import check_folder, clear_leftovers, is_sealed, write_folder
from governance.record import RECORD_FILE, read_record
from governance.record.signoff import Judgements
from governance.report import check_formats
from governance.report.history import DATA, FILES, RunSummary, by_model, draw_history, limited
from governance.report.history.runs import SeriesKey


def history(
    folders: Sequence[Path], out: Path, *, formats: Collection[str] = ("html",), force: bool = False
) -> list[Path]:
    """Write the history. Each of `folders` is a run, a package, a record, or a folder of them.

    Only one record is in memory at a time.
    """
    for name in formats:
        if name not in FILES:
            raise InputError(f"'{name}' is not a format of the history. {suggest(name, FILES)}")
    check_formats(formats)
    check_folder(out, FILES.values(), force=force)
    files = _named(list(dict.fromkeys(file for folder in folders for file in _records(folder))))
    if not files:
        raise InputError(f"{folders[0]}: holds no record. Give the folders that `governance validate` wrote.")
    runs = []
    for own in by_model(_distinct_runs(files)).values():
        wanted = limited(own)
        runs += [_read_again(run, files[run.name], wanted) if run.lacks(wanted) else run for run in own]
    drawn = draw_history(runs, formats)
    write_folder(out, drawn, force=force, supersedes=FILES.values())
    return [out / name for name in drawn]


def _distinct_runs(files: Mapping[str, Path]) -> list[RunSummary]:
    """Return each run once, with the judgements of all its copies, such as its packages."""
    distinct: dict[str, RunSummary] = {}
    for name, file in files.items():
        data = read_record(file)[0]
        sha256 = digest_bytes(data).sha256
        run = distinct.get(sha256) or RunSummary.of(name, unaltered_record(data, file))
        judgements = read_judgements(file.parent) if file.name == RECORD_FILE else Judgements()
        distinct[sha256] = replace(run, sha256=sha256, judgements=run.judgements.merged(judgements))
    return list(distinct.values())


def _read_again(run: RunSummary, file: Path, wanted: Collection[SeriesKey]) -> RunSummary:
    fuller = RunSummary.of(run.name, unaltered_record(read_record(file)[0], file), wanted)
    return replace(fuller, sha256=run.sha256, judgements=run.judgements)


def _records(given: Path) -> Iterator[Path]:
    def is_run(folder: Path) -> bool:
        clear_leftovers(folder)
        return (folder / RECORD_FILE).exists() or is_sealed(folder)

    below = [] if is_run(given) else [child for child in sorted(given.glob("*/")) if is_run(child)]
    if not (below or is_run(given)) and (given / DATA).exists():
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
