"""Run a query that cannot change the database, and give its rows in typed batches."""

import json
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, date, datetime, timedelta
from datetime import time as clock
from decimal import Decimal
from typing import TYPE_CHECKING, Any, NamedTuple

import polars as pl

from governance.columns import as_text
from governance.errors import InputError, missing_extra
from governance.plan.source import Database
from governance.tables.stores.database_url import local_file, public_name, read_url, secrets_of
from governance.tables.stores.redaction import redacting_errors, without_cells
from governance.tables.stores.scratch import Scratch
from governance.tables.stores.statements import single_select
from governance.tables.stores.waiting import OverdueError, with_timeout
from governance.tables.table import check_names

if TYPE_CHECKING:
    import sqlite3

    from sqlalchemy import Connection, Engine

CONNECT_SECONDS = 10
FETCH_CELLS = 300_000

_TYPES: dict[type, pl.DataType] = {
    bool: pl.Boolean(),
    float: pl.Float64(),
    str: pl.String(),
    bytes: pl.Binary(),
    date: pl.Date(),
    clock: pl.Time(),
    timedelta: pl.Duration("us"),
}
_READ_ONLY = ("SET TRANSACTION READ ONLY",)
_MYSQL_READ_ONLY = ("SET SESSION TRANSACTION READ ONLY", "START TRANSACTION READ ONLY")
"""The session too, because DDL ends a transaction before it runs."""
_PREPARATIONS = {
    "postgresql": (
        *_READ_ONLY,
        "SET LOCAL statement_timeout = {milliseconds}",
        "SET LOCAL extra_float_digits = 3",
        # Else a scan of a large table starts wherever another one has got to, and the order varies.
        "SET LOCAL synchronize_seqscans = off",
    ),
    "mysql": _MYSQL_READ_ONLY,
    "mariadb": _MYSQL_READ_ONLY,
    "oracle": _READ_ONLY,
}
_PADDED = 1042
"""PostgreSQL's number for CHAR(n), whose trailing spaces mean nothing."""


class _Batch(NamedTuple):
    names: list[str]
    type_codes: list[object]
    rows: Sequence[Sequence[Any]]


