"""Open a run's tables wherever they are, so that the record's hashes cover exactly what was read."""

import os
import re
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from governance.digests import digest
from governance.errors import InputError
from governance.plan import HoldoutSpec
from governance.plan.source import STORES, TableSource, check_address, scheme_of
from governance.private_folders import make_private
from governance.record import Input, Role
from governance.run.arguments import is_path
from governance.run.inputs import Inputs
from governance.tables import Table, open_table
from governance.tables.stores.locating import Located, Opener, copy_at
from governance.tables.stores.scratch import Scratch

if TYPE_CHECKING:
    from governance.engine.dask_executor import ClusterExecutor

S = TypeVar("S", bound=TableSource)


class Sources:
    def __init__(self, inputs: Inputs, snapshots: Path | None, replaying: Sequence[Input]) -> None:
        """A run keeps its snapshots in `snapshots`. A replay of the inputs `replaying` reads them there."""
        self.inputs, self.snapshots = inputs, snapshots
        self.earlier = {read.role: read for read in replaying}
        self._earlier_samples = [read for read in replaying if read.role == "sample"]
        self.scratch = Scratch(None if replaying else snapshots)
        self.cluster: ClusterExecutor | None = None
        self._connections = ExitStack()

    def connect(self, scheduler: str) -> None:
        """Reach a cluster, whose workers will read the tables that are in object stores."""
        from governance.engine.dask_executor import connect

        self.cluster = self._connections.enter_context(connect(scheduler))

    def close(self) -> None:
        self.scratch.close()
        self._connections.close()

    def open(
        self,
        role: Role,
        source: TableSource,
        holdout: HoldoutSpec,
        base: Path,
        given: object,
        section: str = "",
    ) -> Table:
        """Open a table. `given` is a path or a frame that overrides the plan's source.

        `section` is the plan's key for it, where that is not its role.
        """
        if is_path(given):
            source, base = at_address(source, os.fspath(given), role), Path()
        section = section or ("holdout.labels" if role == "labels" else role)
        opener = Opener(source, section, self.scratch, holdout.time_zone, holdout.id)
        if given is not None and not is_path(given):
            frame = self.inputs.add_frame(role, given, where=source.where)
            return opener.filtered(open_table(frame, source, section=section))
        if table := self._in_store(role, opener, base):
            return table
        located = self._locate(role, opener, base)
        name = source.path or located.name
        if located.files and not located.copied:
            self.inputs.add_files(role, name, located.path, located.files, where=source.where)
        else:
            facts = {"snapshot": located.copied, "query": located.query, "version": located.version}
            self.inputs.add_file(role, name, located.path, where=source.where, parts=located.parts, **facts)
        table = opener.open(located)
        self.inputs.libraries.update(table.libraries)
        return table

    def open_sample(self, name: str, source: TableSource, holdout: HoldoutSpec, base: Path) -> Table:
        """Samples share a role, so a replay tells them apart by where their rows came from."""
        query = source.database.query if source.database else None
        self.earlier.pop("sample", None)
        for read in self._earlier_samples:
            is_same_place = (read.query, read.where) == (query, source.where) and (
                query or read.path == source.path
            )
            if is_same_place and source.version in (None, read.version):
                self.earlier["sample"] = read
        return self.open("sample", source, holdout, base, None, f"samples.{name}")

    def join(self, table: Table, holdout: HoldoutSpec, base: Path) -> Table:
        from governance.tables.labels.joining import JoinedTable

        assert holdout.labels
        labels = self.open("labels", holdout.labels, holdout, base, None)
        return JoinedTable(table, labels, holdout, self.scratch)

    def _in_store(self, role: Role, opener: Opener, base: Path) -> Table | None:
        """Open a table for the workers to read from its store, if they can."""
        source = opener.source
        if self.cluster is None or source.path is None or not scheme_of(source.path):
            return None
        from governance.tables.stores.in_store import open_in_store
        from governance.tables.stores.object_stores import changed

        if (opened := open_in_store(opener, self.cluster)) is None:
            return None
        if self.snapshots:
            kept = _keep(opener.locate(base, opened.version).path, self.snapshots)
            if not kept.name.startswith(opened.digest.sha256):
                raise changed(source.path)
        read = Input(
            role=role,
            path=source.path,
            snapshot=self.snapshots is not None,
            version=opened.version,
            parts=opened.parts,
            where=source.where,
            **vars(opened.digest),
        )
        self.inputs.add_in_store(read, opened.confirm)
        self.inputs.libraries.update(opened.table.libraries)
        return opened.table

    def _locate(self, role: Role, opener: Opener, base: Path) -> Located:
        earlier = self.earlier.get(role)
        if earlier and earlier.snapshot and self.snapshots:
            return _kept(earlier, opener.source, self.snapshots, opener.section)
        by_parts = earlier is None or earlier.parts is not None
        located = opener.locate(base, earlier.version if earlier else None, by_parts=by_parts)
        if located.copied and self.snapshots and not self.earlier:
            kept = _keep(located.path, self.snapshots)
            return replace(
                located, path=kept, files=copy_at(kept, located.name).files if located.files else ()
            )
        return located


def at_address(source: S, address: str, role: str) -> S:
    """Return the source with the path or address that an argument gave."""
    address = re.sub(rf"^({'|'.join(STORES)}):/(?!/)", r"\1://", address)  # pathlib drops a slash
    try:
        check_address(address)
    except ValueError as error:
        raise InputError(f"{role}: {error}") from None
    version = source.version if address == source.path else None
    return source.model_copy(update={"path": address, "database": None, "version": version})


def _keep(copy: Path, folder: Path) -> Path:
    """Name a snapshot by its hash, so that one folder serves many runs and none replaces another's."""
    hashed = digest(copy)
    kept = folder / (hashed.sha256 + "".join(copy.suffixes[-2:]))
    try:
        make_private(kept if kept.exists() else copy)
        if not kept.exists():
            copy.replace(kept)
    except OSError as error:
        raise InputError(f"{kept}: cannot be written ({error.strerror}). Choose another folder.") from error
    if digest(kept) != hashed:
        raise InputError(f"{kept}: was altered, for its name is no longer its SHA-256. Move it away.")
    return kept


def _kept(then: Input, source: TableSource, folder: Path, section: str) -> Located:
    asked = {
        "query": source.database.query if source.database else None,
        "where": source.where,
        "version": then.version if source.version is None else source.version,
    }
    for key, asked_value in asked.items():
        if asked_value != getattr(then, key):
            raise InputError(
                f"{section}: its {key} is not the one that the snapshot was taken with. "
                "Replay with the plan that is in the run's folder."
            )
    path = next(
        (file for file in sorted(folder.glob("*")) if file.name.partition(".")[0] == then.sha256), None
    )
    if path is None:
        raise InputError(
            f"{folder}: has no snapshot of the {then.role}, whose name would start with {then.sha256}. "
            "Give the folder that the run kept its snapshots in, or none to read the source again."
        )
    if digest(path).sha256 != then.sha256:
        raise InputError(f"{path}: was altered, for its name is no longer its SHA-256. Restore it.")
    located = Located(path, then.path, copied=True, query=then.query, version=then.version, parts=then.parts)
    is_of_objects = scheme_of(then.path) and not (located.format or located.parts)
    return copy_at(path, then.path) if is_of_objects else located
