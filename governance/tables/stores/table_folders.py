"""Tell a table's rows from the other files in its folder.

A table format leaves replaced and deleted rows on disk, and only its log says which are live. Such a folder
is never read as a pile of files. Names here are relative to the folder, with forward slashes.
"""

import json
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from governance.digests import list_files
from governance.errors import InputError
from governance.tables.table import quoted

DELTA_LOG = "_delta_log"
_EXPORT = "Export the table with the engine that wrote it, or read it with a query."
_FORMATS = {
    "a Delta table": DELTA_LOG,
    "a Hudi table": r"\.hoodie|\.hoodie_partition_metadata(\.\w+)?",
    "an Iceberg table": r"metadata/[^/]*\.metadata\.json(\.gz)?",
    "a Paimon table": r"snapshot/snapshot-\d+",
    "a transactional Hive table": r"(base_\d{7,}|(delete_)?delta_\d{7,}_\d{7,})(_v?\d+)*(?=/)",
    "a DuckLake table": r"ducklake-[-0-9a-f]{36}(-delete)?\.parquet",
    "the output of a Spark stream": r"_spark_metadata",
}
_MARK = re.compile(
    f"(?:^|/)(?:{'|'.join(f'(?P<_{at}>{mark})' for at, mark in enumerate(_FORMATS.values()))})(?:/|$)"
)
_SKIPPED = re.compile(r"(?:^|/)(?:\.|_[^/=]*(?:/|$))|(?:\._COPYING_|_\$folder\$)$")
_SUMMARY = re.compile(r"(?:^|/)_(?:common_)?metadata$")
_HUDI_FILE = re.compile(r"(.+)_\d+-\d+-\d+_\d{14,17}\.parquet")
_TRANSACTION = re.compile(r"_(started|committed)_(\w+)")


def is_skipped(name: str) -> bool:
    """Whether Spark and Arrow pass over a file, as they do below a leading dot or underscore."""
    return bool(_SKIPPED.search(name))


def is_summary(name: str) -> bool:
    """Whether a Parquet file holds only other files' footers."""
    return bool(_SUMMARY.search(name))


def holds_rows(file: Path) -> bool:
    """Whether a file is Parquet, and not a summary of other files' footers."""
    with suppress(OSError), file.open("rb") as data:
        return data.read(4) == b"PAR1" and not is_summary(file.name)
    return False


def refuse_marked(names: Iterable[str], shown: str) -> None:
    """Refuse a listing that shows a table format."""
    for name in names:
        if mark := _MARK.search(name):
            what = list(_FORMATS)[int(str(mark.lastgroup)[1:])]
            own = "Give the Delta table's own folder, and choose rows with `where`."
            raise InputError(
                f"has files of {what} (see {quoted(name[: mark.end()])}), "
                "and they may hold rows that were replaced, deleted or never committed.",
                own if mark["_0"] else _EXPORT,
                place=shown,
            )


def live_names(names: Sequence[str], read: Callable[[str], bytes], shown: str) -> list[str]:
    """Return the files that hold the table's rows, out of a whole listing. `read` gives a file's bytes."""
    refuse_marked(names, shown)
    if any("/_temporary/" in f"/{name}" or name.endswith("._COPYING_") for name in names):
        raise InputError(
            "holds _temporary or ._COPYING_, so it is still being written.",
            "Wait, or export it again.",
            place=shown,
        )
    stale = set(_uncommitted(names, read, shown))
    live = [name for name in names if name not in stale and not is_skipped(name)]
    groups = Counter(match[1] for name in live if (match := _HUDI_FILE.fullmatch(name)))
    if twice := [group for group, versions in groups.items() if versions > 1]:
        raise InputError(f"holds several versions of the Hudi file {quoted(twice[0])}.", _EXPORT, place=shown)
    return live


