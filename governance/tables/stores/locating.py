"""From a plan's keys to a table: first find or fetch local files, which can be hashed, and then open them."""

from collections.abc import Generator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from governance.digests import members
from governance.errors import InputError
from governance.plan.source import TableSource, scheme_of
from governance.tables.formats.frames import SpooledTable
from governance.tables.formats.opening import open_table
from governance.tables.formats.parquet import ParquetTable
from governance.tables.formats.parquet_files import LocalFiles
from governance.tables.formats.sas import sas_format, sas_frames
from governance.tables.labels.spool import Spool
from governance.tables.stores import globs, snapshot
from governance.tables.stores.scratch import Scratch
from governance.tables.stores.table_folders import DELTA_LOG, holds_rows, live_matches
from governance.tables.table import Table, folded
from governance.tables.views import CopiedTable, known_as
from governance.tables.where.filtering import FilteredTable, rows_meeting

if TYPE_CHECKING:
    from governance.tables.stores.database import Query
    from governance.tables.stores.delta import Delta
    from governance.tables.stores.object_stores import Remote


@dataclass(frozen=True)
class Located:
    path: Path
    """A file or a folder on this machine."""
    name: str
    """What messages call it."""
    files: tuple[Path, ...] = ()
    """For a glob: the files below `path` that it matched."""
    copied: bool = False
    """Whether `path` is a snapshot, rather than the user's own file."""
    query: str | None = None
    version: int | None = None
    parts: int | None = None
    """For a copy of a Delta table's files: how many."""
    libraries: tuple[str, ...] = ()
    """The distributions that fetched it."""

    @property
    def format(self) -> str | None:
        """The origin of a snapshot of the rows that met `where`. None for a copy of a store's bytes."""
        return "database" if self.query else None if self.version is None or self.parts else "Delta"