class Query:
    def __init__(self, database: Database, section: str) -> None:
        self.database, self.section = database, section
        self._url = read_url(database.url_from, section)
        self._backend = self._url.get_backend_name()
        self.name = public_name(self._url)
        self.file = local_file(self._url)
        self._interrupt: Callable[[], object] = lambda: None

    @property
    def libraries(self) -> tuple[str, ...]:
        if self._backend == "sqlite":
            return ("sqlalchemy",)
        return ("sqlalchemy", "duckdb" if self._backend == "duckdb" else self._url.get_driver_name())

    def frames(self) -> Generator[pl.DataFrame, None, None]:
        """Yield every row, or raise InputError. Nothing is ever committed."""
        key, seconds = f"{self.section}.database", self.database.timeout_seconds
        select = single_select(self.database.query, self._backend, f"{key}.query")
        if self.file and not self.file.is_file():
            raise InputError(
                f"{self.name}: there is no file {self.file}. Check {self.database.url_from}: three slashes "
                "start a path from the working folder, and four a full one."
            )
        remedy = f"No row of it was used. Check the database, {self.database.url_from} and {key}.query."
        count = 0
        with (
            self._connect_arguments() as arguments,
            redacting_errors(self.name, remedy, secrets_of(self._url)),
            closing(
                with_timeout(self._batches(select, arguments), seconds, lambda: self._interrupt())
            ) as batches,
        ):
            try:
                for batch in batches:
                    count += len(batch.rows)
                    yield _frame(batch)
            except OverdueError:
                raise InputError(
                    f"{self.name}: gave no rows within {seconds:,} s. No row of it was used. Check that "
                    f"the server answers, speed the query up, or raise {key}.timeout_seconds."
                ) from None
        if not count:
            raise InputError(f"{self.name}: the query returned no rows. Check {key}.query.")

    def _batches(self, select: str, arguments: dict[str, Any]) -> Generator[_Batch, None, None]:
        """Connect, run the query and yield its batches.

        All waiting for the server happens here, on one thread.
        """
        with self._engine(arguments).connect() as link:
            self._interrupt = self._interrupter(link)
            # The server's limit ends the query of a run that was killed.
            milliseconds = 1000 * (self.database.timeout_seconds + 1)
            for statement in _PREPARATIONS.get(self._backend, ()):
                link.exec_driver_sql(statement.format(milliseconds=milliseconds))
            with without_cells(select):
                yield from self._fetch(link, select)

    def _interrupter(self, link: "Connection") -> Callable[[], object]:
        """Return what stops this connection's query from another thread, after a timeout or a signal."""
        driver: Any = link.connection.driver_connection
        if self._backend in ("sqlite", "duckdb"):
            return lambda: driver.interrupt()
        if link.dialect.driver == "psycopg":
            return lambda: driver.cancel_safe(timeout=CONNECT_SECONDS)
        if self._backend not in ("mysql", "mariadb"):
            return lambda: None
        session = int(link.exec_driver_sql("SELECT CONNECTION_ID()").scalar_one())

        def kill_query() -> None:
            with link.engine.connect() as second:
                second.exec_driver_sql(f"KILL QUERY {session}")

        return kill_query

    def _fetch(self, link: "Connection", select: str) -> Iterator[_Batch]:
        link.execution_options(stream_results=True, no_parameters=True)
        with link.exec_driver_sql(select) as result:
            if not result.returns_rows:
                return
            names = list(result.keys())
            check_names(self.name, names)
            codes = (
                [column[1] for column in result.cursor.description] if self._backend == "postgresql" else []
            )
            while rows := result.fetchmany(max(FETCH_CELLS // max(len(names), 1), 1)):
                yield _Batch(names, codes, rows)

    @contextmanager
    def _connect_arguments(self) -> Iterator[dict[str, Any]]:
        if self._backend == "duckdb":
            # By default it spills rows beside the database, and downloads the extensions that a query needs.
            with closing(Scratch()) as scratch, scratch.folder() as spill:
                config = {"temp_directory": str(spill), "autoinstall_known_extensions": False}
                in_memory = (self._url.database or ":memory:").startswith(":memory:")
                yield {"read_only": not in_memory, "config": config}
        elif self._url.drivername == "postgresql" or self._url.drivername.startswith("postgresql+psycopg"):
            waits = {"connect_timeout": CONNECT_SECONDS, "keepalives_idle": 60, "keepalives_interval": 10}
            yield {key: value for key, value in waits.items() if key not in self._url.query}
        else:
            yield {}

    def _engine(self, arguments: dict[str, Any]) -> "Engine":
        from sqlalchemy import NullPool, create_engine

        if self._backend == "sqlite":
            return create_engine("sqlite://", creator=self._sqlite, poolclass=NullPool)
        try:
            return create_engine(self._url, poolclass=NullPool, connect_args=arguments)
        except ImportError as error:
            if self._url.get_driver_name() == "psycopg":
                raise missing_extra("A PostgreSQL database", "sql") from None
            raise InputError(f"{self.name}: needs the driver '{error.name}'. Install it with pip.") from None

    def _sqlite(self) -> "sqlite3.Connection":
        import sqlite3

        assert self.file
        connection = sqlite3.connect(f"{self.file.as_uri()}?mode=ro", uri=True)
        # ATTACH and VACUUM INTO write other files, even on a read-only connection.
        connection.set_authorizer(lambda action, *_: int(action == sqlite3.SQLITE_ATTACH))
        return connection


def _frame(batch: _Batch) -> pl.DataFrame:
    columns = list(map(_typed, zip(*batch.rows, strict=True)))
    for index, code in enumerate(batch.type_codes):
        if code == _PADDED and columns[index].dtype == pl.String:
            columns[index] = columns[index].str.strip_chars_end(" ")
    return pl.DataFrame(dict(zip(batch.names, columns, strict=True)))


def _typed(values: Sequence[Any]) -> pl.Series:
    """Type one batch of a column by its values, as `common_type` will type the batches."""
    kinds = set(map(type, values)) - {type(None)}
    if not kinds:
        return pl.Series(values, dtype=pl.Null)
    if Decimal in kinds:
        return _typed([_number(value) if isinstance(value, Decimal) else value for value in values])
    if kinds == {int}:
        whole = pl.Series(values, dtype=pl.Int64, strict=False)
        return whole if whole.null_count() == values.count(None) else _texts(values)
    if kinds == {int, float}:
        return pl.Series([None if value is None else float(value) for value in values], dtype=pl.Float64)
    if kinds == {datetime}:
        if not next(filter(None, values)).tzinfo:
            return pl.Series(values, dtype=pl.Datetime("us"))
        utc = [value and value.astimezone(UTC) for value in values]
        return pl.Series(utc, dtype=pl.Datetime("us", "UTC"))
    dtype = _TYPES.get(kinds.pop()) if len(kinds) == 1 else None
    return _texts(values) if dtype is None else pl.Series(values, dtype=dtype)


def _number(value: Decimal) -> int | float:
    """Convert a NUMERIC. One with no decimals may be a long id, so it keeps every digit."""
    return int(value) if value.is_finite() and value.as_tuple().exponent == 0 else float(value)


def _texts(values: Sequence[Any]) -> pl.Series:
    def text(value: object) -> str | None:
        if isinstance(value, dict | list):
            return json.dumps(value, default=str)
        return None if value is None or isinstance(value, float) else str(value)

    floats = pl.Series([value if isinstance(value, float) else None for value in values], dtype=pl.Float64)
    return pl.Series(list(map(text, values)), dtype=pl.String).fill_null(as_text(floats))
