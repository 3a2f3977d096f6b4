"""One version of a Delta table as its Parquet files, and a manifest of what the log says about them.

The files can then be read and hashed one by one. The table's hash covers them and the manifest.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

import polars as pl

from governance.errors import missing_extra
from governance.plan import FileOptions
from governance.tables.formats.parquet import ParquetTable
from governance.tables.formats.parquet_files import ParquetFiles, Storage

MANIFEST = "_delta_manifest.json"


@dataclass(frozen=True)
class Manifest:
    schema: dict[str, Any]
    """As the log writes it."""
    files: dict[str, dict[str, Any]]
    """Each live file's partition values, in name order."""

    def to_bytes(self) -> bytes:
        return json.dumps(vars(self), sort_keys=True, default=str).encode()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Manifest":
        return cls(**json.loads(data))


class DeltaParts(ParquetTable):
    """The log gives the columns and their types. A column that was added after a file is null in it."""

    def __init__(self, files: ParquetFiles, manifest: bytes, options: FileOptions, section: str) -> None:
        try:
            from deltalake import Schema
        except ImportError as error:
            raise missing_extra(f"{files.name} is a Delta table, which", "delta") from error
        listed = Manifest.from_bytes(manifest)
        self._types = dict(pl.Schema(Schema.from_json(json.dumps(listed.schema))))
        self._partitions = listed.files
        super().__init__(files, options, section)
        del self._partitions
        self.untyped = frozenset()
        self.reading["format"] = "Delta"

    def _schema(self) -> dict[str, pl.DataType]:
        return self._types

    def _keys(self, name: str, storage: Storage) -> Mapping[str, Any]:
        absent = dict.fromkeys(column for column in self._types if column not in storage.schema)
        return absent | {
            key: _typed(value, self._types[key]) for key, value in self._partitions[name].items()
        }


def _typed(value: Any, dtype: pl.DataType) -> Any:
    """Undo the manifest's JSON, which has dates and decimals as text."""
    if not isinstance(value, str) or dtype == pl.String:
        return value
    if dtype.is_decimal():
        return pl.Series([value]).cast(dtype).item()
    return date.fromisoformat(value) if dtype == pl.Date else datetime.fromisoformat(value)