def live_files(folder: Path, shown: str) -> list[str]:
    """Return the files that hold a local folder's rows, in name order."""
    _refuse_managed_parents([folder], shown)
    names = list_files(folder, hidden=True, is_optional=is_skipped)
    live = live_names(names, lambda name: (folder / name).read_bytes(), shown)
    _refuse_skipped_rows(folder, filter(is_skipped, names), live, shown)
    return live


def live_matches(root: Path, files: Sequence[Path], shown: str) -> list[Path]:
    """Return those of a glob's files that hold live rows, judging each by what lies beside and above it."""
    folders = list(dict.fromkeys(file.parent for file in files))
    _refuse_managed_parents(folders, shown)
    names = {file.relative_to(root).as_posix(): file for file in files}
    commits = (
        (folder / name).relative_to(root).as_posix()
        for folder in folders
        for name in _entries(folder)
        if _TRANSACTION.fullmatch(name)
    )
    live = live_names([*names, *commits], lambda name: (root / name).read_bytes(), shown)
    if hidden := next((name for name in names if is_skipped(name) and "/_" in f"/{name}"), None):
        raise skipped_rows(hidden, shown)
    return [names[name] for name in live]


def _refuse_managed_parents(folders: Iterable[Path], shown: str) -> None:
    """Refuse a folder inside a managed table, whose log is further up."""
    paths = (
        path for folder in folders for path in (folder.resolve(), Path(os.path.normpath(folder.absolute())))
    )
    for parent in dict.fromkeys(above for path in paths for above in (path, *path.parents)):
        logs = [name for name in (DELTA_LOG, ".hoodie", "_spark_metadata") if os.path.isdir(parent / name)]  # noqa: PTH112
        logs += [f"{below}/{name}" for below in ("metadata", "snapshot") for name in _entries(parent / below)]
        refuse_marked((f"{parent.name}/{name}" for name in logs), shown)


def _entries(folder: Path) -> list[str]:
    with suppress(OSError):
        return os.listdir(folder)  # noqa: PTH208
    return []


def _refuse_skipped_rows(folder: Path, skipped: Iterable[str], live: Sequence[str], shown: str) -> None:
    if hidden := [name for name in skipped if holds_rows(folder / name)]:
        read = {(folder / name).resolve() for name in live}
        if name := next((name for name in hidden if (folder / name).resolve() not in read), None):
            raise skipped_rows(name, shown)


def skipped_rows(name: str, shown: str) -> InputError:
    return InputError(
        f"holds {quoted(name)}, which has rows but is hidden: Spark and Arrow skip a name that starts with "
        "a dot or an underscore, and other readers do not.",
        "If its rows belong to the table, rename it; if not, move it out.",
        place=shown,
    )


def _uncommitted(names: Sequence[str], read: Callable[[str], bytes], shown: str) -> Iterator[str]:
    """Yield what Databricks hides: files that a commit removed, or that their own transaction did not add."""
    split = [(name[: name.rfind("/") + 1], name.rpartition("/")[2]) for name in names]
    added: dict[tuple[str, str], set[str]] = {}
    for folder, name in split:
        if marker := _TRANSACTION.fullmatch(name):
            own = added.setdefault((folder, marker[2]), set())
            if marker[1] == "committed":
                new, removed = _commit(folder + name, read, shown)
                own.update(new)
                yield from (folder + file for file in removed)
    for folder, name in split if added else ():
        writer = re.search(r"(?:^|-)tid-(\d+)-", name)
        if writer and name not in added.get((folder, writer[1]), [name]):
            yield folder + name


def _commit(name: str, read: Callable[[str], bytes], shown: str) -> tuple[list[str], list[str]]:
    try:
        commit = json.loads(read(name))
        return [*map(str, commit.get("added", []))], [*map(str, commit.get("removed", []))]
    except (OSError, ValueError, AttributeError, TypeError, RecursionError) as error:
        raise InputError(
            f"its Databricks commit file {quoted(name)} cannot be read, so the live files are not known.",
            "Copy the folder again, when nothing is writing to it.",
            place=shown,
        ) from error
