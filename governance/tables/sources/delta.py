"""The live rows of one version of a Delta table."""

from collections.abc import Generator
from typing import Any

import polars as pl

from governance.errors import missing_extra
from governance.tables.sources.filtering import Condition
from governance.tables.sources.redaction import discreetly
from governance.tables.table import batch_rows, check_names

LOG = "_delta_log"


class Delta:
    def __init__(
        self,
        address: str,
        name: str,
        version: int | None,
        section: str,
        options: dict[str, str] | None = None,
    ) -> None:
        try:
            from deltalake import DeltaTable
        except ImportError as error:
            raise missing_extra(f"{name} is a Delta table, which", "delta") from error
        self.name, self.section, self._options = name, section, options
        self._remedy = "No row of it was used. Check that the table is whole" + (
            "." if version is None else f", and still has {section}.version {version}."
        )
        with discreetly(name, self._remedy):
            self._table = DeltaTable(address, version=version, storage_options=options)
            self.version = self._table.version()
            self.schema = pl.Schema(self._table.schema())
            protocol = self._table.protocol()
            features = set(protocol.reader_features or ()) - {"deletionVectors", "timestampNtz"}
            # Polars lacks column mapping and the like. deltalake reads them or refuses.
            self._native = protocol.min_reader_version != 2 and not features
            self.is_ordered = self._native and len(self._table.file_uris()) == 1
            """Whether the rows come in the same order whenever this version is read."""
        check_names(name, self.schema.names())

    def frames(self, condition: Condition | None) -> Generator[pl.DataFrame, None, None]:
        """Yield the rows that meet the condition. Polars skips the files that cannot hold any."""
        if condition:
            condition.filter(pl.DataFrame(schema=self.schema))
        with discreetly(self.name, self._remedy):
            if not self._native:
                frames = map(pl.DataFrame, self._table.scan())
                yield from map(condition.filter, frames) if condition else frames
                return
            options: Any = self._options and self._options | {
                "max_retries": int(self._options["max_retries"])
            }
            rows = pl.scan_delta(self._table, storage_options=options, credential_provider=None)
            kept = condition.keep(rows) if condition else rows
            yield from kept.collect_batches(chunk_size=max(batch_rows(len(self.schema)) // 8, 1))
