"""A run's inputs: where each is, what its hash is, and that it does not change while it is in use."""

import io
import sys
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from pathlib import Path
from threading import Thread
from typing import Any

import polars as pl

from governance.digests import Digest, Watched, digest_bytes, digest_listing
from governance.errors import InputError
from governance.record import Input, Record, Role
from governance.tables.rules.schema import pandera

SWITCH_SECONDS = 0.0002
"""The hashing thread needs the interpreter between blocks, and would otherwise wait 5 ms each time."""
_NEEDED_LATER: tuple[Callable[[], object], ...] = (
    partial(import_module, "pyarrow.parquet"),
    pandera,
    Record.model_rebuild,
    *(partial(import_module, name) for name in ("numpy.ma", "filelock", "rich.table")),
)


@dataclass
class Inputs:
    all: list[Input] = field(default_factory=list)
    """Every input, in the order in which it was read. A role may have several."""
    by_role: dict[Role, Input] = field(default_factory=dict)
    """The first input of each role."""
    files: list[Watched] = field(default_factory=list)
    watched: dict[Role, Watched] = field(default_factory=dict)
    """The first file of each role."""
    copies: dict[str, bytes] = field(default_factory=dict)
    """The small files that go into the run's folder, as they were read."""
    libraries: set[str] = field(default_factory=set)
    """The distributions that read the tables, beside Polars and Arrow."""
    in_store: list[Callable[[], None]] = field(default_factory=list)
    """For each table that workers read from a store, a function that refuses if it has changed."""

    def add(self, read: Input) -> None:
        if read not in self.all:
            self.all.append(read)
        self.by_role.setdefault(read.role, read)

    def add_text(self, role: Role, name: str, data: bytes) -> None:
        self.copies[f"{role}.yaml"] = data
        self.add(Input(role=role, path=name, **vars(digest_bytes(data))))

    def add_file(self, role: Role, name: str, path: Path, **facts: Any) -> str:
        """Hash a file or folder before it is read. `facts` are further fields of its Input."""
        if not path.exists():
            raise InputError(
                f"{path}: does not exist. Check the {role}'s path; a plan's is relative to the plan."
            )
        hashed = self._watch(role, path)
        self.add(Input(role=role, path=name, **vars(hashed), **facts))
        return hashed.sha256

    def add_files(self, role: Role, name: str, folder: Path, files: Sequence[Path], **facts: Any) -> None:
        """Hash the files that a glob matched, as if the folder held nothing else."""
        hashed = digest_listing(
            {file.relative_to(folder).as_posix(): self._watch(role, file) for file in files}
        )
        self.add(Input(role=role, path=name, **vars(hashed), **facts))

    def _watch(self, role: Role, path: Path) -> Digest:
        file = _watched_meanwhile(path) if role == "holdout" and not self.files else Watched(path)
        self.files.append(file)
        self.watched.setdefault(role, file)
        return file.digest

    def add_in_store(self, read: Input, confirm: Callable[[], None]) -> None:
        self.add(read)
        self.in_store.append(confirm)

    def add_frame(self, role: Role, frame: object, **facts: Any) -> pl.DataFrame:
        """Take a polars or pandas frame. Its hash is that of its Parquet form, as this Polars writes it."""
        if not isinstance(frame, pl.DataFrame | pl.LazyFrame) and not _is_pandas(frame):
            raise InputError(
                f"{role}: is a {type(frame).__name__}. Give a path, or a polars or pandas frame."
            )
        buffer = io.BytesIO()
        try:
            rows = _from_pandas(frame) if _is_pandas(frame) else frame.lazy().collect()  # type: ignore[attr-defined]
            rows.rechunk().write_parquet(buffer, compression="lz4", statistics=False)
        except (pl.exceptions.PolarsError, ValueError, TypeError) as error:
            raise InputError(
                f"{role}: the frame cannot be read ({error}). Give each column one type."
            ) from error
        self.add(Input(role=role, path="a data frame", **vars(digest_bytes(buffer.getvalue())), **facts))
        return rows

    def add_object(self, role: Role, model: object) -> None:
        self.add(Input(role=role, path=f"a Python object ({type(model).__name__})", sha256=None))

    def hashes(self) -> Mapping[Path, str]:
        return {file.path.absolute(): file.digest.sha256 for file in self.files}

    def confirm_untouched(self) -> None:
        for file in self.files:
            file.confirm_untouched()

    def confirm(self) -> None:
        for file in self.files:
            file.confirm()
        for confirm in self.in_store:
            confirm()


def _watched_meanwhile(path: Path) -> Watched:
    """Hash on another thread, while this one loads what reading and recording will need."""
    hashed: Future[Watched] = Future()

    def watch() -> None:
        try:
            hashed.set_result(Watched(path))
        except BaseException as error:
            hashed.set_exception(error)

    Thread(target=watch, daemon=True).start()  # Ctrl-C need not wait for a large file.
    usual = sys.getswitchinterval()
    sys.setswitchinterval(SWITCH_SECONDS)
    try:
        for load in _NEEDED_LATER:
            if not hashed.done():
                load()
    finally:
        sys.setswitchinterval(usual)
    return hashed.result()


def _is_pandas(frame: object) -> bool:
    return any(
        kind.__module__.startswith("pandas") and kind.__name__ == "DataFrame" for kind in type(frame).__mro__
    )


def _from_pandas(frame: Any) -> pl.DataFrame:
    rows: pl.DataFrame = pl.from_pandas(
        frame, include_index=all(name and name not in frame for name in frame.index.names)
    )
    return rows