@dataclass(frozen=True)
class Opener:
    source: TableSource
    section: str
    scratch: Scratch
    zone: str | None = None
    """The zone of the times in `where`."""
    key: str | None = None
    """A Delta table's files have no order, so their rows are sorted: by this column first."""

    def locate(self, base: Path, version: int | None = None, *, by_parts: bool = True) -> Located:
        """Find the files, reading a remote or changing source into a snapshot.

        A Delta table is read at `version` if the source names none. Without `by_parts`, the snapshot of one
        in a store holds its rows, and not its files.
        """
        source = self.source
        version = version if source.version is None else source.version
        if source.database:
            from governance.tables.stores.database import Query

            self.refuse_version()
            return self._query(Query(source.database, self.section))
        if source.path is None:
            raise InputError(f"{self.section}: needs 'path' or 'database'.")
        if scheme_of(source.path):
            from governance.tables.stores.object_stores import Remote

            return self._remote(Remote(source.path, self.section), version, by_parts=by_parts)
        path = base / source.path
        if _is_delta(path):
            return self._delta(self._open_delta(str(path.absolute()), str(path), version))
        self.refuse_version()
        if is_plain(source, base):
            return Located(path, str(path))
        folder, pattern = globs.split(source.path)
        files = globs.matched_files(base / folder, pattern)
        live = live_matches(base / folder, files, str(path))
        if not live:
            raise globs.no_match(str(path), self.section)
        return Located(base / folder, str(path), tuple(live))

    def open(self, located: Located) -> Table:
        origin = globs.split(located.name)[0] if located.files else located.name
        with known_as(located.path, origin if located.copied else str(located.path)):
            if located.parts:
                table = self._delta_parts(located.path)
            else:
                table = self._files(located) if located.files else self._file(located.path)
        if located.copied:
            table = CopiedTable(table, located.path, origin, self.scratch, located.libraries)
            table.name = located.name
        if located.format:
            table.reading = {"format": located.format}
            return table
        return self.filtered(table)

    def filtered(self, table: Table) -> Table:
        return FilteredTable(table, self.source.where, self.zone) if self.source.where else table

    def refuse_version(self) -> None:
        if self.source.version is not None:
            raise InputError(
                f"{self.source.path or 'the database'}: is not a Delta table, so it has no versions. "
                f"Give the folder that holds {DELTA_LOG}, or remove {self.section}.version."
            )

    def delta_in(self, remote: "Remote", version: int | None) -> "Delta":
        return self._open_delta(remote.root, remote.address, version, remote.delta_options)

    def _open_delta(
        self, address: str, name: str, version: int | None, storage: dict[str, str] | None = None
    ) -> "Delta":
        from governance.tables.stores.delta import Delta

        delta = Delta(address, name, version, self.source, self.section, storage)
        if self.source.where:
            delta.skip_partitions(self.source.where, self.zone)
        return delta

    def _remote(self, remote: "Remote", version: int | None, *, by_parts: bool) -> Located:
        from governance.tables.stores.delta_parts import MANIFEST

        if not remote.is_delta:
            self.refuse_version()
            with self.scratch.folder(lasting=True) as home:
                return replace(copy_at(remote.download(home), remote.address), libraries=("obstore",))
        delta, libraries = self.delta_in(remote, version), ("obstore", "deltalake")
        if not by_parts or (manifest := delta.manifest()) is None:
            return replace(self._delta(delta), libraries=libraries)
        with self.scratch.folder(lasting=True) as home:
            copy = remote.download(home, list(manifest.files))
            (copy / MANIFEST).write_bytes(manifest.to_bytes())
        parts = len(manifest.files)
        return Located(
            copy, remote.address, copied=True, version=delta.version, parts=parts, libraries=libraries
        )

    def _delta_parts(self, folder: Path) -> Table:
        from governance.tables.stores.delta_parts import MANIFEST, DeltaParts, Manifest

        manifest = (folder / MANIFEST).read_bytes()
        files = LocalFiles(folder, [folder / name for name in Manifest.from_bytes(manifest).files])
        return DeltaParts(files, manifest, self.source, self.section)

    def _query(self, query: "Query") -> Located:
        with self.scratch.folder() as first, self.scratch.folder() as second:
            spool = _spooled(query.frames(), first)
            if self.source.where:
                fetched = SpooledTable(spool, query.name, self.source, self.section)
                spool = Spool(rows_meeting(fetched, self.source.where, self.zone), second)
            copy = snapshot.write(spool, self.scratch)
        return Located(copy, query.name, copied=True, query=query.database.query, libraries=query.libraries)

    def _delta(self, delta: "Delta") -> Located:
        with self.scratch.folder() as work:
            spool = Spool(rows_meeting(delta, self.source.where, self.zone), work)
            if not spool.rows:
                raise InputError(f"{delta.name}: version {delta.version} has no rows. Check what wrote it.")
            flat = [
                name for name, dtype in spool.schema.items() if not dtype.is_nested() and dtype != pl.Null
            ]
            by = sorted(flat, key=lambda name: folded(name) != folded(self.key or ""))
            copy = snapshot.write(spool if delta.is_ordered or not by else spool.ordered(by), self.scratch)
        return Located(copy, delta.name, copied=True, version=delta.version, libraries=("deltalake",))

    def _files(self, located: Located) -> Table:
        if all(file.suffix == ".parquet" or holds_rows(file) for file in located.files):
            table = ParquetTable(LocalFiles(located.path, located.files), self.source, self.section)
            table.name = located.name
            return table
        tables = {file.relative_to(located.path).as_posix(): self._file(file) for file in located.files}
        return globs.ChainedTable(tables, located.name)

    def _file(self, path: Path) -> Table:
        kind = sas_format(path)
        if kind is None:
            return open_table(path, self.source, section=self.section)
        with self.scratch.folder() as work:
            copy = snapshot.write(
                Spool(sas_frames(path, self.source.encoding, self.section), work), self.scratch
            )
        rows = open_table(copy, self.source, section=self.section)
        table = CopiedTable(rows, copy, str(path), self.scratch, ("pyreadstat",))
        table.reading = {"format": kind}
        return table


def open_source(source: TableSource, *, section: str = "holdout") -> Table:
    """Open any source, relative to the working folder. A copy of its rows lasts as long as the table."""
    opener = Opener(source, section, Scratch())
    try:
        return opener.open(opener.locate(Path()))
    except BaseException:
        opener.scratch.close()
        raise


def is_plain(source: TableSource, base: Path) -> bool:
    """Whether the source is one local file or folder, whose own bytes are hashed."""
    if source.path is None or scheme_of(source.path):
        return False
    path = base / source.path
    return not _is_delta(path) and (not globs.split(source.path)[1] or path.exists())


def local_paths(source: TableSource, base: Path) -> list[Path]:
    """Return the files and folders on this machine that a source reads, without opening them."""
    if source.database:
        from governance.tables.stores.database import Query

        with suppress(InputError):  # Reading it will say why.
            return list(filter(None, [Query(source.database, "").file]))
    if source.path is None or scheme_of(source.path):
        return []
    folder, pattern = globs.split(source.path)
    if not pattern or (base / source.path).exists():
        return [base / source.path]
    return globs.matched_files(base / folder, pattern)


def copy_at(path: Path, address: str) -> Located:
    """Describe a copy of a store's objects."""
    matched = tuple(members(path)) if globs.split(address)[1] else ()
    return Located(path, address, matched, copied=True)


def _is_delta(path: Path) -> bool:
    with suppress(OSError):
        return (path / DELTA_LOG).is_dir()
    return False


def _spooled(frames: Generator[pl.DataFrame, None, None], folder: Path) -> Spool:
    with closing(frames):
        return Spool(frames, folder)
