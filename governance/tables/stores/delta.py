"""The live rows of one version of a Delta table, as the deltalake library reads them."""

import json
import re
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

import polars as pl

from governance.errors import missing_extra
from governance.plan.source import TableSource
from governance.tables.stores.delta_parts import Manifest
from governance.tables.stores.redaction import redacting_errors
from governance.tables.table import Part, Raw, Table, batch_rows, check_names

_OUTSIDE = re.compile(r"^\w+:/|^/|(^|/)\.")
"""A file of another table, as in a shallow clone, or one that a folder's hash would leave out."""


class Delta(Table):
    def __init__(
        self,
        address: str,
        name: str,
        version: int | None,
        source: TableSource,
        section: str,
        storage: dict[str, str] | None = None,
    ) -> None:
        try:
            from deltalake import DeltaTable
        except ImportError as error:
            raise missing_extra(f"{name} is a Delta table, which", "delta") from error
        self._remedy = "No row of it was used. Check that the table is whole" + (
            "." if version is None else f", and still has {section}.version {version}."
        )
        with redacting_errors(name, self._remedy):
            self._table = DeltaTable(address, version=version, storage_options=storage)
            self.version = self._table.version()
            super().__init__(name, pl.Schema(self._table.schema()), source, section)
            protocol = self._table.protocol()
            features = set(protocol.reader_features or ()) - {"deletionVectors", "timestampNtz"}
            self._is_plain = protocol.min_reader_version != 2 and not features
            self.is_ordered = self._is_plain and len(self._table.file_uris()) == 1
            """Whether the rows come in the same order whenever this version is read."""
        check_names(name, self.columns)
        self._kept = pl.DataFrame()
        """The partitions that `where` leaves, if it rules any out."""

    def skip_partitions(self, sql: str, zone: str | None) -> None:
        """Leave out the partitions in which no row can meet the condition."""
        from governance.tables.where.partitions import possible_partitions

        names = [
            name
            for name in self._table.metadata().partition_columns
            if self.schema[name] in (pl.String, pl.Date) or self.schema[name].is_integer()
        ]
        if not names:
            return
        with redacting_errors(self.name, self._remedy):
            listed = [
                [partition.get(name) or None for name in names] for partition in self._table.partitions()
            ]
            partitions = pl.DataFrame(listed, dict.fromkeys(names, pl.String), orient="row")
            partitions = pl.DataFrame([_parsed(text, self.schema[text.name]) for text in partitions])
        kept = possible_partitions(sql, self, partitions, zone)
        if kept.height < partitions.height:
            self._kept = kept

    def manifest(self) -> Manifest | None:
        """List the live files, if their rows are the table's as they stand and they lie in its folder."""
        with redacting_errors(self.name, self._remedy):
            files = pl.DataFrame(self._table.get_add_actions(flatten=True))
            keys = self._table.metadata().partition_columns
            schema = json.loads(self._table.schema().to_json())
        deleted = files.get_column("deletion_vector.cardinality", default=pl.Series(dtype=pl.Int64))
        if (
            not self._is_plain
            or files.is_empty()
            or deleted.count()
            or pl.Binary() in map(self.schema.get, keys)
        ):
            return None
        # As in the log's own text, an empty partition value is null.
        files = files.with_columns(
            (pl.selectors.starts_with("partition.") & pl.selectors.string()).replace("", None)
        )
        for values in self._kept:
            files = files.filter(pl.col(f"partition.{values.name}").is_in(values.implode(), nulls_equal=True))
        listed = files.select("path", *(f"partition.{key}" for key in keys)).iter_rows()
        named = {unquote(path): dict(zip(keys, values, strict=True)) for path, *values in listed}
        if not named or any(_OUTSIDE.search(name) for name in named):
            return None
        return Manifest(schema, dict(sorted(named.items())))

    def batches(self, part: Part, columns: Sequence[str]) -> Iterator[Raw]:
        import pyarrow as pa
        from deltalake import QueryBuilder

        with redacting_errors(self.name, self._remedy):
            session = QueryBuilder().register("rows", self._table)
            size = max(batch_rows(len(self.schema)) // 8, 1)
            # With one partition, the engine keeps the order of a file's rows.
            for setting in ("target_partitions = 1", f"batch_size = {size}"):
                session.execute(f"SET datafusion.execution.{setting}").read_all()
            predicate = " AND ".join(map(_is_among, self._kept)) or "TRUE"
            query = f'SELECT {", ".join(map(_name, columns))} FROM "rows" WHERE {predicate}'
            # Through pyarrow, other threads run while it waits for a store.
            for batch in pa.RecordBatchReader.from_stream(session.execute(query)):
                yield Raw(pl.DataFrame(batch))


def _parsed(text: pl.Series, dtype: pl.DataType) -> pl.Series:
    return text.str.to_date("%F") if dtype == pl.Date else text.cast(dtype)


def _name(column: str) -> str:
    return '"' + column.replace('"', '""') + '"'


def _is_among(values: pl.Series) -> str:
    texts = ("'" + text.replace("'", "''") + "'" for text in values.drop_nulls().unique().cast(pl.String))
    listed = [*texts, *(["''"] if values.dtype == pl.String else [])]
    among = f"{_name(values.name)} IN ({', '.join(listed)})" if listed else "FALSE"
    return f"({among} OR {_name(values.name)} IS NULL)"
