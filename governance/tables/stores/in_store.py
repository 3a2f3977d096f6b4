"""Open a table in an object store without copying it, for a cluster's workers to read."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from governance.digests import Digest, digest_bytes, digest_listing
from governance.tables.formats.parquet import ParquetTable
from governance.tables.stores.delta_parts import MANIFEST, DeltaParts
from governance.tables.stores.locating import Opener
from governance.tables.stores.object_stores import Remote
from governance.tables.stores.pinned import PinnedFiles, are_parquet
from governance.tables.table import Table, Workers
from governance.tables.workers import WorkersTable


@dataclass(frozen=True)
class InStore:
    table: Table
    digest: Digest
    """The same as that of a snapshot."""
    confirm: Callable[[], None]
    """Refuses if the store no longer lists the objects that were read."""
    version: int | None = None
    parts: int | None = None


def open_in_store(opener: Opener, workers: Workers) -> InStore | None:
    """Return None if the table is not made of Parquet files that can be read one by one."""
    source, section = opener.source, opener.section
    assert source.path
    remote, version, names = Remote(source.path, section), None, []
    table: ParquetTable
    if remote.is_delta:
        delta = opener.delta_in(remote, source.version)
        if (manifest := delta.manifest()) is None:
            return None
        version, names, data = delta.version, list(manifest.files), manifest.to_bytes()
        listed = remote.objects(names)
        files = PinnedFiles(remote, listed, workers, names)
        table = DeltaParts(files, data, source, section)
        digest = digest_listing(dict(sorted((files.digests() | {MANIFEST: digest_bytes(data)}).items())))
    else:
        opener.refuse_version()
        listed = remote.objects()
        if not are_parquet(remote, listed, workers):
            return None
        files = PinnedFiles(remote, listed, workers)
        table, digest = ParquetTable(files, source, section), files.digest()
    table.name, table.libraries = remote.address, ("obstore", "deltalake") if names else ("obstore",)
    confirm = partial(remote.confirm, listed, names)
    return InStore(
        opener.filtered(WorkersTable(table, workers)), digest, confirm, version, len(names) or None
    )
